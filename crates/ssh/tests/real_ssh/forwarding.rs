//! Local port forwarding.

use std::io::ErrorKind;

use handrail_core::Forwarding;
use handrail_ssh::{Caller, Target};
use test_sshd::{Link, Sshd};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{target, until, with_sessions};

/// A server that sends back what it gets.
async fn echo_server() -> Forwarding {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            tokio::spawn(async move {
                let (mut reader, mut writer) = client.split();
                tokio::io::copy(&mut reader, &mut writer).await
            });
        }
    });
    Forwarding { host: "127.0.0.1".into(), port }
}

async fn exchange(address: std::net::SocketAddr, bytes: &[u8]) -> Vec<u8> {
    let (mut reader, mut writer) = TcpStream::connect(address).await.unwrap().into_split();
    let mut reply = Vec::new();
    let sending = async {
        writer.write_all(bytes).await?;
        writer.shutdown().await
    };
    tokio::try_join!(sending, reader.read_to_end(&mut reply)).unwrap();
    reply
}

#[tokio::test]
async fn a_forwarded_port_carries_connections_outlives_its_link_and_closes() {
    let sshd = Sshd::start();
    let link = Link::to(sshd.port());
    let (host, sessions) = with_sessions(Target { port: Some(link.port()), ..target(&sshd) });
    let destination = echo_server().await;
    let opened = sessions.forward(&host, None, destination.clone(), None).await.unwrap();
    let forward = opened.forward.unwrap();
    assert!(forward.local.ip().is_loopback() && forward.trouble.is_none(), "{forward:?}");
    let again = sessions.forward(&host, None, destination, None).await.unwrap();
    assert_eq!((again.forward.as_ref(), sessions.list().len()), (Some(&forward), 1));

    let mut large = vec![0; 6 << 20];
    fastrand::Rng::with_seed(1).fill(&mut large);
    let (first, second) =
        tokio::join!(exchange(forward.local, &large), exchange(forward.local, b"hi"));
    assert!(first == large && second == b"hi");

    let mut cut = TcpStream::connect(forward.local).await.unwrap();
    cut.write_u8(1).await.unwrap();
    cut.read_u8().await.unwrap();
    link.reset();
    assert_eq!(cut.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
    until(|| !host.is_connected()).await;
    assert_eq!(exchange(forward.local, b"back").await, b"back");

    sessions.close(&opened.name, &Caller::default()).await.unwrap();
    TcpListener::bind(forward.local).await.unwrap();
}

#[tokio::test]
async fn what_keeps_a_port_from_working_is_named() {
    let destination = echo_server().await;
    let forbidding = Sshd::builder().config("AllowTcpForwarding no").start();
    let (host, sessions) = with_sessions(target(&forbidding));
    let error = sessions.forward(&host, None, destination.clone(), None).await.unwrap_err();
    assert!(error.to_string().contains("does not allow forwarding"), "{error}");

    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(target(&sshd));
    let taken = Some(destination.port);
    let error = sessions.forward(&host, None, destination.clone(), taken).await.unwrap_err();
    assert!(error.to_string().contains("cannot listen"), "{error}");

    // A port that is ours, and at which nothing listens.
    let silent = tokio::net::TcpSocket::new_v4().unwrap();
    silent.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let port = silent.local_addr().unwrap().port();
    let info = sessions.forward(&host, None, Forwarding { port, ..destination }, None).await;
    let trouble = info.unwrap().forward.unwrap().trouble;
    assert_eq!(trouble, Some(format!("nothing answers at 127.0.0.1:{port}")));
}
