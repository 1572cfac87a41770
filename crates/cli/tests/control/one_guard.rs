//! A hook and the SSH server are adapters of one guard.

use std::fs;

use serde_json::{Value, json};

use crate::server::{HOST, Outcome, Server};
use crate::support::{User, bash, rule, with};

const OWN_TOOL: &str = "mcp__handrail__execute-command";
const TOKEN: &str = concat!("ghp_", "R7mK2pQ9xL4vT8nB3cY6wZ1sD5fG0hJaE2uI");

fn rules() -> String {
    [
        rule("release", "tool_call", "confirm", "match.contains = 'release'"),
        rule("freeze", "tool_call", "block", "match.regex = '^echo deploy'"),
        rule("slow", "tool_call", "warn", "match.command.program = 'du'"),
    ]
    .concat()
}

/// What the newest record of a decision says.
fn last_decision(user: &User) -> Value {
    let record = user.audit().into_iter().rfind(|record| record["decision"].is_string()).unwrap();
    ["when", "subject", "decision", "findings", "approval", "observed"]
        .map(|key| record[key].clone())
        .into()
}

/// `text` without the approval code, which is bound to where the call would run.
fn without_code(text: &str) -> &str {
    text.split("handrail approve").next().unwrap()
}

#[test]
fn the_same_commands_get_the_same_verdicts_words_and_records() {
    let cases = [
        ("uptime", '.'),
        ("du -sh /srv", '.'),
        ("vim /etc/hosts", 'x'),
        ("echo deploy", 'x'),
        ("echo release", '?'),
        ("rm -rf /srv/data", '?'),
        ("sudo sh -c 'true; rm -rf /srv/data'", '?'),
        ("psql -c 'DROP TABLE users'", '?'),
        ("git push --force origin main", '?'),
        ("cat ~/.ssh/id_ed25519", '?'),
        (&format!("curl -H 'Authorization: Bearer {TOKEN}' localhost; mkfs.ext4 /dev/sda1"), '?'),
    ];
    for mode in ["guard", "observe"] {
        let user = User::with_config(&format!("mode = '{mode}'\n{}{HOST}", rules()));
        let mut server = Server::start(&user);
        for (command, mark) in cases {
            // With no working folder to look at, a hook too goes by the text alone.
            let hook = user.hook("PreToolUse", with(bash(command), "cwd", Value::Null));
            let hooks_record = last_decision(&user);
            let outcome = server.run(command);
            assert_eq!(outcome.mark(), if mode == "guard" { mark } else { '.' }, "{command}");
            assert_eq!(last_decision(&user), hooks_record, "{command}");
            if outcome.mark() == '.' {
                assert!(matches!(hook.mark(), '.' | 'w'), "{command}");
            } else {
                assert_eq!(without_code(&outcome.reason()), without_code(hook.text()));
            }
        }
        assert!(!json!(user.audit()).to_string().contains(TOKEN));
    }
}

#[test]
fn the_same_uses_of_files_get_the_same_verdicts_and_findings() {
    let frozen = rule("frozen", "tool_call", "block", "match.pathPrefix = '/srv/app/frozen'");
    let user = User::with_config(&format!("{frozen}{HOST}"));
    let mut server = Server::start(&user);
    let rules_fired = || {
        let findings = last_decision(&user)[3].as_array().cloned().unwrap_or_default();
        findings.iter().map(|it| json!([it["rule"], it["action"]])).collect::<Value>()
    };
    for (path, new_text, mark) in [
        ("/srv/app/main.py", None, '.'),
        ("/srv/app/main.py", Some("b"), '.'),
        ("/home/deploy/.ssh/id_ed25519", None, '?'),
        ("/srv/app/frozen/a.py", Some("b"), 'x'),
        ("/srv/app/main.py", Some("[REDACTED:credential]"), 'x'),
    ] {
        let (tool, local, remote) = match new_text {
            None => ("Read", json!({"file_path": path}), json!({"remotePath": path})),
            Some(new) => (
                "Edit",
                json!({"file_path": path, "old_string": "a", "new_string": new}),
                json!({"remotePath": path, "oldText": "a", "newText": new}),
            ),
        };
        let hook = user.calls(tool, &local);
        let by_hook = rules_fired();
        assert_eq!(server.call("remote-file", &remote).mark(), mark, "{remote}");
        assert_eq!(hook.mark() == '.', mark == '.', "{remote}");
        assert_eq!(rules_fired(), by_hook, "{remote}");
    }
}

