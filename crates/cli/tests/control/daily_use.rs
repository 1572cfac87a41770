//! `why`, `allow`, `pause`, `trust`, `report` and `config set`, as a person uses them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{User, bash, marks, rule, with};

const DROP: &str = "psql -c 'DROP TABLE users'";

fn in_repository() -> User {
    let user = User::default();
    user.sandbox.git(&["init", "--quiet"]);
    user
}

fn attended(mut user: User) -> User {
    user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
    user
}

/// The same call in another project.
fn elsewhere(user: &User, command: &str) -> char {
    let other = user.sandbox.write(user.sandbox.home().join("other/file"), "");
    user.hook("PreToolUse", with(bash(command), "cwd", other.parent().unwrap().to_str())).mark()
}

#[cfg(unix)]
#[test]
fn why_tells_the_reason_and_the_ways_out_and_they_work() {
    let user = in_repository();
    assert!(user.output(&["why"]).starts_with("There is no such stop"));
    user.bash("vim notes");
    let held = user.bash(&format!("echo start && {DROP}"));
    assert!(
        held.text().contains("handrail allow") && held.notice().contains("handrail allow"),
        "{held:?}"
    );
    elsewhere(&user, "git push --force origin main");
    let why = user.output(&["why"]).replace(held.code(), "CODE");
    insta::assert_snapshot!(why);
    assert!(user.output(&["why", "2"]).contains("vim notes"));

    let run = user.in_terminal("allow", &[("[y/N] ", "y\n")]);
    assert_eq!(run.code, Some(0), "{}", run.stdout);
    assert_eq!(user.bash(DROP).mark(), '.');
}

#[test]
fn an_allowance_covers_one_command_in_one_project_until_it_is_withdrawn() {
    let user = in_repository();
    user.sandbox.write("Makefile", format!("fresh:\n\t{DROP}\n"));
    user.sandbox.write("sub/Makefile", format!("wipe:\n\t{DROP}\n"));
    user.output(&["allow", "make fresh"]);
    user.output(&["allow", "--pattern", "git push --force origin *"]);
    user.output(&["allow", "npm start"]);
    let passing = [
        "make fresh",
        "make fresh 2>&1 | tail",
        "cd sub && git push --force origin main",
        "npm start",
    ];
    assert_eq!(marks(passing.map(|line| user.bash(line))), "....");
    let stopped = [
        DROP,
        "make -C sub wipe",
        &format!("make fresh; {DROP}"),
        &format!("git push --force origin $({DROP})"),
        "cd .. && git push --force origin main",
        "ssh web git push --force origin main",
    ];
    assert_eq!(marks(stopped.map(|line| user.bash(line))), "xxxxxx");
    assert_eq!(elsewhere(&user, "git push --force origin main"), 'x');
    assert_eq!(user.run(&["check", "make fresh"], "").code, Some(0));

    assert_eq!(user.output(&["allow", "--list"]).lines().count(), 3);
    user.output(&["allow", "--remove", "1"]);
    user.output(&["allow", "--remove", "npm start"]);
    assert_eq!(marks(passing.map(|line| user.bash(line))), "xx.x");
}

#[test]
fn an_allowance_lifts_no_rule_that_forbids() {
    let user = in_repository();
    user.configure(&rule("freeze", "tool_call", "block", "match.contains = 'deploy'"));
    for command in ["echo deploy", "handrail disable repl"] {
        user.output(&["allow", command]);
        assert_eq!(user.bash(command).mark(), 'x', "{command}");
    }
}

#[test]
fn an_agent_can_look_but_cannot_loosen_the_guard_even_in_a_pause() {
    let user = in_repository();
    let loosening = [
        "allow ls",
        "allow",
        "pause 1h",
        "trust",
        "config set mode observe",
        "config unset mode",
        "approve ABCDEF",
    ];
    let looking = ["why", "report", "trace", "allow --list", "approve", "resume"];
    for _ in 0..2 {
        assert_eq!(
            marks(loosening.map(|words| user.bash(&format!("handrail {words}")))),
            "xxxxxxx"
        );
        assert_eq!(marks(looking.map(|words| user.bash(&format!("handrail {words}")))), "......");
        user.output(&["pause", "5m"]);
    }
}

