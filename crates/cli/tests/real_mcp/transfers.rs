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
fn a_path_rule_with_a_question_is_put_to_the_judge() {
    let lab = Lab::new(&json!({}));
    // The judge is off, so `onError` decides.
    let configure = |on_error: &str| {
        let rule = "id = 'dumps'\nwhen = 'tool_call'\nmatch.glob = '*.sql'\nquestion = 'Is it real data?'\n\
                    action = 'block'\nmessage = 'No dumps.'";
        lab.sandbox.write(lab.paths().config, format!("[[rules]]\n{rule}\nonError = '{on_error}'"));
    };
    for name in ["tree/a.sql", "tree/b.sql", "tree/notes.txt"] {
        lab.sandbox.write(name, "a");
    }
    let mut client = lab.client();
    let tree = arguments(&lab, "upload", "tree", "tree");

    configure("block");
    let one = transfer(&mut client, &arguments(&lab, "upload", "tree/a.sql", "a.sql"));
    assert!(one.refused().contains("No dumps. (Unchecked"));
    let all = transfer(&mut client, &tree);
    assert!(all.is_error && !all.text.contains("nothing was run"), "{}", all.text);
    let arrived = ["a.sql", "tree/a.sql", "tree/notes.txt"].map(|name| lab.remote(name).exists());
    assert_eq!(arrived, [false, false, true]);

    configure("warn");
    assert_eq!(transfer(&mut client, &tree).ok().matches("No dumps.").count(), 1);
    assert!(lab.remote("tree/b.sql").exists());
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

fn mirror(lab: &Lab, action: &str, local: &str, remote: &str) -> Value {
    let mut arguments = arguments(lab, action, local, remote);
    arguments["delete"] = true.into();
    arguments
}

fn write_remote(lab: &Lab, name: &str, content: &str) {
    fs::create_dir_all(lab.remote(name).parent().unwrap()).unwrap();
    fs::write(lab.remote(name), content).unwrap();
}

#[test]
fn the_hosts_own_data_is_held_and_named_until_it_is_approved() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("site/index.html", "new");
    lab.sandbox.write("site/prod.db", "local rows");
    let kept = ["site/.env", "site/prod.db", "site/uploads/photo.jpg"];
    for name in kept.into_iter().chain(["site/index.html", "site/old.js"]) {
        write_remote(&lab, name, "remote");
    }
    let mut upload = mirror(&lab, "upload", "site", "site");
    let mut client = lab.attended_client();
    upload["dryRun"] = true.into();
    let preview = transfer(&mut client, &upload).ok();
    assert!(
        preview.contains("\nwould delete 1: old.js\nwould replace 1: index.html\n"),
        "{preview}"
    );
    let foreseen = summary(&preview)["wouldFail"][1]
        .as_str()
        .unwrap()
        .replace(lab.remote("").to_str().unwrap(), "");
    assert_eq!(
        foreseen,
        "prod.db: would need the user's approval. It replaces site/prod.db, which is a database."
    );
    assert!(lab.remote("site/old.js").exists());

    upload["dryRun"] = false.into();
    let mut client = lab.client();
    let partial = transfer(&mut client, &upload);
    assert!(partial.is_error && !lab.remote("site/old.js").exists(), "{}", partial.text);
    assert!(!partial.text.contains("nothing was run"), "{}", partial.text);
    assert_eq!(kept.map(|name| fs::read_to_string(lab.remote(name)).unwrap()), ["remote"; 3]);
    let result = summary(&partial.text);
    let held = [".env", "prod.db", "uploads/photo.jpg"];
    assert_eq!(
        result["failed"],
        json!(held.map(|name| format!("{name}: needs the user's approval")))
    );
    lab.approve(result["approvalCode"].as_str().unwrap());
    transfer(&mut client, &upload).ok();
    assert_eq!(fs::read_dir(lab.remote("site")).unwrap().count(), 2);

    write_remote(&lab, "site/prod.db", "newer rows");
    let mut attended = lab.attended_client();
    attended.start("file-transfer", &upload);
    attended.answer(&yes());
    assert_eq!(summary(&attended.reply().ok())["files"], 2);
}

