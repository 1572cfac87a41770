//! Some products are saved all the same, since a person may have written them.

use handrail_core::undo::Writes;

use crate::rig::{REPOSITORY, Rig};

#[test]
fn a_small_log_or_backup_comes_back_though_its_loss_is_not_told() {
    let rig = Rig::new(&format!(
        "{REPOSITORY}; echo mine > lab.log; echo old > src/a.py.bak; mkdir dist; echo up > dist/deploy.sh"
    ));
    rig.call("echo more >> lab.log");
    assert!(rig.records().is_empty());
    assert_eq!(rig.call("rm -r lab.log src/a.py.bak dist").losses, []);
    rig.undo();
    assert_eq!([rig.read("lab.log"), rig.read("src/a.py.bak")], ["mine\nmore\n", "old\n"]);
    assert_eq!(rig.read("dist/deploy.sh"), "up\n");

    rig.call("rm notes.md");
    rig.call("rm lab.log");
    rig.undo();
    assert_eq!(rig.read("notes.md"), "draft\n");
}

#[test]
fn products_are_saved_for_the_call_that_names_them() {
    let rig = Rig::new(&format!("{REPOSITORY}; mkdir -p dist/a; echo mine > dist/a/patched.js"));
    let build = "rm -r dist; mkdir -p dist/a; echo built > dist/a/patched.js";
    rig.call_naming(build, Writes::Anywhere, &["dist"]);
    rig.undo();
    assert_eq!(rig.read("dist/a/patched.js"), "mine\n");

    rig.call("echo again > dist/a/patched.js");
    let records = rig.records().len();
    assert_eq!(rig.call("rm dist/a/patched.js").losses, []);
    assert_eq!(rig.records().len(), records);
}
