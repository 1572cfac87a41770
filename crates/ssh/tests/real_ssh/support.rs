//! Short ways to set up a host and look at what it does.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use handrail_ssh::{
    Caller, Captured, Command, End, Error, Host, Hosts, Interruption, Outcome, Page, Program,
    ReadRequest, Sessions, Target, Until,
};
use test_sshd::Sshd;

pub const PATIENCE: Duration = Duration::from_mins(1);

pub fn target(sshd: &Sshd) -> Target {
    Target { shell_ready_timeout: PATIENCE, command_timeout: PATIENCE, ..sshd.target(sshd.port()) }
}

pub fn host(target: Target) -> Host {
    Host::new(target).unwrap()
}

pub fn with_sessions(target: Target) -> (Host, Arc<Sessions>) {
    let hosts = Hosts::new(vec![target], None).unwrap();
    (hosts.get("test").unwrap(), hosts.sessions().clone())
}

pub fn script(body: &str) -> Command {
    Command::new(Program::Script {
        path: "my script.sh".into(),
        body: body.into(),
        interpreter: "sh".into(),
    })
}

/// How a command ended, with its standard output and error.
pub type Ran = (End, String, String);

pub fn ran(outcome: Outcome, output: Captured) -> Ran {
    (
        outcome.end,
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn exited(code: i32, stdout: &str) -> Ran {
    (End::Exited(code), stdout.into(), String::new())
}

pub fn stopped(why: Interruption) -> End {
    End::Stopped { why, confirmed: true }
}

pub async fn run_command(host: &Host, command: Command) -> Ran {
    let mut output = Captured::default();
    ran(host.run(&command, &mut output).await.unwrap(), output)
}

pub async fn run(host: &Host, text: &str) -> Ran {
    run_command(host, Command::shell(text)).await
}

pub async fn run_in(sessions: &Sessions, name: &str, command: Command) -> Ran {
    let mut output = Captured::default();
    ran(sessions.run(name, &command, &mut output, &Caller::default()).await.unwrap(), output)
}

pub async fn assert_works(target: Target) {
    assert_eq!(run(&host(target), "echo in").await, exited(0, "in\n"));
}

/// The error's variant and message.
pub async fn refusal(target: Target) -> (String, String) {
    let error = host(target).connect().await.unwrap_err();
    (variant(&error), error.to_string())
}

pub async fn read(sessions: &Sessions, name: &str, offset: Option<u64>, max_bytes: usize) -> Page {
    sessions
        .read(
            name,
            ReadRequest { offset, max_bytes, wait: PATIENCE },
            Until::Output,
            &Caller::default(),
        )
        .await
        .unwrap()
}

/// The rest of a session's output, and how its command ended.
pub async fn read_to_end(sessions: &Sessions, name: &str) -> (End, String) {
    let mut output = Vec::new();
    loop {
        let page = read(sessions, name, None, 1 << 20).await;
        output.extend(page.output);
        if let Some(end) = page.info.end.filter(|_| page.next_offset == page.total_bytes) {
            return (end, String::from_utf8(output).unwrap());
        }
    }
}

pub async fn until(mut condition: impl FnMut() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, waiting).await.expect("the condition never came true");
}

/// Shell text that waits until [`open_gate`].
pub const GATE: &str = "while [ ! -e ~/gate ]; do sleep 0.05; done";

pub fn open_gate(sshd: &Sshd) {
    std::fs::write(sshd.home().join("gate"), "").unwrap();
}

/// How many processes have exactly this command line.
pub fn count(sshd: &Sshd, line: &str) -> usize {
    sshd.processes().iter().filter(|(_, found)| found == line).count()
}

/// The files in the account's home, at any depth.
pub fn files(sshd: &Sshd) -> Vec<String> {
    fn walk(folder: &Path) -> Vec<String> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .flat_map(|it| {
                if it.path().is_dir() {
                    walk(&it.path())
                } else {
                    vec![it.file_name().into_string().unwrap()]
                }
            })
            .collect()
    }
    walk(&sshd.home())
}

/// Runs one of OpenSSH's tools, or `openssl`, in the server's scratch folder.
pub fn tool(sshd: &Sshd, line: &str) {
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-ec", line]).current_dir(sshd.folder()).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The name of the error's variant.
pub fn variant(error: &Error) -> String {
    format!("{error:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}
