//! Disks, permissions, sources and links that misbehave.

use std::fs;
use std::process::Command;

use handrail_transfer::Direction::{Download, Upload};
use handrail_transfer::Error;

use crate::rig::{BOTH, Rig, Watcher, failures, filtered, is_inside};
use crate::tree::{MIB, names, noise, read, set_mode, write, write_mixed};

/// Leaves root subject to file modes, at both ends.
const UNPRIVILEGED: [&str; 2] = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"];

#[tokio::test]
async fn a_full_disk_keeps_the_old_file_and_gets_its_room_back() {
    let name = "faults::a_full_disk_keeps_the_old_file_and_gets_its_room_back";
    if !is_inside(&["unshare", "--mount", "--propagation", "private"], name) {
        return;
    }
    let disk = tempfile::tempdir().unwrap();
    let on_disk = |program: &str, options: &[&str]| {
        assert!(Command::new(program).args(options).arg(disk.path()).status().unwrap().success());
    };
    on_disk("mount", &["-n", "-t", "tmpfs", "-o", "size=1m", "none"]);
    for (direction, cause) in [(Upload, "is the disk full"), (Download, "No space left")] {
        let mut rig = Rig::new(direction).set(|settings| settings.local_roots = None);
        rig.target = disk.path().join("item");
        write(&rig.source, noise(1, 8 * MIB));
        write(&rig.target, "old");
        let error = rig.copy().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((names(disk.path()), read(&rig.target)), (vec!["item".into()], "old".into()));
        write(&rig.source, noise(1, MIB / 2));
        rig.mirror().await;
    }
    on_disk("umount", &["-n"]);
}

#[tokio::test]
async fn denied_entries_fail_alone() {
    if !is_inside(&UNPRIVILEGED, "faults::denied_entries_fail_alone") {
        return;
    }
    for direction in BOTH {
        let rig = Rig::new(direction);
        for name in ["good", "unreadable", "unlisted/file", "frozen/file", "frozen/folder/file"] {
            write(rig.source.join(name), "new");
        }
        write(rig.target.join("frozen/file"), "old");
        let closed = [rig.source.join("unreadable"), rig.source.join("unlisted")];
        for path in &closed {
            set_mode(path, 0);
        }
        set_mode(rig.target.join("frozen"), 0o555);

        let report = rig.copy().await.unwrap();
        assert_eq!(failures(&report), ["frozen/file", "frozen/folder", "unlisted", "unreadable"]);
        for failure in &report.failed {
            assert!(failure.to_string().contains("ermission denied"), "{failure}");
            assert!(!failure.error.retriable(), "{failure}");
        }
        assert_eq!(names(&rig.target), ["frozen", "good"]);
        assert_eq!(read(rig.target.join("frozen/file")), "old");
        for path in &closed {
            set_mode(path, 0o700);
        }
    }
}

#[tokio::test]
async fn read_only_files_and_folders_need_no_privilege() {
    if !is_inside(&UNPRIVILEGED, "faults::read_only_files_and_folders_need_no_privilege") {
        return;
    }
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_mixed(&rig.source);
        rig.mirror().await;
        assert!(rig.mirror().await.skipped());
        for root in [&rig.source, &rig.target] {
            set_mode(root.join("frozen"), 0o700);
        }
    }
}

#[tokio::test]
async fn a_source_that_changes_once_arrives_as_it_is_now() {
    for (direction, verify) in BOTH.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let rig = Rig::new(direction).set(|settings| settings.verify = verify);
        for (seed, length) in (1..).zip([3 * MIB, MIB, 10, 0]) {
            write(&rig.source, noise(0, MIB));
            let source = rig.source.clone();
            let change = move |()| fs::write(&source, noise(seed, length)).unwrap();
            let watcher = Watcher { on_review: Some(Box::new(change)), ..Watcher::default() };
            assert_eq!(rig.copy_watched(&watcher).await.unwrap().resumed_from, 0);
            rig.assert_mirrored();
        }
    }
}

#[tokio::test]
async fn a_source_that_keeps_changing_leaves_the_old_target() {
    for direction in BOTH {
        let logs = tempfile::tempdir().unwrap();
        let log = logs.path().join("log");
        write(&log, noise(1, MIB));
        // Packets of types 5 and 6 are reads and writes.
        let grow =
            format!(r#"/^[\5\6]/ and open F, ">>{}" and print F 1 and close F"#, log.display());
        let (server, _script) = filtered(&grow, "");
        let mut rig = Rig::on(direction, server).set(|settings| settings.local_roots = None);
        rig.source = log;
        write(&rig.target, "old");
        let error = rig.copy().await.unwrap_err();
        assert!(matches!(error, Error::SourceChanged(_)) && error.retriable(), "{error}");
        assert_eq!((names(rig.target_folder()).len(), read(&rig.target)), (1, "old".into()));
    }
}

#[tokio::test]
async fn damage_on_the_way_never_reaches_the_target() {
    for direction in BOTH {
        let (server, _script) = filtered("s/fragile/damaged/", "s/fragile/damaged/");
        let rig = Rig::on(direction, server);
        write(rig.source.join("hit"), "fragile");
        write(rig.source.join("spared"), "robust");
        write(rig.target.join("hit"), "old");
        let report = rig.copy().await.unwrap();
        assert_eq!(failures(&report), ["hit"]);
        assert!(matches!(report.failed[0].error, Error::ChecksumMismatch(_)), "{report}");
        assert_eq!(names(&rig.target), ["hit", "spared"]);
        assert_eq!(read(rig.target.join("hit")), "old");
    }
}
