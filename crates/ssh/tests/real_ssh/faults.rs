use std::time::Duration;

use handrail_ssh::{Caller, Captured, Command, End, Interruption, Target};
use test_sshd::{Link, Sshd};

use crate::support::{GATE, count, exited, host, open_gate, refusal, run, target, until};

#[tokio::test]
async fn a_reset_is_never_a_success_and_never_a_replay() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let host = host(Target { port: Some(link.port()), ..target(&sshd) });
    let reset = async {
        until(|| sshd.home().join("runs").exists()).await;
        link.reset();
    };
    let text = format!("echo once >>runs; {GATE}");
    assert_eq!(tokio::join!(run(&host, &text), reset).0.0, End::Lost);
    open_gate(&sshd);
    assert_eq!(run(&host, "cat runs").await, exited(0, "once\n"));

    link.reset_after(1 << 20);
    let (end, partial, _) = run(&host, "yes | head -c 5000000").await;
    assert!(end == End::Lost && partial.starts_with("y\ny\n"), "{end:?}");
    assert_eq!((run(&host, "echo back").await, link.accepted()), (exited(0, "back\n"), 3));
}

#[tokio::test]
async fn a_black_hole_is_noticed() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let host = host(Target {
        port: Some(link.port()),
        keepalive_interval: Duration::from_secs(1),
        ..target(&sshd)
    });
    assert_eq!(run(&host, "sleep 5; echo quiet but alive").await, exited(0, "quiet but alive\n"));
    let swallow = async {
        until(|| count(&sshd, "sleep 908") == 1).await;
        link.black_hole();
    };
    assert_eq!(tokio::join!(run(&host, "sleep 908"), swallow).0.0, End::Lost);
    assert_eq!(run(&host, "echo back").await, exited(0, "back\n"));
}

#[tokio::test]
async fn a_link_that_has_stalled_gets_no_more_work() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let no_keepalive = Target { keepalive_interval: Duration::ZERO, ..target(&sshd) };
    let host = host(Target { port: Some(link.port()), ..no_keepalive });
    run(&host, "true").await;
    link.black_hole();
    let brief = Command { timeout: Some(Duration::from_secs(1)), ..Command::shell("true") };
    let first = host.run(&brief, &mut Captured::default()).await.map(|outcome| outcome.end);
    assert_ne!(first, Ok(End::Exited(0)));
    assert_eq!(run(&host, "echo back").await, exited(0, "back\n"));
}

#[tokio::test]
async fn a_server_that_never_greets_times_out() {
    let (sshd, mute) = (Sshd::start(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let port = Some(mute.local_addr().unwrap().port());
    assert_eq!(
        refusal(Target { port, connect_timeout: Duration::from_millis(200), ..target(&sshd) })
            .await
            .0,
        "ConnectTimeout"
    );
}

#[tokio::test]
async fn an_idle_link_closes_but_a_busy_one_does_not() {
    let sshd = Sshd::start();
    let host = host(Target { idle_timeout: Duration::from_millis(100), ..target(&sshd) });
    for logins in 1..=2 {
        assert_eq!((run(&host, "sleep 0.5").await, sshd.logins()), (exited(0, ""), logins));
        until(|| !host.is_connected() && sshd.processes().is_empty()).await;
    }
}

#[tokio::test]
async fn a_warm_command_starts_without_a_word_from_the_server() {
    let sshd = Sshd::start();
    let link = Link::with_round_trip(sshd.port(), Duration::from_millis(50));
    let host = host(Target { port: Some(link.port()), ..target(&sshd) });
    run(&host, "true").await;
    link.black_hole_replies();
    tokio::select! {
        ran = run(&host, "touch started") => panic!("{ran:?}"),
        () = until(|| sshd.home().join("started").exists()) => {}
    }
}

#[tokio::test]
async fn a_process_id_from_another_server_is_not_signalled() {
    let moved = "ForceCommand SSH_CONNECTION=\"client 1 server-$$ 22\" exec sh -c \"$SSH_ORIGINAL_COMMAND\"";
    let sshd = Sshd::builder().config(moved).start();
    let (host, caller) = (host(target(&sshd)), Caller::default());
    let cancel = async {
        until(|| count(&sshd, "sleep 917") == 1).await;
        caller.cancel.cancel();
    };
    let host = host.with_caller(caller.clone());
    let end = tokio::join!(run(&host, "sleep 917"), cancel).0.0;
    let unconfirmed = End::Stopped { why: Interruption::Cancelled, confirmed: false };
    assert_eq!((end, count(&sshd, "sleep 917")), (unconfirmed, 1));
}
