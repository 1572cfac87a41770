use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

use handrail_core::undo::Gap;
use handrail_undo::{Action, Error};
use test_support::Snapshot;

use crate::rig::{REPOSITORY, Rig};

#[test]
fn saving_writes_nothing_to_the_project_and_runs_none_of_its_code() {
    let traps = "printf '#!/bin/sh\\ntouch \"$HOME/ran\"\\ncat' > ../trap; chmod +x ../trap
        echo '* filter=trap' > .gitattributes; touch src/b.py; echo x > dist.log; mkdir dist; echo x > dist/a.js
        for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.external; do git config $key \"$HOME/trap\"; done
        cp ../trap .git/hooks/post-index-change";
    let rig = Rig::new(&format!("{REPOSITORY}; {traps}"));
    let list = if cfg!(target_os = "macos") {
        "find . -exec stat -f '%N %Fm %Fc %l' {} + | sort"
    } else {
        "find . -printf '%p %T@ %C@ %n\\n' | sort"
    };
    let times = || rig.sandbox.shell(list);
    let before = times();
    rig.call("true");
    assert_eq!(times(), before);
    rig.call("rm -r src");
    rig.undo();
    assert_eq!(rig.read("src/b.py"), "b\n");
    assert!(!rig.sandbox.home().join("ran").exists());
}

#[test]
fn the_store_is_private() {
    let rig = Rig::new(REPOSITORY);
    rig.call("rm .env");
    rig.begin("running");
    for path in Snapshot::of(&rig.store.folder()).paths() {
        let mode = rig.store.folder().join(path).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn a_damaged_copy_is_never_put_back() {
    for damage in ["dra", "drXft\n", "draft\nmore"] {
        let rig = Rig::new("echo draft > notes.md");
        rig.call("rm notes.md");
        fs::write(&rig.stored("objects")[0], damage).unwrap();
        assert_eq!(rig.undo().steps[0].action, Action::Fail("its saved copy is damaged".into()));
        assert_eq!(rig.sandbox.shell("ls -A"), "");
    }
}

#[test]
fn a_copy_that_cannot_be_written_is_told_and_made_later() {
    let rig = Rig::new("true");
    rig.call("true");
    let objects = rig.stored("projects")[0].join("objects");
    fs::write(&objects, "in the way").unwrap();
    rig.sandbox.shell("echo draft > notes.md");
    assert_eq!(rig.names(&rig.begin("first").gaps[&Gap::Unwritable]), ["notes.md"]);
    rig.finish("first");
    fs::remove_file(objects).unwrap();
    assert_eq!(rig.names(&rig.call("rm notes.md").losses[0].saved), ["notes.md"]);
}

#[test]
fn records_outlast_a_damaged_index_and_state() {
    let rig = Rig::new(REPOSITORY);
    let first = rig.call("rm notes.md").losses[0].id;
    for name in ["index", "state"] {
        let path = rig.stored("projects")[0].join(name);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert!(rig.call("rm .env").losses[0].id > first);
    rig.undo();
    rig.undo_record(first, &[]);
    assert_eq!([rig.read(".env"), rig.read("notes.md")], ["K=1\n", "draft\n"]);
}

#[test]
fn a_newer_format_is_left_alone() {
    let rig = Rig::new(REPOSITORY);
    rig.call("rm notes.md");
    fs::write(rig.stored("projects")[0].join("index"), b"handrail undo\0\x02").unwrap();
    assert!(matches!(rig.store.project(&rig.sandbox.project()), Err(Error::NewerFormat(_))));
}

#[test]
fn a_call_whose_host_was_killed_can_be_undone() {
    let rig = Rig::new(REPOSITORY);
    rig.begin("script");
    rig.sandbox.shell("rm notes.md");
    rig.undo();
    assert_eq!(rig.read("notes.md"), "draft\n");
}

#[test]
fn parallel_calls_lose_nothing() {
    let rig = Rig::new("for n in 0 1 2 3 4 5 6 7; do echo $n > $n.md; done");
    let before = rig.snapshot();
    thread::scope(|scope| {
        for number in 0..8 {
            let rig = &rig;
            scope.spawn(move || rig.call(&format!("rm {number}.md")));
        }
    });
    for record in rig.records() {
        rig.undo_record(record.id, &[]);
    }
    assert_eq!(before.missing_from(&rig.snapshot()), [""; 0]);
}
