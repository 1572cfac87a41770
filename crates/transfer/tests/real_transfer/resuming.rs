//! Interrupted transfers, and their retries.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use handrail_transfer::Direction::Upload;
use handrail_transfer::{Error, Transfer, Verification};
use test_sshd::Sshd;

use crate::rig::{BOTH, Rig, Watcher, filtered, variant};
use crate::tree::{MIB, describe, mode, names, noise, read, write, write_mixed};

const SIZE: usize = 6 * MIB;

/// Leaves `SIZE` bytes in the source and an old target, and cuts a transfer in its second half.
/// Returns the partial file.
async fn interrupt(rig: &Rig) -> PathBuf {
    write(&rig.source, noise(7, SIZE));
    write(&rig.target, "old");
    rig.link.reset_after(4 << 20);
    let error = rig.copy().await.unwrap_err();
    assert!(matches!(error, Error::ConnectionLost) && error.retriable(), "{error}");
    assert_eq!(read(&rig.target), "old");
    rig.target.with_file_name(&names(rig.target_folder())[0])
}

/// Few requests in flight, so that most of what crossed the link has been written.
fn steady(rig: Rig) -> Rig {
    rig.set(|settings| settings.requests_per_file = Some(2))
}

#[tokio::test]
async fn a_retry_sends_only_what_is_missing() {
    for direction in BOTH {
        let rig = steady(Rig::new(direction));
        assert_eq!(mode(interrupt(&rig).await), 0o600);
        let before = rig.link.bytes();
        let report = rig.mirror().await;
        assert!(report.resumed_from > 3 << 20 && rig.link.bytes() - before < 3 << 20, "{report}");
        assert_eq!((report.resumed_from + report.bytes, report.resumed_files), (SIZE as u64, 1));
        let headline = format!("{} resumed from {} bytes: ", direction.name(), report.resumed_from);
        assert!(report.to_string().starts_with(&headline), "{report}");
    }
}

#[tokio::test]
async fn only_blocks_that_match_are_kept_even_without_verification() {
    for direction in BOTH {
        let rig = steady(Rig::new(direction));
        let partial = interrupt(&rig).await;
        let rig = rig.set(|settings| settings.verify = false);
        for (path, offset) in [(&partial, 1_000_000), (&rig.source, 2_000_000)] {
            File::options().write(true).open(path).unwrap().write_all_at(b"other", offset).unwrap();
        }
        assert!(rig.mirror().await.resumed_from > 2 << 20);
    }
}

#[tokio::test]
async fn a_partial_file_may_be_longer_than_the_source() {
    for direction in BOTH {
        let rig = steady(Rig::new(direction));
        interrupt(&rig).await;
        write(&rig.source, &noise(7, SIZE)[..MIB + 5]);
        assert!(rig.mirror().await.resumed_from > 900 << 10);
    }
}

#[tokio::test]
async fn an_sftp_only_account_resumes_uploads() {
    for (direction, resumes) in BOTH.into_iter().zip([true, false]) {
        let rig = steady(Rig::on(direction, Sshd::builder().config("ForceCommand internal-sftp")));
        let partial = File::options().write(true).open(interrupt(&rig).await).unwrap();
        partial.write_all_at(b"other", 1_000_000).unwrap();
        assert_eq!(rig.mirror().await.resumed_from > 2 << 20, resumes);
    }
}

#[tokio::test]
async fn force_starts_again() {
    for direction in BOTH {
        let rig = steady(Rig::new(direction));
        interrupt(&rig).await;
        let forced = Transfer { force: true, ..rig.request(&rig.source, &rig.target) };
        assert_eq!(rig.run(forced).await.unwrap().bytes, SIZE as u64);
        rig.assert_mirrored();
    }
}

#[tokio::test]
async fn a_symlink_in_the_place_of_a_partial_file_is_not_followed() {
    for direction in BOTH {
        let rig = steady(Rig::new(direction));
        let (partial, bystander) = (interrupt(&rig).await, rig.folder().join("bystander"));
        write(&bystander, "untouched");
        fs::remove_file(&partial).unwrap();
        symlink(&bystander, &partial).unwrap();
        rig.mirror().await;
        assert_eq!(read(bystander), "untouched");
    }
}

#[tokio::test]
async fn after_cuts_at_random_points_each_file_is_old_or_new() {
    let mut random = fastrand::Rng::with_seed(0x5eed);
    for direction in BOTH {
        let rig = Rig::new(direction);
        write_mixed(&rig.source);
        rig.mirror().await;
        for _ in 0..8 {
            let old = describe(&rig.target);
            for number in 0..20 {
                let length =
                    if number < 2 { random.usize(2 * MIB..3 * MIB) } else { random.usize(..9000) };
                write(rig.source.join(format!("a/{number}")), noise(random.u64(..), length));
            }
            let new = describe(&rig.source);
            // Every order of magnitude, so that cuts also hit listing and hashing.
            let limit = 1 << random.u32(8..=22);
            rig.link.reset_after(random.u64(limit / 2..limit));
            // The earliest cuts can fall before the transfer, which then connects anew.
            match rig.copy().await {
                Ok(report) => assert!(limit < 1 << 12, "{report}"),
                Err(error) => assert!(error.retriable(), "{error}"),
            }
            let after = describe(&rig.target);
            for (path, wanted) in new.iter().filter(|(path, _)| rig.source.join(path).is_file()) {
                assert!([Some(wanted), old.get(path)].contains(&after.get(path)), "{path:?}");
            }
            assert_eq!(rig.mirror().await.verification, Verification::Verified);
        }
    }
}