#[test]
fn a_pause_stops_nothing_keeps_masking_and_ends() {
    let user = in_repository();
    user.output(&["pause", "10m", "--here"]);
    assert_eq!((user.bash(DROP).mark(), elsewhere(&user, DROP)), ('.', 'x'));
    let token = concat!("ghp_", "R7mK2pQ9xL4vT8nB3cY6wZ1sD5fG0hJaE2uI");
    assert!(!user.bash_returns("gh auth status", token).replaced().unwrap().contains(token));
    assert!(user.output(&["status"]).contains("paused"));
    user.output(&["resume"]);
    assert_eq!(user.bash(DROP).mark(), 'x');

    user.output(&["pause", "1s"]);
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!(user.bash(DROP).mark(), 'x');
    assert!(user.error(&["pause", "3days"], "").contains("a day at most"));
}

#[test]
fn a_teams_file_holds_once_it_is_trusted_and_as_it_was_then() {
    let user = in_repository();
    user.configure("hanging.disabledRules = ['editor']");
    let freeze = rule("freeze", "tool_call", "block", "match.contains = 'deploy'");
    let file = user
        .sandbox
        .write(".handrail.toml", format!("\u{feff}hanging.disabledRules = ['repl']\n{freeze}"));
    let first = user.bash("echo deploy");
    assert!(first.mark() == '.' && first.notice().contains("handrail trust"), "{first:?}");
    assert_eq!(user.bash("ls").notice(), "");

    assert!(user.output(&["trust"]).contains("freeze"));
    assert_eq!(marks(["echo deploy", "vim a"].map(|line| user.bash(line))), "x.");
    assert_eq!(elsewhere(&user, "echo deploy"), '.');
    assert!(user.output(&["rules"]).contains("freeze"));

    fs::write(&file, "mode = 'observe'").unwrap();
    let changed = user.bash("echo deploy");
    assert!(changed.mark() == 'x' && changed.notice().contains("has changed"), "{changed:?}");
    fs::remove_file(&file).unwrap();
    assert_eq!(user.bash("echo deploy").mark(), 'x');
    user.output(&["trust", "--withdraw"]);
    assert_eq!(user.bash("echo deploy").mark(), '.');

    for personal in ["judge.url = 'http://localhost:1'", "[ssh.hosts.a]\nhost = 'a'"] {
        fs::write(&file, personal).unwrap();
        assert!(user.error(&["trust"], "").contains("only the user's own config may set"));
    }
}

#[test]
fn a_teams_file_holds_in_a_linked_work_tree_and_is_not_the_users_to_switch() {
    let user = in_repository();
    let freeze = rule("freeze", "tool_call", "block", "match.contains = 'deploy'");
    user.sandbox.write(".handrail.toml", format!("budget.maxCalls = 50\n{freeze}"));
    user.output(&["trust"]);
    user.sandbox.git(&["add", "."]);
    user.sandbox.git(&["commit", "--quiet", "--message", "Add rules"]);
    user.sandbox.git(&["worktree", "add", "--quiet", "side"]);
    let side = user.sandbox.project().join("side");
    let reply = user.hook("PreToolUse", with(bash("echo deploy"), "cwd", side.to_str()));
    assert!(reply.mark() == 'x' && !reply.notice().contains("handrail trust"), "{reply:?}");

    fs::remove_file(side.join(".handrail.toml")).unwrap();
    let reply = user.hook("PreToolUse", with(bash("ls"), "cwd", side.to_str()));
    assert_eq!(reply.notice(), "");
    let withdrawn = test_support::run(user.command(&["trust", "--withdraw"]).current_dir(side), "");
    assert!(withdrawn.stdout.contains("run this there"), "{withdrawn:?}");
    assert_eq!(user.bash("echo deploy now").mark(), 'x');

    assert!(!user.output(&["why"]).contains("handrail disable"));
    assert!(user.output(&["config", "set", "budget.maxCalls", "90"]).ends_with("makes it 50."));
}

#[test]
fn a_file_is_allowed_by_either_form_of_its_path() {
    for is_whole in [false, true] {
        let user = in_repository();
        user.configure(&rule("mine", "tool_call", "confirm", "match.glob = '*.sql'"));
        let path = user.sandbox.project().join("a.sql");
        user.output(&["allow", if is_whole { path.to_str().unwrap() } else { "a.sql" }]);
        let reads = ["a.sql", "b.sql"].map(|name| {
            user.calls("Read", &json!({"file_path": user.sandbox.project().join(name)}))
        });
        assert_eq!(marks(reads), ".x");
    }
}

