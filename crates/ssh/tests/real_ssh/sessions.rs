use std::sync::Arc;
use std::time::Duration;

use handrail_ssh::{Caller, Captured, Command, End, Error, Hosts, Interruption, Sessions, Target};
use test_sshd::{Link, Sshd};

use crate::support::{
    Ran, count, exited, read_to_end, run_in, script, stopped, target, until, with_sessions,
};

async fn open(target: Target) -> Arc<Sessions> {
    let (host, sessions) = with_sessions(target);
    sessions.open(&host, "s").await.unwrap();
    sessions
}

async fn type_in(sessions: &Sessions, text: &str) -> Ran {
    run_in(sessions, "s", Command::shell(text)).await
}

/// Why `text` is refused for the loss of its shell.
async fn loss_told_to(sessions: &Sessions, text: &str) -> String {
    let command = Command::shell(text);
    match sessions.run("s", &command, &mut Captured::default(), &Caller::default()).await {
        Err(Error::ShellReplaced(message)) => message,
        other => panic!("{text}: {other:?}"),
    }
}

fn briefly(text: &str) -> Command {
    Command { timeout: Some(Duration::from_secs(2)), ..Command::shell(text) }
}

#[tokio::test]
async fn state_persists_and_no_text_upsets_the_shell() {
    let busybox = tempfile::tempdir().unwrap();
    let ash = busybox.path().join("ash");
    std::os::unix::fs::symlink("/bin/busybox", &ash).unwrap();
    for shell in [
        "/bin/bash",
        "/bin/dash",
        "/usr/bin/zsh",
        "/usr/bin/fish",
        "/usr/bin/tcsh",
        "/usr/bin/bsd-csh",
        ash.to_str().unwrap(),
    ] {
        let sshd = Sshd::builder().shell(shell).start();
        std::fs::write(sshd.home().join(".zshrc"), "").unwrap();
        let sessions = open(target(&sshd)).await;
        let long = "é\t!x".repeat(10_000);
        for (text, code, output) in [
            ("cd /usr; KEPT='a b'; PS1='mine> '", 0, ""),
            ("printf %s \"$KEPT $PWD\"; false # a comment", 1, "a b /usr"),
            ("echo $?", 0, "1\n"),
            ("cat <<'E'\n\t!! 'x\nE", 0, "\t!! 'x\n"),
            (&format!("printf %s '{long}'"), 0, &long),
            ("stty echo; echo err >&2", 0, "err\n"),
            ("stty -echo", 0, ""),
        ] {
            assert!(type_in(&sessions, text).await == exited(code, output), "{shell}: {text:.60}");
        }
        let (end, ..) = type_in(&sessions, "echo 'open").await;
        assert!(matches!(end, End::Exited(1..)), "{shell}: {end:?}");
        assert_eq!(
            run_in(
                &sessions,
                "s",
                Command { stdin: Some("in\0".into()), ..Command::shell("wc -c") }
            )
            .await,
            exited(0, "3\n"),
            "{shell}"
        );
        assert_eq!(
            run_in(&sessions, "s", script("pwd; exit 6")).await,
            exited(6, "/usr\n"),
            "{shell}"
        );
        assert_eq!(
            run_in(&sessions, "s", briefly("sleep 909; echo never")).await.0,
            stopped(Interruption::Timeout),
            "{shell}"
        );
        assert_eq!(
            (type_in(&sessions, "echo $KEPT").await, count(&sshd, "sleep 909")),
            (exited(0, "a b\n"), 0),
            "{shell}"
        );
    }
}

#[tokio::test]
async fn a_prompt_returns_the_call_and_is_answered_by_a_write() {
    let (sshd, caller) = (Sshd::start(), Caller::default());
    let sessions = open(target(&sshd)).await;
    let waiting = End::Running { why: Interruption::Prompt, session: "s".into() };
    assert_eq!(
        type_in(&sessions, "read -p 'Name: ' name; echo hi $name").await,
        (waiting, "Name: ".into(), String::new())
    );
    let busy = sessions
        .run("s", &Command::shell("true"), &mut Captured::default(), &caller)
        .await
        .unwrap_err();
    assert!(busy.to_string().contains("still running"), "{busy}");
    sessions.write("s", "Ada\n", &caller).await.unwrap();
    assert_eq!(read_to_end(&sessions, "s").await, (End::Exited(0), "hi Ada\n".into()));

    sessions.write("s", "echo $name; sleep 910\n", &caller).await.unwrap();
    until(|| count(&sshd, "sleep 910") == 1).await;
    sessions.write("s", "\x03", &caller).await.unwrap();
    assert_eq!(read_to_end(&sessions, "s").await, (End::Exited(130), "Ada\n\n".into()));
}

