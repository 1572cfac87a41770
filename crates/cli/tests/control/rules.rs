//! Custom rules, the settings of the built-in ones, and observe mode.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{User, bash, marks, rule, with};

const TOKEN: &str = concat!("ghp", "_q8Zk3LmW0vTb7YcR5nHs1XdJ9fGa2PeU4iOo");

fn blocking(selectors: &str) -> User {
    User::with_config(&rule("mine", "tool_call", "block", &format!("match = {{ {selectors} }}")))
}

fn rule_at_each_moment() -> String {
    let rules =
        [("input", "block"), ("tool_call", "block"), ("tool_result", "hide"), ("turn_end", "warn")];
    rules
        .map(|(when, action)| {
            rule(&when.replace('_', "-"), when, action, "match.contains = 'Plum'")
        })
        .concat()
}

#[test]
fn rules_act_at_the_four_moments() {
    let user = User::with_config(&rule_at_each_moment());
    assert_eq!(
        marks([
            user.says("plum"),
            user.bash("echo plum"),
            user.bash_returns("ls", "plum"),
            user.stops("plum")
        ]),
        "...."
    );
    let (message, call) = (user.says("Plum"), user.bash("echo Plum"));
    let (result, end) = (user.bash_returns("ls", "Plum"), user.stops("Plum"));
    assert_snapshot!(
        [message.text(), call.text(), result.replaced().unwrap(), end.text()].join("\n---\n")
    );
    let second_end = user.stops("Plum");
    assert_eq!(second_end.notice(), "Handrail: Mind turn-end. (rule: turn-end)");
    assert_eq!(marks([message, call, end, second_end]), "xxx.");
}

#[test]
fn observe_mode_tells_the_person_and_still_hides_and_masks() {
    let user = User::with_config(&format!(
        "mode = 'observe'\nbudget.maxCalls = 1\n{}",
        rule_at_each_moment()
    ));
    let replies =
        [user.says("Plum"), user.bash("echo Plum"), user.bash("vim a"), user.stops("Plum")];
    assert!(
        replies.iter().all(|reply| reply.notice().starts_with("Handrail (observing only): ")),
        "{replies:?}"
    );
    assert_eq!(marks(replies), "....");
    assert!(user.bash_returns("ls", "Plum").replaced().unwrap().starts_with("Handrail withheld"));
    assert_eq!(user.bash_returns("ls", TOKEN).replaced(), Some("[REDACTED:credential]"));
    assert_eq!(
        user.calls(
            "Write",
            &json!({ "file_path": "a.yml", "content": "key: [REDACTED:credential]" })
        )
        .mark(),
        'x'
    );
}

#[test]
fn the_strictest_rule_decides() {
    let rules = ["warn", "confirm", "block"]
        .map(|action| rule(action, "tool_call", action, &format!("match.contains = '{action}'")));
    let mut user = User::with_config(&rules.concat());
    user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
    assert_eq!(
        marks(["echo warn", "echo warn confirm", "echo confirm block"].map(|line| user.bash(line))),
        "w?x"
    );
}