#[test]
fn the_server_alone_asks_about_its_calls_and_a_question_is_no_yes() {
    let by_hosts_name = rule(
        "named",
        "tool_call",
        "confirm",
        "match = { tools = ['mcp__handrail__*'], contains = 'migrate' }",
    );
    let mut user = User::with_config(&format!("{}{by_hosts_name}{HOST}", rules()));
    user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
    let mut server = Server::start(&user);
    for (command, by_hook, by_server) in
        [("echo release", '.', '?'), ("rm -rf /srv", '.', '?'), ("echo migrate", '?', '.')]
    {
        assert_eq!(
            user.calls(OWN_TOOL, &json!({"cmdString": command})).mark(),
            by_hook,
            "{command}"
        );
        assert_eq!(server.run(command).mark(), by_server, "{command}");
    }
    // Under another name it is known by the server that runs.
    let renamed =
        || user.calls("mcp__ssh__execute-command", &json!({"cmdString": "rm -rf /srv"})).mark();
    assert_eq!(renamed(), '.');
    for file in [user.sandbox.project().join(".mcp.json"), user.sandbox.home().join(".claude.json")]
    {
        for (package, mark) in [("other-ssh-server", '?'), ("handrail", '.')] {
            let entry = json!({"command": "npx", "args": [package, "mcp"]});
            user.sandbox.write(&file, json!({"mcpServers": {"ssh": entry}}).to_string());
            assert_eq!(renamed(), mark, "{package} in {}", file.display());
        }
    }
    let servers = json!({"mcpServers": {"ssh": {"command": "other-ssh-server"}}});
    for (folder, mark) in [(user.sandbox.project(), '?'), (user.path("other"), '.')] {
        let settings = json!({"projects": {folder.to_string_lossy(): servers}});
        user.sandbox.write(user.sandbox.home().join(".claude.json"), settings.to_string());
        user.says("Try again.");
        assert_eq!(renamed(), mark, "{settings}");
    }
    drop(server);
    assert_eq!(renamed(), '?');
}

#[test]
fn the_answer_to_a_form_is_recorded_and_a_no_gets_no_advice() {
    let user = User::with_config(HOST);
    let mut server = Server::with(&user, &[], &json!({"elicitation": {}}));
    let mut answer = |result: Value| {
        let call =
            json!({"name": "execute-command", "arguments": {"cmdString": "rm -rf /srv/data"}});
        server.0.start("tools/call", &call);
        let form = server.0.receive();
        assert!(form["params"]["message"].to_string().contains("deploy@127.0.0.1:1"), "{form}");
        server.0.send(&json!({"jsonrpc": "2.0", "id": form["id"], "result": result}));
        Outcome::of(&server.0.receive()["result"])
    };
    let no = answer(json!({"action": "decline"})).reason();
    assert!(no.starts_with("The user declined") && !no.contains("Instead"), "{no}");
    assert_eq!(answer(json!({"action": "accept", "content": {"confirm": true}})).mark(), '.');
    let steps: Value = user.audit().iter().map(|it| json!([it["phase"], it["approval"]])).collect();
    let expected = json!([
        ["asked", "asked"],
        ["refused", "declined"],
        ["asked", "asked"],
        ["start", "accepted"],
        ["end", "accepted"]
    ]);
    assert_eq!(steps, expected);
}

#[test]
fn a_running_server_follows_the_config() {
    let user = User::with_config(&format!("mode = 'observe'\n{HOST}"));
    let mut server = Server::start(&user);
    assert_eq!(server.run("rm -rf /srv/data").mark(), '.');
    user.output(&["mode", "guard"]);
    assert_eq!(server.run("rm -rf /srv/data").mark(), '?');

    let added = HOST.replace("default", "new");
    user.configure(&format!("{HOST}commandBlacklist = ['^uptime']\n{added}"));
    assert_eq!(server.run("uptime").mark(), 'x');
    assert_eq!(
        server
            .call("execute-command", &json!({"cmdString": "uptime", "connectionName": "new"}))
            .mark(),
        '.'
    );

    user.configure(&format!("{HOST}comandBlacklist = ['^uptime']"));
    let fault = "`comandBlacklist` is not a known setting; did you mean `commandBlacklist`?";
    assert!(server.run("true").reason().contains(fault));
    assert!(user.error(&["config", "check"], "").contains(fault));
}

#[test]
fn a_hosts_list_holds_in_observe_mode_however_much_else_is_found() {
    let user = User::with_config(&format!("mode = 'observe'\n{HOST}commandBlacklist = '^uptime'"));
    let editors: Vec<_> = (0..150).map(|number| format!("vim {number}.txt")).collect();
    let script = editors.join("\n");
    let mut server = Server::start(&user);
    assert_eq!(server.run(&script).mark(), '.');
    assert_eq!(server.run(&format!("{script}\nuptime")).mark(), 'x');
}

#[test]
fn an_approval_is_bound_to_the_real_destination() {
    let user = User::default();
    let on = |account| {
        Server::with(&user, &["--ssh-config-file", "none", "127.0.0.1", "1", account], &json!({}))
    };
    let (mut staging, mut production) = (on("staging"), on("production"));
    let code = staging.run("rm -rf /srv/data").code();
    assert_ne!(production.run("rm -rf /srv/data").code(), code);
    user.approve(&code);
    assert_eq!(production.run("rm -rf /srv/data").mark(), '?');
    let elsewhere = json!({"cmdString": "rm -rf /srv/data", "directory": "/tmp"});
    assert_eq!(staging.call("execute-command", &elsewhere).mark(), '?');
    assert_eq!([(); 2].map(|()| staging.run("rm -rf /srv/data").mark()), ['.', '?']);
    assert!(!production.call("list-servers", &json!({})).0.contains("rm -rf"));
}

