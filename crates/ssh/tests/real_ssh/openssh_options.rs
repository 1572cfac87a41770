//! The same configuration, given to OpenSSH's `ssh` and to us.

use std::fs;
use std::process::Stdio;

use handrail_ssh::{SshConfig, Target};
use test_sshd::{Sshd, keygen};
use tokio::process::Command;

use crate::support::{host, tool, until};

/// Checks that both log in, or that neither does and our error has these words. In `lines`, `DIR`
/// stands for the server's scratch folder.
async fn assert_alike(sshd: &Sshd, lines: &str, refusal: Option<&str>) {
    let key = if lines.contains("IdentityFile") { "" } else { "IdentityFile DIR/client_key" };
    let config = format!(
        "{lines}\n{key}\nHostName 127.0.0.1\nPort {}\nUser {}\nUserKnownHostsFile DIR/known_hosts\n\
         GlobalKnownHostsFile /dev/null\nIdentityAgent none\nBatchMode yes\nUpdateHostKeys no\n\
         StrictHostKeyChecking yes\n",
        sshd.port(),
        sshd.user()
    );
    let file = sshd.folder().join("config");
    fs::write(&file, config.replace("DIR", &sshd.folder().display().to_string())).unwrap();

    let mut ssh = Command::new("ssh");
    ssh.arg("-F").arg(&file).args(["alias", "true"]).stdin(Stdio::null());
    let theirs = ssh.output().await.unwrap();
    assert_eq!(theirs.status.success(), refusal.is_none(), "{lines}: {theirs:?}");

    let target = Target {
        ssh_config: SshConfig::File(file),
        auto_probe: false,
        ..Target::new("test", "alias")
    };
    match (host(target).connect().await, refusal) {
        (Ok(()), None) => {}
        (Err(error), Some(words)) if error.to_string().contains(words) => {}
        (ours, _) => panic!("{lines}: {ours:?}"),
    }
}

#[tokio::test]
async fn host_keys() {
    let sshd = Sshd::start();
    tool(
        &sshd,
        r#"{ echo '# old keys'; cat client_key.pub host_key.pub; } >revoked; echo nonsense >damaged
        ssh-keygen -qkf revoked.krl host_key.pub; ssh-keygen -qkf other.krl client_key.pub
        printf '#!/bin/sh\n[ "$1" = "a b" ] && echo "$2 $3 $4"\n' >vouch; chmod 755 vouch"#,
    );
    let command = "UserKnownHostsFile /dev/null\nKnownHostsCommand";
    for (lines, refusal) in [
        ("RevokedHostKeys DIR/revoked", Some("is revoked by")),
        ("RevokedHostKeys DIR/revoked.krl", Some("is revoked by")),
        ("RevokedHostKeys DIR/client_key.pub", None),
        ("RevokedHostKeys DIR/other.krl", None),
        ("RevokedHostKeys DIR/absent", Some("RevokedHostKeys: No such file")),
        ("RevokedHostKeys DIR/damaged", Some("line 1 is not a public key")),
        (&format!("{command} /bin/cat DIR/known_hosts"), None),
        (&format!("{command} DIR/vouch 'a b' %H %t %K"), None),
        (&format!("{command} /bin/true"), Some("not on record")),
        ("KnownHostsCommand /bin/false", Some("KnownHostsCommand")),
        ("UserKnownHostsFile none\nGlobalKnownHostsFile DIR/known_hosts", None),
        ("UserKnownHostsFile DIR/known_hosts DIR/.ssh/known_hosts2", None),
        ("UserKnownHostsFile none", Some("not on record")),
    ] {
        assert_alike(&sshd, lines, refusal).await;
    }
}

#[tokio::test]
async fn identities() {
    let sshd = Sshd::start();
    let authority = keygen(&sshd.folder().join("ca"), &["-t", "ed25519"]);
    sshd.authorize(&format!("cert-authority {}", fs::read_to_string(authority).unwrap()));
    keygen(&sshd.folder().join("held"), &["-t", "ed25519"]);
    let socket = sshd.folder().join("agent");
    let mut agent = Command::new("ssh-agent");
    let _agent =
        agent.arg("-Da").arg(&socket).stdout(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    until(|| std::os::unix::net::UnixStream::connect(&socket).is_ok()).await;
    tool(
        &sshd,
        r#"SSH_AUTH_SOCK=agent ssh-add held; ssh-keygen -s ca -I test -n root held.pub; rm held
        name=$(uname -n); cp client_key "key-$name-${name%%.*}-$(id -u)"
        cp client_key "key-$CARGO_PKG_NAME""#,
    );
    for (lines, refusal) in [
        ("IdentityFile DIR/key-%l-%L-%i", None),
        ("IdentityFile DIR/key-${CARGO_PKG_NAME}", None),
        ("CertificateFile DIR/absent", None),
        (
            "IdentityFile DIR/absent\nIdentityAgent DIR/agent\nCertificateFile DIR/held-cert.pub",
            None,
        ),
        ("IdentityFile DIR/held\nIdentityAgent DIR/agent\nIdentitiesOnly yes", None),
        ("IdentityFile DIR/absent", Some("absent does not exist")),
        ("PubkeyAuthentication no", Some("no key, agent or password")),
    ] {
        assert_alike(&sshd, lines, refusal).await;
    }
}

#[tokio::test]
async fn algorithm_lists() {
    let modern = Sshd::builder().config("Ciphers aes256-ctr").start();
    assert_alike(&modern, "Ciphers -aes256-ctr", Some("handshake")).await;
    assert_alike(&modern, "HostKeyAlgorithms rsa-sha2-512", Some("handshake")).await;
    assert_alike(&modern, "MACs umac-64@openssh.com,hmac-sha2-256", None).await;

    let old = Sshd::builder()
        .config("Ciphers aes128-cbc")
        .config("KexAlgorithms diffie-hellman-group14-sha1")
        .start();
    assert_alike(&old, "", Some("handshake")).await;
    assert_alike(&old, "Ciphers +aes128-cbc\nKexAlgorithms +diffie-hellman-group14-sha1", None)
        .await;
}
