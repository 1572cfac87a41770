//! Generates `docs/rules.md` from the rules and the program files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::{env, fs};

use handrail_commands::{Rule, kind_of};
use handrail_core::Kind;
use handrail_programs::{Program, with_examples};

const INTRODUCTION: &str = "# Rules

<!-- Generated: UPDATE_DOCS=1 cargo test -p handrail-commands rules_page -->

Rule ids are stable. `handrail disable ID` turns one off, and `handrail check COMMAND` shows which one a command meets.
[How commands are judged](verdicts.md) says when each applies. A program stands for its family: `docker` for `podman` too.
Rules with no programs listed apply to every program that deletes, writes, shows or sends files, or runs SQL or git.
`mask-write` is refused outright, since no one would want it.
";

const OTHER_IDS: &str = "
## Other ids in messages and the log

| Id | Meaning |
|---|---|
| `budget`, `repeat` | The [budget](configuration.md#budget) is nearly or wholly spent; a call was [repeated](configuration.md#repeats) |
| `repeated-failure`, `completion-check` | [Warnings](configuration.md#warnings) to the agent |
| `work-lost` | A call removed unsaved work, which [undo](undo.md) can put back |
| `redact-output` | A result or an attached file holds a [known secret](redaction.md) |
| `server-file` | An upload holds the SSH server's own settings |
| `lint` | A command for an [SSH host](ssh.md) has a quoting mistake |
| `judge-unavailable` | [The judge](judge.md) gave no answer |
| `input-limit`, `deadline` | A call is past a [limit](verdicts.md), or took too long to check |
| `invalid-config`, `state-unavailable` | [The config or the state folder](configuration.md#when-something-is-wrong) cannot be used |
| `broken-event`, `internal-error` | Handrail could not read what the host sent, or failed itself |
";

/// The programs with a case that falls under the rule `id`.
fn programs_under(id: &str, programs: &[Program]) -> Vec<String> {
    let has_rule = |program: &&Program| {
        program.cases.iter().any(|case| case.rule.is_some_and(|rule| rule.id() == id))
    };
    let name = |program: &Program| match program.names[0].rsplit(':').next().unwrap() {
        "*" => "unknown programs by their verb".to_owned(),
        name => name.to_owned(),
    };
    let names: BTreeSet<_> = programs.iter().filter(has_rule).map(name).collect();
    names.into_iter().collect()
}

fn page() -> String {
    let programs = with_examples();
    let mut page = INTRODUCTION.to_owned();
    for (kind, title) in [
        (Kind::Hang, "Hangs: refused"),
        (Kind::Destructive, "Losses: held for a person"),
        (Kind::Secret, "Secrets: held for a person"),
    ] {
        let mut table = String::new();
        let mut lists = String::new();
        for rule in Rule::ALL.iter().filter(|&&rule| kind_of(rule) == kind) {
            writeln!(table, "| `{}` | {} |", rule.id(), rule.summary()).unwrap();
            let names = programs_under(rule.id(), &programs);
            if !names.is_empty() {
                writeln!(lists, "- `{}`: {}", rule.id(), names.join(", ")).unwrap();
            }
        }
        write!(page, "\n## {title}\n\n| Rule | The command |\n|---|---|\n{table}").unwrap();
        write!(page, "\n<details><summary>Programs</summary>\n\n{lists}\n</details>\n").unwrap();
    }
    page + OTHER_IDS
}

#[test]
fn the_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, page()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page(),
        "docs/rules.md is out of date; run this test with UPDATE_DOCS=1"
    );
}
