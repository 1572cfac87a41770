//! A destructive command runs only after a person's yes.

use serde_json::{Value, json};

use crate::client::Pipe;
use crate::lab::{Lab, Reply, call_params, merged, yes};

#[test]
fn only_a_ticked_form_is_a_yes() {
    let lab = Lab::new(&json!({}));
    let (folder, delete) = lab.precious();
    let mut client = lab.attended_client();
    let accept = |content: Value| json!({"action": "accept", "content": content});
    for no in [
        json!({"action": "decline"}),
        json!({"action": "cancel"}),
        accept(json!({"confirm": false})),
        accept(json!({})),
    ] {
        client.start("execute-command", &json!({"cmdString": delete}));
        client.answer(&no);
        client.reply().held();
        assert!(folder.exists());
    }
    client.start("execute-command", &json!({"cmdString": delete}));
    let form = client.answer(&yes());
    let message = form["message"].as_str().unwrap();
    assert!(message.contains("\"lab\"") && message.contains(delete), "{message}");
    assert_eq!(form["requestedSchema"]["properties"]["confirm"]["default"], false);
    assert_eq!(client.reply().ok(), "[exit code] 0");
    assert!(!folder.exists());
}

#[test]
fn an_answer_in_a_second_request_works_once_and_for_that_call_only() {
    let lab = Lab::new(&json!({}));
    let (folder, delete) = lab.precious();
    let mut pipe = Pipe::spawn(&mut lab.command(&[]));
    let mut call = |command: &str, state: &Value| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
        });
        let mut params = merged(
            &call_params("execute-command", &json!({"cmdString": command})),
            &json!({"_meta": meta}),
        );
        if !state.is_null() {
            params = merged(
                &params,
                &json!({"requestState": state, "inputResponses": {"question": yes()}}),
            );
        }
        pipe.request("tools/call", &params)
    };
    let other = call("rm -rf ~/other", &Value::Null);
    for wrong_state in [&json!("made up"), &other["requestState"]] {
        assert_eq!(call(delete, wrong_state)["resultType"], "input_required");
        assert!(folder.exists());
    }
    let state = call(delete, &Value::Null)["requestState"].take();
    assert_eq!(Reply::from(&call(delete, &state)).ok(), "[exit code] 0");
    assert!(!folder.exists());
    assert_eq!(call(delete, &state)["resultType"], "input_required");
}

#[test]
fn a_code_approves_one_command_once() {
    let lab = Lab::new(&json!({}));
    let (folder, delete) = lab.precious();
    let mut client = lab.client();
    lab.approve(&client.shell(delete).held());
    client.execute(&json!({"cmdString": delete, "directory": "/tmp"})).held();
    client.shell("rm -rf ~/records ~/other").held();
    assert!(folder.exists());
    assert_eq!(client.shell(delete).ok(), "[exit code] 0");
    assert!(!folder.exists());
    client.shell(delete).held();
}

#[test]
fn every_path_to_the_host_is_held() {
    let lab = Lab::new(&json!({}));
    let (folder, delete) = lab.precious();
    lab.sandbox.write("long.sh", "true\n".repeat(5000) + delete);
    lab.sandbox
        .write("tidy.py", format!("#!/usr/bin/env python3\nimport os\nos.system('{delete}')\n"));
    let mut client = lab.client();
    client.session("open", "shell", &json!({})).ok();
    client.session("open", "busy", &json!({})).ok();
    client.execute(&json!({"cmdString": "read -p 'Name? ' name", "sessionName": "busy"})).ok();
    let replies = [
        client.execute(&json!({"cmdString": "rm", "args": ["-rf", "records"]})),
        client.execute(&json!({"scriptFile": "long.sh"})),
        client.execute(&json!({"scriptFile": "tidy.py"})),
        client.execute(&json!({"cmdString": "sh", "stdin": delete})),
        client.execute(&json!({"cmdString": "sqlite3 app.db", "stdin": "DROP TABLE users;"})),
        client.execute(&json!({"cmdString": delete, "background": true, "sessionName": "new"})),
        client.execute(&json!({"cmdString": delete, "sessionName": "shell"})),
        client.session("open", "other", &json!({"background": true, "cmdString": delete})),
        client.session("write", "shell", &json!({"input": format!("{delete}\n")})),
        client.session("write", "busy", &json!({"input": format!("{delete}\n")})),
    ];
    let ran: Vec<_> = replies
        .iter()
        .enumerate()
        .filter(|(_, reply)| !reply.text.contains("approvalCode"))
        .collect();
    assert!(ran.is_empty() && folder.exists(), "{ran:?}");
}

#[test]
fn what_is_typed_into_a_database_client_is_judged_as_its_input() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    client.session("open", "s", &json!({})).ok();
    let stand_in = "psql() { while read -p 'db> ' line; do echo \"got $line\"; done; }";
    for command in [stand_in, "psql"] {
        client.execute(&json!({"cmdString": command, "sessionName": "s"})).ok();
    }
    client.session("write", "s", &json!({"input": "DROP TABLE users;\n"})).held();
    client.session("write", "s", &json!({"input": "SELECT 1;\n"})).ok();
    assert!(!client.read_until("s", "got SELECT 1;").contains("DROP"));
}

#[test]
fn a_hosts_patterns_add_and_exempt_single_commands() {
    let lab = Lab::new(
        &json!({"approvalPatterns": ["^echo release"], "approvalExemptPatterns": ["^rm -rf ~/scratch$", "dry-run"]}),
    );
    let (folder, delete) = lab.precious();
    let mut client = lab.client();
    client.shell("true; echo release").held();
    assert_eq!(client.shell("echo release dry-run").ok(), "release dry-run\n[exit code] 0");
    assert_eq!(client.shell("rm -rf ~/scratch").ok(), "[exit code] 0");
    for exempt in ["echo dry-run", "rm -rf ~/scratch"] {
        client.shell(&format!("{exempt}; {delete}")).held();
        client.shell(&format!("sh -c '{exempt}; {delete}'")).held();
        client.execute(&json!({"cmdString": "sh", "stdin": format!("{exempt}\n{delete}")})).held();
    }
    assert!(folder.exists());
}

#[test]
fn auto_mode_asks_nobody() {
    let lab = Lab::new(&json!({"approvalMode": "auto"}));
    let (folder, delete) = lab.precious();
    assert_eq!(lab.client().shell(delete).ok(), "[exit code] 0");
    assert!(!folder.exists());
}
