//! What a download replaces or deletes on this machine can be put back.

use std::fs;

use serde_json::json;
use test_support::{Snapshot, run};

use crate::lab::{Lab, yes};

#[test]
fn an_approved_download_is_undone() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("site/index.html", "an afternoon's work");
    lab.sandbox.write("site/draft.html", "only here");
    fs::create_dir(lab.remote("site")).unwrap();
    fs::write(lab.remote("site/index.html"), "live").unwrap();
    let before = Snapshot::of(&lab.sandbox.project());

    let mut client = lab.attended_client();
    let download = json!({"action": "download", "localPath": "site", "remotePath": lab.remote("site"), "delete": true});
    client.start("file-transfer", &download);
    client.answer(&yes());
    client.reply().ok();
    assert_eq!(before.missing_from(&Snapshot::of(&lab.sandbox.project())).len(), 2);

    let mut undo = lab.sandbox.command(env!("CARGO_BIN_EXE_handrail"));
    undo.arg("undo").env("HANDRAIL_HOME", lab.paths().state.parent().unwrap());
    assert_eq!(run(&mut undo, "").code, Some(0));
    assert_eq!(Snapshot::of(&lab.sandbox.project()), before);
}
