//! The `file-transfer` tool. The engine has its own tests.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Client, Lab, Reply, call_params, pick, yes};

fn arguments(lab: &Lab, action: &str, local: &str, remote: &str) -> Value {
    json!({"action": action, "localPath": local, "remotePath": lab.remote(remote)})
}

fn transfer(client: &mut Client, arguments: &Value) -> Reply {
    client.call("file-transfer", arguments)
}

fn summary(text: &str) -> Value {
    serde_json::from_str(text.split_once("\n\nJSON:\n").unwrap().1).unwrap()
}

#[test]
fn a_file_goes_up_is_skipped_and_comes_down() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("a.txt", "abc");
    fs::write(lab.remote("a.txt"), "an ordinary file, replaced unasked").unwrap();
    let mut client = lab.client();
    let upload = arguments(&lab, "upload", "a.txt", "a.txt");
    let first = transfer(&mut client, &upload).ok();
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert!(
        first.starts_with("upload completed:")
            && first.contains(&format!("\nsha256 verified: {digest}\n")),
        "{first}"
    );
    assert_eq!(
        pick(&summary(&first), &["action", "bytes", "percent", "checksumStatus"]),
        json!(["upload", 3, 100, "verified"])
    );
    assert_eq!(summary(&transfer(&mut client, &upload).ok())["skipped"], true);
    transfer(&mut client, &arguments(&lab, "download", "b.txt", "a.txt")).ok();
    assert_eq!(fs::read_to_string(lab.sandbox.project().join("b.txt")).unwrap(), "abc");
}

#[test]
fn progress_rises_to_the_total() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("big", vec![7; 3_000_000]);
    let mut client = lab.client();
    let mut params = call_params("file-transfer", &arguments(&lab, "upload", "big", "big"));
    params["_meta"] = json!({"progressToken": 1});
    client.0.start("tools/call", &params);
    let messages =
        std::iter::repeat_with(|| client.0.receive()).take_while(|message| message["id"].is_null());
    let done: Vec<f64> =
        messages.map(|note| note["params"]["progress"].as_f64().unwrap()).collect();
    assert!(done.is_sorted_by(|a, b| a < b) && done.last() == Some(&3e6), "{done:?}");
}

#[test]
fn path_rules_and_missing_files_have_their_codes() {
    let lab = Lab::new(&json!({}));
    lab.configure(
        &json!({"lab": lab.connection(&json!({"allowedRemotePaths": [lab.remote("in")]}))}),
    );
    fs::create_dir(lab.remote("in")).unwrap();
    lab.sandbox.write("a", "");
    let mut client = lab.client();
    transfer(&mut client, &arguments(&lab, "upload", "a", "out")).error("REMOTE_PATH_NOT_ALLOWED");
    transfer(&mut client, &arguments(&lab, "download", "../a", "in/a"))
        .error("LOCAL_PATH_NOT_ALLOWED");
    transfer(&mut client, &arguments(&lab, "download", "b", "in/none")).error("SFTP_ERROR");
    transfer(&mut client, &arguments(&lab, "sync", "a", "in/a")).error("UNKNOWN_ERROR");
}

#[test]
fn credentials_keys_and_uncommitted_work_are_held() {
    let lab = Lab::new(&json!({"localPathMode": "any"}));
    lab.sandbox.git(&["init", "--quiet"]);
    let draft = lab.sandbox.write("draft.rs", "uncommitted");
    lab.sandbox.write(".env", "KEY=1");
    lab.sandbox.write(lab.paths().config, "version = 1\n");
    fs::create_dir_all(lab.remote(".ssh")).unwrap();
    for name in ["plain", ".ssh/id_ed25519"] {
        fs::write(lab.remote(name), "remote").unwrap();
    }
    let mut client = lab.client();
    let calls = [
        ("upload", ".env", "copy"),
        ("upload", "../ssh/servers.json", "copy"),
        ("upload", "draft.rs", ".ssh/authorized_keys"),
        ("download", "key", ".ssh/id_ed25519"),
        ("download", "draft.rs", "plain"),
        ("download", "../handrail/config.toml", "plain"),
    ];
    let is_held = |(action, local, remote): &(&str, &str, &str)| {
        transfer(&mut client, &arguments(&lab, action, local, remote))
            .text
            .contains("\"executed\": false")
    };
    assert_eq!(calls.iter().map(is_held).collect::<Vec<_>>(), [true; 6]);
    assert_eq!(fs::read_to_string(draft).unwrap(), "uncommitted");
    assert!(!lab.remote("copy").exists() && !lab.remote(".ssh/authorized_keys").exists());
}

#[test]
fn a_tree_with_a_held_file_is_incomplete_until_it_is_approved() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("site/index.html", "hi");
    lab.sandbox.write("site/.env", "KEY=1");
    let upload = arguments(&lab, "upload", "site", "site");
    let mut client = lab.client();
    let partial = transfer(&mut client, &upload);
    assert!(
        partial.is_error
            && lab.remote("site/index.html").exists()
            && !lab.remote("site/.env").exists()
    );
    let result = summary(&partial.text);
    assert_eq!(result["failed"], json!([".env: needs the user's approval"]));
    lab.approve(result["approvalCode"].as_str().unwrap());
    transfer(&mut client, &upload).ok();
    assert!(lab.remote("site/.env").exists());

    let mut attended = lab.attended_client();
    attended.start("file-transfer", &arguments(&lab, "upload", "site", "second"));
    attended.answer(&yes());
    assert_eq!(summary(&attended.reply().ok())["files"], 2);
}
