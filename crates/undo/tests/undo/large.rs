//! In a large project, the scan after a call leaves most committed files to the next one.

use std::thread;
use std::time::Duration;

use handrail_core::undo::Gap;
use handrail_undo::Limits;
use handrail_undo::Owner::{Agent, Person};

use crate::rig::{LIMITS, REPOSITORY, Rig};

#[test]
fn a_rewrite_in_place_is_still_put_down_to_whoever_made_it() {
    let many = "mkdir many; (cd many; seq 2100 | xargs touch; echo one > 1; echo two > 2)";
    let rig = Rig::new(&format!("{many}; {REPOSITORY}"));
    // Until the file system's clock ticks, every folder counts as changed.
    let tick = || thread::sleep(Duration::from_millis(30));
    tick();

    rig.call("echo agent > many/1");
    tick();
    rig.sandbox.shell("echo person > many/2");
    assert_eq!([rig.owner("many/1"), rig.owner("many/2")], [Agent, Person]);
    rig.call("true");
    assert_eq!([rig.owner("many/1"), rig.owner("many/2")], [Agent, Person]);
    rig.undo();
    assert_eq!([rig.read("many/1"), rig.read("many/2")], ["one\n", "person\n"]);

    let before = rig.snapshot().without(".git");
    for script in ["rm many/7; echo x > src/b.py", "echo x > many/1; git commit -qm x many/1"] {
        tick();
        rig.call(script);
        rig.undo();
        assert_eq!(before.missing_from(&rig.snapshot()), [""; 0], "{script}");
    }
}

#[test]
fn a_scan_ahead_of_the_first_call_hides_nothing_from_it() {
    let many = "mkdir many; (cd many; seq 2100 | xargs touch)";
    let setup = format!("{many}; {REPOSITORY}; seq 1000 > large.csv");
    let rig = Rig::with_limits(&setup, Limits { file_size: 1000, history_size: 0, ..LIMITS });
    assert!(rig.store.should_prepare(&rig.path("src")));
    rig.store.prepare(&rig.path("src")).unwrap();
    assert!(!rig.store.should_prepare(&rig.path("src")));

    rig.sandbox.shell("echo later > notes.md");
    let gaps: Vec<Gap> = rig.begin("first").gaps.into_keys().collect();
    assert_eq!(gaps, [Gap::TooLarge, Gap::LargeHistory]);
    rig.sandbox.shell("rm notes.md .env");
    rig.finish("first");
    rig.undo();
    assert_eq!([rig.read("notes.md"), rig.read(".env")], ["later\n", "K=1\n"]);
}
