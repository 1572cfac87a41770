use handrail_ssh::{Command, End, Target};
use test_sshd::{PASSWORD, Sshd};

use crate::support::{
    GATE, count, exited, files, host, open_gate, read_to_end, run, run_command, run_in, script,
    target, until, with_sessions,
};

fn with_sudo(sshd: &Sshd) -> Target {
    Target { sudo_password: Some(PASSWORD.into()), ..target(sshd) }
}

#[tokio::test]
async fn sudo_works_on_every_path() {
    let sshd = Sshd::builder().unprivileged().start();
    let (plain, sessions) = with_sessions(with_sudo(&sshd));
    let piped = Command {
        stdin: Some("data\n".into()),
        ..Command::shell("sudo cat | /usr/bin/sudo cat; echo | xargs sudo whoami")
    };
    assert_eq!(run_command(&plain, piped.clone()).await, exited(0, "data\nroot\n"));
    assert_eq!(run_command(&plain, script("sudo whoami; exit 3")).await, exited(3, "root\n"));

    let remote_script = "echo 'sud''o whoami' >deploy; chmod +x deploy; ./deploy; rm deploy";
    assert_eq!(run(&plain, remote_script).await, exited(0, "root\n"));

    sessions.start_job(&plain, Some("job"), &piped).await.unwrap();
    assert_eq!(read_to_end(&sessions, "job").await, (End::Exited(0), "data\nroot\n".into()));
    sessions.close("job", &handrail_ssh::Caller::default()).await.unwrap();

    sessions.open(&plain, "s").await.unwrap();
    let on_terminal = host(Target { pty: true, ..with_sudo(&sshd) });
    let text = "echo $SUDO_PROMPT; sudo whoami";
    for (end, stdout, _) in
        [run_in(&sessions, "s", Command::shell(text)).await, run(&on_terminal, text).await]
    {
        assert_eq!((end, stdout.trim()), (End::Exited(0), "root"));
    }
    assert_eq!(files(&sshd), [""; 0]);
}

#[tokio::test]
async fn the_password_is_in_no_process_list_file_or_output() {
    let sshd = Sshd::builder().unprivileged().start();
    let (host, sessions) = with_sessions(with_sudo(&sshd));
    let text = format!("sudo true; sleep 916 >/dev/null 2>&1 & {GATE}; kill $!; cat; cat note");
    sessions.start_job(&host, Some("job"), &Command::shell(&text)).await.unwrap();
    let inspect = async {
        until(|| count(&sshd, "sleep 916") == 2).await;
        let word = PASSWORD.split(' ').next_back().unwrap();
        for (id, line) in sshd.processes() {
            let environment = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
            assert!(
                !line.contains(word) && !String::from_utf8_lossy(&environment).contains(word),
                "{line}"
            );
        }
        let search = std::process::Command::new("grep")
            .args(["-rqD", "skip", word])
            .arg(sshd.home())
            .status()
            .unwrap();
        assert_eq!(search.code(), Some(1));
        std::fs::write(sshd.home().join("note"), format!("<{PASSWORD}>")).unwrap();
        open_gate(&sshd);
    };
    let masked = format!("<{}>", "*".repeat(PASSWORD.len()));
    assert_eq!(tokio::join!(run(&host, &text), inspect).0, exited(0, &masked));
    assert_eq!(read_to_end(&sessions, "job").await, (End::Exited(0), masked));
}

#[tokio::test]
async fn a_wrong_password_is_tried_once() {
    let sshd = Sshd::builder().unprivileged().start();
    for pty in [false, true] {
        let host = host(Target { sudo_password: Some("not-it".into()), pty, ..target(&sshd) });
        let (end, stdout, stderr) = run(&host, "sudo true; sudo true").await;
        let output = stdout + &stderr;
        assert_eq!((end, output.matches("try again").count()), (End::Exited(1), 1), "{output}");
    }
}
