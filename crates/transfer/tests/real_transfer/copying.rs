//! What arrives when nothing goes wrong.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use handrail_transfer::Direction::{Download, Upload};
use handrail_transfer::{Progress, Transfer, Verification};
use test_sshd::Sshd;

use crate::rig::{BOTH, Rig, Watcher, failures, variant};
use crate::tree::{MIB, mode, names, noise, read, set_mode, set_time, write, write_mixed};

#[tokio::test]
async fn a_file_is_verified_and_then_skipped() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write(&rig.source, "abc");
        let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        for (outcome, bytes) in [("completed: 1 copied", 3), ("skipped: 0 copied, 1 up to date", 0)]
        {
            let mut report = rig.mirror().await;
            report.elapsed = Duration::from_millis(250);
            let action = direction.name();
            assert_eq!(
                report.to_string(),
                format!("{action} {outcome}\nsha256 verified: {digest}")
            );
            assert_eq!((report.speed(), report.percent()), (bytes * 4, 100));
        }
    }
}

#[tokio::test]
async fn a_file_does_not_take_the_name_of_a_folder_that_is_still_to_be_made() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write(&rig.source, "abc");
        let refusal = rig.run(rig.request(&rig.source, &rig.target.join(""))).await.unwrap_err();
        assert!(refusal.to_string().ends_with("add the file's name"), "{refusal}");
        assert!(!rig.target.exists());
    }
}

#[tokio::test]
async fn a_tree_keeps_modes_times_symlinks_and_empty_folders() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_mixed(&rig.source);
        let first = rig.mirror().await;
        assert_eq!((first.files, first.skipped_files), (11, 0));
        assert_eq!((first.verification, first.notes), (Verification::Verified, vec![]));
        let second = rig.mirror().await;
        assert_eq!((second.files, second.skipped_files, second.bytes), (11, 11, 0));
        let forced = Transfer { force: true, ..rig.request(&rig.source, &rig.target) };
        assert_eq!(rig.run(forced).await.unwrap().bytes, first.bytes);
    }
}

#[tokio::test]
async fn a_tree_gets_its_parents_and_deletes_nothing() {
    for direction in BOTH {
        let mut rig = Rig::new(direction);
        rig.target = rig.target.join("new/parents/item");
        fs::create_dir(&rig.source).unwrap();
        assert_eq!(rig.mirror().await.files, 0);

        write(rig.source.join("new"), "new");
        write(rig.target.join("old"), "old");
        set_mode(&rig.target, 0o1777);
        rig.copy().await.unwrap();
        assert_eq!(
            (names(&rig.target), mode(&rig.target)),
            (vec!["new".into(), "old".into()], 0o1777)
        );
    }
}

#[tokio::test]
async fn equal_size_and_time_hide_a_change_only_without_verification() {
    for direction in BOTH {
        let rig = Rig::new(direction).set(|settings| settings.verify = false);
        write(&rig.source, "new");
        write(&rig.target, "old");
        let report = rig.copy().await.unwrap();
        assert_eq!((report.skipped(), report.verification), (true, Verification::Off));
        assert_eq!(rig.set(|_| {}).mirror().await.bytes, 3);
    }
}

#[tokio::test]
async fn equal_content_gets_its_mode_and_time_without_being_sent() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write(&rig.source, "same");
        write(&rig.target, "same");
        set_mode(&rig.source, 0o755);
        set_time(&rig.source, 1_600_000_000);
        assert_eq!(rig.mirror().await.bytes, 0);
    }
}

#[tokio::test]
async fn replacing_a_file_grants_nobody_new_rights() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write(&rig.source, "new secret");
        write(&rig.target, "old");
        set_mode(&rig.source, 0o6755);
        set_mode(&rig.target, 0o600);
        chown(&rig.target, Some(1234), Some(5678)).unwrap();
        let report = rig.copy().await.unwrap();
        let after = fs::metadata(&rig.target).unwrap();
        assert_eq!((mode(&rig.target), after.uid(), after.gid()), (0o700, 1234, 5678));
        assert_eq!(report.notes, ["mode changed: 0600 to 0700"]);
    }
}

#[tokio::test]
async fn what_is_replaced_keeps_its_mode_and_says_so() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        for (name, old_mode) in [("config", 0o640), ("run.sh", 0o755), ("storage/log", 0o664)] {
            write(rig.source.join(name), "new content");
            write(rig.target.join(name), "old");
            set_mode(rig.target.join(name), old_mode);
        }
        set_mode(rig.target.join("storage"), 0o2775);
        let report = rig.copy().await.unwrap();
        let modes =
            ["config", "run.sh", "storage/log", "storage"].map(|it| mode(rig.target.join(it)));
        assert_eq!(modes, [0o640, 0o755, 0o664, 0o2775]);
        let note =
            "mode kept, though the source's differs: config 0640, run.sh 0755, storage/log 0664";
        assert_eq!(report.notes, [note]);
        assert_eq!(rig.copy().await.unwrap().notes, [""; 0]);
    }
}

#[tokio::test]
async fn a_single_file_gets_its_folders() {
    for direction in BOTH {
        let mut rig = Rig::new(direction);
        rig.target = rig.target.join("new/parents/item");
        write(&rig.source, "content");
        rig.mirror().await;
    }
}

