//! Reads that wait for a command's end or for a line.

use std::time::Duration;

use handrail_ssh::{Caller, Command, End, Page, ReadRequest, Sessions, Until};
use test_sshd::Sshd;

use crate::support::{GATE, PATIENCE, open_gate, target, with_sessions};

async fn wait(sessions: &Sessions, name: &str, until: Until<'_>, wait: Duration) -> (String, Page) {
    let request = ReadRequest { offset: None, max_bytes: 20, wait };
    let page = sessions.read(name, request, until, &Caller::default()).await.unwrap();
    (String::from_utf8(page.output.clone()).unwrap(), page)
}

#[tokio::test]
async fn one_read_waits_for_a_line_and_another_for_the_end() {
    let text = format!(
        "seq 1000; printf rea; sleep 0.3; echo dy; seq 100; {GATE}; seq 500; sleep 0.3; seq 999; sh -c 'exit 3'"
    );
    for name in ["job", "shell"] {
        let sshd = Sshd::start();
        let (host, sessions) = with_sessions(target(&sshd));
        if name == "job" {
            sessions.start_job(&host, Some(name), &Command::shell(&text)).await.unwrap();
        } else {
            sessions.open(&host, name).await.unwrap();
            sessions.write(name, &text, &Caller::default()).await.unwrap();
        }

        let is_ready = Until::Line(&|line| line.starts_with(b"ready"));
        let (output, page) = wait(&sessions, name, is_ready, PATIENCE).await;
        assert!(
            output.contains("ready\n") && page.matched == Some(true) && page.info.running,
            "{output}"
        );

        let (_, page) = wait(&sessions, name, is_ready, Duration::from_millis(300)).await;
        assert!(page.matched == Some(false) && page.info.running);

        open_gate(&sshd);
        let (output, last) = wait(&sessions, name, Until::Exit, PATIENCE).await;
        assert_eq!((&*output, last.info.end), ("995\n996\n997\n998\n999\n", Some(End::Exited(3))));
        assert_eq!(last.skipped, page.next_offset..last.total_bytes - 20);
    }
}

#[tokio::test]
async fn the_wait_for_a_line_ends_with_the_command() {
    let sshd = Sshd::start();
    let (host, sessions) = with_sessions(target(&sshd));
    sessions.start_job(&host, Some("j"), &Command::shell("seq 1000; exit 1")).await.unwrap();
    let (output, page) = wait(&sessions, "j", Until::Line(&|_| false), PATIENCE).await;
    assert_eq!((&*output, page.matched), ("997\n998\n999\n1000\n", Some(false)));
    assert_eq!(page.info.end, Some(End::Exited(1)));
}
