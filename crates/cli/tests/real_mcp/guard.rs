//! Lists, lint and hang rules.

use serde_json::json;

use crate::lab::Lab;

#[test]
fn the_allow_list_applies_to_every_command_of_a_line() {
    let allowed = ["^echo ", "^true$", "^env echo", "^nice ", "^cd / && pwd$", "^cat$"];
    let lab = Lab::new(&json!({"commandWhitelist": allowed, "commandBlacklist": ["forbidden"]}));
    let mut client = lab.client();
    for command in [
        "echo a; true",
        "echo",
        "echo \"a; touch ran\" | cat",
        "env echo a",
        "nice true",
        "cd / && pwd",
    ] {
        assert!(client.shell(command).ok().ends_with("[exit code] 0"), "{command}");
    }
    let refused = [
        "echo a; touch ran",
        "echo $(touch ran)",
        "echo a | tee ran",
        "echo a\ntouch ran",
        "nice touch ran",
        "true > ran",
        "{ true; } > ran",
        "PATH=. true",
        "echoes",
        "echo 'a",
        "echo forbidden",
    ];
    for command in refused {
        let reply = client.shell(command);
        assert!(reply.is_error && reply.text.contains("list"), "{command}: {}", reply.text);
    }
    assert!(!lab.remote("ran").exists());
}

#[test]
fn the_deny_list_holds_on_every_path_to_the_host() {
    let lab = Lab::new(&json!({"commandBlacklist": ["^touch "]}));
    lab.sandbox.write("long.sh", "true\n".repeat(5000) + "touch ran\n");
    let mut client = lab.client();
    client.session("open", "shell", &json!({})).ok();
    client.session("open", "busy", &json!({})).ok();
    client.execute(&json!({"cmdString": "read -p 'Name? ' name", "sessionName": "busy"})).ok();
    let replies = [
        client.shell("true && /usr/bin/touch ran"),
        client.shell("nice sh -c 'touch ran'"),
        client.execute(&json!({"cmdString": "touch", "args": ["ran"]})),
        client.execute(&json!({"scriptFile": "long.sh"})),
        client.execute(&json!({"cmdString": "sh", "stdin": "true; touch ran"})),
        client
            .execute(&json!({"cmdString": "touch ran", "background": true, "sessionName": "new"})),
        client.execute(&json!({"cmdString": "touch ran", "sessionName": "shell"})),
        client.session("open", "other", &json!({"background": true, "cmdString": "touch ran"})),
        client.session("write", "shell", &json!({"input": "touch ran\n"})),
        client.session("write", "busy", &json!({"input": "true; touch ran\n"})),
    ];
    for reply in replies {
        assert!(reply.refused().contains("commandBlacklist"));
    }
    client.session("write", "shell", &json!({"input": "tou"})).ok();
    assert!(
        client
            .session("write", "shell", &json!({"input": "ch ran\r"}))
            .refused()
            .contains("commandBlacklist")
    );
    assert!(!lab.remote("ran").exists());
}

#[test]
fn a_hang_is_refused_with_advice_in_this_tools_terms() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let refusal = client.shell("tail -f log").refused();
    assert!(refusal.contains("background: true"), "{refusal}");
    client.execute(&json!({"cmdString": "vim notes", "timeout": 5000})).refused();
    assert_eq!(lab.sshd.logins(), 0);
    client
        .execute(&json!({"cmdString": "tail -f /dev/null", "background": true, "sessionName": "j"}))
        .ok();
    client.session("close", "j", &json!({})).ok();
}

#[test]
fn lint_warns_refuses_or_keeps_quiet() {
    let lab = Lab::new(&json!({}));
    let mode = |name| lab.connection(&json!({"lintMode": name}));
    lab.configure(&json!({"warn": mode("warn"), "strict": mode("strict"), "off": mode("off")}));
    let mut client = lab.client();
    let mut run = |name: &str, command: &str| {
        client.execute(&json!({"cmdString": command, "connectionName": name}))
    };
    assert!(run("warn", "echo 'a").ok().contains("[lint]\n[error] UNBALANCED_QUOTE: "));
    assert!(!run("off", "echo 'a").ok().contains("[lint]"));
    run("strict", "echo 'a").error("COMMAND_LINT_FAILED");
    assert!(
        run("strict", "sh -c \"echo $1\"")
            .ok()
            .contains("[lint]\n[warn] NESTED_SHELL_POSITIONAL: ")
    );
}

#[test]
fn the_users_own_rules_apply_to_remote_commands() {
    let lab = Lab::new(&json!({}));
    let rule = "[[rules]]\nid = 'freeze'\nwhen = 'tool_call'\nmatch = { contains = 'deploy' }\naction = 'block'\nmessage = 'Not today.'";
    lab.sandbox.write(lab.paths().config, format!("version = 1\n[budget]\nmaxCalls = 2\n{rule}\n"));
    let mut client = lab.client();
    assert!(client.shell("echo deploy").refused().contains("Not today."));
    // Budgets and repeats are the hook's to count.
    for _ in 0..10 {
        assert_eq!(client.shell("true").ok(), "[exit code] 0");
    }
}

#[test]
fn every_tool_passes_on_warnings_and_what_is_only_observed() {
    for (mode, action) in [("guard", "warn"), ("observe", "block")] {
        let lab = Lab::new(&json!({}));
        let rule = |id: &str, selector: &str| {
            format!(
                "[[rules]]\nid = '{id}'\nwhen = 'tool_call'\n{selector}\naction = '{action}'\nmessage = 'Mind it.'\n"
            )
        };
        let rules = rule("by-text", "match.contains = 'marked'")
            + &rule("by-path", "match.glob = '*.conf'");
        lab.sandbox.write(lab.paths().config, format!("mode = '{mode}'\n{rules}"));
        lab.sandbox.write("tree/a.conf", "a");
        let mut client = lab.client();
        let upload =
            json!({"action": "upload", "localPath": "tree", "remotePath": lab.remote("tree")});
        let read = json!({"remotePath": lab.remote("tree/a.conf")});
        let replies = [
            (client.shell("echo marked"), "by-text"),
            (client.session("open", "marked", &json!({})), "by-text"),
            (client.session("write", "marked", &json!({"input": "true\n"})), "by-text"),
            (client.session("close", "marked", &json!({})), "by-text"),
            (client.call("file-transfer", &upload), "by-path"),
            (client.call("remote-file", &read), "by-path"),
        ];
        for (reply, rule) in replies {
            let text = reply.ok();
            assert!(text.contains(&format!("Mind it. (rule: {rule})")), "{mode}: {text}");
        }
    }
}

#[test]
fn a_value_of_the_projects_env_file_is_masked_and_the_mask_is_not_sent_back() {
    const KEY: &str = "q7Lm2Zx9Rt4Vb8NcW3yH";
    let lab = Lab::new(&json!({}));
    lab.sandbox.write(".env", format!("SHOP_KEY={KEY}\n"));
    std::fs::write(lab.remote("app.log"), format!("got {KEY}\n")).unwrap();
    let mut client = lab.client();
    assert!(client.shell("cat app.log").ok().contains("got [REDACTED:credential]"));

    let upload = json!({"cmdString": "cat > app.conf", "stdin": "key = [REDACTED:credential]\n"});
    assert!(client.execute(&upload).refused().contains("mask-write"));
    assert!(!lab.remote("app.conf").exists());
}
