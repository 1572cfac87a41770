use std::fs;
use std::os::unix::fs::PermissionsExt;

use handrail_ssh::{Error, HostKeyCheck, Target};
use test_sshd::{Sshd, keygen};

use crate::support::{host, target, tool};

const MISMATCH: Option<&str> = Some("mismatch");
const UNKNOWN: Option<&str> = Some("unknown");

/// Why the host is refused when `known_hosts` holds `lines`.
async fn verdict(sshd: &Sshd, check: HostKeyCheck, lines: &str) -> Option<&'static str> {
    fs::write(sshd.known_hosts(), lines).unwrap();
    match host(Target { host_key_check: Some(check), ..target(sshd) }).connect().await {
        Ok(()) => None,
        Err(Error::HostKeyMismatch(_)) => MISMATCH,
        Err(Error::HostKeyUnknown(_)) => UNKNOWN,
        Err(other) => panic!("{other}"),
    }
}

#[tokio::test]
async fn lines_of_every_kind() {
    let sshd = Sshd::start();
    let (name, key) = (format!("[127.0.0.1]:{}", sshd.port()), sshd.host_key());
    let other = fs::read_to_string(sshd.folder().join("client_key.pub")).unwrap();
    for (lines, expected) in [
        (format!("\u{feff}web,{name}\t{key} a comment\r\n"), None),
        (format!("broken line\n[127.0.?.*]:* {key}"), None),
        (format!("{name} {other}{name} {key}"), None),
        (format!("127.0.0.1 {key}"), None),
        (format!("127.0.0.1 {other}"), UNKNOWN),
        (format!("# {name} {key}"), UNKNOWN),
        (format!("*,!{name} {key}"), UNKNOWN),
        (format!("@cert-authority {name} {key}"), UNKNOWN),
        (format!("{name} {other}"), MISMATCH),
        (format!("{name} {key}\n@revoked * {key}"), MISMATCH),
    ] {
        assert_eq!(verdict(&sshd, HostKeyCheck::Strict, &lines).await, expected, "{lines}");
    }

    fs::write(sshd.known_hosts(), format!("{name} {other}")).unwrap();
    tool(&sshd, "ssh-keygen -H -f known_hosts");
    let hashed = fs::read_to_string(sshd.known_hosts()).unwrap();
    let logins = sshd.logins();
    for refused in [&hashed, &format!("@revoked * {key}\n")] {
        assert_eq!(verdict(&sshd, HostKeyCheck::AcceptNew, refused).await, MISMATCH);
        assert_eq!(
            (&fs::read_to_string(sshd.known_hosts()).unwrap(), sshd.logins()),
            (refused, logins)
        );
    }
    assert_eq!(verdict(&sshd, HostKeyCheck::Off, &hashed).await, None);
}

#[tokio::test]
async fn a_new_key_is_recorded_once_in_a_private_file() {
    let sshd = Sshd::start();
    let file = sshd.folder().join("new/known_hosts");
    let line = format!("[127.0.0.1]:{} {}\n", sshd.port(), sshd.host_key());
    for _ in 0..2 {
        host(Target { known_hosts_file: Some(file.clone()), ..target(&sshd) })
            .connect()
            .await
            .unwrap();
        assert_eq!(
            (
                fs::read_to_string(&file).unwrap(),
                file.metadata().unwrap().permissions().mode() & 0o777
            ),
            (line.clone(), 0o600)
        );
    }
    assert_eq!(verdict(&sshd, HostKeyCheck::AcceptNew, "# no newline").await, None);
    assert_eq!(fs::read_to_string(sshd.known_hosts()).unwrap(), format!("# no newline\n{line}"));
}

#[tokio::test]
async fn the_key_type_on_record_is_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let key = folder.path().join("rsa");
    let public = fs::read_to_string(keygen(&key, &["-t", "rsa", "-b", "2048"])).unwrap();
    let sshd = Sshd::builder().config(format!("HostKey {}", key.display())).start();
    assert_eq!(verdict(&sshd, HostKeyCheck::Strict, &format!("* {public}")).await, None);
}

#[tokio::test]
async fn certificates() {
    let signer = Sshd::start();
    let authority =
        fs::read_to_string(keygen(&signer.folder().join("ca"), &["-t", "ed25519"])).unwrap();
    let trusted = format!("@cert-authority [127.0.0.1]:* {authority}");
    for (options, lines, expected) in [
        ("-n 127.0.0.1", trusted.clone(), None),
        ("-n 127.0.0.1", format!("{trusted}@revoked * {authority}"), MISMATCH),
        ("-n 127.0.0.1", format!("@cert-authority * {}", signer.host_key()), UNKNOWN),
        ("-n elsewhere", trusted.clone(), MISMATCH),
        ("-n 127.0.0.1 -V -2d:-1d", trusted.clone(), MISMATCH),
    ] {
        tool(&signer, &format!("ssh-keygen -s ca -h -I host {options} client_key.pub"));
        let key = signer.client_key().display().to_string();
        let sshd = Sshd::builder()
            .config(format!("HostKey {key}\nHostCertificate {key}-cert.pub"))
            .start();
        assert_eq!(
            verdict(&sshd, HostKeyCheck::Strict, &lines).await,
            expected,
            "{options}: {lines}"
        );
    }
}
