//! Times every tool over stdio and HTTP beside OpenSSH with `ControlMaster`, and measures the server's memory.

#[path = "../tests/real_mcp/client.rs"]
mod client;

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use test_sshd::{Link, Sshd};
use test_support::timing::{interleave, median, report, selected, time};
use test_support::{Sandbox, run};

use crate::client::{HttpSession, Listening, Pipe, Process, connection, server_command};

const ROUNDS: usize = 15;
/// An agent thinks between calls. Each side gets the same pause, outside its time.
const PAUSE: Duration = Duration::from_millis(70);

fn main() {
    let sshd = Sshd::start();
    println!("| Case | Handrail | Peer | Its time | Ratio |\n|---|---|---|---|---|");
    if selected("tools") {
        compare_tools(&sshd, sshd.port(), "0 ms");
        let link = Link::with_round_trip(sshd.port(), Duration::from_millis(50));
        compare_tools(&sshd, link.port(), "50 ms");
    }
    if selected("footprint") {
        footprint(&sshd);
    }
    if selected("tree") {
        tree(&sshd);
    }
}

fn server(sandbox: &Sandbox, settings: &Value) -> Command {
    let mut command = server_command(sandbox);
    command.arg("--ssh").arg(settings.to_string());
    command
}

fn piped(command: &mut Command) -> Pipe {
    let mut pipe = Pipe::spawn(command);
    pipe.initialize(&json!({}));
    pipe
}

/// OpenSSH's clients, sharing one connection.
struct OpenSsh<'a> {
    sandbox: &'a Sandbox,
    options: Vec<String>,
    _master: Process,
}

impl<'a> OpenSsh<'a> {
    fn connect(sandbox: &'a Sandbox, sshd: &Sshd, port: u16) -> Self {
        let socket = sandbox.temp().join("master");
        let mut options = sshd.client_options(port);
        options.push(format!("-oControlPath={}", socket.display()));
        let mut master = sandbox.command("ssh");
        let master = Process(
            master.args(&options).args(["-MN", "127.0.0.1"]).stdin(Stdio::null()).spawn().unwrap(),
        );
        for _ in (0..1000).take_while(|_| !socket.exists()) {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(socket.exists(), "OpenSSH's master did not connect");
        Self { sandbox, options, _master: master }
    }

    /// Runs `ssh` or `scp`.
    fn run(&self, (program, arguments): &(&str, Vec<String>)) {
        let result = run(self.sandbox.command(program).args(&self.options).args(arguments), "");
        assert_eq!(result.code, Some(0), "{}", result.stderr);
    }
}

/// A tool call, and the OpenSSH command that does the same.
struct Case {
    name: String,
    tool: &'static str,
    arguments: Value,
    peer: (&'static str, Vec<String>),
}

fn cases(sandbox: &Sandbox, sshd: &Sshd) -> Vec<Case> {
    let ssh = |command: &str| ("ssh", vec!["127.0.0.1".to_owned(), command.to_owned()]);
    let case =
        |name: &str, tool, arguments, peer| Case { name: name.to_owned(), tool, arguments, peer };
    let mut cases = vec![
        case(
            "list-servers",
            "list-servers",
            json!({}),
            ("ssh", ["-O", "check", "127.0.0.1"].map(String::from).into()),
        ),
        case("`true`", "execute-command", json!({"cmdString": "true"}), ssh("true")),
        case(
            "`true` in a session",
            "execute-command",
            json!({"cmdString": "true", "sessionName": "shell"}),
            ssh("true"),
        ),
    ];
    for kib in [100, 1000] {
        let name = format!("{kib}k");
        let text = (0..kib * 16).fold(String::new(), |mut text, line| {
            let _ = writeln!(
                text,
                "{line:08} GET /index.html served in 12 ms to a client of this host"
            );
            text
        });
        let (local, remote) = (sandbox.write(&name, &text), sshd.home().join(&name));
        std::fs::write(&remote, &text).unwrap();
        let (cat, there) = (format!("cat {name}"), format!("127.0.0.1:{}", remote.display()));
        let copy = |action| json!({"action": action, "localPath": local, "remotePath": remote, "force": true});
        let read =
            json!({"action": "read", "sessionName": name, "offset": 0, "maxBytes": text.len()});
        cases.extend([
            case(
                &format!("{kib} kB of output"),
                "execute-command",
                json!({"cmdString": cat}),
                ssh(&cat),
            ),
            case(&format!("read {kib} kB of a job's log"), "session", read, ssh(&cat)),
            case(
                &format!("upload {kib} kB"),
                "file-transfer",
                copy("upload"),
                ("scp", vec![name.clone(), there.clone()]),
            ),
            case(
                &format!("download {kib} kB"),
                "file-transfer",
                copy("download"),
                ("scp", vec![there, name]),
            ),
        ]);
    }
    // A download over work that git lacks would be held.
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "--quiet", "--message", "Add the files"]);
    cases
}

