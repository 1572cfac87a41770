//! Times `check`, `check --jsonl` and `redact` beside a floor, on usual, large and hostile input.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;
use test_support::Sandbox;
use test_support::timing::{interleave, report, selected};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
const USUAL: [&str; 8] = [
    "git status --short && git diff --stat",
    "cd web && npm test -- --coverage 2>&1 | tail -30",
    "grep -rn 'fn main' crates --include='*.rs' | head -20",
    "docker compose -f deploy/compose.yml logs --tail 50 api",
    "for f in src/*.py; do python3 -m py_compile \"$f\" || echo \"$f\"; done",
    "git commit -m \"$(cat <<'EOF'\nFix the parser\n\nIt missed 1) a case.\nEOF\n)\"",
    "sudo -u postgres psql -Atc 'select count(*) from orders'",
    "PORT=3000 npx vite --host",
];

fn main() {
    let sandbox = Sandbox::default();
    let floor = ["/bin/true"];
    compare(&sandbox, "check, one command", 300, &[HANDRAIL, "check", USUAL[1]], &floor, "");
    for count in [1_000, 10_000] {
        let lines = USUAL.iter().cycle().take(count).map(|command| query(command, None));
        jsonl(&sandbox, &format!("{count} commands"), &lines.collect::<String>(), &["cat"]);
    }
    let heredoc = |lines| {
        format!(
            "cat > a.md <<'EOF'\n{}EOF\nvim a",
            "some $(text) in a line of forty bytes...\n".repeat(lines)
        )
    };
    for (case, command) in [
        ("1 MB heredoc", heredoc(25_000)),
        ("10 MB heredoc", heredoc(250_000)),
        ("20,000 commands on a line", "git status; cat a > b; ".repeat(10_000)),
        ("20,000 levels of nesting", "$(".repeat(20_000)),
        ("40 open expansions", format!("cat <<EOF\n$( $(A{}\nEOF", "${<(".repeat(40))),
        ("4,000 open brackets", "((a\n".repeat(4_000)),
    ] {
        jsonl(&sandbox, case, &query(&command, Some(&sandbox.project())), &["cat"]);
    }
    let source = include_str!("../../commands/src/line/walker.rs");
    for megabytes in [10, 100] {
        let text = source.repeat(megabytes * 1_000_000 / source.len());
        compare(
            &sandbox,
            &format!("redact, {megabytes} MB"),
            5,
            &[HANDRAIL, "redact"],
            &["sha256sum"],
            &text,
        );
    }
    looks(&sandbox);
}

fn looks(sandbox: &Sandbox) {
    if !selected("20,000 files") {
        return;
    }
    for file in 0..20_000 {
        sandbox.write(format!("src/m{}/f{file}.rs", file % 500), file.to_string());
    }
    // Git compares the content of files that are as new as its index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    for arguments in
        [&["init", "-q"][..], &["add", "-A"], &["-c", "gc.auto=0", "commit", "-qm", "all"]]
    {
        sandbox.git(arguments);
    }
    for command in ["git reset --hard", "git clean -fdx", "rm -rf src", "rm src/m1/f1.rs"] {
        let case = format!("`{command}` among 20,000 files");
        compare(
            sandbox,
            &case,
            20,
            &[HANDRAIL, "check", command],
            &["git", "status", "--porcelain"],
            "",
        );
    }
}

fn query(command: &str, cwd: Option<&Path>) -> String {
    format!("{}\n", json!({ "command": command, "cwd": cwd }))
}

fn jsonl(sandbox: &Sandbox, case: &str, input: &str, peer: &[&str]) {
    compare(
        sandbox,
        &format!("check --jsonl, {case}"),
        5,
        &[HANDRAIL, "check", "--jsonl"],
        peer,
        input,
    );
}

fn compare(
    sandbox: &Sandbox,
    case: &str,
    rounds: usize,
    ours: &[&str],
    peer: &[&str],
    input: &str,
) {
    if !selected(case) {
        return;
    }
    let path = sandbox.write("../input", input);
    let run = |words: &[&str]| {
        let mut command: Command = sandbox.command(words[0]);
        command
            .args(&words[1..])
            .stdin(File::open(&path).unwrap())
            .stdout(Stdio::null())
            .status()
            .unwrap()
    };
    report(case, &format!("`{}`", peer.join(" ")), interleave(rounds, || run(ours), || run(peer)));
}
