use std::fs;
use std::sync::Arc;
use std::time::Duration;

use handrail_core::Destination;
use handrail_ssh::{Error, Hosts, SshConfig, Target};
use test_sshd::Sshd;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::{TlsAcceptor, rustls};

use crate::support::{assert_works, exited, host, refusal, run, target, tool, until};

fn hop(name: &str, via: Option<&str>, sshd: &Sshd) -> Target {
    Target { name: name.into(), via: via.map(String::from), ..target(sshd) }
}

#[tokio::test]
async fn a_chain_of_jump_hosts_is_held_while_it_is_needed() {
    let servers = [Sshd::start(), Sshd::start(), Sshd::builder().unprivileged().start()];
    let outer = Target { idle_timeout: Duration::ZERO, ..hop("outer", None, &servers[0]) };
    let hosts = Hosts::new(
        vec![
            hop("end", Some("inner"), &servers[2]),
            hop("inner", Some("outer"), &servers[1]),
            outer,
        ],
        None,
    )
    .unwrap();
    for _ in 0..2 {
        assert_eq!(
            run(&hosts.get("end").unwrap(), "sleep 0.2; whoami").await,
            exited(0, "tester\n")
        );
    }
    assert_eq!(servers.each_ref().map(Sshd::logins), [1, 1, 1]);
    hosts.shut_down().await;
    until(|| servers.iter().all(|sshd| sshd.processes().is_empty())).await;
}

#[tokio::test]
async fn an_error_names_the_hop() {
    let (jump, end) = (Sshd::builder().config("AllowTcpForwarding no").start(), Sshd::start());
    let failure = async |jump: Target| {
        let hosts = Hosts::new(vec![jump, hop("end", Some("jump"), &end)], None).unwrap();
        hosts.get("end").unwrap().connect().await.unwrap_err()
    };
    let changed =
        failure(Target { known_hosts_file: Some(end.known_hosts()), ..hop("jump", None, &jump) })
            .await;
    assert!(
        matches!(&changed, Error::Jump { cause, .. } if matches!(**cause, Error::HostKeyMismatch(_)))
            && changed.to_string().starts_with("jump host jump: "),
        "{changed}"
    );
    let forbidden = failure(hop("jump", None, &jump)).await.to_string();
    assert!(forbidden.contains("from the jump host jump"), "{forbidden}");
}

#[test]
fn impossible_routes_are_refused_at_the_start() {
    let via =
        |name: &str, via: &str| Target { via: Some(via.into()), ..Target::new(name, "127.0.0.1") };
    let error = |targets| Hosts::new(targets, None).err().unwrap().to_string();
    assert_eq!(
        error(vec![via("a", "b"), via("b", "c")]),
        "connection \"b\": via \"c\" is not the name of a connection"
    );
    assert_eq!(
        error(vec![via("a", "b"), via("b", "a")]),
        "connection \"a\": via \"b\" leads in a circle"
    );
    let both = Target { proxy: Some("http://127.0.0.1".into()), ..via("a", "b") };
    assert!(
        error(vec![both, Target::new("b", "127.0.0.1")])
            .contains("via and proxy exclude each other")
    );
}

#[tokio::test]
async fn aliases_with_proxy_jump_and_proxy_command() {
    let (jump, end) = (Sshd::start(), Sshd::builder().unprivileged().start());
    let settings = |sshd: &Sshd| {
        let (key, known) = (sshd.client_key(), sshd.known_hosts());
        format!(
            "Port={}\nUser {}\nIdentityFile {}\nUserKnownHostsFile {}",
            sshd.port(),
            sshd.user(),
            key.display(),
            known.display()
        )
    };
    let (file, used) = (end.folder().join("config"), end.folder().join("used"));
    let config = format!(
        "Host jumped\nProxyJump gate\nHost piped\nProxyCommand sh -c 'echo %n >{}; exec nc %h %p'\n\
         Host gate\n{}\nMatch all\nHostName 127.0.0.1\nStrictHostKeyChecking yes\nGlobalKnownHostsFile /dev/null\n{}\n",
        used.display(),
        settings(&jump),
        settings(&end)
    );
    fs::write(&file, config).unwrap();
    let alias = |name: &str| Target {
        ssh_config: SshConfig::File(file.clone()),
        auto_probe: false,
        ..Target::new("test", name)
    };

    let address = Destination { host: "127.0.0.1".into(), port: end.port(), user: "tester".into() };
    assert_eq!(host(alias("jumped")).address().await, Ok(address));
    assert_works(alias("jumped")).await;
    assert_works(alias("piped")).await;
    assert_eq!((jump.logins(), fs::read_to_string(used).unwrap()), (1, "piped\n".into()));
    fs::write(end.known_hosts(), "").unwrap();
    assert_eq!(refusal(alias("plain")).await.0, "HostKeyUnknown");
    fs::write(&file, "Nonsense yes\n").unwrap();
    assert!(refusal(alias("127.0.0.1")).await.1.contains("line 1: Bad configuration option"));
}

