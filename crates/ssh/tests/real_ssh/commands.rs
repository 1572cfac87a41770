use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use handrail_ssh::{
    Caller, Captured, Command, End, Error, Interruption, OnTimeout, Probe, RemoteShell, Target,
    Transport,
};
use test_sshd::Sshd;

use crate::support::{
    GATE, count, exited, files, host, open_gate, read_to_end, run, run_command, script, stopped,
    target, until, with_sessions,
};

const SHORT: Duration = Duration::from_secs(5);

#[tokio::test]
async fn output_and_endings() {
    let sshd = Sshd::start();
    let host = host(target(&sshd));
    assert_eq!(
        run(&host, "echo out; echo err >&2; exit 9").await,
        (End::Exited(9), "out\n".into(), "err\n".into())
    );
    assert_eq!(
        run(&host, "echo last; kill -KILL $$").await,
        (End::Signalled("KILL".into()), "last\n".into(), String::new())
    );
    assert_eq!(run(&host, "cat; [[ -n $BASH_VERSION ]]").await, exited(0, ""));
    let syntax =
        "bash: -c: line 1: syntax error near unexpected token `)'\nbash: -c: line 1: `echo )'\n";
    assert_eq!(run(&host, "echo )").await, (End::Exited(2), String::new(), syntax.into()));
    let input = "长".repeat(2 << 20);
    assert!(
        run_command(&host, Command { stdin: Some(input.clone().into()), ..Command::shell("cat") })
            .await
            == exited(0, &input)
    );
    assert_eq!(
        run(&host, &format!("wc -c <<'E'\n{}\nE\nexit 4", "'".repeat(500_000))).await,
        exited(4, "500001\n")
    );
    assert_eq!(files(&sshd), [""; 0]);
}

#[tokio::test]
async fn a_kept_script_is_private() {
    let sshd = Sshd::start();
    let host = host(Target { script_cleanup: false, ..target(&sshd) });
    let mut output = Captured::default();
    let staged =
        host.run(&script("#!/bin/cat\nbody"), &mut output).await.unwrap().script_path.unwrap();
    let mode = std::fs::metadata(staged).unwrap().permissions().mode() & 0o777;
    assert_eq!((output.stdout, mode), (b"#!/bin/cat\nbody".into(), 0o700));
}

#[tokio::test]
async fn templates_terminals_and_other_shells() {
    let sshd = Sshd::start();
    let templated = host(Target {
        command_template: Some("env WHO=me sh -c <quotedCommand>".into()),
        ..target(&sshd)
    });
    let command =
        Command { directory: Some("/usr".into()), ..Command::shell("echo \"$WHO's\" $PWD") };
    assert_eq!(run_command(&templated, command).await, exited(0, "me's /usr\n"));

    let on_terminal = host(Target { pty: true, ..target(&sshd) });
    let command = Command {
        stdin: Some("typed".into()),
        ..Command::shell("[ -t 0 ] && echo merged >&2; cat")
    };
    assert_eq!(run_command(&on_terminal, command).await, exited(0, "merged\ntyped"));

    let appliance = Sshd::builder().config("ForceCommand echo \"$SSH_ORIGINAL_COMMAND\"").start();
    let verbatim = host(Target { remote_shell: RemoteShell::Other, ..target(&appliance) });
    assert_eq!(run(&verbatim, "show version").await, exited(0, "show version\n"));
}

#[tokio::test]
async fn a_callers_timeout_kills_the_whole_group_and_keeps_the_output() {
    for sshd in [Sshd::start(), Sshd::builder().unprivileged().config("MaxSessions 1").start()] {
        let (host, sessions) = with_sessions(target(&sshd));
        run(&host, "true").await;
        let body = "echo begun; timeout 900 sleep 901 & trap '' TERM; sleep 901; echo never";
        let (end, stdout, _) =
            run_command(&host, Command { timeout: Some(SHORT), ..script(body) }).await;
        assert_eq!((end, &*stdout), (stopped(Interruption::Timeout), "begun\n"));
        assert_eq!((count(&sshd, "sleep 901"), files(&sshd), sessions.list()), (0, vec![], vec![]));
    }
}

#[tokio::test]
async fn cancelling_or_dropping_the_call_kills_the_command() {
    let sshd = Sshd::start();
    let (plain, caller) = (host(target(&sshd)), Caller::default());
    let cancellable = plain.with_caller(caller.clone());
    let cancel = async {
        until(|| count(&sshd, "sleep 902") == 1).await;
        caller.cancel.cancel();
    };
    let ((end, stdout, _), ()) = tokio::join!(run(&cancellable, "echo begun; sleep 902"), cancel);
    assert_eq!(
        (end, &*stdout, count(&sshd, "sleep 902")),
        (stopped(Interruption::Cancelled), "begun\n", 0)
    );

    tokio::select! {
        ran = run(&plain, "sleep 903") => panic!("{ran:?}"),
        () = until(|| count(&sshd, "sleep 903") == 1) => {}
    }
    until(|| count(&sshd, "sleep 903") == 0).await;
}

