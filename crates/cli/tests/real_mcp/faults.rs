//! A command that does not finish is never a success, and keeps what it printed.

use serde_json::{Value, json};
use test_sshd::Link;

use crate::lab::{Client, Lab, eventually, pick};

const STATE: &[&str] =
    &["status", "exitCode", "partial", "replaySafe", "retriable", "executionState"];

fn sleeps(lab: &Lab) -> bool {
    lab.sshd.processes().iter().any(|(_, command)| command.trim() == "sleep 600")
}

/// A client that has logged in, so that a short timeout is not spent on that.
fn connected(lab: &Lab) -> Client {
    let mut client = lab.client();
    client.execute(&json!({"cmdString": "true", "timeout": 100_000})).ok();
    client
}

fn behind_a_link(settings: &Value) -> (Lab, Link) {
    let lab = Lab::new(&json!({}));
    let link = Link::to(lab.sshd.port());
    let mut connection = lab.connection(settings);
    connection["port"] = link.port().into();
    lab.configure(&json!({"lab": connection}));
    (lab, link)
}

#[test]
fn a_reset_link_is_an_unknown_outcome_and_nothing_is_replayed() {
    let (lab, link) = behind_a_link(&json!({}));
    let mut client = lab.client();
    client.start("execute-command", &json!({"cmdString": "echo run >>runs; sleep 600"}));
    eventually(|| sleeps(&lab));
    link.reset();
    let error = client.reply().error("SSH_CONNECTION_LOST");
    assert_eq!(pick(&error, STATE), json!(["connection_lost", -1, true, false, false, "unknown"]));
    assert_eq!(client.shell("cat runs").ok(), "run\n[exit code] 0");
}

#[test]
fn a_silent_link_is_noticed() {
    let (lab, link) = behind_a_link(&json!({"keepaliveIntervalMs": 1000, "keepaliveCountMax": 3}));
    let mut client = lab.client();
    client.start("execute-command", &json!({"cmdString": "sleep 600"}));
    eventually(|| sleeps(&lab));
    link.black_hole();
    client.reply().error("SSH_CONNECTION_LOST");
    assert_eq!(client.shell("echo back").ok(), "back\n[exit code] 0");
}

#[test]
fn a_killed_command_is_an_error() {
    let lab = Lab::new(&json!({}));
    let error = lab.client().shell("echo before; kill -KILL $$").error("COMMAND_EXECUTION_ERROR");
    assert_eq!(pick(&error, STATE), json!(["killed", -1, true, false, false, "started"]));
    assert_eq!(pick(&error, &["stdout", "signal"]), json!(["before\n", "KILL"]));
}

#[test]
fn the_callers_own_timeout_kills_the_process_group() {
    let lab = Lab::new(&json!({}));
    let mut client = connected(&lab);
    let error = client
        .execute(&json!({"cmdString": "echo begun; sleep 600 | cat", "timeout": 4000}))
        .error("COMMAND_TIMEOUT");
    assert_eq!(pick(&error, STATE), json!(["timeout", -1, true, false, false, "started"]));
    assert_eq!(error["stdout"], "begun\n");
    eventually(|| !sleeps(&lab));
}

#[test]
fn the_default_timeout_hands_the_command_over() {
    let lab = Lab::new(&json!({"commandTimeoutMs": 3000, "resultFormat": "json"}));
    let mut client = connected(&lab);
    let result =
        client.shell("echo first; until [ -e go ]; do sleep 0.1; done; echo second; exit 4").json();
    assert_eq!(pick(&result, &["status", "stdout", "exitCode"]), json!(["running", "first\n", -1]));
    std::fs::write(lab.remote("go"), "").unwrap();
    let rest = client.read_until(result["sessionName"].as_str().unwrap(), "\"exitCode\": 4");
    assert!(rest.contains("second\\n") && !rest.contains("first"), "{rest}");
}

#[test]
fn on_timeout_kill_turns_the_handover_off() {
    let lab = Lab::new(&json!({"commandTimeoutMs": 3000, "onTimeout": "kill"}));
    connected(&lab).shell("sleep 600").error("COMMAND_TIMEOUT");
    eventually(|| !sleeps(&lab));
}

#[test]
fn cancelling_a_call_stops_its_command() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let id = client.start("execute-command", &json!({"cmdString": "sleep 600"}));
    eventually(|| sleeps(&lab));
    client.0.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    eventually(|| !sleeps(&lab));
    eventually(|| lab.audit().last().unwrap()["errorCode"] == "OPERATION_CANCELLED");
}

#[test]
fn a_client_that_leaves_takes_its_commands_along() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    client.start("execute-command", &json!({"cmdString": "sleep 600"}));
    eventually(|| sleeps(&lab));
    let server = &mut client.0.process.0;
    drop(server.stdin.take());
    eventually(|| server.try_wait().unwrap().is_some_and(|status| status.success()));
    eventually(|| !sleeps(&lab));
}

#[test]
fn a_job_runs_on_through_a_reset() {
    let (lab, link) = behind_a_link(&json!({}));
    let mut client = lab.client();
    let job =
        json!({"cmdString": "until [ -e go ]; do sleep 0.1; done; echo done", "background": true});
    client.session("open", "j", &job).ok();
    link.reset();
    eventually(|| client.call("list-servers", &json!({})).ok().contains("[disconnected] lab"));
    std::fs::write(lab.remote("go"), "").unwrap();
    assert!(client.read_until("j", "exitCode=0").contains("done\n"));
    client.session("close", "j", &json!({})).ok();
}

#[test]
fn a_changed_host_key_is_refused() {
    let lab = Lab::new(&json!({}));
    let other_key = test_sshd::keygen(&lab.sandbox.temp().join("other"), &["-t", "ed25519"]);
    let line =
        format!("[127.0.0.1]:{} {}", lab.sshd.port(), std::fs::read_to_string(other_key).unwrap());
    lab.configure(&json!({"lab": lab.connection(&json!({"knownHostsFile": lab.sandbox.write("known_hosts", line)}))}));
    assert_eq!(lab.client().shell("true").error("SSH_HOST_KEY_MISMATCH")["retriable"], false);
    assert_eq!(lab.sshd.logins(), 0);
}
