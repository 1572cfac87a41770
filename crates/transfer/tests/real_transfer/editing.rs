//! Reading part of a remote file, and editing it.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::Path;

use handrail_core::TextEdit;
use handrail_ssh::Caller;
use handrail_transfer::Direction::Upload;
use handrail_transfer::{Error, Lines, User};
use test_sshd::{PASSWORD, Sshd};

use crate::rig::{Rig, variant};
use crate::tree::{mode, names, read, set_mode, write};

fn new_port() -> TextEdit {
    TextEdit { old: "port=1".into(), new: "port=22".into(), all: false }
}

async fn edit(rig: &Rig, path: &Path, user: User) -> Result<(), Error> {
    let caller = Caller::default();
    let file = rig.transfers.open(path.to_str().unwrap(), user, &caller).await?;
    file.write(&file.prepare(&new_port()).await?).await
}

/// The lines, the number of the first, and whether they end the file.
async fn lines(
    rig: &Rig,
    path: &Path,
    first: i64,
    count: usize,
) -> Result<(String, Option<u64>, bool), Error> {
    let caller = Caller::default();
    let file = rig.transfers.open(path.to_str().unwrap(), User::Account, &caller).await?;
    let excerpt = file.read(Lines { first, count, most_bytes: 1000 }).await?;
    let text = String::from_utf8(excerpt.bytes[excerpt.wanted].to_vec()).unwrap();
    Ok((text, excerpt.first_line, excerpt.reaches_end))
}

#[tokio::test]
async fn part_of_a_file_is_read_without_the_rest() {
    let rig = Rig::on(Upload, Sshd::builder().config("ForceCommand internal-sftp"));
    let mut log = String::new();
    (1..=300_000).for_each(|number| writeln!(log, "line {number}").unwrap());
    write(&rig.target, &log);
    let read = async |first, count| lines(&rig, &rig.target, first, count).await.unwrap();
    assert_eq!(read(1, 2).await, ("line 1\nline 2\n".into(), Some(1), false));
    assert_eq!(read(20_000, 1).await, ("line 20000\n".into(), Some(20_000), false));
    assert_eq!(read(-2, 9).await, ("line 299999\nline 300000\n".into(), None, true));
    assert!(rig.link.bytes() < 1 << 20);

    write(&rig.target, "a\nb\nc");
    assert_eq!(read(-2, 9).await, ("b\nc".into(), Some(2), true));
    let error = lines(&rig, &rig.target, 9, 1).await.unwrap_err();
    assert!(error.to_string().ends_with("has only 3 lines"), "{error}");
    assert!(lines(&rig, Path::new("/proc/version"), 1, 1).await.unwrap().0.starts_with("Linux"));
    let error = lines(&rig, rig.folder(), 1, 1).await.unwrap_err();
    assert!(error.to_string().ends_with("is a folder, not a file"), "{error}");
}

#[tokio::test]
async fn an_edit_replaces_the_file_in_one_step_and_keeps_its_owner_mode_and_symlink() {
    let rig = Rig::new(Upload);
    write(&rig.target, "host=a\nport=1\n");
    chown(&rig.target, Some(1234), Some(5678)).unwrap();
    set_mode(&rig.target, 0o2750);
    symlink(&rig.target, &rig.source).unwrap();
    let before = fs::metadata(&rig.target).unwrap();
    edit(&rig, &rig.source, User::Account).await.unwrap();
    let after = fs::metadata(&rig.target).unwrap();
    assert_eq!(read(&rig.target), "host=a\nport=22\n");
    assert_eq!((mode(&rig.target), after.uid(), after.gid()), (0o2750, 1234, 5678));
    assert!(
        after.ino() != before.ino() && after.mtime() > before.mtime() && rig.source.is_symlink()
    );
    assert_eq!(names(rig.target_folder()), ["item"]);
}

#[tokio::test]
async fn an_edit_is_refused_if_the_file_changed_meanwhile() {
    let rig = Rig::new(Upload);
    write(&rig.target, "port=1\nuser=a\n");
    let caller = Caller::default();
    let path = rig.target.to_str().unwrap();
    let file = rig.transfers.open(path, User::Account, &caller).await.unwrap();
    let prepared = file.prepare(&new_port()).await.unwrap();
    write(&rig.target, "port=1\nuser=b\n");
    assert_eq!(variant(&file.write(&prepared).await.unwrap_err()), "Conflict");
    assert_eq!(names(rig.target_folder()), ["item"]);

    lines(&rig, &rig.target, 1, 1).await.unwrap();
    write(&rig.target, "port=1\nuser=c\n");
    assert_eq!(variant(&edit(&rig, &rig.target, User::Account).await.unwrap_err()), "Conflict");
    edit(&rig, &rig.target, User::Account).await.unwrap();
    assert_eq!(read(&rig.target), "port=22\nuser=c\n");
}

#[tokio::test]
async fn the_file_of_another_owner_is_edited_only_through_sudo() {
    let mut rig = Rig::on(Upload, Sshd::builder().unprivileged());
    let config = rig.sshd.home().join("config");
    write(&config, "port=1\n");
    set_mode(&config, 0o666);
    let error = edit(&rig, &config, User::Account).await.unwrap_err();
    assert!(error.to_string().contains("cannot keep its owner"), "{error}");

    set_mode(&config, 0o600);
    for (password, cause) in [(None, "no sudoPassword"), (Some("guess"), "sudoPassword is wrong")] {
        rig = rig.reconnect(|target| target.sudo_password = password.map(Into::into));
        let error = edit(&rig, &config, User::Root).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(read(&config), "port=1\n");
    let rig = rig.reconnect(|target| target.sudo_password = Some(PASSWORD.into()));
    edit(&rig, &config, User::Root).await.unwrap();
    assert_eq!((read(&config), mode(&config)), ("port=22\n".into(), 0o600));
    assert_eq!(fs::metadata(&config).unwrap().uid(), 0);
    assert_eq!(names(&rig.sshd.home()), ["config"]);
}