#[tokio::test]
async fn any_name_stays_a_name() {
    let special = [
        "-rf",
        "$(touch ran)",
        "`touch ran`",
        "'; touch ran; '",
        "a\nhandrail-done\n",
        "*",
        "~",
        " edges ",
        "back\\slash",
        "名前",
        "item",
        "item.part",
        "...",
    ];
    let every_byte = (1..=255).filter(|&byte| byte != b'/').map(|byte| vec![byte, b'x', byte]);
    let longest = [vec![b'n'; 255], [vec![b'n'; 254], vec![b'm']].concat()];
    let all: Vec<_> = special.map(Vec::from).into_iter().chain(every_byte).chain(longest).collect();
    for direction in BOTH {
        let rig = Rig::new(direction);
        for name in &all {
            write(rig.source.join("it's \"here\"").join(OsStr::from_bytes(name)), name);
        }
        symlink(OsStr::from_bytes(b"\xff $x"), rig.source.join(OsStr::from_bytes(b"\xfe")))
            .unwrap();
        assert_eq!(rig.mirror().await.verification, Verification::Verified);
        assert_eq!(rig.mirror().await.skipped_files, all.len() as u64 + 1);
        assert_eq!(names(&rig.sshd.home()), [""; 0]);
    }
}

#[tokio::test]
async fn more_files_than_the_server_has_handles() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        for number in 0..2500 {
            write(rig.source.join(format!("{}/{number}", number % 2)), number.to_string());
        }
        let report = rig.mirror().await;
        assert_eq!((report.files, report.verification), (2500, Verification::Verified));
    }
}

#[tokio::test]
async fn a_large_file_is_spread_over_several_channels() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write(&rig.source, noise(1, 17 * MIB));
        assert_eq!(rig.mirror().await.verification, Verification::Verified);
        assert!(rig.sshd.processes().iter().filter(|(_, line)| line.contains("sftp")).count() >= 4);
    }
}

#[tokio::test]
async fn the_narrowest_settings_work() {
    for direction in BOTH {
        let rig = Rig::new(direction).set(|settings| {
            settings.requests_per_file = Some(1);
            settings.files_at_once = Some(1);
            settings.chunk_size = Some(30_001);
        });
        write_mixed(&rig.source);
        rig.mirror().await;
    }
}

#[tokio::test]
async fn progress_rises_and_ends_complete() {
    for direction in BOTH {
        let rig = Rig::distant(direction, Sshd::builder(), Duration::from_millis(60))
            .set(|settings| settings.requests_per_file = Some(1));
        write(&rig.source, noise(1, 2 * MIB));
        let watcher = Watcher::default();
        rig.copy_watched(&watcher).await.unwrap();
        let reports = watcher.progress.into_inner().unwrap();
        assert!(reports.len() > 1 && reports.is_sorted_by(|a, b| a.done < b.done), "{reports:?}");
        assert_eq!(reports.last(), Some(&Progress { done: 2 << 20, total: 2 << 20 }));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn transfers_to_one_target_do_not_mix() {
    for direction in BOTH {
        let rig = Arc::new(Rig::new(direction));
        let copies = ["a", "b", "c", "d"].map(|letter| {
            let (rig, source) = (Arc::clone(&rig), rig.source.join(letter));
            write(&source, letter.repeat(3 * MIB));
            tokio::spawn(async move { rig.run(rig.request(&source, &rig.target)).await })
        });
        for copy in join_all(copies).await {
            assert_eq!(copy.unwrap().unwrap().verification, Verification::Verified);
        }
        let content = read(&rig.target);
        assert!(content == content[..1].repeat(3 * MIB));
        assert_eq!(names(rig.target_folder()), ["item"]);
    }
}

#[tokio::test]
async fn entries_that_cannot_be_copied_are_listed_in_order() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        for name in ["z/inner", "good", "a"] {
            write(rig.source.join(name), "new");
        }
        let _socket = std::os::unix::net::UnixListener::bind(rig.source.join("m")).unwrap();
        write(rig.target.join("z"), "a file");
        write(rig.target.join("a/inner"), "in a folder");
        let report = rig.copy().await.unwrap();
        assert_eq!(failures(&report), ["a", "m", "z"]);
        let summary = report.to_string();
        assert!(summary.starts_with(&format!("{} incomplete, 3 failed: ", direction.name())));
        let last = report.failed[2].to_string();
        assert_eq!(last, "z: the source is a folder, but the target is a file");
        assert_eq!((report.percent(), read(rig.target.join("good"))), (25, "new".into()));
    }
}

#[tokio::test]
async fn a_bad_request_names_its_cause() {
    let expected = [
        (Upload, ["LocalRead", "Unsuitable", "Unsuitable"]),
        (Download, ["Remote", "Unsuitable", "Unsuitable"]),
    ];
    for (direction, codes) in expected {
        let rig = Rig::new(direction).set(|settings| {
            settings.verify = false;
            settings.local_roots.as_mut().unwrap().push("/proc".into());
        });
        write(&rig.source, "content");
        let cases = [
            (rig.source.with_file_name("absent"), rig.target.clone(), "absent: no such file"),
            (rig.source.clone(), rig.target_folder().into(), "the target is a folder"),
            ("/proc/version".into(), rig.target.clone(), "not as long as it claims"),
        ];
        for ((source, target, cause), code) in cases.into_iter().zip(codes) {
            let error = rig.run(rig.request(&source, &target)).await.unwrap_err();
            assert_eq!((&*variant(&error), error.retriable()), (code, false), "{error}");
            assert!(error.to_string().contains(cause), "{error}");
        }
        assert_eq!(names(rig.target_folder()), [""; 0]);
    }
}