#[test]
fn a_limit_of_nothing_promises_no_renewal() {
    let reply = User::with_config("budget.perTool.bash = 0").bash("ls");
    assert!(reply.mark() == 'x' && !reply.text().contains("renews"), "{reply:?}");
}

#[test]
fn config_set_mends_a_bad_value() {
    let user = User::with_config("budget.maxCalls = 'many'");
    assert!(user.error(&["config", "set", "mode", "guard"], "").contains("config.toml"));
    user.output(&["config", "set", "budget.maxCalls", "9"]);
    assert_eq!(user.bash("ls").mark(), '.');
}

#[test]
fn answers_are_recorded_and_reported() {
    let user = attended(in_repository());
    assert_eq!(user.bash(DROP).mark(), '?');
    user.bash_returns(DROP, "");
    assert!(user.output(&["why"]).contains("you said yes"));
    user.bash("git push --force origin main");
    user.says("no, not that");
    assert!(user.output(&["why"]).contains("you declined"));
    user.output(&["allow", DROP]);
    marks([DROP, "vim a", "vim b", "ls"].map(|line| user.bash(line)));

    let report: Value = user.output(&["report", "--json"]).parse().unwrap();
    let expected = json!([6, 4, {"yes": 1, "no": 1, "standing": 1}, {"editor": 2, "git-force-push": 1, "sql-destroy": 1}]);
    assert_eq!(
        json!([report["calls"], report["stops"], report["answers"], report["rules"]]),
        expected
    );
    let text = user.output(&["report"]);
    assert!(
        text.contains("  editor          ██  2") && text.matches(" calls").count() == 8,
        "{text}"
    );
    assert!(user.output(&["report", "--since", "2999-01-01"]).contains("0 of 0 calls"));

    let trace = user.output(&["trace"]);
    assert!(
        trace.contains("vim b") && trace.contains("declined") && !trace.contains(" ls"),
        "{trace}"
    );
    assert!(user.output(&["trace", "--all"]).ends_with(" ls"));
}

#[test]
fn config_set_edits_one_key_and_refuses_what_is_invalid() {
    let user = User::with_config("# mine\n[budget]\nmaxCalls = 5 # low\n");
    for (key, value) in [
        ("budget.maxCalls", "200"),
        ("hanging.mode", "ask"),
        ("risk.disabledRules", "['git-force-push']"),
    ] {
        user.output(&["config", "set", key, value]);
    }
    let expected = "# mine\n[budget]\nmaxCalls = 200 # low\n\n[hanging]\nmode = \"ask\"\n\n[risk]\ndisabledRules = [\"git-force-push\"]\n";
    assert_eq!(user.config(), expected);
    assert!(
        user.error(&["config", "set", "budget.maxCals", "1"], "")
            .contains("did you mean `maxCalls`?")
    );
    assert_eq!(user.config(), expected);
    assert!(User::default().output(&["config", "show"]).contains("# maxCalls = 80"));
}

#[test]
fn edits_at_the_same_time_are_all_kept() {
    let user = User::default();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let user = &user;
            scope.spawn(move || {
                user.output(&["config", "set", &format!("budget.perTool.t{number}"), "1"])
            });
        }
    });
    assert_eq!(user.config().matches(" = 1").count(), 9);
}

#[test]
fn the_first_read_and_edit_of_each_project_file_are_free() {
    let rename = |user: &User| {
        let calls = (0..45).flat_map(|number| {
            let path = user.sandbox.project().join(format!("src/m{number}.ts"));
            let edit = json!({"file_path": path, "old_string": "a", "new_string": "b"});
            [user.calls("Read", &json!({"file_path": path})), user.calls("Edit", &edit)]
        });
        marks(calls)
    };
    let user = in_repository();
    assert_eq!(rename(&user), ".".repeat(90));
    assert!(rename(&user).contains('x'));
    user.says("once more");
    assert_eq!(rename(&user), ".".repeat(90));
    assert_eq!(rename(&User::with_config("budget.freeFirstUse = false")).find('x'), Some(80));
}

