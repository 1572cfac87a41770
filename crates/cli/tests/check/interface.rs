//! What `check` and the other stateless commands print, and how they exit.

use test_support::{Run, Sandbox, run};

use crate::handrail;

fn invoke(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    run(handrail(&Sandbox::default()).args(arguments), input)
}

#[test]
fn a_diagnostic_underlines_the_offending_part() {
    let result =
        invoke(&["check", "--host", "claude", "cd web && npm run dev || rm -rf ~/old"], "");
    assert_eq!(result.code, Some(1));
    insta::assert_snapshot!(result.stdout);
}

#[test]
fn a_command_cannot_send_escapes_to_the_terminal() {
    let result = invoke(&["check", "rm -rf '/srv/\x1b[2J'; vim '\x1b]0;x\x07'"], "");
    assert_eq!(result.code, Some(1));
    assert!(!result.stdout.contains(['\x1b', '\x07']), "{:?}", result.stdout);
}

#[test]
fn exit_codes() {
    assert_eq!(
        invoke(&["check", "ls"], ""),
        Run { code: Some(0), stdout: "pass\n".into(), stderr: String::new() }
    );
    assert_eq!(invoke(&["check", "--stdin", "open", "cat"], "").code, Some(1));
    assert_eq!(invoke(&["check", &"$(".repeat(200)], "").code, Some(2));
    assert_eq!(invoke(&["check", "--shell", "fish", "ls"], "").code, Some(2));
}

#[test]
fn json_has_the_documented_shape() {
    insta::assert_snapshot!(invoke(&["check", "--json", "git commit"], "").stdout);
}

#[test]
fn every_line_gets_a_verdict_in_order() {
    let input = b"\xef\xbb\xbf{\"command\": \"ls\", \"extra\": 1}\r\n{broken\n\n{\"command\": \"\xff\"}\n{\"command\": \"ls\", \"timeout\": null}";
    let result = invoke(&["check", "--jsonl"], input);
    assert_eq!(result.code, Some(2));
    insta::assert_snapshot!(result.stdout);
}

#[test]
fn redact_masks_shapes_and_the_environments_secrets() {
    let (token, secret) = (format!("ghp_{}", "a1B2c3D4e".repeat(4)), "kQ9zX2mW7vB4nL8p");
    let input = format!("password: String\nuse {token} or {secret}\n");
    let result = run(handrail(&Sandbox::default()).arg("redact").env("SHOP_TOKEN", secret), input);
    assert_eq!(
        result.stdout,
        "password: String\nuse [REDACTED:credential] or [REDACTED:credential]\n"
    );
}

#[test]
fn completions_and_the_manual_name_the_commands() {
    for arguments in [&["completions", "bash"][..], &["completions", "powershell"], &["man"]] {
        assert!(invoke(arguments, "").stdout.contains("approve"), "{arguments:?}");
    }
}
