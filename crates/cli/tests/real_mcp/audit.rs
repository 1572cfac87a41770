//! What is put on record.

use std::fs;

use serde_json::{Value, json};
use test_support::run;

use crate::lab::{Lab, pick};

#[test]
fn intent_outcome_and_refusals_are_recorded() {
    let lab = Lab::new(&json!({"commandBlacklist": "^touch"}));
    let mut client = lab.client();
    client.execute(&json!({"cmdString": "grep", "args": ["-c", "a b"], "directory": "/", "stdin": "hunter2"})).ok();
    client.shell("touch x").refused();
    client.shell(lab.precious().1).held();
    client.execute(&json!({"cmdString": "exit 5", "background": true, "sessionName": "j"})).ok();
    client.read_until("j", "exitCode=5");
    client.session("close", "j", &json!({})).ok();
    let records = lab.audit();
    let keys = ["phase", "subject", "directory", "background", "decision", "approval", "exitCode"];
    let expected = json!([
        ["start", "grep -c 'a b'", "/", null, "pass", null, null],
        ["end", "grep -c 'a b'", "/", null, null, null, 1],
        ["refused", "touch x", null, null, "block", null, null],
        ["refused", "rm -rf ~/records", null, null, "block", "cannot-ask", null],
        ["start", "exit 5", null, true, "pass", null, null],
        ["end", "exit 5", null, true, null, null, null],
        ["exit", "exit 5", null, null, null, null, 5],
        ["start", "close", null, null, "pass", null, null],
        ["end", "close", null, null, null, null, null],
    ]);
    assert_eq!(records.iter().map(|record| pick(record, &keys)).collect::<Value>(), expected);
    assert!(!json!(records).to_string().contains("hunter2"));
}

#[test]
fn audit_verify_notices_an_edit() {
    let lab = Lab::new(&json!({}));
    lab.client().shell("echo original").ok();
    assert_eq!(run(&mut lab.command(&["audit-verify"]), "").code, Some(0));
    let files =
        fs::read_dir(lab.paths().state.join("audit")).unwrap().map(|entry| entry.unwrap().path());
    let log = files
        .into_iter()
        .find(|path| path.extension().is_some_and(|kind| kind == "jsonl"))
        .unwrap();
    fs::write(&log, fs::read_to_string(&log).unwrap().replacen("original", "doctored", 1)).unwrap();
    assert_eq!(run(&mut lab.command(&["audit-verify"]), "").code, Some(2));
    assert_eq!(run(lab.command(&["audit-verify"]).arg("--file").arg(log), "").code, Some(2));
}

#[test]
fn nothing_runs_if_it_cannot_be_recorded() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write(lab.paths().state.join("audit"), "in the way");
    lab.client().shell("touch ran").error("LOCAL_FILE_WRITE_FAILED");
    assert_eq!(lab.sshd.logins(), 0);
}

#[test]
fn the_recent_window_survives_a_restart_and_fills_a_bare_history() {
    let lab = Lab::new(
        &json!({"commandLogSize": 2, "commandLogOnlySuccess": true, "historyFromLog": true}),
    );
    let mut client = lab.client();
    for command in ["echo 1", "echo 2", "false", "echo 3"] {
        client.shell(command).ok();
    }
    let history = lab.client().shell("history").ok();
    assert!(
        history.starts_with(
            "# --- supplemented from Handrail's audit log ---\n  -  echo 2\n  -  echo 3\n"
        ),
        "{history}"
    );
    assert_eq!(lab.audit().len(), 10);
}