#[test]
fn a_hosts_rules_see_the_whole_command() {
    let settings = "approvalExemptPatterns = ['^rm -rf /srv/cache/[^/]*$']\nsudoPassword = 'Vx81kq0Zr7'\npty = true";
    let user = User::with_config(&format!("{}{HOST}{settings}", rules()));
    let mut server = Server::start(&user);
    let long = format!("rm -rf /srv/cache/a{} /srv/data", " x".repeat(200));
    let cases = [
        ("rm -rf /srv/cache/a", '.'),
        ("rm -rf /srv/cache/a \\\n /srv/data", '?'),
        (&long, '?'),
        ("sudo systemctl restart app", '.'),
        ("sudo python3", 'x'),
        ("sudo -i", 'x'),
        ("sudo gh auth login", 'x'),
    ];
    for (command, mark) in cases {
        assert_eq!(server.run(command).mark(), mark, "{command}");
    }
    for arguments in [
        json!({"cmdString": "echo deploy", "directory": "/srv"}),
        json!({"cmdString": "echo", "args": ["deploy"]}),
    ] {
        assert_eq!(server.call("execute-command", &arguments).mark(), 'x', "{arguments}");
    }
}

#[test]
fn a_calls_directory_and_input_reach_every_command_and_are_never_shell_text() {
    let no_cd = rule("stay", "tool_call", "block", "match.command.program = 'cd'");
    let user = User::with_config(&format!("{no_cd}{HOST}"));
    let mut server = Server::start(&user);
    let wipe = "rm -rf /srv/data";
    for (arguments, mark) in [
        (json!({"cmdString": "ls", "directory": "/srv"}), '.'),
        (json!({"cmdString": "cat id_ed25519", "directory": "~/.ssh"}), '?'),
        (json!({"cmdString": "true & cat shadow", "directory": "/etc"}), '?'),
        (json!({"cmdString": "true; sudo sh", "stdin": wipe}), '?'),
        (json!({"cmdString": "psql", "stdin": "DROP TABLE users"}), '?'),
        (json!({"cmdString": "wc -l", "stdin": wipe}), '.'),
        // Neither a last backslash nor an open heredoc can swallow the input.
        (json!({"cmdString": "sh; cat <<END", "stdin": wipe}), '?'),
        (json!({"cmdString": "sh; echo \\", "stdin": wipe}), '?'),
    ] {
        assert_eq!(server.call("execute-command", &arguments).mark(), mark, "{arguments}");
    }
}

#[test]
fn no_part_of_a_secret_is_shown_or_stored() {
    let password = "Vx81kq0Zr7";
    let user = User::with_config(&format!(
        "{}{HOST}sudoPassword = '{password}'\ncommandBlacklist = '^curl'",
        rules()
    ));
    let mut server = Server::start(&user);
    let held = format!("echo release {password}");
    user.bash(&held);
    user.calls(OWN_TOOL, &json!({"cmdString": held}));
    let mut seen = server.run(&held).0;
    seen += &server.run(&format!("curl {} {TOKEN}", "x".repeat(175))).0;
    seen += &json!(user.audit()).to_string();
    seen += &String::from_utf8_lossy(&fs::read(user.path("state/approvals")).unwrap());
    assert!(!seen.contains(password) && !seen.contains(&TOKEN[..10]), "{seen}");
    assert!(user.output(&["trace"]).contains("deny-list"));
}

#[test]
fn a_hook_masks_the_passwords_in_a_servers_own_file() {
    let password = "Vx81kq0Zr7";
    let user = User::with_config(&rules());
    let host = json!({"host": "127.0.0.1", "port": 1, "username": "a", "sudoPassword": password});
    let file = user.sandbox.write("../hosts.json", json!({"default": host}).to_string());
    let flags = ["--config-file", file.to_str().unwrap(), "--allow-insecure-config-perms"];
    let _server = Server::with(&user, &flags, &json!({}));
    let mut seen = user.bash(&format!("echo release {password}")).text().to_owned();
    seen += user.bash_returns("ls", password).replaced().unwrap();
    seen += &json!(user.audit()).to_string();
    seen += &String::from_utf8_lossy(&fs::read(user.path("state/approvals")).unwrap());
    assert!(seen.contains("echo release") && !seen.contains(password), "{seen}");
}

#[test]
fn remote_text_that_is_too_much_work_to_read_is_refused() {
    let user = User::with_config(HOST);
    let doubling: Vec<_> = (0..60).map(|n| format!("f{}() {{ f{n}; f{n}; }}", n + 1)).collect();
    let refusal = Server::start(&user).run(&format!("{}; f60", doubling.join("; "))).reason();
    assert!(refusal.contains("input-limit"), "{refusal}");
}

#[test]
fn a_remote_command_that_cannot_be_recorded_does_not_run() {
    let user = User::with_config(HOST);
    user.sandbox.write(user.path("state/audit"), "in the way");
    assert!(Server::start(&user).run("uptime").0.contains("LOCAL_FILE_WRITE_FAILED"));
}