#[tokio::test]
async fn at_the_default_timeout_a_command_runs_on_as_a_session() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(Target { command_timeout: SHORT, ..target(&sshd) });
    let (end, early, _) = run(&host, &format!("echo early; {GATE}; echo late; exit 3")).await;
    let End::Running { why: Interruption::Timeout, session } = end else { panic!("{end:?}") };
    open_gate(&sshd);
    let (end, late) = read_to_end(&sessions, &session).await;
    assert_eq!((end, early + &late), (End::Exited(3), "early\nlate\n".into()));

    let (End::Running { session, .. }, ..) = run(&host, "sleep 904").await else { panic!() };
    sessions.close(&session, &Caller::default()).await.unwrap();
    assert_eq!(count(&sshd, "sleep 904"), 0);

    let (host, _sessions) = with_sessions(Target {
        command_timeout: SHORT,
        on_timeout: OnTimeout::Kill,
        ..target(&sshd)
    });
    assert_eq!(run(&host, "sleep 905").await.0, stopped(Interruption::Timeout));
}

#[tokio::test]
async fn the_output_limit_is_exact_and_never_silent() {
    let sshd = Sshd::start();
    let limited = Target { max_output_bytes: 6, ..target(&sshd) };
    let (host, sessions) = with_sessions(limited.clone());
    assert_eq!(run(&host, "seq 3").await, exited(0, "1\n2\n3\n"));
    let (End::Running { why: Interruption::OutputLimit, session }, first, _) =
        run(&host, "seq 5").await
    else {
        panic!()
    };
    assert_eq!(
        (&*first, read_to_end(&sessions, &session).await),
        ("1\n2\n3\n", (End::Exited(0), "4\n5\n".into()))
    );

    let (host, sessions) = with_sessions(Target { max_output_bytes: 2_000_000, ..target(&sshd) });
    let (End::Running { session, .. }, ..) = run(&host, "head -c 7000000 /dev/zero").await else {
        panic!()
    };
    let (end, rest) = read_to_end(&sessions, &session).await;
    assert_eq!((end, rest.len()), (End::Exited(0), 5_000_000));

    let (host, _sessions) = with_sessions(Target { on_timeout: OnTimeout::Kill, ..limited });
    for (text, start) in [("yes", "y\ny\ny\n"), ("seq 5", "1\n2\n3\n")] {
        assert_eq!(
            run(&host, text).await,
            (stopped(Interruption::OutputLimit), start.into(), String::new())
        );
    }
}

#[tokio::test]
async fn the_shell_transport() {
    let sshd = Sshd::builder()
        .config("MaxSessions 1")
        .config("ForceCommand [ -z \"$SSH_ORIGINAL_COMMAND\" ] && exec bash -l")
        .start();
    let (host, sessions) =
        with_sessions(Target { transport: Transport::Shell, auto_probe: true, ..target(&sshd) });
    let (a, b) = tokio::join!(run(&host, "KEPT=1; echo a >&2; false"), run(&host, "cat <<E\nb\nE"));
    assert_eq!((a, b), (exited(1, "a\n"), exited(0, "b\n")));
    until(|| matches!(host.probe(), Probe::Done(facts) if facts.base64)).await;
    let slow = Command { timeout: Some(SHORT), ..Command::shell("sleep 906") };
    assert_eq!(run_command(&host, slow).await.0, stopped(Interruption::Timeout));
    assert_eq!((run(&host, "echo $KEPT").await, sshd.logins()), (exited(0, "1\n"), 1));
    assert_eq!(sessions.open(&host, "s").await, Err(Error::UnsupportedInShellMode("a session")));
}

#[tokio::test]
async fn one_switch_covers_all_probing() {
    let sshd = Sshd::builder().config("LogLevel VERBOSE").start();
    let silent = host(Target { idle_timeout: Duration::ZERO, ..target(&sshd) });
    run(&silent, "true").await;
    until(|| !silent.is_connected()).await;
    assert_eq!((silent.probe(), sshd.log().matches("Starting session").count()), (Probe::Off, 1));

    let probed = host(Target { auto_probe: true, ..target(&sshd) });
    probed.connect().await.unwrap();
    until(|| probed.probe() != Probe::Pending).await;
    let Probe::Done(facts) = probed.probe() else { panic!("{:?}", probed.probe()) };
    assert_eq!((facts.base64, facts.os_name.as_deref()), (true, Some("Linux")));
    assert!(
        facts.processes > Some(1) && facts.memory_total.is_some() && facts.disk_free.is_some(),
        "{facts:?}"
    );
}
