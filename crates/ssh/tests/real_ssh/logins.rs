use std::sync::{Arc, Mutex};
use std::time::Duration;

use handrail_ssh::{Algorithms, Answers, Caller, Challenge, Error, Prompter, Target};
use test_sshd::{ONE_TIME_CODES, PASSWORD, Sshd, keygen};
use tokio::task::JoinSet;

use crate::support::{assert_works, exited, host, refusal, run, target, tool, until};

fn with_password(sshd: &Sshd) -> Target {
    Target { private_key: None, password: Some(PASSWORD.into()), ..target(sshd) }
}

struct Person {
    delay: Duration,
    asked: Mutex<Vec<String>>,
}

impl Prompter for Person {
    fn ask(&self, challenge: Challenge) -> Answers<'_> {
        self.asked.lock().unwrap().extend(challenge.questions);
        Box::pin(async {
            tokio::time::sleep(self.delay).await;
            Some(vec![ONE_TIME_CODES[0].into()])
        })
    }
}

#[tokio::test]
async fn keys_of_each_type_and_format() {
    let sshd = Sshd::start();
    for (name, options) in [
        ("ecdsa", &["-t", "ecdsa"][..]),
        ("rsa", &["-t", "rsa", "-b", "2048"]),
        ("pem", &["-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "open sesame"]),
        ("locked", &["-t", "ed25519", "-a", "1", "-N", "open sesame"]),
    ] {
        let key = sshd.folder().join(name);
        sshd.authorize(&std::fs::read_to_string(keygen(&key, options)).unwrap());
        let saved_on_windows =
            format!("\u{feff}{}", std::fs::read_to_string(&key).unwrap().replace('\n', "\r\n"));
        std::fs::write(&key, saved_on_windows).unwrap();
        assert_works(Target {
            private_key: Some(key),
            passphrase: Some("open sesame".into()),
            ..target(&sshd)
        })
        .await;
    }
}

#[tokio::test]
async fn unusable_credentials_are_named() {
    let sshd = Sshd::start();
    let (locked, stranger) = (sshd.folder().join("locked"), sshd.folder().join("stranger"));
    keygen(&locked, &["-t", "ed25519", "-a", "1", "-N", "open sesame"]);
    let public = keygen(&stranger, &["-t", "ed25519"]);
    for (private_key, passphrase, code, words) in [
        (Some(locked.clone()), None, "LocalRead", "no passphrase is set"),
        (Some(locked), Some("wrong".into()), "LocalRead", "does not decrypt"),
        (Some(public), None, "LocalRead", "not a private key"),
        (Some(stranger), None, "LoginRejected", "was rejected; the server accepts: publickey"),
        (None, None, "NoCredentials", "no key, agent or password"),
    ] {
        let (found, message) = refusal(Target { private_key, passphrase, ..target(&sshd) }).await;
        assert!(found == code && message.contains(words), "{found}: {message}");
    }
}

#[tokio::test]
async fn certificate_from_a_file_and_from_an_agent() {
    let sshd = Sshd::start();
    let (key, socket) = (sshd.folder().join("certified"), sshd.folder().join("agent"));
    let authority =
        std::fs::read_to_string(keygen(&sshd.folder().join("ca"), &["-t", "ed25519"])).unwrap();
    sshd.authorize(&format!("cert-authority {authority}"));
    keygen(&key, &["-t", "ed25519"]);
    tool(&sshd, "ssh-keygen -s ca -I test -n root certified.pub");
    assert_works(Target { private_key: Some(key), ..target(&sshd) }).await;

    let mut agent = tokio::process::Command::new("ssh-agent");
    let _agent = agent
        .arg("-Da")
        .arg(&socket)
        .stdout(std::process::Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    until(|| std::os::unix::net::UnixStream::connect(&socket).is_ok()).await;
    let socket = Some(socket.display().to_string());
    tool(&sshd, "SSH_AUTH_SOCK=agent ssh-add certified");
    assert_works(Target { private_key: None, agent: socket.clone(), ..target(&sshd) }).await;
    tool(&sshd, "export SSH_AUTH_SOCK=agent; ssh-add -D; ssh-add client_key");
    assert_works(Target { private_key: None, default_agent: socket, ..target(&sshd) }).await;
}

#[tokio::test]
async fn password() {
    let sshd = Sshd::builder().unprivileged().password().start();
    assert_works(with_password(&sshd)).await;
    let error = host(Target { password: Some("wrong".into()), ..with_password(&sshd) })
        .connect()
        .await
        .unwrap_err();
    assert!(matches!(error, Error::LoginRejected(_)) && !error.retriable(), "{error}");
}

#[tokio::test]
async fn password_and_then_key() {
    let sshd =
        Sshd::builder().password().config("AuthenticationMethods password,publickey").start();
    assert_works(Target { password: Some(PASSWORD.into()), ..target(&sshd) }).await;
}

#[tokio::test]
async fn a_person_is_asked_for_the_code_once_and_may_take_longer_than_the_handshake() {
    let sshd = Sshd::builder().unprivileged().one_time_code().config("MaxSessions 2").start();
    let connect_timeout = Duration::from_secs(10);
    let person = Arc::new(Person {
        delay: connect_timeout + Duration::from_secs(1),
        asked: Mutex::default(),
    });
    let caller = Caller { prompter: Some(person.clone()), ..Caller::default() };
    let host = host(Target { try_keyboard: true, connect_timeout, ..with_password(&sshd) })
        .with_caller(caller);

    let calls =
        std::iter::repeat_n(host, 12).map(|host| async move { run(&host, "echo in").await });
    assert_eq!(calls.collect::<JoinSet<_>>().join_all().await, vec![exited(0, "in\n"); 12]);
    let question = "One-time password (OATH) for `tester': ".to_owned();
    assert_eq!((person.asked.lock().unwrap().clone(), sshd.logins()), (vec![question], 1));
}

#[tokio::test]
async fn a_configured_code_stands_in_for_the_person() {
    let sshd = Sshd::builder().one_time_code().start();
    let target = Target { try_keyboard: true, ..with_password(&sshd) };
    let (_, message) = refusal(target.clone()).await;
    assert!(message.contains("nobody answered \"One-time password"), "{message}");
    assert_works(Target { one_time_code: Some(ONE_TIME_CODES[0].into()), ..target }).await;
}

#[tokio::test]
async fn algorithms() {
    let sshd = Sshd::builder()
        .config("Ciphers aes256-ctr")
        .config("KexAlgorithms ecdh-sha2-nistp256")
        .start();
    let with = |cipher: &str| Target {
        algorithms: Algorithms { cipher: vec![cipher.into()], ..Algorithms::default() },
        ..target(&sshd)
    };
    assert_works(target(&sshd)).await;
    assert_works(with("aes256-ctr")).await;
    assert_eq!(refusal(with("aes128-ctr")).await.0, "Connect");
    let error = handrail_ssh::Host::new(with("none")).err().unwrap();
    assert_eq!(
        error.to_string(),
        "connection \"test\": the cipher algorithm \"none\" is not supported"
    );
}
