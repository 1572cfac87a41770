//! Servers and accounts with less to offer, and sharing a host with commands.

use std::os::unix::fs::symlink;
use std::sync::Arc;
use std::time::Duration;

use handrail_ssh::End;
use handrail_transfer::Direction::Upload;
use handrail_transfer::Verification::{Unverified, Verified};
use handrail_transfer::{Error, Progress};
use test_sshd::Sshd;
use tokio::sync::Notify;

use crate::rig::{BOTH, Rig, Watcher, filtered};
use crate::tree::{MIB, names, noise, read, write, write_mixed};

#[tokio::test]
async fn an_sftp_only_account_works_and_says_that_it_is_unverified() {
    for direction in BOTH {
        let forced = Sshd::builder().config("ForceCommand internal-sftp");
        for server in [forced, Sshd::builder().shell("/usr/sbin/nologin")] {
            let rig = Rig::on(direction, server);
            write_mixed(&rig.source);
            let why = "the account cannot run a POSIX shell";
            assert_eq!(rig.mirror().await.verification, Unverified(why.into()));
            // The same size and time as before.
            write(rig.source.join("run.sh"), noise(99, 20));
            let summary = rig.copy().await.unwrap().to_string();
            assert!(summary.ends_with(&format!("sha256 unverified: {why}")), "{summary}");
            assert_eq!(std::fs::read(rig.target.join("run.sh")).unwrap(), noise(99, 20));
        }
    }
}

#[tokio::test]
async fn any_one_hashing_tool_is_enough() {
    let cases = [
        (Some(("sha256sum", "/bin/busybox")), Verified),
        (Some(("openssl", "/usr/bin/openssl")), Verified),
        (None, Unverified("the remote has no sha256sum, openssl or shasum".into())),
    ];
    for (tool, expected) in cases {
        let bin = tempfile::tempdir().unwrap();
        for (name, program) in tool.into_iter().chain([("sh", "/bin/busybox")]) {
            symlink(program, bin.path().join(name)).unwrap();
        }
        let server = Sshd::builder().config(format!("SetEnv PATH={}", bin.path().display()));
        let rig = Rig::on(Upload, server.shell("/bin/sh"));
        write_mixed(&rig.source);
        write(rig.source.join("larger"), noise(1, 5 * MIB));
        assert_eq!(rig.mirror().await.verification, expected);
    }
}

#[tokio::test]
async fn other_login_shells_and_greetings_do_not_matter() {
    for shell in ["/bin/bash", "/bin/zsh", "/usr/bin/fish"] {
        let rig = Rig::on(Upload, Sshd::builder().shell(shell));
        for file in [".bashrc", ".zshenv", ".config/fish/config.fish"] {
            write(rig.sshd.home().join(file), "printf 'Welcome!\\nNo end of line'");
        }
        write(&rig.source, noise(1, 100_000));
        assert_eq!(rig.mirror().await.verification, Verified, "{shell}");
    }
}

#[tokio::test]
async fn a_server_without_sftp_is_named() {
    for subsystem in ["Subsystem other internal-sftp", "Subsystem sftp /no/such/program"] {
        let rig = Rig::on(Upload, Sshd::builder().config(subsystem));
        write(&rig.source, "content");
        let error = rig.copy().await.unwrap_err();
        assert!(matches!(error, Error::Protocol(_)) && !error.retriable(), "{error}");
    }
}

#[tokio::test]
async fn a_greeting_inside_sftp_is_named() {
    let server = Sshd::builder().config("Subsystem sftp /usr/lib/openssh/sftp-server");
    let rig = Rig::on(Upload, server);
    write(rig.sshd.home().join(".bashrc"), "echo Welcome!");
    write(&rig.source, "content");
    assert!(rig.copy().await.unwrap_err().to_string().contains("start-up file"));
}