#[tokio::test]
async fn a_shell_that_is_gone_refuses_one_command_and_reopens_in_its_directory() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let sessions = open(Target { port: Some(link.port()), ..target(&sshd) }).await;
    type_in(&sessions, "mkdir \"it's here\"; cd it*; GONE=1").await;
    let fresh = exited(0, &format!("{}/it's here\n", sshd.home().display()));

    let reset = async {
        until(|| count(&sshd, "sleep 911") == 1).await;
        link.reset();
    };
    assert_eq!(tokio::join!(type_in(&sessions, "sleep 911"), reset).0.0, End::Lost);
    until(|| sessions.info("s").unwrap().disconnected).await;
    assert!(loss_told_to(&sessions, "touch never").await.contains("the connection was lost"));
    assert_eq!(type_in(&sessions, "echo $PWD$GONE").await, fresh);

    assert_eq!(type_in(&sessions, "set -e; (exit 4)").await.0, End::Exited(4));
    let (first, queued) = tokio::join!(
        loss_told_to(&sessions, "touch never"),
        loss_told_to(&sessions, "touch never")
    );
    assert!(first.contains("it exited") && queued.contains("The shell is gone"), "{first}");
    assert_eq!(type_in(&sessions, "pwd").await, fresh);

    let deaf = briefly("sh -c \"trap '' INT HUP TERM; sleep 912\"; touch never");
    assert_eq!(run_in(&sessions, "s", deaf).await.0, stopped(Interruption::Timeout));
    assert!(loss_told_to(&sessions, "touch never").await.contains("had to be killed"));
    assert_eq!((type_in(&sessions, "pwd; ls").await, count(&sshd, "sleep 912")), (fresh, 0));
}

#[tokio::test]
async fn nothing_runs_in_the_home_folder_in_place_of_one_that_is_gone() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let sessions = open(Target { port: Some(link.port()), ..target(&sshd) }).await;
    let cut = async || {
        link.reset();
        until(|| sessions.info("s").unwrap().disconnected).await;
    };
    // A shell that has run nothing had nothing to lose.
    cut().await;
    assert_eq!(type_in(&sessions, "mkdir old; cd old").await, exited(0, ""));

    cut().await;
    std::fs::rename(sshd.home().join("old"), sshd.home().join("new")).unwrap();
    for _ in 0..2 {
        let message = loss_told_to(&sessions, "touch settings").await;
        assert!(message.contains("/old can no longer be entered"), "{message}");
    }
    assert_eq!(type_in(&sessions, "cd new").await, exited(0, ""));
    assert_eq!(type_in(&sessions, "touch settings; ls . ..").await.1, ".:\nsettings\n\n..:\nnew\n");
}