/// What a proxy must be sent, and what it then answers.
type Dialogue = Vec<(Vec<u8>, &'static [u8])>;

/// A proxy for one connection to `port`. It hangs up on anything but the dialogue.
async fn proxy(dialogue: Dialogue, port: u16, tls: Option<TlsAcceptor>) -> u16 {
    async fn serve(
        mut client: impl AsyncRead + AsyncWrite + Unpin,
        dialogue: Dialogue,
        port: u16,
    ) -> std::io::Result<()> {
        for (expected, answer) in dialogue {
            let mut sent = vec![0; expected.len()];
            client.read_exact(&mut sent).await?;
            assert_eq!(sent, expected);
            client.write_all(answer).await?;
        }
        tokio::io::copy_bidirectional(
            &mut client,
            &mut TcpStream::connect(("127.0.0.1", port)).await?,
        )
        .await
        .map(drop)
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let own_port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        let (client, _) = listener.accept().await?;
        match tls {
            Some(tls) => serve(tls.accept(client).await?, dialogue, port).await,
            None => serve(client, dialogue, port).await,
        }
    });
    own_port
}

fn connect_request(port: u16, answer: &'static [u8]) -> Dialogue {
    let request = format!(
        "CONNECT 127.0.0.1:{port} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nProxy-Authorization: Basic bWU6cEBzcw==\r\n\r\n"
    );
    vec![(request.into(), answer)]
}

fn through(scheme: &str, port: u16, sshd: &Sshd) -> Target {
    Target { proxy: Some(format!("{scheme}://me:p%40ss@127.0.0.1:{port}").into()), ..target(sshd) }
}

#[tokio::test]
async fn socks_and_http_proxies() {
    let sshd = Sshd::start();
    let port = sshd.port();
    let socks: Dialogue = vec![
        (vec![5, 2, 0, 2], &[5, 2]),
        (b"\x01\x02me\x04p@ss".into(), &[1, 0]),
        (
            [&[5, 1, 0, 1, 127, 0, 0, 1], &port.to_be_bytes()[..]].concat(),
            &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ),
    ];
    assert_works(through("socks5", proxy(socks, port, None).await, &sshd)).await;
    assert_works(through(
        "http",
        proxy(connect_request(port, b"HTTP/1.1 200 OK\r\nVia: x\r\n\r\n"), port, None).await,
        &sshd,
    ))
    .await;

    let refusing = proxy(connect_request(port, b"HTTP/1.1 407 No\r\n\r\n"), port, None).await;
    let message = format!(
        "cannot connect to root@127.0.0.1:{port} through the proxy 127.0.0.1:{refusing}: it answered \"HTTP/1.1 407 No\""
    );
    assert_eq!(refusal(through("http", refusing, &sshd)).await, ("Connect".into(), message));
}

/// Trust comes from the environment, so the trusting half runs in a second process.
#[tokio::test]
#[expect(deprecated, reason = "ring is the back end")]
async fn an_https_proxy_must_be_trusted() {
    const FOLDER: &str = "HANDRAIL_TEST_PROXY_FOLDER";
    let sshd = Sshd::start();
    tool(
        &sshd,
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.pem -subj /CN=proxy \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    let trusted = std::env::var_os(FOLDER).map(std::path::PathBuf::from);
    let folder = trusted.as_deref().unwrap_or(sshd.folder());
    let (certificate, key) = (
        CertificateDer::from_pem_file(folder.join("tls.pem")),
        PrivateKeyDer::from_pem_file(folder.join("tls.key")),
    );
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(
        rustls::crypto::ring::default_provider(),
    ));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls =
        Arc::new(config.with_single_cert(vec![certificate.unwrap()], key.unwrap()).unwrap()).into();
    let port =
        proxy(connect_request(sshd.port(), b"HTTP/1.1 200 OK\r\n\r\n"), sshd.port(), Some(tls))
            .await;
    if trusted.is_some() {
        return assert_works(through("https", port, &sshd)).await;
    }

    let (_, message) = refusal(through("https", port, &sshd)).await;
    assert!(message.contains("invalid peer certificate"), "{message}");
    let mut again = tokio::process::Command::new(std::env::current_exe().unwrap());
    again
        .args(["--exact", "routes::an_https_proxy_must_be_trusted"])
        .env(FOLDER, folder)
        .env("SSL_CERT_FILE", folder.join("tls.pem"));
    let report = String::from_utf8(again.output().await.unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}