async fn wait_until(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), waiting).await.unwrap();
}

#[tokio::test]
async fn the_late_bytes_of_a_stalled_link_do_not_reach_the_target() {
    let rig = Rig::new(Upload).set(|settings| settings.stall_timeout = Duration::from_secs(3));
    let mut content = noise(1, 12 * MIB);
    write(&rig.source, &content);
    rig.link.stall_after(5 << 20);
    assert_eq!(variant(&rig.copy().await.unwrap_err()), "Stalled");
    let is_sftp = |(_, line): &(u32, String)| line.contains("sftp");
    let stalled: Vec<_> = rig.sshd.processes().into_iter().filter(is_sftp).collect();

    content[4 * MIB..].reverse();
    write(&rig.source, &content);
    let _stalled_host = rig.host.clone();
    let rig = rig.reconnect(|_| {});
    assert!(rig.mirror().await.resumed_from > 2 << 20);
    let before = rig.link.bytes();
    rig.link.end_stall();
    wait_until(|| !rig.sshd.processes().iter().any(|process| stalled.contains(process))).await;
    assert!(rig.link.bytes() > before + (200 << 10));
    rig.assert_mirrored();
}

#[tokio::test]
async fn a_late_rename_does_not_bring_an_older_version_back() {
    let marks = tempfile::tempdir().unwrap();
    let [held, released] = ["held", "released"].map(|name| marks.path().join(name));
    let hold_first = format!(
        r#"if (/posix-rename/ and mkdir "{}") {{ select undef, undef, undef, 0.02 until -e "{}" }}"#,
        held.display(),
        released.display()
    );
    let (server, _script) = filtered(&hold_first, "");
    let rig = Rig::on(Upload, server);
    let other_process = handrail_transfer::Transfers::new(
        rig.host.dedicated(),
        handrail_transfer::Settings { local_roots: None, ..Default::default() },
    );
    write(&rig.source, "older");
    let (transfer, watcher) = (rig.request(&rig.source, &rig.target), Watcher::default());
    let retry = async {
        wait_until(|| held.exists()).await;
        write(&rig.source, "newer");
        rig.mirror().await;
        write(&released, "");
    };
    let (late, ()) = tokio::join!(other_process.run(&transfer, &watcher.caller, &watcher), retry);
    assert!(late.is_err());
    rig.assert_mirrored();
}

/// A watcher that calls `act` once a third of the bytes have arrived.
fn midway(act: impl Fn() + Send + Sync + 'static) -> Watcher {
    let once = std::sync::Once::new();
    let hook = move |progress: handrail_transfer::Progress| {
        if progress.done > progress.total / 3 {
            once.call_once(&act);
        }
    };
    Watcher { on_progress: Some(Box::new(hook)), ..Watcher::default() }
}

/// A rig whose transfer lasts for many progress reports.
fn slow(direction: handrail_transfer::Direction, stall_timeout: Duration) -> Rig {
    let rig = Rig::distant(direction, Sshd::builder(), Duration::from_millis(40)).set(|settings| {
        settings.requests_per_file = Some(1);
        settings.stall_timeout = stall_timeout;
    });
    write(&rig.source, noise(3, SIZE));
    rig
}

#[tokio::test]
async fn a_cancelled_transfer_resumes() {
    for direction in BOTH {
        let rig = slow(direction, Duration::from_mins(1));
        let caller = handrail_ssh::Caller::default();
        let cancel = caller.cancel.clone();
        let watcher = Watcher { caller, ..midway(move || cancel.cancel()) };
        assert_eq!(variant(&rig.copy_watched(&watcher).await.unwrap_err()), "Cancelled");
        assert!(rig.set(|_| {}).mirror().await.resumed_from > 1 << 20);
    }
}

#[tokio::test]
async fn a_transfer_resumes_after_the_server_was_killed() {
    for direction in BOTH {
        let rig = std::sync::Arc::new(slow(direction, Duration::from_mins(1)));
        let shared = std::sync::Arc::clone(&rig);
        let watcher = midway(move || {
            let sessions = shared.sshd.processes().into_iter().map(|(id, _)| id.to_string());
            Command::new("kill").arg("-KILL").args(sessions).output().unwrap();
        });
        assert!(rig.copy_watched(&watcher).await.unwrap_err().retriable());
        assert!(rig.mirror().await.resumed_from > 1 << 20);
    }
}

#[tokio::test]
async fn a_silent_link_times_out() {
    for direction in BOTH {
        let rig = std::sync::Arc::new(slow(direction, Duration::from_secs(5)));
        let shared = std::sync::Arc::clone(&rig);
        let error = rig.copy_watched(&midway(move || shared.link.black_hole())).await.unwrap_err();
        assert_eq!((&*variant(&error), error.retriable()), ("Stalled", true));
        assert!(!rig.target.exists());
    }
}
