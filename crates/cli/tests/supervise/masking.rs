//! What flows to the caller is masked, and nothing else.

use std::fs;
use std::io::{Read, Write};

use test_support::{Sandbox, run};

use crate::support::{MASK, TOKEN, handrail, start, supervised};

fn print_token() -> String {
    format!("printf 'use %s%s now\\n' {} {}", TOKEN[0], TOKEN[1])
}

#[test]
fn both_streams_are_masked_also_across_writes() {
    let split = format!("printf {}; sleep 0.3; echo {}", TOKEN[0], TOKEN[1]);
    let text = format!("{split}; {} >&2; exit 1", print_token());
    let result = run(&mut supervised(&Sandbox::default(), &text), "");
    assert_eq!(result.code, Some(1));
    assert_eq!(result.stdout, format!("{MASK}\n"));
    assert_eq!(result.stderr, format!("use {MASK} now\n"));
}

#[test]
fn files_and_pipes_get_the_real_value() {
    let sandbox = Sandbox::default();
    let text = format!("{0} >saved; {0} | tr -d '\\n' | wc -c", print_token());
    let line = format!("use {} now", TOKEN.concat());
    assert_eq!(run(&mut supervised(&sandbox, &text), "").stdout.trim(), line.len().to_string());
    assert_eq!(fs::read_to_string(sandbox.project().join("saved")).unwrap().trim(), line);
}

#[test]
fn a_mask_is_counted_in_the_report() {
    let sandbox = Sandbox::default();
    run(&mut supervised(&sandbox, &print_token()), "");
    let report = handrail(&sandbox, &["report"]).stdout;
    assert!(report.contains("masked in 1 "), "{report}");
    assert_eq!(handrail(&sandbox, &["audit", "verify"]).code, Some(0));
}

#[test]
fn a_prompt_is_not_held_back() {
    let sandbox = Sandbox::default();
    let text = "echo; printf 'Password: '; read -rt 300 word; echo \"${#word}\"";
    let (mut child, mut output, _) = start(&mut supervised(&sandbox, text));
    let mut prompt = [0; 10];
    output.read_exact(&mut prompt).unwrap();
    assert_eq!(&prompt, b"Password: ");
    child.stdin.take().unwrap().write_all(b"abc\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_broken_config_breaks_neither_the_command_nor_the_masking() {
    let sandbox = Sandbox::default();
    sandbox.write(handrail(&sandbox, &["config", "path"]).stdout.trim(), "mode = [");
    let result = run(&mut supervised(&sandbox, &print_token()), "");
    assert_eq!((result.stdout, result.stderr), (format!("use {MASK} now\n"), String::new()));
}

#[test]
fn either_switch_turns_the_masking_off() {
    for switch in ["supervise", "redact-output"] {
        let sandbox = Sandbox::default();
        let config = format!("version = 1\n[builtins]\n{switch} = false\n");
        sandbox.write(handrail(&sandbox, &["config", "path"]).stdout.trim(), config);
        assert!(
            run(&mut supervised(&sandbox, &print_token()), "").stdout.contains(&TOKEN.concat())
        );
    }
}
