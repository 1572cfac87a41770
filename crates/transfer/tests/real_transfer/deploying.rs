//! Trees with `exclude`, `delete` and `dry_run`.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::Path;

use handrail_transfer::Direction::{Download, Upload};
use handrail_transfer::{ChangeKind, Error, Report, Transfer};

use crate::rig::{BOTH, Rig, Watcher, failures};
use crate::tree::{describe, names, read, write};

fn mirroring(rig: &Rig, exclude: &[&str]) -> Transfer {
    let exclude = exclude.iter().map(ToString::to_string).collect();
    Transfer { delete: true, exclude, ..rig.request(&rig.source, &rig.target) }
}

async fn run_watched(rig: &Rig, transfer: &Transfer, watcher: &Watcher) -> Report {
    rig.transfers.run(transfer, &watcher.caller, watcher).await.unwrap()
}

fn write_all(root: &Path, files: &[&str]) {
    for file in files {
        write(root.join(file), file);
    }
}

/// The paths of everything but folders, sorted.
fn files(root: &Path) -> Vec<String> {
    let paths = describe(root).into_keys();
    let files = paths.filter(|path| !root.join(path).symlink_metadata().unwrap().is_dir());
    files.map(|path| path.display().to_string()).collect()
}

#[tokio::test]
async fn what_is_excluded_is_neither_copied_nor_deleted() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_all(
            &rig.source,
            &[".git/HEAD", "a.log", "keep.log", "src/node_modules/x", "src/main"],
        );
        write_all(
            &rig.target,
            &["b.log", "gone/deep/file", "old/c.log", "old/file", "uploads/photo"],
        );
        symlink("../shared", rig.target.join("storage")).unwrap();
        let exclude = [".git", "node_modules/", "*.log", "!keep.log", "/uploads", "storage/"];
        let report = rig.run(mirroring(&rig, &exclude)).await.unwrap();
        let expected = ["b.log", "keep.log", "old/c.log", "src/main", "storage", "uploads/photo"];
        assert_eq!(files(&rig.target), expected);
        let summary = "completed: 2 copied, 4 deleted, 3 excluded\nsha256 verified: 2 files\n\
                       deleted: gone/, gone/deep/, gone/deep/file, old/file";
        assert_eq!(report.to_string(), format!("{} {summary}", direction.name()));
    }
}

#[tokio::test]
async fn an_excluded_folder_is_not_even_listed() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        for number in 0..1000 {
            for root in [&rig.source, &rig.target] {
                write(root.join(format!("app/uploads/{number:0>200}")), "");
            }
        }
        rig.run(mirroring(&rig, &["/app/uploads"])).await.unwrap();
        assert!(rig.link.bytes() < 100_000);
    }
}

#[tokio::test]
async fn a_dry_run_tells_the_plan_and_changes_nothing() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_all(&rig.source, &["changed", "folder/new", "same"]);
        write_all(&rig.target, &["held", "same", "stale/file"]);
        write(rig.target.join("changed"), "before");
        let before = describe(rig.target_folder());
        let watcher = Watcher { refuses: Some("held"), ..Watcher::default() };
        let transfer = Transfer { dry_run: true, ..mirroring(&rig, &[]) };
        let report = run_watched(&rig, &transfer, &watcher).await;
        let summary = "dry run, nothing was changed: 2 to copy, 1 up to date\n\
                       would delete 2: stale/, stale/file\nwould replace 1: changed\n\
                       would create 1: folder/new";
        assert_eq!(report.to_string(), format!("{} {summary}", direction.name()));
        assert_eq!(failures(&report), ["held"]);

        let elsewhere = rig.request(&rig.source, &rig.target_folder().join("new/place"));
        rig.run(Transfer { dry_run: true, ..elsewhere }).await.unwrap();
        assert_eq!(describe(rig.target_folder()), before);
    }
}

#[tokio::test]
async fn each_deletion_is_reviewed_before_anything_changes() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_all(&rig.source, &["new"]);
        write_all(&rig.target, &["data/cache", "data/held.db"]);
        let target = rig.target.clone();
        let untouched = move |()| assert_eq!(files(&target), ["data/cache", "data/held.db"]);
        let on_review = Some(Box::new(untouched) as Box<_>);
        let watcher = Watcher { refuses: Some("held"), on_review, ..Watcher::default() };
        let report = run_watched(&rig, &mirroring(&rig, &[]), &watcher).await;
        let kinds: Vec<_> = watcher.reviewed.lock().unwrap().iter().map(|it| it.kind).collect();
        assert_eq!(kinds, [ChangeKind::Create, ChangeKind::Delete, ChangeKind::Delete]);
        assert_eq!(failures(&report), ["data/held.db"]);
        assert_eq!(files(&rig.target), ["data/held.db", "new"]);
    }
}

