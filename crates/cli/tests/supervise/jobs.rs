//! Calls that are given back, and the jobs that they become.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use test_support::{Run, Sandbox, run};

use crate::support::{
    DEADLOCK, HANDRAIL, MASK, TOKEN, concurrently, eventually, handrail, is_alive, signal, start,
    supervised,
};

#[test]
fn jobs() {
    concurrently(&[
        a_prompt_is_quoted,
        input_from_a_slow_program_is_waited_for,
        a_job_can_be_read_and_waited_for,
        stopping_a_job_ends_its_whole_tree,
        a_job_ends_when_the_host_crashes,
        a_child_that_holds_the_output_becomes_a_job,
        a_call_under_its_own_limit_is_left_alone,
        a_call_comes_back_without_a_state_folder,
    ]);
}

fn jobs_command(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    handrail(sandbox, &[&["jobs"], arguments].concat())
}

fn a_prompt_is_quoted() {
    let sandbox = Sandbox::default();
    let mut command = supervised(&sandbox, "echo; printf 'Name: '; read -r name");
    let (mut child, _output, _) = start(command.stderr(Stdio::piped()));
    let mut note = String::new();
    child.stderr.take().unwrap().read_to_string(&mut note).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(75));
    assert_eq!(
        note.replace(HANDRAIL, "handrail"),
        "\nHandrail gave this call back; the command is still running. It waits in `bash` for input that nobody \
         will give, and goes on as job 1. Its last prompt was \"Name:\". Stop it with `handrail jobs stop 1`, \
         and run it again with the answers piped in or with a flag that asks no questions.\n"
    );
}

fn input_from_a_slow_program_is_waited_for() {
    let script = r#"(sleep 7; echo late) | "$0" run -c cat"#;
    let result = run(Sandbox::default().command("bash").args(["-c", script, HANDRAIL]), "");
    assert_eq!((result.code, result.stdout.as_str()), (Some(0), "late\n"));
}

fn a_job_can_be_read_and_waited_for() {
    let sandbox = Sandbox::default();
    let text = format!("echo before; {DEADLOCK}; cat fifo; exit 4 # {}", TOKEN.concat());
    let result = run(&mut supervised(&sandbox, &text), "");
    assert_eq!((result.code, result.stdout.as_str()), (Some(75), "before\n"));
    assert!(result.stderr.contains("It looks deadlocked, with `cat` waiting"), "{result:?}");

    let list = jobs_command(&sandbox, &[]).stdout;
    assert!(list.starts_with("1   running  echo before;") && list.contains(MASK), "{list}");
    let json = jobs_command(&sandbox, &["--json"]).stdout;
    assert!(json.starts_with('{') && json.contains(MASK), "{json}");
    assert_eq!(jobs_command(&sandbox, &["list", "--json"]).stdout.lines().count(), 1);
    assert_eq!(jobs_command(&sandbox, &["wait", "1", "--timeout", "0"]).code, Some(75));

    sandbox.write("fifo", format!("ready with {}\n", TOKEN.concat()));
    let matched = jobs_command(&sandbox, &["wait", "--for", "^ready"]);
    assert_eq!(matched.stdout, format!("ready with {MASK}\nJob 1 printed that line.\n"));

    sandbox.write("fifo", "after\n");
    assert_eq!(jobs_command(&sandbox, &["wait", "1"]).code, Some(4));
    assert_eq!(jobs_command(&sandbox, &["wait", "1", "--for", "never"]).code, Some(1));
    assert_eq!(
        jobs_command(&sandbox, &["log"]).stdout,
        format!("before\nready with {MASK}\nafter\n")
    );
    assert_eq!(jobs_command(&sandbox, &["log", "1", "-n", "1"]).stdout, "after\n");
    assert!(jobs_command(&sandbox, &["log", "2"]).stderr.contains("there is no job 2"));
}

/// Leaves a daemon that ignores `SIGTERM`, prints its number, and gets stuck.
const WITH_DAEMON: &str = "(setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 999' &) | cat";

fn stopping_a_job_ends_its_whole_tree() {
    let sandbox = Sandbox::default();
    let result = run(&mut supervised(&sandbox, WITH_DAEMON), "");
    assert!(result.stderr.contains("has left `sleep` running"), "{result:?}");
    assert!(is_alive(result.stdout.trim()));
    assert_eq!(jobs_command(&sandbox, &["stop", "1"]).stdout, "Job 1 is stopped.\n");
    assert!(!is_alive(result.stdout.trim()));
    assert!(jobs_command(&sandbox, &["list"]).stdout.starts_with("1   exit 143"));
}

fn a_job_ends_when_the_host_crashes() {
    let sandbox = Sandbox::default();
    // A script is a host; `sh -c` would be a mere wrapper, as it is here round Handrail.
    let script =
        r#"sh -c '"$0" run -c "$1"; :' "$1" "$2" 2>&1 | head -n 2 | tr '\n' ' '; echo; read -r _"#;
    let host = sandbox.write("host", script);
    let (mut host, _output, line) =
        start(sandbox.command("sh").arg(host).args([HANDRAIL, WITH_DAEMON]));
    let (daemon, note) = line.split_once(' ').unwrap();
    assert!(note.contains("goes on as job 1"), "{note}");
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(is_alive(daemon));

    signal("KILL", &host.id().to_string());
    host.wait().unwrap();
    eventually(|| !is_alive(daemon));
    eventually(|| jobs_command(&sandbox, &[]).stdout == "There are no jobs.\n");
}

fn a_child_that_holds_the_output_becomes_a_job() {
    let sandbox = Sandbox::default();
    let result = run(&mut supervised(&sandbox, "mkfifo fifo; cat fifo & echo started"), "");
    assert_eq!((result.code, result.stdout.as_str()), (Some(0), "started\n"));
    assert!(result.stderr.contains("has left `cat` running, which holds its output"), "{result:?}");
    sandbox.write("fifo", "later\n");
    assert_eq!(
        jobs_command(&sandbox, &["wait"]).stdout,
        "started\nlater\nJob 1 ended with exit code 0.\n"
    );
}

fn a_call_under_its_own_limit_is_left_alone() {
    let result =
        run(&mut supervised(&Sandbox::default(), "mkfifo fifo; timeout 12 cat fifo; exit"), "");
    assert_eq!((result.code, result.stderr.as_str()), (Some(124), ""));
}

fn a_call_comes_back_without_a_state_folder() {
    let sandbox = Sandbox::default();
    let file = sandbox.write("not-a-folder", "");
    let text = format!("{DEADLOCK} >copy");
    let result = run(supervised(&sandbox, &text).env("HANDRAIL_HOME", file), "");
    assert_eq!(result.code, Some(75));
    assert!(result.stderr.contains("goes on as process "), "{result:?}");
    sandbox.write("fifo", "still running");
    eventually(|| fs::read_to_string(sandbox.project().join("copy")).unwrap() == "still running");
}
