//! The whole hook process beside `/bin/true`, and the commands that read long files beside a floor.

use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use handrail_hosts::{Host, Message};
use handrail_runtime::{Paths, Runtime};
use serde_json::json;
use test_agents::Sample;
use test_support::timing::{interleave, report, selected};
use test_support::{Sandbox, path_with_node, tool};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
const ROUNDS: usize = 150;
const SLOW_ROUNDS: usize = 7;
const LONG_SESSION: usize = 10_000;

/// It only reads. The benchmark `undo` times calls that may write.
const COMMAND: &str = "git status --short && grep -rn session src 2>&1 | tail -n 20";
const OUTPUT_LINE: &str =
    "src/server/routes.rs:118:    let session = store.load(&request.id).await?;\n";
/// About 2 kB.
const OUTPUT_LINES: usize = 27;

fn claude() -> Host {
    "claude".parse().expect("a host")
}

fn main() {
    evict(HANDRAIL);
    let bench = Bench::new();
    for &host in Host::ALL {
        bench.moments(host);
        bench.session_length(host);
    }
    bench.heredoc();
    bench.peer();
    bench.replay();
    bench.audit();
    Bench::new().known_values();
}

/// Drops a file from the page cache. A program that has just been written is cached in larger
/// pieces, and starts faster than it will after the next boot.
fn evict(file: &str) {
    feed(Command::new("sync").arg(file), "");
    feed(Command::new("dd").args([&format!("if={file}"), "iflag=nocache", "count=0"]), "");
}

struct Bench {
    sandbox: Sandbox,
    paths: Paths,
}

impl Bench {
    fn new() -> Self {
        let sandbox = Sandbox::default();
        sandbox.git(&["init", "--quiet"]);
        // A hook also looks at its parent's folder, and a host runs in the project.
        std::env::set_current_dir(sandbox.project()).unwrap();
        let paths = Paths {
            config: sandbox.home().join(Sandbox::CONFIG),
            state: sandbox.home().join(Sandbox::STATE),
        };
        sandbox.write(&paths.config, "[budget]\nmaxCalls = 1000000\n");
        Self { sandbox, paths }
    }

    fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(program.as_ref());
        command.args(arguments);
        command
    }

    /// An event `scale` times the usual size. Its `number` keeps it from being a repeat.
    fn event(
        &self,
        host: Host,
        moment: &str,
        session: &str,
        number: usize,
        scale: usize,
    ) -> String {
        let command = format!("{}; echo {number}", vec![COMMAND; scale].join("; "));
        self.event_about(host, moment, session, &command, &OUTPUT_LINE.repeat(OUTPUT_LINES * scale))
    }

    fn event_about(
        &self,
        host: Host,
        moment: &str,
        session: &str,
        command: &str,
        text: &str,
    ) -> String {
        let (cwd, call_id) = (&self.sandbox.project(), &fastrand::u64(..).to_string());
        Sample { host: host.name(), session, cwd, call_id, command, text }.event(moment).to_string()
    }

    fn moments(&self, host: Host) {
        for moment in Sample::MOMENTS {
            for (size, scale) in [("usual", 1), ("ten times", 10)] {
                let case = format!("hook {host}, {moment}, {size}");
                if moment != "start" || scale == 1 {
                    self.hook(&case, host, ROUNDS, |number| {
                        self.event(host, moment, &case, number, scale)
                    });
                }
            }
        }
    }

    fn session_length(&self, host: Host) {
        let first = |number| self.event(host, "call", &format!("new {number}"), number, 1);
        self.hook(&format!("hook {host}, call 1"), host, ROUNDS, first);

        let case = format!("hook {host}, call {LONG_SESSION}");
        if selected(&case) {
            self.age(host, &case);
            self.hook(&case, host, ROUNDS, |number| {
                self.event(host, "call", &case, LONG_SESSION + number, 1)
            });
        }
    }

    /// Puts a session through its calls, without the cost of a process for each.
    fn age(&self, host: Host, session: &str) {
        let runtime = Runtime::at(self.paths.clone()).unwrap();
        for number in 0..LONG_SESSION {
            let event = self.event(host, "call", session, number, 1);
            let Ok(Message::Guarded(sent)) = host.decode(event.as_bytes()) else {
                panic!("no event")
            };
            let event = sent.event;
            assert_eq!(runtime.decide(&event).action, None);
        }
    }

    /// A result in a project with a `.env` of ten keys and a password.
    fn known_values(&self) {
        let mut dotenv = String::from("PORT=3000\nDATABASE_URL=postgres://app:Tulip1987@db/shop\n");
        for _ in 0..10 {
            dotenv.push_str("SERVICE_API_KEY=");
            dotenv.extend((0..40).map(|_| fastrand::alphanumeric()));
            dotenv.push('\n');
        }
        self.sandbox.write(".env", dotenv);
        for &host in Host::ALL {
            let case = format!("hook {host}, result, known values");
            self.hook(&case, host, ROUNDS, |number| self.event(host, "result", &case, number, 1));
        }
    }

    fn heredoc(&self) {
        let body = OUTPUT_LINE.repeat((1 << 20) / OUTPUT_LINE.len());
        self.hook("hook claude, call, 1 MB heredoc", claude(), SLOW_ROUNDS, |number| {
            let command = format!("cat > notes{number}.txt <<'END'\n{body}END\n");
            self.event_about(claude(), "call", "heredoc", &command, "")
        });
    }

    fn hook(&self, case: &str, host: Host, rounds: usize, event: impl Fn(usize) -> String) {
        if !selected(case) {
            return;
        }
        let events: Vec<_> = (0..rounds).map(&event).collect();
        let arguments = ["hook", host.name()];
        let (mut hook, mut floor) =
            (self.command(HANDRAIL, &arguments), self.command("/bin/true", &[]));
        let (mut ours, mut theirs) = (events.iter(), events.iter());
        let times = interleave(
            rounds,
            || assert_no_objection(&feed(&mut hook, ours.next().unwrap())),
            || feed(&mut floor, theirs.next().unwrap()),
        );
        report(&format!("{case} ({})", self.peak(&hook, &event(rounds))), "/bin/true", times);
    }

    fn peer(&self) {
        if !selected("cc-safety-net") {
            return;
        }
        let mut peer = self.command(
            tool("cc-safety-net/node_modules/.bin/cc-safety-net"),
            &["hook", "--coding-cli"],
        );
        peer.env("PATH", path_with_node());
        let destructive = self.event_about(claude(), "call", "peer", "git reset --hard", "");
        assert!(!feed(&mut peer, &destructive).stdout.is_empty(), "the peer is not checking");

        let mut hook = self.command(HANDRAIL, &["hook", "claude"]);
        let events: Vec<_> =
            (0..3 * SLOW_ROUNDS).map(|it| self.event(claude(), "call", "peer", it, 1)).collect();
        let (mut ours, mut theirs) = (events.iter(), events.iter());
        let times = interleave(
            events.len(),
            || assert_no_objection(&feed(&mut hook, ours.next().unwrap())),
            || feed(&mut peer, theirs.next().unwrap()),
        );
        report(
            "hook claude, call, usual",
            &format!("cc-safety-net ({})", self.peak(&peer, &events[0])),
            times,
        );
    }

    fn replay(&self) {
        for calls in [LONG_SESSION / 10, LONG_SESSION] {
            let case = format!("replay, {calls} calls");
            if selected(&case) {
                let file = self.sandbox.write("transcript.jsonl", transcript(calls));
                let replay = self.command(HANDRAIL, &["replay", "transcript.jsonl"]);
                self.beside_hashing(&case, replay, &file);
            }
        }
    }

    fn audit(&self) {
        if selected("audit verify") {
            self.age(claude(), "audit");
            let verify = self.command(HANDRAIL, &["audit", "verify"]);
            self.beside_hashing("audit verify", verify, &self.paths.state.join("audit"));
        }
    }

    /// Times `command` beside `sha256sum` over the file or folder that it reads.
    fn beside_hashing(&self, case: &str, mut command: Command, path: &Path) {
        let entries =
            walkdir::WalkDir::new(path).into_iter().map(|entry| entry.unwrap().into_path());
        let files: Vec<_> = entries.filter(|path| path.is_file()).collect();
        let megabytes =
            files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() / 1_000_000;
        let mut floor = self.command("sha256sum", &[]);
        floor.args(files);
        let times = interleave(SLOW_ROUNDS, || feed(&mut command, ""), || feed(&mut floor, ""));
        report(
            &format!("{case}, {megabytes} MB ({})", self.peak(&command, "")),
            "sha256sum",
            times,
        );
    }

    /// The most memory that `command` holds, by GNU time.
    fn peak(&self, command: &Command, input: &str) -> String {
        let mut timed = self.command("/usr/bin/time", &["--format=%M"]);
        timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = feed(timed.arg(command.get_program()).args(command.get_args()), input);
        let kibibytes: f64 = str::from_utf8(&output.stderr).unwrap().trim().parse().unwrap();
        format!("{:.1} MiB", kibibytes / 1024.0)
    }
}

/// Runs `command` with no thread beside it, whose cost would flatter the ratio.
fn feed(command: &mut Command, input: &str) -> Output {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // `/bin/true` may be gone by now.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output
}

/// A refusal takes a shorter path, and must not be what is timed.
fn assert_no_objection(output: &Output) {
    assert!(matches!(output.stdout.trim_ascii(), b"" | br#"{"version":1}"#), "{output:?}");
}

/// A Claude Code session in which the user writes after every 20 calls.
fn transcript(calls: usize) -> String {
    let mut text = String::new();
    let mut line = |kind: &str, content| {
        writeln!(
            text,
            "{}",
            json!({"type": kind, "sessionId": "s", "message": {"content": [content]}})
        )
        .unwrap();
    };
    for id in 0..calls {
        if id % 20 == 0 {
            line("user", json!({"type": "text", "text": "Go on."}));
        }
        let (input, id) = (json!({"command": format!("{COMMAND}; echo {id}")}), id.to_string());
        line("assistant", json!({"type": "tool_use", "id": id, "name": "Bash", "input": input}));
        line(
            "user",
            json!({"type": "tool_result", "tool_use_id": id, "content": OUTPUT_LINE.repeat(OUTPUT_LINES)}),
        );
    }
    text
}
