//! Generates `docs/rules.md` from the rules and the program files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::{env, fs};

use handrail_commands::rules;
use handrail_core::Kind;
use handrail_programs::{Program, with_examples};

const INTRODUCTION: &str = "# Rules

<!-- Generated: UPDATE_DOCS=1 cargo test -p handrail-commands rules_page -->

Rule ids are stable. `handrail disable ID` turns one off, and `handrail check COMMAND` shows which one a command meets.
[How commands are judged](verdicts.md) says when each applies. Rules with no programs listed are judged in Rust, for every
program that deletes, writes, shows or sends files, or runs SQL or git.
";

fn page() -> String {
    let programs = with_examples();
    let mut page = INTRODUCTION.to_owned();
    for (kind, title) in [
        (Kind::Hang, "Hangs: refused"),
        (Kind::Destructive, "Losses: held for a person"),
        (Kind::Secret, "Secrets: held for a person"),
    ] {
        write!(page, "\n## {title}\n\n| Rule | The command | Programs |\n|---|---|---|\n").unwrap();
        for rule in rules().filter(|rule| rule.kind == kind) {
            let has_rule = |program: &&Program| {
                program.cases.iter().any(|case| case.rule.is_some_and(|it| it.id() == rule.id))
            };
            let name = |program: &Program| match program.names[0].rsplit(':').next().unwrap() {
                "*" => "unknown programs by their verb".to_owned(),
                name => name.to_owned(),
            };
            let names: Vec<String> = programs
                .iter()
                .filter(has_rule)
                .map(name)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
            writeln!(page, "| `{}` | {} | {} |", rule.id, rule.summary, names.join(", ")).unwrap();
        }
    }
    page + "\nA program stands for its family: `docker` for `podman` too. `mask-write` is refused outright, since no one would want it.\n"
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
