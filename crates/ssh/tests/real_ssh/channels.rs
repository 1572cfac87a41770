use std::io::ErrorKind;

use handrail_ssh::{Captured, Command, End, Exit, Target};
use test_sshd::{Link, Sshd};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;

use crate::support::{exited, host, run, target, until};

const SFTP_HELLO: [u8; 9] = [0, 0, 0, 5, 1, 0, 0, 0, 3];

async fn run_in_parallel(target: Target, count: usize, text: &'static str) {
    let host = host(target);
    let calls = (0..count).map(|number| {
        let host = host.clone();
        async move {
            assert_eq!(
                run(&host, &format!("{text}; echo {number}")).await,
                exited(0, &format!("{number}\n"))
            );
        }
    });
    assert_eq!(calls.collect::<JoinSet<_>>().join_all().await.len(), count);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_commands_run_at_once_under_default_limits() {
    let sshd = Sshd::start();
    // None ends before all have started.
    let barrier = "echo >>started; while [ $(wc -l <started) -lt 100 ]; do sleep 1; done";
    run_in_parallel(target(&sshd), 100, barrier).await;
    assert_eq!(sshd.logins(), 10);
}

#[tokio::test(flavor = "multi_thread")]
async fn commands_queue_where_no_other_connection_is_allowed() {
    for limit in [1, 3, 10] {
        let sshd = Sshd::builder().config(format!("MaxSessions {limit}")).start();
        run_in_parallel(Target { max_connections: 1, ..target(&sshd) }, 100, "true").await;
        assert_eq!(sshd.logins(), 1);
    }
}

#[tokio::test]
async fn a_server_without_sessions_is_an_error() {
    let sshd = Sshd::builder().config("MaxSessions 0").start();
    let error = host(target(&sshd))
        .run(&Command::shell("true"), &mut Captured::default())
        .await
        .unwrap_err();
    assert_eq!(error.to_string(), "test refuses to open a session");
}

#[tokio::test]
async fn transfers_leave_a_channel_for_commands() {
    let sshd = Sshd::builder().config("MaxSessions 4").start();
    let host = host(Target { max_connections: 1, ..target(&sshd) });
    let mut channels = Vec::new();
    while let Some(channel) = host.try_subsystem("sftp").await.unwrap() {
        channels.push(channel);
    }
    assert_eq!((channels.len(), run(&host, "echo free").await), (3, exited(0, "free\n")));
}

#[tokio::test]
async fn an_sftp_only_account_with_one_channel() {
    let sshd = Sshd::builder().config("MaxSessions 1").config("ForceCommand internal-sftp").start();
    let host = host(Target { max_connections: 1, ..target(&sshd) });
    for _ in 0..5 {
        let mut sftp = host.subsystem("sftp").await.unwrap();
        sftp.write_all(&SFTP_HELLO).await.unwrap();
        assert_eq!(sftp.read_u64().await.unwrap().to_be_bytes()[4], 2);
        assert!(host.try_subsystem("sftp").await.unwrap().is_none());
    }
    let refused = Exit { end: End::Exited(126), stderr: "the server refused the request".into() };
    assert_eq!(host.subsystem("missing").await.unwrap().finish().await, refused);
    assert_eq!(run(&host, "true").await.0, End::Exited(1));
}

#[tokio::test]
async fn a_helper_streams_and_reports_its_end() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let host = host(Target { port: Some(link.port()), ..target(&sshd) });
    let dedicated = host.dedicated();
    let mut helper = dedicated.helper("wc -c; echo note >&2; exit 5").await.unwrap();
    helper.write_all(&vec![0; 20 << 20]).await.unwrap();
    helper.shutdown().await.unwrap();
    let mut counted = String::new();
    helper.read_to_string(&mut counted).await.unwrap();
    assert_eq!(
        (&*counted, helper.finish().await),
        ("20971520\n", Exit { end: End::Exited(5), stderr: "note\n".into() })
    );
    assert!(!host.is_connected());
    drop(dedicated);
    until(|| link.open_connections() == 0).await;

    let mut deaf = host.helper("sleep 907").await.unwrap();
    link.reset_after(1 << 20);
    assert_eq!(
        deaf.write_all(&vec![0; 20 << 20]).await.unwrap_err().kind(),
        ErrorKind::ConnectionAborted
    );
    assert_eq!(deaf.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionAborted);
}
