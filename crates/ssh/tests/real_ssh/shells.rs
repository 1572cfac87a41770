//! Login shells of every kind, and hosts with few tools.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use handrail_ssh::{Caller, Command, End, Interruption, Program, Target};
use test_sshd::Sshd;

use crate::support::{
    count, exited, files, host, read_to_end, run, run_command, run_in, script, stopped, target,
    tool, until, with_sessions,
};

const SHELLS: [&str; 6] = [
    "/bin/bash",
    "/bin/dash",
    "/usr/bin/zsh",
    "/usr/bin/fish",
    "/usr/bin/tcsh",
    "/usr/bin/bsd-csh",
];

#[tokio::test]
async fn posix_text_runs_before_and_after_the_shell_is_known() {
    let long = "é!'\\ ".repeat(100);
    let text = format!("X=1; for n in 2 3; do printf $X$n$#; done; cat <<'E'\n{long}\nE\nexit 5");
    for shell in SHELLS {
        let sshd = Sshd::builder().shell(shell).start();
        for (text, expected) in
            [(&*text, exited(5, &format!("120130{long}\n"))), ("X=1; false", exited(1, ""))]
        {
            let host = host(target(&sshd));
            for _ in 0..2 {
                assert_eq!(run(&host, text).await, expected, "{shell}");
            }
        }
    }
}

#[tokio::test]
async fn arguments_directories_and_scripts() {
    for shell in SHELLS {
        let sshd = Sshd::builder().shell(shell).start();
        let host = host(target(&sshd));
        let odd = r#"-it's "$(x)" \\ a!b *"#;
        let argv = Program::Argv(["printf", "[%s]", odd, ""].map(String::from).into());
        let printed = run_command(&host, Command::new(argv)).await;
        assert_eq!(printed, exited(0, &format!("[{odd}][]")), "{shell}");

        std::fs::create_dir(sshd.home().join(odd)).unwrap();
        let within = |directory: &str, text| Command {
            directory: Some(directory.into()),
            ..Command::shell(text)
        };
        let place = format!("{}/{odd}\n", sshd.home().display());
        let entered = run_command(&host, within(&format!("~/{odd}"), "pwd # a comment")).await;
        assert_eq!(entered, exited(0, &place), "{shell}");
        let (end, stdout, _) =
            run_command(&host, within("/missing", "echo a; echo b\necho c")).await;
        assert!(end != End::Exited(0) && stdout.is_empty(), "{shell}: {stdout}");

        let with_input = Command { stdin: Some("in".into()), ..script("cat; exit 7") };
        assert_eq!(run_command(&host, with_input).await, exited(7, "in"), "{shell}");
        assert!(!files(&sshd).iter().any(|name| name.contains("script")), "{shell}");
        for length in [20_000, 200_000] {
            let long = format!("printf %s {} | wc -c", "x".repeat(length));
            assert_eq!(run(&host, &long).await, exited(0, &format!("{length}\n")), "{shell}");
        }
    }
}

#[tokio::test]
async fn what_start_up_files_print_is_left_out() {
    let sshd = Sshd::start();
    std::fs::write(sshd.home().join(".bashrc"), "printf 'no newline'; echo warning >&2").unwrap();
    for pty in [false, true] {
        let host = host(Target { pty, ..target(&sshd) });
        for _ in 0..2 {
            assert_eq!(run(&host, "echo hi").await, exited(0, "hi\n"));
        }
    }
    // Whatever keeps the command from starting is shown.
    std::fs::write(sshd.home().join(".bashrc"), "echo account closed; exit 3").unwrap();
    assert_eq!(run(&host(target(&sshd)), "echo hi").await, exited(3, "account closed\n"));
}

#[tokio::test]
async fn busybox_alone_stops_what_ignores_signals_and_runs_jobs_without_setsid() {
    let tools = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&tools, std::fs::Permissions::from_mode(0o755)).unwrap();
    let folder = tools.path().display();
    let sshd = Sshd::builder()
        .shell(&format!("{folder}/ash"))
        .config(format!("SetEnv PATH={folder}"))
        .start();
    // Busybox's own `sh` would find `setsid` without a link to it.
    tool(
        &sshd,
        &format!("busybox --install -s {folder}; cd {folder}; rm setsid; ln -sf /bin/dash sh"),
    );
    let (host, sessions) = with_sessions(target(&sshd));

    sessions.open(&host, "s").await.unwrap();
    let deaf = Command {
        timeout: Some(Duration::from_secs(2)),
        ..Command::shell("sh -c \"trap '' INT HUP TERM; sleep 930\"")
    };
    assert_eq!(
        (run_in(&sessions, "s", deaf).await.0, count(&sshd, "sleep 930")),
        (stopped(Interruption::Timeout), 0)
    );

    sessions.start_job(&host, Some("j"), &Command::shell("sleep 931; :")).await.unwrap();
    until(|| count(&sshd, "sleep 931") == 1).await;
    sessions.close("j", &Caller::default()).await.unwrap();
    assert_eq!(count(&sshd, "sleep 931"), 0);
}

/// Started through the test server, it sees that one's accounts and home.
async fn dropbear_beside(sshd: &Sshd) -> Target {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let start = format!(
        "mkdir .ssh && cp ../authorized_keys .ssh && dropbearconvert openssh dropbear ../host_key ../key \
         && dropbear -r ../key -P ../pid -p 127.0.0.1:{port} >/dev/null 2>&1"
    );
    assert_eq!(run(&host(target(sshd)), &start).await.0, End::Exited(0));
    Target { port: Some(port), ..target(sshd) }
}

#[tokio::test(flavor = "multi_thread")]
async fn dropbear_loses_no_command_that_follows_another_at_once() {
    let sshd = Sshd::start();
    let host = host(dropbear_beside(&sshd).await);
    for _ in 0..100 {
        assert_eq!(host.query("echo asked").await.unwrap(), b"asked\n");
        assert_eq!(run(&host, "echo ran").await, exited(0, "ran\n"));
    }
}

#[tokio::test]
async fn dropbear_is_sent_nothing_longer_than_it_takes() {
    let sshd = Sshd::start();
    let dropbear = dropbear_beside(&sshd).await;
    for length in [3_000, 5_000, 10_000] {
        let long = format!("printf %s {} | wc -c", "x".repeat(length));
        assert_eq!(run(&host(dropbear.clone()), &long).await, exited(0, &format!("{length}\n")));
    }
    let (host, sessions) = with_sessions(dropbear);
    let command = Command::shell(format!("echo done # {}", "长".repeat(3_000)));
    sessions.start_job(&host, Some("j"), &command).await.unwrap();
    assert_eq!(read_to_end(&sessions, "j").await, (End::Exited(0), "done\n".into()));
}
