//! Commands that outlast their call, their own process or their link.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use handrail_ssh::{
    Caller, Captured, Command, End, Hosts, Interruption, ReadRequest, Sink, Stream, Target, Until,
};
use test_sshd::{Link, Sshd};

use crate::support::{
    GATE, count, open_gate, read, read_to_end, run, run_command, stopped, target, until,
    with_sessions,
};

#[tokio::test]
async fn a_command_with_a_long_timeout_is_handed_over_and_still_stopped_in_time() {
    let sshd = Sshd::start();
    let (host, sessions) =
        with_sessions(Target { hand_over_after: Duration::from_millis(500), ..target(&sshd) });
    run(&host, "true").await;
    let command = Command { timeout: Some(Duration::from_secs(5)), ..Command::shell("sleep 920") };
    let (end, ..) = run_command(&host, command).await;
    let End::Running { why: Interruption::Timeout, session } = end else { panic!("{end:?}") };
    assert_eq!(
        (read_to_end(&sessions, &session).await.0, count(&sshd, "sleep 920")),
        (stopped(Interruption::Timeout), 0)
    );
}

#[tokio::test]
async fn a_command_whose_caller_gave_up_runs_on() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(target(&sshd));
    let caller = Caller::default();
    let host = host.with_caller(caller.clone());
    let give_up = async {
        until(|| sshd.home().join("begun").exists()).await;
        caller.gave_up.cancel();
        caller.cancel.cancel();
    };
    let text = format!("echo early; sleep 0.2; touch begun; {GATE}; echo done");
    let ((end, ..), ()) = tokio::join!(run(&host, &text), give_up);
    let End::Running { session, .. } = end else { panic!("{end:?}") };
    open_gate(&sshd);
    assert_eq!(read_to_end(&sessions, &session).await, (End::Exited(0), "early\ndone\n".into()));
}

#[tokio::test]
async fn a_daemon_that_holds_the_output_neither_holds_the_call_nor_ends_with_us() {
    let sshd = Sshd::builder().unprivileged().start();
    let hosts = Hosts::new(vec![target(&sshd)], None).unwrap();
    // The daemon's child ends right after the host's open files have been listed.
    let listing =
        "ls \"$@\"; child=$(cat ~/child); kill $child; while [ -e /proc/$child ]; do :; done";
    let shim = sshd.home().join("ls");
    std::fs::write(&shim, format!("#!/bin/sh\nPATH=/usr/bin:/bin; {listing}")).unwrap();
    std::fs::set_permissions(shim, Permissions::from_mode(0o755)).unwrap();
    std::fs::write(sshd.home().join(".bashrc"), "PATH=~:$PATH").unwrap();
    let child = "sleep 923 & echo $! >child; wait";
    let daemon = format!("{child}; {GATE}; echo logged; echo logged >&2; touch survived");
    let start = Command::shell(format!("nohup sh -c '{daemon}' & echo started"));
    let mut output = Captured::default();
    let outcome = hosts.get("test").unwrap().run(&start, &mut output).await.unwrap();
    assert_eq!((outcome.end, output.stdout), (End::Exited(0), b"started\n".into()));
    assert!(hosts.sessions().info(&outcome.leftover.unwrap()).unwrap().running);

    hosts.shut_down().await;
    until(|| !sshd.processes().iter().any(|(_, line)| line.starts_with("sshd"))).await;
    open_gate(&sshd);
    until(|| sshd.home().join("survived").exists()).await;
}

#[tokio::test]
async fn a_process_that_left_its_group_is_not_reported_as_stopped() {
    let sshd = Sshd::start();
    let (host, _sessions) = with_sessions(target(&sshd));
    run(&host, "true").await;
    let command =
        Command { timeout: Some(Duration::from_secs(2)), ..Command::shell("setsid sleep 921; :") };
    let unconfirmed = End::Stopped { why: Interruption::Timeout, confirmed: false };
    assert_eq!(run_command(&host, command).await.0, unconfirmed);
}

struct ResetOnOutput<'a>(&'a Link);

impl Sink for ResetOnOutput<'_> {
    fn write(&mut self, _: Stream, _: &[u8]) {
        self.0.reset();
    }
}

#[tokio::test]
async fn a_command_whose_link_was_lost_can_be_watched_and_stopped() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let (host, sessions) = with_sessions(Target { port: Some(link.port()), ..target(&sshd) });
    let lose = async |text: &str| {
        // On this stream, output comes after the report of the process id.
        let command = Command::shell(format!("echo begun >&2; {text}"));
        let outcome = host.run(&command, &mut ResetOnOutput(&link)).await.unwrap();
        assert_eq!(outcome.end, End::Lost);
        outcome.leftover.unwrap()
    };

    let session = lose("sleep 922").await;
    let at_once = ReadRequest { offset: None, max_bytes: 100, wait: Duration::ZERO };
    let page = sessions.read(&session, at_once, Until::Output, &Caller::default()).await;
    assert!(page.unwrap().info.running);
    sessions.close(&session, &Caller::default()).await.unwrap();
    assert_eq!(count(&sshd, "sleep 922"), 0);

    let session = lose(GATE).await;
    open_gate(&sshd);
    let info = read(&sessions, &session, None, 100).await.info;
    assert_eq!((info.running, info.end), (false, Some(End::Lost)));
}
