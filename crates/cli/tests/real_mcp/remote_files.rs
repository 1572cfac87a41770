//! The `remote-file` tool. Reading and editing have their own tests in the engine.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use test_sshd::{PASSWORD, Sshd};

use crate::lab::{Client, Lab, Reply, TOKEN};

fn call(client: &mut Client, name: &str, mut arguments: Value) -> Reply {
    arguments["remotePath"] = format!("~/{name}").into();
    client.call("remote-file", &arguments)
}

fn edit(old: &str, new: &str) -> Value {
    json!({"oldText": old, "newText": new})
}

#[test]
fn lines_are_read_with_secrets_masked_and_edited_beside_them() {
    let lab = Lab::new(&json!({}));
    fs::write(lab.remote("app.ini"), format!("port = 1\r\ntoken = {TOKEN}\r\ndebug = on\r\n"))
        .unwrap();
    let mut client = lab.client();
    let mut read = |arguments| lab.steady(&call(&mut client, "app.ini", arguments).ok());
    assert_eq!(
        read(json!({"limit": 2})),
        "REMOTE/app.ini (72 bytes), lines 1-2; go on with offset 3:\nport = 1\ntoken = [REDACTED:credential]\n"
    );
    assert_eq!(
        read(json!({"offset": -1})),
        "REMOTE/app.ini (72 bytes), lines 3-3 of 3:\ndebug = on\n"
    );
    assert_eq!(read(edit("debug = on\n", "")), "edited REMOTE/app.ini at line 3");

    let mistakes = [
        edit("port = 1", "token = [REDACTED:credential]"),
        edit("token = [REDACTED:credential]", "token = new"),
        json!({"oldText": "port"}),
        json!({"newText": "whole file"}),
    ];
    for arguments in mistakes {
        call(&mut client, "app.ini", arguments).error("COMMAND_VALIDATION_FAILED");
    }
    let edited = fs::read_to_string(lab.remote("app.ini")).unwrap();
    assert_eq!(edited, format!("port = 1\r\ntoken = {TOKEN}\r\n"));

    fs::write(lab.remote("app.ini"), edited + "added = by a colleague\r\n").unwrap();
    call(&mut client, "app.ini", edit("port = 1", "port = 2")).error("FILE_CHANGED");
}

#[test]
fn the_middle_of_a_private_key_is_masked() {
    let lab = Lab::new(&json!({}));
    let key = fs::read_to_string(lab.sshd.client_key()).unwrap();
    fs::write(lab.remote("notes"), format!("{key}after\n")).unwrap();
    let mut client = lab.client();
    let part = call(&mut client, "notes", json!({"offset": 4, "limit": 1})).ok();
    assert!(!part.contains(&key.lines().nth(3).unwrap()[..20]), "{part}");
    assert!(call(&mut client, "notes", json!({"offset": -1})).ok().ends_with(":\nafter\n"));
}

#[test]
fn credentials_and_logins_are_held_under_any_name() {
    let lab = Lab::new(&json!({}));
    fs::write(lab.remote(".env"), "KEY=1\n").unwrap();
    fs::write(lab.remote("authorized_keys"), "one\n").unwrap();
    symlink(".env", lab.remote("settings")).unwrap();
    let mut client = lab.client();
    call(&mut client, ".env", json!({})).held();
    call(&mut client, "authorized_keys", edit("one", "two")).held();
    let code = call(&mut client, "settings", json!({})).held();
    lab.approve(&code);
    assert!(call(&mut client, "settings", json!({})).ok().contains("KEY="));
}

#[test]
fn sudo_is_offered_and_obeys_the_hosts_lists() {
    let lab = Lab::with(Sshd::builder().unprivileged().start(), &json!({"sudoPassword": PASSWORD}));
    fs::write(lab.remote("site.conf"), "listen 80;\n").unwrap();
    fs::set_permissions(lab.remote("site.conf"), Permissions::from_mode(0o600)).unwrap();
    let mut change = edit("80", "8080");
    let denied = call(&mut lab.client(), "site.conf", change.clone());
    assert!(denied.is_error && denied.text.contains("set `sudo`"), "{}", denied.text);
    change["sudo"] = true.into();
    call(&mut lab.client(), "site.conf", change).ok();
    assert_eq!(fs::read_to_string(lab.remote("site.conf")).unwrap(), "listen 8080;\n");

    for list in [json!({"commandWhitelist": ["^ls"]}), json!({"commandBlacklist": ["^sudo"]})] {
        lab.configure(&json!({"lab": lab.connection(&list)}));
        call(&mut lab.client(), "site.conf", json!({"sudo": true}))
            .error("COMMAND_VALIDATION_FAILED");
    }
}