#[tokio::test]
async fn names_and_limits() {
    let (sshd, caller) = (Sshd::start(), Caller::default());
    let hosts =
        Hosts::new(vec![target(&sshd), Target { name: "other".into(), ..target(&sshd) }], None)
            .unwrap();
    let (host, other, sessions) =
        (hosts.get("test").unwrap(), hosts.get("other").unwrap(), hosts.sessions());
    for name in ["a", "b", "c", "d", "e", "a"] {
        sessions.open(&host, name).await.unwrap();
    }
    for (host, name, words) in [
        (&host, "f", "the limit"),
        (&other, "a", "on connection \"test\""),
        (&other, "../a", "1 to 64 letters"),
    ] {
        let error = sessions.open(host, name).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(sessions.start_job(&host, Some("a"), &Command::shell("true")).await.is_err());
    sessions.start_job(&host, Some("job"), &Command::shell("true")).await.unwrap();

    sessions.write("a", "sleep 913", &caller).await.unwrap();
    for name in ["a", "b", "c", "d", "e", "job", "unknown"] {
        sessions.close(name, &caller).await.unwrap();
    }
    assert_eq!((sessions.list(), count(&sshd, "sleep 913")), (vec![], 0));
    until(|| count(&sshd, "-bash") == 0).await;
}

/// A Ctrl-C that is sent at once often reaches bash just as it forks.
#[tokio::test]
async fn a_command_that_is_stopped_as_it_starts_does_not_run_on() {
    let (sshd, caller) = (Sshd::start(), Caller::default());
    let (host, sessions) = with_sessions(target(&sshd));
    let start_and_close = async |name| {
        for _ in 0..15 {
            sessions.open(&host, name).await.unwrap();
            sessions.write(name, "sleep 915", &caller).await.unwrap();
            sessions.close(name, &caller).await.unwrap();
        }
    };
    tokio::join!(start_and_close("a"), start_and_close("b"), start_and_close("c"));
    until(|| count(&sshd, "-bash") == 0).await;
    assert_eq!(count(&sshd, "sleep 915"), 0);
}

#[tokio::test]
async fn a_stop_ends_a_command_that_the_shell_has_forgotten() {
    let sshd = Sshd::start();
    let sessions = open(target(&sshd)).await;
    // This leaves what a Ctrl-C during a fork leaves: a child that is no job and was never in the background.
    let forget =
        "sh -c 'kill -STOP $$; exec sleep 918'; child=$(jobs -p); disown; kill -CONT $child";
    let command = briefly(&format!("{forget}; sleep 919"));
    assert_eq!(run_in(&sessions, "s", command).await.0, stopped(Interruption::Timeout));
    assert_eq!((count(&sshd, "sleep 918"), count(&sshd, "sleep 919")), (0, 0));
}

#[tokio::test]
async fn a_stop_spares_the_shells_other_jobs() {
    let sshd = Sshd::start();
    let sessions = open(target(&sshd)).await;
    let jobs = "sleep 916 & disown; sleep 916 & disown; sleep 916 | cat & sh -c 'kill -STOP $$'";
    let command = briefly(&format!("set -u; {jobs}; sleep 917"));
    assert_eq!(run_in(&sessions, "s", command).await.0, stopped(Interruption::Timeout));
    let left = ["sleep 916", "sh -c kill -STOP $$", "sleep 917"].map(|line| count(&sshd, line));
    assert_eq!(left, [3, 1, 0]);
    assert_eq!(type_in(&sessions, "echo $?").await, exited(0, "130\n"));

    for setting in ["set -x", "set +x; PATH=/nowhere"] {
        let command = briefly(&format!("{setting}; /bin/sleep 917"));
        let (end, output, _) = run_in(&sessions, "s", command).await;
        assert!(
            end == stopped(Interruption::Timeout) && !output.contains("handrail"),
            "{setting}: {end:?} {output}"
        );
    }
}

#[tokio::test]
async fn what_is_unused_expires_and_what_runs_does_not() {
    let (sshd, expiry) = (Sshd::start(), Duration::from_secs(2));
    let (host, sessions) = with_sessions(Target {
        session_expiry: expiry,
        finished_job_expiry: expiry,
        ..target(&sshd)
    });
    sessions.start_job(&host, Some("running"), &Command::shell("sleep 914")).await.unwrap();
    let folder = sessions
        .start_job(&host, Some("done"), &Command::shell("true"))
        .await
        .unwrap()
        .info
        .log_path
        .unwrap();
    read_to_end(&sessions, "done").await;
    sessions.open(&host, "shell").await.unwrap();
    until(|| sessions.list().len() == 1 && count(&sshd, "-bash") == 0).await;
    assert!(sessions.info("running").is_some() && !std::path::Path::new(&folder).exists());
}

#[tokio::test]
async fn shell_options_and_redirections_do_not_hide_the_end() {
    let sshd = Sshd::start();
    std::fs::write(
        sshd.home().join(".bash_profile"),
        "echo welcome; read -r swallowed\nPROMPT_COMMAND='echo noise'\n",
    )
    .unwrap();
    let sessions = open(target(&sshd)).await;
    for (text, expected) in [
        ("set -u; IFS=x; exec 3>&1 >/dev/null 2>&1; echo hidden", exited(0, "")),
        ("exec >&3 2>&3; echo shown", exited(0, "shown\n")),
        ("echo $missing", exited(1, "-bash: missing: unbound variable\n")),
    ] {
        assert_eq!(type_in(&sessions, text).await, expected, "{text}");
    }
    assert_eq!(type_in(&sessions, "echo alive").await, exited(0, "alive\n"));
}