#[tokio::test]
async fn deleting_follows_no_symlink_and_spares_sockets() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        let outside = rig.folder().join("outside");
        write_all(&outside, &["precious"]);
        write_all(&rig.source, &["file"]);
        write_all(&rig.target, &["run/pid"]);
        symlink(&outside, rig.target.join("link")).unwrap();
        let _socket = UnixListener::bind(rig.target.join("run/app.sock")).unwrap();
        let report = rig.run(mirroring(&rig, &[])).await.unwrap();
        assert_eq!(report.deleted, ["link", "run/pid"]);
        assert_eq!(report.left_out[0].path, "run/app.sock");

        write_all(&rig.source, &["link/other"]);
        symlink(&outside, rig.target.join("link")).unwrap();
        assert_eq!(failures(&rig.run(mirroring(&rig, &[])).await.unwrap()), ["link"]);
        assert_eq!(names(&outside), ["precious"]);
    }
}

#[tokio::test]
async fn with_delete_a_file_and_a_folder_may_take_each_others_place() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_all(&rig.source, &["a", "b/inner"]);
        write_all(&rig.target, &["a/deep/inner", "b"]);
        assert_eq!(failures(&rig.run(mirroring(&rig, &[])).await.unwrap()), [""; 0]);
        assert_eq!(files(&rig.target), ["a", "b/inner"]);
    }
}

#[tokio::test]
async fn nothing_is_deleted_once_a_copy_has_failed() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_all(&rig.source, &["app.2.js", "index"]);
        write_all(&rig.target, &["app.1.js"]);
        let vanishing = rig.source.join("app.2.js");
        let on_review = Some(Box::new(move |()| fs::remove_file(&vanishing).unwrap()) as Box<_>);
        let watcher = Watcher { on_review, ..Watcher::default() };
        let report = run_watched(&rig, &mirroring(&rig, &[]), &watcher).await;
        assert_eq!(report.notes, ["1 entries were not deleted, because others failed"]);
        assert_eq!(files(&rig.target), ["app.1.js", "index"]);
    }
}

#[tokio::test]
async fn what_is_left_out_is_named_and_keeps_its_target() {
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_all(&rig.source, &[".env", "api/.env", "main", "output/log"]);
        write(rig.target.join("api/.env"), "production");
        symlink("../shared/.env", rig.target.join(".env")).unwrap();
        let local = rig.request(&rig.source, &rig.target).local;
        write(local.join("output/log"), "saved");
        let rig = rig.set(|settings| settings.own_folders = vec![local.join("output")]);
        let watcher = Watcher { screens: Some(".env"), ..Watcher::default() };
        let summary = run_watched(&rig, &mirroring(&rig, &[]), &watcher).await.to_string();
        let named = "left out (Handrail's own folder): output\nleft out (secret): .env, api/.env";
        assert!(
            summary.contains(" completed: 1 copied\n") && summary.ends_with(named),
            "{summary}"
        );
        assert_eq!(read(rig.target.join("api/.env")), "production");
        assert!(rig.target.join(".env").is_symlink());
        assert_eq!(rig.target.join("output").exists(), direction == Download);
        assert_eq!(read(local.join("output/log")), "saved");
    }
}

#[tokio::test]
async fn an_upload_does_not_write_over_a_change_made_since_the_download() {
    let rig = Rig::new(Download);
    let (remote, local) = (&rig.source, &rig.target);
    let upload = Transfer::new(Upload, local, remote.to_str().unwrap());
    write(remote, "port=1");
    rig.mirror().await;
    write(local, "port=2");
    rig.run(upload.clone()).await.unwrap();

    rig.mirror().await;
    write(remote, "port=3");
    write(local, "port=4");
    let error = rig.run(upload.clone()).await.unwrap_err();
    assert!(matches!(error, Error::Conflict(_)), "{error}");
    assert_eq!(read(remote), "port=3");
    rig.run(Transfer { force: true, ..upload }).await.unwrap();
    assert_eq!(read(remote), "port=4");
}