#[test]
fn text_selectors_see_values_as_they_are() {
    let user = blocking(r#"contains = 'say "hi"'"#);
    assert_eq!(marks([r#"say "hi""#, "say hi"].map(|line| user.bash(line))), "x.");
    let user = blocking(r"regex = '^make (deploy|release)\b', tools = ['bash']");
    assert_eq!(
        marks(["make deploy", "echo make deploy", "make deployment"].map(|line| user.bash(line))),
        "x.."
    );
    assert_eq!(user.calls("Other", &json!({ "text": "make deploy" })).mark(), '.');
}

#[test]
fn path_selectors_resolve_against_the_working_folder() {
    let reads = |user: &User, paths: &[&str]| {
        marks(paths.iter().map(|path| user.calls("Read", &json!({ "file_path": path }))))
    };
    let user = blocking("pathPrefix = './db/', tools = ['read']");
    let absolute = user.sandbox.project().join("db/a");
    assert_eq!(
        reads(&user, &["db", "src/../db/a", absolute.to_str().unwrap(), "dbx/a", "db/../a"]),
        "xxx.."
    );
    assert_eq!(
        reads(
            &blocking("glob = 'src/**/*.{gen,pb}.ts'"),
            &["src/a.gen.ts", "./src/a/b.pb.ts", "lib/a.gen.ts"]
        ),
        "xx."
    );
    assert_eq!(reads(&blocking("glob = '*.lock'"), &["a/b/yarn.lock", "lock"]), "x.");
    assert_eq!(reads(&blocking("glob = 'out/'"), &["out/a/b", "output"]), "x.");
}

#[test]
fn path_selectors_start_at_the_project_or_at_home_wherever_the_agent_stands() {
    for (selectors, expected) in [
        ("glob = 'db/**'", "x.."),
        ("pathPrefix = 'db'", "x.."),
        ("glob = '~/notes/*.md'", ".x."),
        ("pathPrefix = '~/notes'", ".x."),
        ("glob = '*/notes/*'", "..."),
    ] {
        let user = blocking(selectors);
        let sandbox = &user.sandbox;
        sandbox.git(&["init", "--quiet"]);
        let other = sandbox.write("src/a.rs", "");
        let cwd = other.parent().unwrap().to_str();
        let paths =
            [sandbox.project().join("db/a"), sandbox.home().join("notes/a.md"), other.clone()];
        let replies = paths.map(|path| {
            let call = json!({"tool_name": "Read", "tool_input": {"file_path": path}, "cwd": cwd});
            user.hook("PreToolUse", call)
        });
        assert_eq!(marks(replies), expected, "{selectors}");
    }
}

#[test]
#[cfg(unix)]
fn a_path_selector_holds_in_a_project_that_a_link_leads_to() {
    let user = blocking("glob = 'db/**'");
    user.sandbox.git(&["init", "--quiet"]);
    user.sandbox.write("src/a.rs", "");
    let link = user.sandbox.home().join("link");
    std::os::unix::fs::symlink(user.sandbox.project(), &link).unwrap();
    let input = json!({"file_path": link.join("db/a")});
    let call = json!({"tool_name": "Read", "tool_input": input, "cwd": link.join("src")});
    assert_eq!(user.hook("PreToolUse", call).mark(), 'x');
}

#[test]
fn the_command_selector_sees_through_wrappers_and_not_into_text() {
    let user = blocking("command = { program = 'npm', args = ['publish', '--tag*'] }");
    let wrapped = [
        "npm --tag=a publish",
        "cd a && sudo -n /bin/npm 'publish' --tag b",
        "bash -c 'env A=1 npm publish --tag c'",
    ];
    assert_eq!(marks(wrapped.map(|line| user.bash(line))), "xxx");
    assert_eq!(
        marks(["echo npm publish --tag a", "npm publish; ls --tag"].map(|line| user.bash(line))),
        ".."
    );
    assert_eq!(
        user.calls(
            "mcp__ssh__execute-command",
            &json!({ "cmdString": "nice npm publish --tag a" })
        )
        .mark(),
        'x'
    );
}

#[test]
fn hanging_settings_apply() {
    let verdicts = |settings: &str, lines: &[&str]| {
        let mut user = User::with_config(&format!("[hanging]\n{settings}"));
        user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
        marks(lines.iter().map(|line| user.bash(line)))
    };
    assert_eq!(verdicts("", &["vim a", "less a"]), "x.");
    assert_eq!(verdicts("mode = 'ask'", &["vim a"]), "?");
    assert_eq!(verdicts("pty = true", &["less a"]), "x");
    assert_eq!(verdicts("tools = ['pwsh']", &["vim a"]), ".");
    assert_eq!(verdicts("disabledRules = ['editor']", &["vim a", "vim a; npm run dev"]), ".x");
    let lines = [
        "npm run dev",
        "cd a && npm run dev",
        "npm run dev; vim a",
        "bash -c 'npm run dev; vim a'",
    ];
    assert_eq!(verdicts("allowPatterns = ['npm run dev']", &lines), "..xx");
    assert_eq!(
        verdicts("allowPatterns = ['^npm run dev$']", &["bash -c 'cd a; npm run dev'"]),
        "."
    );
    let user = User::with_config("hanging.tools = ['terminal']");
    assert_eq!(user.calls("terminal", &json!({ "command": "vim a" })).mark(), 'x');
}

#[test]
fn risk_rules_can_be_switched_off_one_by_one_or_together() {
    let user = User::default();
    let lines = ["git push --force origin main", "rm -rf /srv/data"];
    let verdicts = || marks(lines.map(|line| user.bash(line)));
    assert_eq!(verdicts(), "xx");
    let refusal = user.bash(lines[0]);
    let id = refusal.text().lines().find_map(|line| line.strip_prefix("Rule: ")).unwrap();
    user.output(&["disable", id]);
    assert_eq!(verdicts(), ".x");
    user.output(&["disable", "local-risk"]);
    assert_eq!(verdicts(), "..");
}

#[test]
fn a_hidden_result_that_the_host_cannot_replace_never_reaches_the_model() {
    let user = User::with_config(&rule_at_each_moment());
    let call = with(bash("ls"), "tool_use_id", "call-1");
    user.hook("PostToolUseFailure", with(call.clone(), "error", "Plum"));
    assert_eq!(user.hook("PostToolBatch", json!({"tool_calls": [call]})).mark(), 'x');
}

#[test]
fn no_secret_reaches_a_refusal_or_the_state_folder() {
    let user =
        User::with_config(&rule("curl", "tool_call", "confirm", "match.command.program = 'curl'"));
    user.says(&format!("use {TOKEN}"));
    let reply = user.bash(&format!("curl -H 'X-Token: {TOKEN}' http://localhost/"));
    assert!(
        reply.text().contains("[REDACTED:credential]") && !reply.0.to_string().contains(TOKEN),
        "{reply:?}"
    );
    for entry in walkdir::WalkDir::new(user.path("state"))
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file())
    {
        assert!(!std::fs::read_to_string(entry.path()).unwrap().contains(TOKEN), "{entry:?}");
    }
}

#[test]
fn a_command_gets_one_block_however_many_programs_it_starts() {
    let user = User::default();
    let scripts = json!({ "dev": r#"concurrently vite "nodemon api.js" "tsc --watch""# });
    user.sandbox.write("package.json", json!({ "scripts": scripts }).to_string());
    insta::assert_snapshot!(user.bash("npm run dev; vim notes.md").text());
}
