use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;

use handrail_ssh::{Caller, Command, End, Hosts, Target};
use test_sshd::{Link, Sshd};

use crate::support::{
    GATE, count, files, open_gate, read, read_to_end, run, script, target, tool, until,
    with_sessions,
};

#[tokio::test]
async fn jobs_report_output_and_exit_codes() {
    for shell in ["/bin/bash", "/usr/bin/fish", "/usr/bin/tcsh", "/usr/bin/bsd-csh"] {
        let sshd = Sshd::builder().unprivileged().shell(shell).start();
        let (host, sessions) = with_sessions(target(&sshd));
        for (command, end, output) in [
            (Command::shell("echo out; echo err >&2; cat; exit 3"), End::Exited(3), "out\nerr\n"),
            (
                Command { directory: Some("/usr".into()), ..script("pwd; umask") },
                End::Exited(0),
                "/usr\n0022\n",
            ),
            (
                Command { stdin: Some("it's in".into()), ..Command::shell("cat # a comment") },
                End::Exited(0),
                "it's in",
            ),
            (Command::shell("sh -c 'kill -KILL 0'"), End::Lost, ""),
        ] {
            let name = sessions.start_job(&host, None, &command).await.unwrap().info.name;
            assert_eq!(read_to_end(&sessions, &name).await, (end, output.into()), "{shell}");
            sessions.close(&name, &Caller::default()).await.unwrap();
        }
        assert!(
            !files(&sshd).iter().any(|name| name.contains("script") || name.starts_with("log.")),
            "{shell}"
        );
    }
}

#[tokio::test]
async fn a_job_ignores_no_signal() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(target(&sshd));
    let text = "grep SigIgn /proc/self/status; while :; do echo tick; done | head -n 1";
    let (_, in_foreground, _) = run(&host, text).await;
    sessions.start_job(&host, Some("j"), &Command::shell(text)).await.unwrap();
    assert_eq!(read_to_end(&sessions, "j").await, (End::Exited(0), in_foreground));
}

#[tokio::test]
async fn a_job_whose_directory_is_missing_does_not_start() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(target(&sshd));
    let command = Command { directory: Some("~/missing".into()), ..script("true") };
    let error = sessions.start_job(&host, None, &command).await.unwrap_err().to_string();
    assert!(error.contains("/missing"), "{error}");
    assert_eq!((sessions.list(), files(&sshd)), (vec![], vec![]));
}

#[tokio::test]
async fn a_full_disk_loses_output_but_not_the_exit_code() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(target(&sshd));
    // The mount is private to this server.
    let small_disk = "mkdir .cache && mount -n -t tmpfs -o size=64k none .cache";
    assert_eq!(run(&host, small_disk).await.0, End::Exited(0));
    sessions.start_job(&host, Some("j"), &Command::shell("seq 99999; exit 7")).await.unwrap();
    assert_eq!(read_to_end(&sessions, "j").await.0, End::Exited(7));
    assert!(read(&sessions, "j", Some(0), 1).await.log_failed);
}

#[tokio::test]
async fn a_job_can_have_a_terminal() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(Target { pty: true, ..target(&sshd) });
    sessions
        .start_job(&host, Some("j"), &Command::shell("[ -t 1 ] && printf terminal; exit 2"))
        .await
        .unwrap();
    assert_eq!(read_to_end(&sessions, "j").await, (End::Exited(2), "terminal".into()));
}

