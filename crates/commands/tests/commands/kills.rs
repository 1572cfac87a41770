//! Kills, judged against a process table.

use handrail_commands::{CommandLine, Kin, Machine, RunningProcess, risks};
use handrail_core::{Reason, ShellCall};

struct Table;

impl Machine for Table {
    fn processes(&self) -> Vec<RunningProcess> {
        let rows = [
            (10, Kin::AroundHost, "tmux"),
            (20, Kin::Stranger, "node vite --port 3000"),
            (30, Kin::Stranger, "nginx"),
            (40, Kin::Host, "agent fix the importer"),
            (50, Kin::Started, "node vite --port 5173"),
        ];
        let process = |(pid, kin, command): (u32, Kin, &str)| RunningProcess {
            pid,
            group: pid,
            name: command.split(' ').next().unwrap().into(),
            command: command.into(),
            kin,
        };
        rows.map(process).into()
    }
}

fn objection(command: &str) -> Option<String> {
    let call =
        ShellCall { command: command.into(), cwd: Some("/project".into()), ..ShellCall::default() };
    let findings = risks(&CommandLine::new(&call, &Table).unwrap());
    match findings.into_iter().find(|finding| finding.rule == "broad-kill")?.why {
        Reason::Does(does) => Some(does),
        Reason::Sentence(other) => panic!("{other}"),
    }
}

#[test]
fn a_kill_that_reaches_beyond_the_session_names_what_it_would_hit() {
    let stranger = "would kill `node vite --port 3000` (pid 20, which this session did not start)";
    let host = "would kill `agent fix the importer` (pid 40, the agent's own host)";
    let cases = [
        ("pkill -f vite", stranger),
        ("pkill -of vite", stranger),
        ("kill -9 50 20", stranger),
        ("kill -- -20", stranger),
        ("kill $(pgrep -f vite)", stranger),
        ("for pid in $(pgrep -f vite); do kill $pid; done", stranger),
        ("pgrep -f vite | xargs -r kill -9", stranger),
        ("ps aux | grep vite | grep -v grep | awk '{print $2}' | xargs kill", stranger),
        ("kill $(ps aux | grep '[v]ite' | awk '{print $2}')", stranger),
        ("pkill -STOP -f importer", host),
        ("killall agent", host),
        ("pkill tmux", "would kill `tmux` (pid 10, which the agent's host runs in)"),
    ];
    for (command, expected) in cases {
        assert_eq!(objection(command).as_deref(), Some(expected), "{command}");
    }
}

#[test]
fn a_kill_within_the_session_passes() {
    let commands = [
        "kill 50",
        "kill 999",
        "kill -0 20",
        "kill -HUP 30",
        "pkill -f 'vite --port 5173'",
        "pkill -nf vite",
        "pkill importer",
        "pkill -P $$",
        "lsof -ti:3000 | xargs kill -9",
        "ps aux | grep vite | grep 5173 | awk '{print $2}' | xargs kill",
        "docker exec web pkill nginx",
        "ssh web pkill nginx",
    ];
    for command in commands {
        assert_eq!(objection(command), None, "{command}");
    }
}
