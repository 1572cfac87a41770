//! Supervision of real programs in nine languages, and at a real terminal.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use test_agents::Terminal;
use test_support::{Sandbox, path_with_node, run, tool};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_supervise/programs");

/// Every case waits for many seconds, so all run at once. `--nocapture` shows how long each took.
#[test]
fn stuck_programs_are_given_back_and_slow_ones_are_not() {
    let built = Sandbox::default();
    build(&built);
    let slow_port = slow_server();
    let lines = include_str!("cases.txt").lines();
    let cases =
        lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" | "));
    let failures: Vec<String> = thread::scope(|scope| {
        let start = |(expected, text)| {
            let programs = built.project();
            thread::sleep(Duration::from_millis(150));
            scope.spawn(move || check(expected, text, &programs, slow_port))
        };
        let running: Vec<_> = cases.map(start).collect();
        running.into_iter().filter_map(|case| case.join().unwrap().err()).collect()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check(expected: &str, text: &str, programs: &Path, slow_port: u16) -> Result<(), String> {
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(HANDRAIL);
    command
        .args(["run", "-c", text])
        .env("PATH", format!("{}:{}", programs.display(), path_with_node()))
        .env("CLASSPATH", programs)
        .env("SLOW", slow_port.to_string())
        .env("npm_config_update_notifier", "false");
    let start = Instant::now();
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let _open_input = child.stdin.take();
    while child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_mins(3) {
        thread::sleep(Duration::from_millis(100));
    }
    println!("{:5.1} s  {expected:20} {text}", start.elapsed().as_secs_f64());
    child.kill().unwrap();
    let output = child.wait_with_output().unwrap();
    run(sandbox.command(HANDRAIL).args(["jobs", "stop", "--all"]), "");

    let note = String::from_utf8_lossy(&output.stderr);
    match (expected, output.status.code()) {
        ("finishes", Some(0)) => Ok(()),
        (_, Some(75)) if note.contains(expected) => Ok(()),
        _ => Err(format!("{text}\n    expected {expected:?}, but got {}: {note}", output.status)),
    }
}

fn build(sandbox: &Sandbox) {
    let script = r#"set -e
        cc -o waits-c "$0/waits.c" -pthread
        "$1" build -o waits-go "$0/waits.go"
        "$2" --edition 2021 -o waits-rust "$0/waits.rs"
        javac -d . "$0/Waits.java""#;
    let go = tool("go/env/bin/go");
    let mut command = sandbox.command("sh");
    command
        .args(["-c", script, PROGRAMS])
        .arg(&go)
        .arg(Path::new(env!("CARGO")).with_file_name("rustc"));
    let result = run(command.env("GOCACHE", tool("go").join("cache")), "");
    assert_eq!(result.code, Some(0), "{result:?}");
}

fn slow_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            thread::spawn(move || {
                thread::sleep(Duration::from_secs(18));
                assert!(client.read(&mut [0; 4096]).unwrap() > 0);
                client.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").unwrap();
            });
        }
    });
    port
}

/// A terminal in which a host's script runs `script`, where `$1` is Handrail.
fn at_terminal(sandbox: &Sandbox, script: &str) -> Terminal {
    let host = sandbox.write("host", format!("{script}\necho \"exit $?.\"; read -r _"));
    Terminal::start(sandbox.command("bash").arg(host).arg(HANDRAIL))
}

#[test]
fn the_command_has_a_terminal_and_the_caller_gets_its_own_back() {
    let sandbox = Sandbox::default();
    let script = r#"export outer="$(stty size)"; settings=$(stty -g)
        "$1" run -c '[[ -t 0 && -t 1 && -t 2 && $(stty size) == "$outer" ]] || exit 9
            read -t 300 -rp "Name: " name </dev/tty; echo "Hello, $name: ghp_Zq81mXw7Lp03Kd55"Rt62Vb90Nc47Hy13Js28 >/dev/tty
            trap "echo interrupted; exit 0" INT; echo sleeping; sleep 99'
        "$1" run -c 'read -t 300 -rp "Piped: " name </dev/tty; echo "got $name"' | cat
        [[ $(stty -g) == "$settings" ]]"#;
    let terminal = at_terminal(&sandbox, script);
    terminal.wait_for("Name:");
    terminal.write("Ada");
    terminal.press("Enter");
    terminal.wait_for("Hello, Ada: [REDACTED:credential]");
    terminal.wait_for("sleeping");
    terminal.press("C-c");
    terminal.wait_for("interrupted");
    terminal.wait_for("Piped:");
    terminal.write("more");
    terminal.press("Enter");
    terminal.wait_for("got more");
    terminal.wait_for("exit 0.");
}

#[test]
fn a_question_that_nobody_answers_at_a_terminal_is_given_back() {
    let sandbox = Sandbox::default();
    let script = r#""$1" run -c 'python3 -c "import getpass; getpass.getpass()"'"#;
    let terminal = at_terminal(&sandbox, script);
    terminal.wait_for("Handrail gave this call back");
    terminal.wait_for("exit 75.");
}
