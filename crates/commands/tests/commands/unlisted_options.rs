//! An option that no program file lists must not change a verdict, with a value or without.

use fastrand::Rng;
use handrail_core::{Dialect, ShellCall};
use handrail_programs::{Case, Program, Style, Trait, with_examples};

use crate::examples::call;
use crate::findings;

/// Made-up options whose values no one would take for a file.
const NOT_FILES: &[&str] =
    &["--zz-port 5555", "--zz-limit 10", "--zz-timeout 30s", "--zz-url tcp://example.com"];
/// Where operands are files at stake, such values count as files on purpose.
const LIKE_FILES: &[&str] = &["--zz-config conf/app.yml", "--zz-region eu-west-1"];

/// An example of a program file, cut where an option may go.
struct Gap {
    call: ShellCall,
    at: usize,
    names_files: bool,
}

impl Gap {
    fn rules_with(&self, option: &str) -> Vec<String> {
        let (before, after) = self.call.command.split_at(self.at);
        let call = ShellCall { command: format!("{before} {option}{after}"), ..self.call.clone() };
        findings(&call).into_iter().map(|finding| finding.rule.into_owned()).collect()
    }

    fn difference(&self, clear: &str, doubtful: &str) -> Option<String> {
        let expected = self.rules_with(clear);
        let found = self.rules_with(doubtful);
        let (before, after) = self.call.command.split_at(self.at);
        (found != expected)
            .then(|| format!("{before} {doubtful}{after}: {found:?}, not {expected:?}"))
    }
}

fn names_files(case: &Case) -> bool {
    let selectors = [&case.shows, &case.sends, &case.deletes, &case.overwrites, &case.edits];
    case.check.is_some() || selectors.iter().any(|selector| !selector.is_empty())
}

/// Whether `call` is one command of `program`, with no quotes.
fn is_plain(program: &Program, call: &ShellCall) -> bool {
    let name = call.command.split(' ').next().unwrap_or_default();
    call.dialect == Dialect::Bash
        && !matches!(program.style, Style::Powershell | Style::Slash)
        && !call.command.contains(|c| "'\"|&;<>$(\n".contains(c))
        && program.names.iter().any(|known| known == name)
}

/// In every plain example: after the program's name, and before its first option or at the end.
fn gaps() -> Vec<Gap> {
    let mut gaps = Vec::new();
    for program in with_examples() {
        // The check of kills reads their arguments by itself, since signals look like options.
        if program.is.contains(&Trait::Kills) {
            continue;
        }
        let names_files = program.cases.iter().any(names_files);
        for case in &program.cases {
            let examples = case.stops.iter().chain(&case.passes);
            let calls = examples.map(|example| call(&program, case, example));
            for call in calls.filter(|call| is_plain(&program, call)) {
                let text = &call.command;
                for at in [" ", " -"].map(|mark| text.find(mark).unwrap_or(text.len())) {
                    gaps.push(Gap { call: call.clone(), at, names_files });
                }
            }
        }
    }
    assert!(!gaps.is_empty());
    gaps
}

#[track_caller]
fn assert_none(differences: impl Iterator<Item = String>) {
    let wrong: Vec<String> = differences.collect();
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn a_value_in_the_next_word_is_judged_like_an_attached_one() {
    assert_none(gaps().iter().filter_map(|gap| {
        // Seeded by the example, so that adding one does not change what the others are given.
        let mut rng =
            Rng::with_seed(gap.call.command.bytes().map(u64::from).sum::<u64>() + gap.at as u64);
        let options = if gap.names_files || rng.bool() { NOT_FILES } else { LIKE_FILES };
        let option = rng.choice(options).unwrap();
        gap.difference(&option.replace(' ', "="), option)
    }));
}

#[test]
fn a_value_of_any_shape_never_hides_a_subcommand() {
    for (command, rule) in [
        ("kubectl OPTION delete namespace shop", "cluster-delete"),
        ("docker OPTION volume OPTION rm data", "container-data"),
        ("docker compose OPTION down -v", "container-data"),
        ("git OPTION stash OPTION clear", "git-stash-drop"),
        ("terraform OPTION destroy", "infrastructure-destroy"),
        ("npx prisma OPTION migrate reset", "framework-reset"),
        ("helm OPTION uninstall shop", "cluster-delete"),
    ] {
        for option in ["--zz blue", "--zz ./a.json", "--zz a=b", "-Z 7", "-Z blue"] {
            let command = command.replace("OPTION", option);
            let found = findings(&ShellCall { command: command.clone(), ..ShellCall::default() });
            assert!(found.iter().any(|finding| finding.rule == rule), "{command}");
        }
    }
}

#[test]
fn a_flag_does_not_swallow_the_next_word() {
    // Nothing tells `--zz 12` from a flag and an operand, and the first is far more common.
    let precedes_number = |gap: &&Gap| {
        gap.call.command[gap.at..].trim_start().starts_with(|c: char| c.is_ascii_digit())
    };
    let gaps = gaps();
    let gaps = gaps.iter().filter(|gap| !precedes_number(gap));
    assert_none(gaps.filter_map(|gap| gap.difference("--zz=1", "--zz")));
}