#[test]
fn a_new_file_in_a_tree_is_judged_too() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("home/notes", "plain");
    lab.sandbox.write("home/.ssh/authorized_keys", "ssh-ed25519 AAAA");
    let result = transfer(&mut lab.client(), &arguments(&lab, "upload", "home", "copy")).text;
    assert_eq!(
        summary(&result)["failed"],
        json!([".ssh/authorized_keys: needs the user's approval"])
    );
}

#[test]
fn an_empty_source_does_not_wipe_its_target() {
    let lab = Lab::new(&json!({}));
    fs::create_dir(lab.sandbox.project().join("dist")).unwrap();
    write_remote(&lab, "www/index.html", "live");
    let held = transfer(&mut lab.client(), &mirror(&lab, "upload", "dist", "www"));
    assert!(held.text.contains("because the source is empty"), "{}", held.text);
    assert!(lab.remote("www/index.html").exists());
}

#[test]
fn a_mirroring_download_deletes_only_what_git_has() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.git(&["init", "--quiet"]);
    let committed = lab.sandbox.write("conf/committed.conf", "old");
    lab.sandbox.git(&["add", "."]);
    lab.sandbox.git(&["commit", "--quiet", "-m", "conf"]);
    let draft = lab.sandbox.write("conf/draft.conf", "mine");
    write_remote(&lab, "conf/site.conf", "remote");
    write_remote(&lab, "conf/tls.key", "remote");
    let result = transfer(&mut lab.client(), &mirror(&lab, "download", "conf", "conf")).text;
    assert_eq!(summary(&result)["failed"], json!(["draft.conf: needs the user's approval"]));
    assert!(result.contains("of its own): tls.key\n"), "{result}");
    assert!(draft.exists() && !committed.exists() && draft.with_file_name("site.conf").exists());
}

#[test]
fn a_mask_is_not_uploaded_over_a_real_value() {
    let lab = Lab::new(&json!({}));
    write_remote(&lab, "app/app.ini", "port = 1\npassword = hunter2\n");
    write_remote(&lab, "app/notes.txt", "nothing yet\n");
    lab.sandbox.write("app/app.ini", "port = 2\npassword = [REDACTED:credential]\n");
    lab.sandbox.write("app/notes.txt", "Logs show [REDACTED:credential] for a secret.\n");
    let mut client = lab.client();
    let single = arguments(&lab, "upload", "app/app.ini", "app/app.ini");
    transfer(&mut client, &single).error("COMMAND_VALIDATION_FAILED");
    let tree = transfer(&mut client, &arguments(&lab, "upload", "app", "app"));
    assert_eq!(pick(&summary(&tree.text), &["files", "failedFiles"]), json!([1, 1]));
    assert!(fs::read_to_string(lab.remote("app/app.ini")).unwrap().contains("hunter2"));
}

#[test]
fn a_transfer_meets_the_rules_that_a_file_tool_would() {
    let lab = Lab::new(&json!({}));
    let rule = "id = 'private'\nwhen = 'tool_call'\nmatch = { tools = ['read'], glob = 'private/**' }\naction = 'block'\nmessage = 'Stays here.'";
    lab.sandbox.write(lab.paths().config, format!("[[rules]]\n{rule}\n"));
    lab.sandbox.write("private/plan.md", "plan");
    lab.sandbox.write("key.pub", "key");
    write_remote(&lab, "keys/authorized_keys", "others");
    let mut client = lab.client();
    let refused = transfer(&mut client, &arguments(&lab, "upload", "private/plan.md", "plan.md"));
    assert!(refused.refused().contains("Stays here.") && !lab.remote("plan.md").exists());
    transfer(&mut client, &arguments(&lab, "upload", "key.pub", "keys/authorized_keys")).held();
}
