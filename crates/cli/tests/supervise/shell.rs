//! To its caller, `handrail run` is the shell.

use std::fs;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use test_support::{Sandbox, run};

use crate::support::{HANDRAIL, eventually, handrail, is_alive, signal, start, supervised};

#[test]
fn output_and_status_are_those_of_bash() {
    let texts = [
        "",
        "true",
        "exit 75",
        "echo out; echo err >&2; exit 3",
        "printf 'no newline'",
        r"printf '\0\377\r\n\033[1mbold\033[0m\033['",
        "seq 200000",
        "head -c 300000 /dev/zero",
        "cat; echo \"$0\" $SHLVL",
        "missing-program",
        "if",
        "yes | head -n 2; echo \"${PIPESTATUS[@]}\"",
        "env | sort",
        "trap -p; umask; ulimit -c; ls /dev/fd",
        "(sleep 1; echo late) & echo early",
        "kill -TERM $$",
        "kill -KILL $$",
    ];
    let sandbox = Sandbox::default();
    sandbox.write("input", "one\ntwo");
    let input = || fs::File::open(sandbox.project().join("input")).unwrap();
    for text in texts {
        let plain = sandbox.command("bash").args(["-c", text]).stdin(input()).output().unwrap();
        let ours = supervised(&sandbox, text).stdin(input()).output().unwrap();
        assert!(ours == plain, "{text}: {ours:?}");
    }
}

/// Runs `script` in a plain shell, where `$0` is Handrail.
fn around(sandbox: &Sandbox, script: &str) -> String {
    run(sandbox.command("bash").args(["-c", script, HANDRAIL]), "").stdout
}

#[test]
fn streams_that_go_to_one_place_keep_their_order() {
    let script = r#""$0" run -c 'for i in $(seq 500); do echo $i >&$((i % 2 + 1)); done' 2>&1"#;
    let sandbox = Sandbox::default();
    assert_eq!(around(&sandbox, script), around(&sandbox, "seq 500"));
}

#[test]
fn descriptors_arguments_and_unread_input_pass_through() {
    let sandbox = Sandbox::default();
    assert_eq!(around(&sandbox, r#""$0" run -c 'echo "$0 $2" >&7' a -b -c 7>&1"#), "a -c\n");
    assert_eq!(around(&sandbox, r#"seq 2 | { "$0" run -c 'read x'; cat; }"#), "2\n");
    assert_eq!(around(&sandbox, r#"trap '' HUP; "$0" run -c 'kill -HUP $$; echo on'"#), "on\n");
}

#[test]
fn a_reader_that_leaves_ends_the_writer() {
    let script = r#""$0" run -c yes | head -n 1; echo "${PIPESTATUS[0]}""#;
    assert_eq!(around(&Sandbox::default(), script), "y\n141\n");
}

#[test]
fn a_background_child_neither_blocks_the_call_nor_loses_its_output() {
    let sandbox = Sandbox::default();
    let text = "(until [ -e go ]; do sleep 0.1; done; echo late) & echo early";
    let log = sandbox.write("log", "");
    let status = supervised(&sandbox, text).stdout(fs::File::create(&log).unwrap()).status();
    assert_eq!(status.unwrap().code(), Some(0));
    sandbox.write("go", "");
    eventually(|| fs::read_to_string(&log).unwrap() == "early\nlate\n");
}

#[test]
fn a_signal_reaches_the_shells_trap() {
    let sandbox = Sandbox::default();
    for name in ["TERM", "USR1"] {
        let text =
            format!("trap 'echo caught; kill $!; exit 7' {name}; sleep 99 & echo ready; wait");
        let (mut child, mut output, _) = start(supervised(&sandbox, &text).stderr(Stdio::null()));
        signal(name, &child.id().to_string());
        let mut rest = String::new();
        output.read_to_string(&mut rest).unwrap();
        assert_eq!((rest.as_str(), child.wait().unwrap().code()), ("caught\n", Some(7)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_callers_cancel_stops_everything() {
    let sandbox = Sandbox::default();
    // One child has left the group and ignores the polite signal, and nobody reads the other's output.
    let text = "setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 99' & sleep 0.5; yes";
    for (name, number) in [("TERM", 15), ("KILL", 9)] {
        let (mut child, _output, pid) = start(supervised(&sandbox, text).process_group(0));
        std::thread::sleep(std::time::Duration::from_secs(1));
        signal(name, &format!("-{}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        eventually(|| !is_alive(&pid));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_supervisor_does_not_show_the_command_as_its_own() {
    let text = r"tr -d '\0' </proc/$PPID/cmdline";
    assert_eq!(run(&mut supervised(&Sandbox::default(), text), "").stdout, "handrailrun");
}

#[test]
fn another_shell_can_be_named_and_a_missing_one_is_an_error() {
    let sandbox = Sandbox::default();
    assert_eq!(handrail(&sandbox, &["run", "--shell", "sh", "-c", "echo $0"]).stdout, "sh\n");
    let missing = handrail(&sandbox, &["run", "--shell", "no-such-shell", "-c", "true"]);
    assert!(missing.stderr.starts_with("handrail: cannot start the shell no-such-shell"));
}
