//! Seeded properties over the examples of the program files.

use fastrand::Rng;
use handrail_core::{Dialect, ShellCall, Stdin};
use handrail_programs::with_examples;
use handrail_shell::quote;

use crate::findings;

const ROUNDS: usize = 1500;

fn rules(command: &str) -> Vec<String> {
    let call = ShellCall { command: command.to_owned(), ..ShellCall::default() };
    findings(&call).into_iter().map(|finding| finding.rule.into_owned()).collect()
}

/// The bash examples that are stopped as they stand.
fn stopped_examples() -> Vec<String> {
    let examples =
        with_examples().into_iter().flat_map(|program| program.cases).flat_map(|case| case.stops);
    examples.filter(|example| !example.contains(": ") && !rules(example).is_empty()).collect()
}

fn wrap(rng: &mut Rng, command: &str) -> String {
    let quoted = quote(command, Dialect::Bash);
    match rng.usize(..10) {
        0 => format!("sudo -u app sh -c {quoted}"),
        1 => format!("env A=1 nice -n 5 bash -lc {quoted}"),
        2 => format!("eval {quoted}"),
        3 => format!("( {command}\n)"),
        4 => format!("if true; then {command}\nfi"),
        5 => format!("f{0}() {{ {command}\n}}; f{0}", command.len()),
        6 => format!("for i in 1 2; do {command}\ndone"),
        7 => format!("ls; {command}\nls"),
        8 => format!("uv run nohup sh -c {quoted}"),
        _ => format!("npx -y cross-env A=1 sh -c {quoted}"),
    }
}

#[test]
fn a_wrapper_never_hides_a_finding() {
    let (mut rng, examples) = (Rng::with_seed(1), stopped_examples());
    for _ in 0..ROUNDS {
        let example = rng.choice(&examples).unwrap();
        let wrapped =
            (0..rng.usize(1..4)).fold(example.clone(), |command, _| wrap(&mut rng, &command));
        let found = rules(&wrapped);
        assert!(
            rules(example).iter().all(|rule| found.contains(rule)),
            "{wrapped}\nfound only {found:?}"
        );
    }
}

#[test]
fn a_quoted_command_never_causes_a_finding() {
    for example in stopped_examples() {
        let quoted = quote(&example, Dialect::Bash);
        let command = format!(
            "echo {quoted}; git commit -m {quoted}; cat > notes.md <<'END'\n{example}\nEND"
        );
        assert_eq!(rules(&command), [] as [&str; 0], "{command}");
    }
}

#[test]
fn mangled_commands_never_panic_and_spans_stay_inside() {
    const PIECES: [&str; 20] = [
        "'", "\"", "`", "$(", ")", "\\", "é", "=", "--", "-", " ", "\n", "*", "~", "$x", "{}", "|",
        "&", "/", ":",
    ];
    let (mut rng, examples) = (Rng::with_seed(2), stopped_examples());
    for _ in 0..8 * ROUNDS {
        let mut command = rng.choice(&examples).unwrap().clone();
        for _ in 0..rng.usize(1..5) {
            let start = command.floor_char_boundary(rng.usize(..=command.len()));
            let end = command.floor_char_boundary(start + rng.usize(..4));
            command.replace_range(start..end, rng.choice(PIECES).unwrap());
        }
        let dialect =
            rng.choice([Dialect::Bash, Dialect::Bash, Dialect::PowerShell, Dialect::Cmd]).unwrap();
        let mut call = ShellCall { command, dialect, ..ShellCall::default() };
        call.traits.stdin = Stdin::Pty;
        let found =
            std::panic::catch_unwind(|| findings(&call)).unwrap_or_else(|_| panic!("{call:?}"));
        assert!(
            found
                .iter()
                .filter_map(|finding| finding.invocation()?.span)
                .all(|span| call.command.get(span.start..span.end).is_some()),
            "{call:?}"
        );
    }
}

#[test]
fn a_long_line_is_read_to_its_end() {
    for (piece, joint) in [("echo a", "; "), ("true", " && "), ("cat", " | "), ("x=1", "\n")] {
        let command = format!("{}{joint}vim a", vec![piece; 20_000].join(joint));
        let found = findings(&ShellCall { command, ..ShellCall::default() });
        assert_eq!(found.len(), 1, "{piece}{joint}");
        assert_eq!(found[0].rule, "editor", "{piece}{joint}");
    }
}
