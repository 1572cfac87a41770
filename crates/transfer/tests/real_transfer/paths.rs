//! The path rules, and the supervisor's say.

use std::fs;
use std::os::unix::fs::symlink;

use handrail_transfer::Direction::{Download, Upload};
use handrail_transfer::{ChangeKind, Error, Transfer};

use crate::rig::{BOTH, Rig, Watcher, failures, filtered, variant};
use crate::tree::{names, read, set_mode, write};

#[tokio::test]
async fn the_rules_hold_after_symlinks_are_resolved() {
    let codes = ["LocalPathNotAllowed", "RemotePathNotAllowed"];
    for (direction, [at_source, at_target]) in [(Upload, codes), (Download, [codes[1], codes[0]])] {
        let rig = Rig::new(direction);
        let [inside, outside, alias] =
            ["allowed", "allowed-not", "alias"].map(|it| rig.folder().join(it));
        write(inside.join("file"), "content");
        write(outside.join("file"), "private");
        symlink(&outside, inside.join("exit")).unwrap();
        symlink(outside.join("file"), inside.join("shortcut")).unwrap();
        symlink(&inside, &alias).unwrap();
        let rig = rig.set(|settings| {
            settings.local_roots = Some(vec![alias.clone()]);
            settings.remote_roots = Some(vec![format!("{}/", alias.display())]);
        });
        let copy = async |from: &str, to: &str| {
            rig.run(rig.request(&alias.join(from), &alias.join(to))).await
        };
        copy("file", "copy").await.unwrap();
        for escape in
            ["exit/file", "shortcut", "../allowed-not/file", "absent/../../allowed-not/file"]
        {
            assert_eq!(variant(&copy(escape, "new").await.unwrap_err()), at_source, "{escape}");
            let error = copy("file", escape).await.unwrap_err();
            assert_eq!(&*variant(&error), at_target, "{escape}");
            assert_eq!(
                error.to_string().contains("path traversal"),
                escape.contains(".."),
                "{error}"
            );
        }
        assert_eq!(variant(&copy("file", "exit/new/deeper").await.unwrap_err()), at_target);
        assert_eq!((names(&outside).len(), read(outside.join("file"))), (1, "private".into()));
    }
}

#[tokio::test]
async fn malformed_paths_are_refused_without_connecting() {
    let rig = Rig::new(Download);
    let good = rig.request(&rig.source, &rig.target);
    for text in ["", "a\0b", "../outside"] {
        let error = rig.run(Transfer { local: text.into(), ..good.clone() }).await.unwrap_err();
        assert!(matches!(error, Error::LocalPathNotAllowed(_)), "{text:?}: {error}");
    }
    for text in ["", "/a\0b", "relative", "~other/file"] {
        let error = rig.run(Transfer { remote: text.into(), ..good.clone() }).await.unwrap_err();
        assert!(matches!(error, Error::RemotePathNotAllowed(_)), "{text:?}: {error}");
    }
    assert_eq!(rig.link.accepted(), 0);
}

#[tokio::test]
async fn a_remote_path_may_start_at_home_within_the_rules() {
    let rig = Rig::new(Upload);
    let app = rig.sshd.home().join("app");
    let rig = rig.set(|settings| settings.remote_roots = Some(vec![app.display().to_string()]));
    write(&rig.source, "content");
    rig.run(Transfer::new(Upload, &rig.source, "~/app/file")).await.unwrap();
    assert_eq!(read(app.join("file")), "content");
    let error = rig.run(Transfer::new(Upload, &rig.source, "~/file")).await.unwrap_err();
    assert_eq!(variant(&error), "RemotePathNotAllowed");
}

#[tokio::test]
async fn a_symlink_named_as_the_target_is_written_through() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        let real = rig.folder().join("real");
        write(&rig.source, "new");
        write(&real, "older");
        symlink(&real, &rig.target).unwrap();
        rig.copy().await.unwrap();
        assert_eq!((rig.target.is_symlink(), read(real)), (true, "new".into()));
    }
}

#[tokio::test]
async fn symlinks_inside_a_target_are_neither_replaced_nor_written_through() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        let outside = rig.folder().join("outside");
        write(outside.join("file"), "untouched");
        write(rig.source.join("folder/file"), "new");
        write(rig.source.join("file"), "new");
        fs::create_dir(&rig.target).unwrap();
        symlink(&outside, rig.target.join("folder")).unwrap();
        symlink(outside.join("file"), rig.target.join("file")).unwrap();
        assert_eq!(failures(&rig.copy().await.unwrap()), ["file", "folder"]);
        assert!(rig.target.join("file").is_symlink());
        assert_eq!(read(outside.join("file")), "untouched");
    }
}

#[tokio::test]
async fn a_listing_cannot_write_outside_the_target() {
    // Packets of type 104, `h`, are listings. Each forged name is as long as the real one.
    let forge = r"/^h/ and s,upward-one,../escaped,g, s,link-below,link/below,g, s,LINK,link,g";
    let (server, _script) = filtered("", forge);
    let rig = Rig::on(Download, server);
    let outside = rig.folder().join("outside");
    fs::create_dir(&outside).unwrap();
    for name in ["good", "upward-one", "../escaped", "link-below", "LINK/inner"] {
        write(rig.source.join(name), "content");
    }
    symlink(&outside, rig.source.join("link")).unwrap();
    assert_eq!(failures(&rig.copy().await.unwrap()), ["../escaped", "link/below"]);
    assert_eq!(names(&rig.target), ["good", "link"]);
    assert_eq!((names(rig.target_folder()), names(&outside)), (vec!["item".into()], vec![]));
}

#[tokio::test]
async fn the_supervisor_sees_what_would_change_and_may_refuse_it() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        for name in ["changed", "held.key", "new", "same", "widened"] {
            write(rig.source.join(name), "content");
        }
        for (name, content) in [("changed", "old"), ("same", "content"), ("widened", "content")] {
            write(rig.target.join(name), content);
        }
        set_mode(rig.source.join("widened"), 0o777);
        let watcher = Watcher { refuses: Some("held.key"), ..Watcher::default() };
        let report = rig.copy_watched(&watcher).await.unwrap();

        let reviewed = watcher.reviewed.into_inner().unwrap();
        let expected = [
            (ChangeKind::Replace, "changed"),
            (ChangeKind::Create, "held.key"),
            (ChangeKind::Create, "new"),
            (ChangeKind::Chmod, "widened"),
        ];
        assert_eq!(reviewed.iter().map(|it| (it.kind, &*it.path)).collect::<Vec<_>>(), expected);
        let paths = rig.request(&rig.source.join("changed"), &rig.target.join("changed"));
        assert_eq!((&reviewed[0].local, &reviewed[0].remote), (&paths.local, &paths.remote));
        assert_eq!(
            report.failed.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ["held.key: held"]
        );
        assert_eq!(names(&rig.target), ["changed", "new", "same", "widened"]);
    }
}

#[tokio::test]
async fn refusing_everything_writes_nothing() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write(rig.source.join("folder/file"), "content");
        let watcher = Watcher { refuses: Some("/"), ..Watcher::default() };
        assert!(
            matches!(rig.copy_watched(&watcher).await, Err(Error::Refused(why)) if why == "held")
        );
        assert_eq!(names(rig.target_folder()), [""; 0]);
    }
}
