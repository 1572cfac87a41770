//! Large and hostile input gets a right answer or a refusal that names the limit, within 512 MiB.

use serde_json::{Value, json};
use test_support::{Sandbox, run};

use crate::fields;

/// The rules that `command` meets in a process whose memory is capped.
fn rules(sandbox: &Sandbox, command: &str) -> String {
    let mut capped = sandbox.command("sh");
    capped.args([
        "-c",
        r#"ulimit -d 524288 && exec "$0" check --jsonl"#,
        env!("CARGO_BIN_EXE_handrail"),
    ]);
    let result =
        run(&mut capped, json!({ "command": command, "cwd": sandbox.project() }).to_string());
    let verdict: Value =
        serde_json::from_str(&result.stdout).unwrap_or_else(|_| panic!("{result:?}"));
    let mut rules = fields(&verdict, "rule");
    rules.dedup();
    rules.join(" ")
}

#[test]
fn a_command_after_a_large_heredoc_is_checked() {
    let body = "a line with $(vim) and rm -rf / in it\n".repeat(28_000);
    let sandbox = Sandbox::default();
    assert_eq!(rules(&sandbox, &format!("cat > notes.md <<'EOF'\n{body}EOF\nls")), "");
    assert_eq!(rules(&sandbox, &format!("cat > notes.md <<'EOF'\n{body}EOF\nvim a")), "editor");
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::default();
    for command in [
        format!("{}ls{}", "$(".repeat(20_000), ")".repeat(20_000)),
        format!("{}ls", "sudo ".repeat(20_000)),
        format!("{}ls", "eval ".repeat(200)),
        format!("echo {}", "a".repeat(17 << 20)),
    ] {
        assert_eq!(rules(&sandbox, &command), "input-limit", "{}", &command[..20]);
    }
}

#[test]
fn expansions_that_never_close_hide_nothing() {
    let sandbox = Sandbox::default();
    for trap in [
        format!("cat <<EOF\n$( $(A{}\nEOF", "${<(".repeat(40)),
        format!("[[ {} ]]", "@(<<-".repeat(40)),
    ] {
        assert_ne!(rules(&sandbox, &format!("vim a\n{trap}")), "");
    }
}

#[test]
fn tasks_that_multiply_end() {
    let sandbox = Sandbox::default();
    let doubling = |line: fn(usize) -> String| (0..60).map(line).collect::<String>();
    let variables = doubling(|n| format!("V{n} = $(V{0}) $(V{0})\n", n + 1));
    sandbox.write("Makefile", format!("{variables}all:\n\techo $(V0)\n\tvim a\n"));
    assert_ne!(rules(&sandbox, "make"), "");

    let variables = doubling(|n| format!("V{} := $(V{n}) $(V{n})\n", n + 1));
    sandbox.write("Makefile", format!("EDIT := vim\n{variables}all:\n\t$(EDIT) a\n"));
    assert_eq!(rules(&sandbox, "make"), "editor");

    let scripts = doubling(|n| format!("\"s{n}\": \"npm run s{0}; npm run s{0}\",", n + 1));
    sandbox.write("package.json", format!("{{\"scripts\": {{{scripts} \"s60\": \"ls\"}}}}"));
    assert_eq!(rules(&sandbox, "npm run s0"), "input-limit");
}

#[test]
fn an_ordinary_long_script_is_read_to_its_end() {
    let lines = (0..500)
        .map(|n| format!("grep -c 'a pattern, number {n}' src/file{n}.rs | sort > out{n}.txt"));
    let script = lines.collect::<Vec<_>>().join("\n");
    assert_eq!(rules(&Sandbox::default(), &format!("{script}\nvim a")), "editor");
}

#[test]
fn hostile_text_for_another_machine_is_read_to_its_end() {
    let command = format!("ssh db 'declare a[{}; tail -f log'", "=".repeat(200_000));
    assert_eq!(rules(&Sandbox::default(), &command), "follow");
}