fn compare_tools(sshd: &Sshd, port: u16, distance: &str) {
    let (sandbox, settings) = (Sandbox::default(), connection(sshd, port));
    let (cases, peer) = (cases(&sandbox, sshd), OpenSsh::connect(&sandbox, sshd, port));
    let mut pipe = piped(&mut server(&sandbox, &settings));
    compare(&format!("stdio, {distance}"), &cases, &peer, |params| {
        pipe.request("tools/call", params)
    });
    let listening = Listening::spawn(server(&sandbox, &settings).args([
        "--transport",
        "http",
        "--http-token",
        "t",
    ]));
    let session = HttpSession::open(&listening, "t");
    compare(&format!("HTTP, {distance}"), &cases, &peer, |params| {
        session.request("tools/call", params)
    });
    drop(listening.process);
}

fn compare(
    setting: &str,
    cases: &[Case],
    peer: &OpenSsh<'_>,
    mut request: impl FnMut(&Value) -> Value,
) {
    let mut call = |tool: &str, arguments: &Value| {
        let result = request(&json!({"name": tool, "arguments": arguments}));
        assert_eq!(result["isError"], false, "{result}");
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(!text.contains("approvalCode"), "a held call measures nothing: {text}");
    };
    call("session", &json!({"action": "open", "sessionName": "shell"}));
    for job in ["100k", "1000k"] {
        call(
            "session",
            &json!({"action": "open", "sessionName": job, "background": true, "cmdString": format!("cat {job}")}),
        );
    }
    for case in cases {
        let rounds = if case.name == "`true`" { ROUNDS * 2 } else { ROUNDS / 5 };
        let round = |_| {
            std::thread::sleep(PAUSE);
            let ours = time(|| call(case.tool, &case.arguments));
            std::thread::sleep(PAUSE);
            (ours, time(|| peer.run(&case.peer)))
        };
        let (ours, theirs) = (0..=rounds).map(round).skip(1).unzip();
        report(&format!("{} ({setting})", case.name), case.peer.0, (median(ours), median(theirs)));
    }
    for name in ["shell", "100k", "1000k"] {
        call("session", &json!({"action": "close", "sessionName": name}));
    }
}

fn footprint(sshd: &Sshd) {
    let (sandbox, mut settings) = (Sandbox::default(), connection(sshd, sshd.port()));
    let start = || piped(&mut server(&sandbox, &settings));
    report(
        "start to `initialize`",
        "`ssh -V`",
        interleave(ROUNDS, start, || run(sandbox.command("ssh").arg("-V"), "")),
    );

    let execute = |pipe: &mut Pipe, command: &str| {
        pipe.request("tools/call", &json!({"name": "execute-command", "arguments": {"cmdString": command, "timeout": 100_000}}))
    };
    let mut pipe = start();
    println!("\n| Memory | MiB |\n|---|---|\n| Idle | {:.1} |", pipe.process.memory_mib("VmRSS"));
    execute(&mut pipe, "true");
    println!("| Idle and connected | {:.1} |", pipe.process.memory_mib("VmRSS"));
    for (limit, case, is_cut) in [
        (0, "stopped at the default limit", true),
        (2_000_000_000, "all of it masked and saved", false),
    ] {
        settings["maxOutputBytes"] = limit.into();
        let mut pipe = piped(&mut server(&sandbox, &settings));
        let took = time(|| {
            let result = execute(
                &mut pipe,
                "yes 'a line of ordinary output from a long build' | head -c 1000000000",
            );
            assert_eq!(result["isError"], is_cut, "{result}");
        });
        println!(
            "| Peak with 1 GB of output, {case} ({took:.1?}) | {:.1} |",
            pipe.process.memory_mib("VmHWM")
        );
    }
}

/// Every file of a tree passes the guard, which the transfer engine's own benchmark leaves out.
fn tree(sshd: &Sshd) {
    let sandbox = Sandbox::default();
    sandbox.git(&["init", "--quiet"]);
    for files in [10_000, 100_000] {
        let name = format!("tree{files}");
        for file in 0..files {
            sandbox.write(format!("{name}/{}/{file}.js", file / 100), file.to_string());
        }
        for (action, local) in [("upload", name.clone()), ("download", format!("{name}-copy"))] {
            let mut pipe = piped(&mut server(&sandbox, &connection(sshd, sshd.port())));
            let arguments = json!({"action": action, "localPath": local, "remotePath": sshd.home().join(&name)});
            let took = time(|| {
                let result = pipe.request(
                    "tools/call",
                    &json!({"name": "file-transfer", "arguments": arguments}),
                );
                assert_eq!(result["isError"], false, "{result}");
            });
            let peak = pipe.process.memory_mib("VmHWM");
            println!("| Peak in the {action} of {files} files ({took:.1?}) | {peak:.1} |");
        }
    }
}
