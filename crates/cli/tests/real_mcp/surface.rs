//! Start-up, the tool list and `list-servers`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use test_support::{Sandbox, run};

use crate::client::{Pipe, server_command};
use crate::lab::{Client, Lab, eventually, pick};

#[test]
fn the_tool_list_is_small_and_stable() {
    let sandbox = Sandbox::default();
    let mut pipe = Pipe::spawn(server_command(&sandbox).args(["--host", "127.0.0.1"]));
    let greeting = pipe.initialize(&json!({}));
    assert_eq!(greeting["capabilities"], json!({"tools": {}}));
    pipe.start("tools/list", &json!({}));
    let response = pipe.receive();
    let size = response.to_string().len();
    assert!(size <= 4600, "{size} bytes");
    insta::assert_snapshot!(format!("{}\n{:#}", greeting["instructions"], response["result"]));
}

#[test]
fn servers_are_listed_without_connecting() {
    let lab = Lab::new(&json!({}));
    let labels = json!({"aliases": ["web"], "desc": "Shop", "role": "sales", "notes": "No restarts\nby day", "autoProbe": false});
    lab.configure(&json!({"default": lab.connection(&labels), "lab": lab.connection(&json!({"via": "default"}))}));
    let mut client = lab.client();
    let before = client.call("list-servers", &json!({})).ok();
    assert_eq!(lab.sshd.logins(), 0);
    for command in ["true", "exit 3"] {
        client.execute(&json!({"cmdString": command, "connectionName": "web"})).ok();
    }
    let after = client.call("list-servers", &json!({})).ok();
    insta::assert_snapshot!(lab.steady(&format!("{before}\n=====\n{after}")));
}

#[test]
fn the_json_listing_gains_the_probe() {
    let lab = Lab::new(&json!({}));
    lab.configure(&json!({"$global": {"resultFormat": "json"}, "lab": lab.connection(&json!({}))}));
    let mut client = lab.client();
    client.shell("true").ok();
    let mut server = json!({});
    eventually(|| {
        server = client.call("list-servers", &json!({})).json()["servers"][0].take();
        server["status"].is_object()
    });
    assert_eq!(
        pick(&server, &["name", "connected", "approvalMode"]),
        json!(["lab", true, "ask-destructive"])
    );
    assert_eq!(
        (&server["capabilities"]["base64"], &server["status"]["reachable"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(
        pick(&server["recentCommands"][0], &["command", "exitCode", "success"]),
        json!(["true", 0, true])
    );
}

#[test]
fn hosts_come_from_handrails_own_config() {
    let lab = Lab::new(&json!({}));
    let settings = lab.connection(&json!({"privateKey": "${LAB_KEY}"}));
    let rows: Vec<String> = settings
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| format!("{key} = {value}"))
        .collect();
    lab.sandbox
        .write(lab.paths().config, format!("version = 1\n[ssh.hosts.lab]\n{}\n", rows.join("\n")));
    let mut client =
        Client::new(server_command(&lab.sandbox).env("LAB_KEY", lab.sshd.client_key()), &json!({}));
    assert_eq!(client.shell("echo hi").ok(), "hi\n[exit code] 0");
}

#[test]
fn a_server_file_that_others_can_read_is_refused() {
    let lab = Lab::new(&json!({}));
    fs::set_permissions(lab.server_file(), Permissions::from_mode(0o644)).unwrap();
    let refused = run(&mut lab.command(&[]), "");
    assert_eq!(refused.code, Some(1));
    assert!(refused.stderr.contains("chmod go-rwx"), "{}", refused.stderr);
    assert_eq!(run(&mut lab.command(&["--allow-insecure-config-perms"]), "").code, Some(0));
}

#[test]
fn pre_connect_fails_at_start_for_an_unknown_key() {
    let lab = Lab::new(&json!({}));
    assert_eq!(
        (run(&mut lab.command(&["--pre-connect"]), "").code, lab.sshd.logins()),
        (Some(0), 1)
    );
    let strict =
        json!({"hostKeyCheck": "strict", "knownHostsFile": lab.sandbox.write("known_hosts", "")});
    lab.configure(&json!({"lab": lab.connection(&strict)}));
    let refused = run(&mut lab.command(&["--pre-connect"]), "");
    assert_eq!(refused.code, Some(1));
    assert!(refused.stderr.contains("cannot connect to lab"), "{}", refused.stderr);
    lab.client().shell("true").error("SSH_HOST_KEY_UNKNOWN");
}