#[tokio::test]
async fn a_long_log_is_bounded_private_and_keeps_its_offsets() {
    let (sshd, max) = (Sshd::start(), 300_000);
    let (host, sessions) =
        with_sessions(Target { background_log_max_bytes: Some(max), ..target(&sshd) });
    let folder = sessions
        .start_job(&host, Some("j"), &Command::shell("seq 500000"))
        .await
        .unwrap()
        .info
        .log_path
        .unwrap();
    let printed = (1..=500_000).fold(String::new(), |mut all, number| {
        writeln!(all, "{number}").unwrap();
        all
    });
    // Reads that race with the deletion of segments still end in the right bytes.
    loop {
        let page = read(&sessions, "j", None, 20_000).await;
        let shown = String::from_utf8(page.output).unwrap();
        assert!(
            printed[..usize::try_from(page.next_offset).unwrap()]
                .ends_with(shown.rsplit("] ...\n").next().unwrap())
        );
        if !page.info.running {
            break;
        }
    }

    let page = read(&sessions, "j", Some(0), 1 << 20).await;
    let (dropped, head) = (usize::try_from(page.dropped_bytes).unwrap(), 64 << 10);
    let expected = format!(
        "{}\n... [{dropped} bytes of output dropped] ...\n{}",
        &printed[..head],
        &printed[head + dropped..]
    );
    assert!(page.output == expected.as_bytes());
    assert_eq!(
        (page.total_bytes, page.next_offset, page.log_max_bytes),
        (printed.len() as u64, printed.len() as u64, Some(max))
    );
    assert!((max / 2..=max).contains(&(page.total_bytes - page.dropped_bytes - head as u64)));

    let middle = read(&sessions, "j", Some(4), 2).await;
    assert_eq!(
        (&middle.before[..], &middle.output[..], &middle.after[..4]),
        (&b"1\n2\n"[..], &b"3\n"[..], &b"4\n5\n"[..])
    );
    for file in std::fs::read_dir(folder).unwrap() {
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[tokio::test]
async fn a_job_survives_a_lost_link_and_a_restart() {
    let sshd = Sshd::start();
    let (link, records) = (Link::to(sshd.port()), sshd.folder().join("records"));
    let start = |records| {
        Hosts::new(vec![Target { port: Some(link.port()), ..target(&sshd) }], records).unwrap()
    };
    let command = Command::shell(format!("printf early; {GATE}; printf ' late'; exit 8"));

    let first = start(Some(records.clone()));
    first.sessions().start_job(&first.get("test").unwrap(), Some("build"), &command).await.unwrap();
    link.reset();
    let page = read(first.sessions(), "build", None, 100).await;
    assert_eq!((&page.output[..], page.info.running), (&b"early"[..], true));
    first.shut_down().await;

    let second = start(Some(records.clone()));
    open_gate(&sshd);
    assert_eq!(
        read_to_end(second.sessions(), "build").await,
        (End::Exited(8), "early late".into())
    );
    assert_eq!(
        start(Some(records.clone())).sessions().info("build").unwrap().end,
        Some(End::Exited(8))
    );

    let forgetful = start(None);
    let (host, sessions) = (forgetful.get("test").unwrap(), forgetful.sessions());
    assert_eq!(sessions.find_job(&host, "other").await, Ok(None));
    let taken =
        sessions.start_job(&host, Some("build"), &script("true")).await.unwrap_err().to_string();
    assert!(taken.contains("is a finished job"), "{taken}");
    assert!(sessions.info("build").unwrap().command.unwrap().starts_with("printf early"));

    second.sessions().close("build", &Caller::default()).await.unwrap();
    assert_eq!(
        (start(Some(records)).sessions().list(), files(&sshd)),
        (vec![], vec!["gate".into()])
    );
}

#[tokio::test]
async fn a_name_is_not_reused_silently_and_closing_kills_the_group() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let (host, sessions) = with_sessions(Target { port: Some(link.port()), ..target(&sshd) });
    let command = script("trap '' TERM; sleep 915 & sleep 915");
    for already_running in [false, true] {
        assert_eq!(
            sessions.start_job(&host, Some("j"), &command).await.unwrap().already_running,
            already_running
        );
    }
    let taken = sessions
        .start_job(&host, Some("j"), &Command::shell("true"))
        .await
        .unwrap_err()
        .to_string();
    assert!(taken.contains("is a running job"), "{taken}");
    until(|| count(&sshd, "sleep 915") == 2).await;

    link.reset_after(0);
    let unconfirmed = sessions.close("j", &Caller::default()).await.unwrap_err();
    assert!(unconfirmed.retriable() && sessions.info("j").unwrap().orphaned, "{unconfirmed}");
    sessions.close("j", &Caller::default()).await.unwrap();
    assert_eq!((count(&sshd, "sleep 915"), files(&sshd)), (0, vec![]));
}

#[tokio::test]
async fn a_host_with_only_busybox_a_chatty_login_and_a_read_only_home() {
    let tools = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&tools, std::fs::Permissions::from_mode(0o777)).unwrap();
    let folder = tools.path().display();
    let sshd = Sshd::builder()
        .unprivileged()
        .config(format!("SetEnv PATH={folder} TMPDIR={folder}"))
        .start();
    tool(
        &sshd,
        &format!(
            "busybox --install -s {folder}; echo 'echo welcome' >home/.bashrc; chmod 555 home"
        ),
    );
    let (host, sessions) =
        with_sessions(Target { background_log_max_bytes: Some(50_000), ..target(&sshd) });

    let started =
        sessions.start_job(&host, Some("j"), &script("seq 100000; sleep 918")).await.unwrap();
    assert!(started.info.log_path.unwrap().starts_with(&folder.to_string()));
    loop {
        let page = read(&sessions, "j", None, 1 << 20).await;
        assert!(page.info.running);
        if page.output.ends_with(b"100000\n") {
            break;
        }
    }
    assert!(read(&sessions, "j", Some(0), 1).await.dropped_bytes > 0);
    sessions.close("j", &Caller::default()).await.unwrap();
    assert_eq!(count(&sshd, "sleep 918"), 0);
}