#[tokio::test]
async fn a_server_without_extensions_copies_but_never_removes_a_target() {
    // It also takes a symlink's paths in the draft's order, and reads only 5,000 bytes at a time.
    let requests = r#"/^\x14/ and $_ = pack "a5 N/a N/a", (unpack "a5 N/a N/a")[0, 2, 1];
        /^\x05/ and unpack("N", substr $_, -4) > 5000 and substr($_, -4) = pack "N", 5000"#;
    for direction in BOTH {
        let (server, _script) = filtered(requests, r"/^\x02/ and $_ = substr $_, 0, 5");
        let rig = Rig::on(direction, server);
        write_mixed(&rig.source);
        assert_eq!(rig.mirror().await.verification, Verified);
        if direction == Upload {
            let (source, target) = (rig.source.join("secret"), rig.target_folder().join("old"));
            write(&target, "old");
            let error = rig.run(rig.request(&source, &target)).await.unwrap_err();
            assert!(matches!(error, Error::Unsuitable(_)), "{error}");
            assert_eq!((read(target), names(rig.target_folder()).len()), ("old".into(), 2));
        }
    }
}

#[tokio::test]
async fn a_server_that_refuses_modes_gets_a_note() {
    let subsystem = "Subsystem sftp internal-sftp -P setstat,fsetstat";
    let rig = Rig::on(Upload, Sshd::builder().config(subsystem));
    write(&rig.source, "content");
    assert_eq!(rig.copy().await.unwrap().notes, ["mode or time could not be set: item"]);
    assert_eq!(read(&rig.target), "content");
}

#[tokio::test]
async fn commands_run_during_a_transfer_even_with_one_channel() {
    for (direction, sessions) in BOTH.into_iter().flat_map(|it| [(it, 1), (it, 2), (it, 10)]) {
        let server = Sshd::builder().config(format!("MaxSessions {sessions}"));
        // Slow enough to outlast any command: it is cancelled below, never finished.
        let rig = Rig::distant(direction, server, Duration::from_millis(20)).set(|settings| {
            (settings.requests_per_file, settings.chunk_size) = (Some(1), Some(1024));
        });
        write(&rig.source, noise(1, 4 * MIB));
        let moving = Arc::new(Notify::new());
        let signal = Arc::clone(&moving);
        let hook = move |_: Progress| signal.notify_one();
        let watcher = Watcher { on_progress: Some(Box::new(hook)), ..Watcher::default() };
        let command = async {
            moving.notified().await;
            let exit = rig.host.helper("exit 7").await.unwrap().finish().await;
            watcher.caller.cancel.cancel();
            exit.end
        };
        let (copied, end) = tokio::join!(rig.copy_watched(&watcher), command);
        assert!(matches!(copied, Err(Error::Cancelled)), "{copied:?}");
        assert_eq!(end, End::Exited(7));
        assert_eq!(rig.set(|_| {}).mirror().await.verification, Verified, "{sessions}");
    }
}

#[tokio::test]
async fn a_full_connection_is_not_held_after_a_transfer() {
    let no_channel = Unverified("the server has no channel to spare".into());
    for (sessions, expected) in
        [(1, no_channel), (3, Verified), (4, Verified), (5, Verified), (6, Verified)]
    {
        let server = Sshd::builder().config(format!("MaxSessions {sessions}"));
        let rig = Rig::on(Upload, server).on_one_connection();
        write_mixed(&rig.source);
        assert_eq!(rig.mirror().await.verification, expected, "{sessions}");
        let command = async { rig.host.helper("exit 7").await.unwrap().finish().await.end };
        assert_eq!(tokio::time::timeout(Duration::from_mins(1), command).await, Ok(End::Exited(7)));
    }
}

#[tokio::test]
async fn a_dedicated_connection_is_a_second_one_and_is_reused() {
    for (dedicated, logins) in [(false, 1), (true, 2)] {
        let rig = Rig::new(Upload).set(|settings| settings.dedicated_connection = dedicated);
        rig.host.connect().await.unwrap();
        write_mixed(&rig.source);
        rig.mirror().await;
        rig.mirror().await;
        assert_eq!(rig.link.accepted(), logins);
    }
}

#[tokio::test]
async fn idle_channels_are_given_back() {
    let rig = Rig::new(Upload).set(|settings| settings.keep_warm = Duration::from_millis(50));
    write_mixed(&rig.source);
    rig.mirror().await;
    let is_channel = |(_, line): &(u32, String)| line.contains("sftp") || line == "sh";
    let closed = async {
        while rig.sshd.processes().iter().any(is_channel) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), closed).await.unwrap();
}