#[test]
fn where_a_person_can_be_asked_the_budget_asks_and_only_a_yes_renews_it() {
    let user = attended(User::with_config("budget.maxCalls = 2"));
    assert_eq!(marks(["echo 1", "echo 2", "echo 3", "echo 4"].map(|line| user.bash(line))), ".w??");
    // The question is about the call too, so a yes to the budget hides nothing.
    assert!(user.bash(DROP).text().contains("drops the table"));
    user.bash_returns("echo 4", "4");
    assert_eq!(marks(["echo 5", "echo 6", "echo 7"].map(|line| user.bash(line))), ".w?");
}

#[test]
fn sub_agents_are_limited() {
    let user = User::default();
    let started =
        marks((0..21).map(|number| user.calls("Agent", &json!({"prompt": number.to_string()}))));
    assert_eq!(started, ".".repeat(20) + "x");
}

#[test]
fn a_loop_is_a_loop_whatever_its_sleeps_and_timestamps() {
    let poll = |user: &User, round: usize, state: String| {
        let command = format!("sleep {round}; curl -s localhost/status");
        let reply = user.bash(&command);
        user.bash_returns(&command, &format!("12:00:{round:02} {state} after {round}s"));
        reply
    };
    let (stuck, moving) = (User::default(), User::default());
    assert_eq!(marks((1..=7).map(|round| poll(&stuck, round, "pending".into()))), "......x");
    assert_eq!(marks((1..=7).map(|round| poll(&moving, round, format!("{round}/9")))), ".......");
}

#[test]
fn a_check_that_reports_failures_has_not_passed_and_a_comment_needs_none() {
    let user = User::default();
    let edit = |new: &str| {
        user.says("go on");
        user.calls("Edit", &json!({"file_path": user.sandbox.project().join("a.py"), "old_string": "x = 1", "new_string": new}));
    };
    let check = |output| {
        user.bash("pytest -q 2>&1 | tail -3");
        user.bash_returns("pytest -q 2>&1 | tail -3", output);
        user.stops("All tests pass.").mark()
    };
    edit("x = 2");
    assert_eq!(check("1 failed, 3 passed in 0.2s"), 'x');
    edit("x = 2");
    assert_eq!(check("4 passed; 0 failed"), '.');
    edit("# The first.\nx = 1");
    assert_eq!(user.stops("Done.").mark(), '.');
}

#[test]
fn other_servers_tools_get_the_same_checks_and_prose_passes() {
    let user = User::with_config("budget.enabled = false");
    let stopped = [
        ("supabase__execute_sql", json!({"query": "DROP TABLE users;"})),
        ("neon__run_sql_transaction", json!({"sqlStatements": ["SELECT 1", "DELETE FROM users"]})),
        ("postgres__query", json!({"sql": "truncate orders"})),
        ("neon__delete_project", json!({"id": "p"})),
        ("railway__volume-delete", json!({})),
        ("gitea__deleteRepository", json!({})),
        ("mongodb__drop-database", json!({})),
        ("api__graphql", json!({"query": "mutation { volumeDelete(id: 1) }"})),
        ("desktop__execute_command", json!({"command": "rm -rf ~/records"})),
        ("desktop__execute_command", json!({"command": "vim notes"})),
        ("k8s__exec_in_pod", json!({"command": ["sh", "-c", "redis-cli flushall"]})),
    ];
    let passing = [
        ("supabase__execute_sql", json!({"query": "DELETE FROM users WHERE id = 1"})),
        ("supabase__search_docs", json!({"query": "drop table users example"})),
        (
            "github__create_issue",
            json!({"title": "DROP TABLE users fails", "body": "rm -rf / and mutation { volumeDelete }"}),
        ),
        ("github__delete_project_item", json!({})),
        ("github__remove_user_from_team", json!({})),
        ("neon__list_deleted_projects", json!({})),
        ("neon__delete_project", json!({"dryRun": true})),
        ("desktop__start_process", json!({"command": "npx vite"})),
        ("memory__save", json!({"command": "rm -rf ~/records"})),
    ];
    for (cases, mark) in [(&stopped[..], 'x'), (&passing[..], '.')] {
        for (tool, arguments) in cases {
            assert_eq!(
                user.calls(&format!("mcp__{tool}"), arguments).mark(),
                mark,
                "{tool} {arguments}"
            );
        }
    }
}
