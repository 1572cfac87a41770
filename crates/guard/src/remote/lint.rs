//! Quoting mistakes that are cheaper to point out than to run.

use handrail_commands::Command;
use handrail_core::{Action, Finding, Kind};
use handrail_shell::{HoleKind, Problem, ProblemKind};

use crate::config::ssh::LintMode;

/// The rule of every finding about quoting.
pub const LINT: &str = "lint";

pub(super) fn findings(problems: &[Problem], commands: &[Command], mode: LintMode) -> Vec<Finding> {
    let on_error = if mode == LintMode::Strict { Action::Block } else { Action::Warn };
    let problems = problems.iter().map(|problem| {
        let (action, heading) = match problem.kind {
            ProblemKind::UnbalancedQuote => (on_error, "[error] UNBALANCED_QUOTE"),
            ProblemKind::UnbalancedBacktick => (on_error, "[error] UNBALANCED_BACKTICK"),
            ProblemKind::UnterminatedHeredoc => (on_error, "[error] UNTERMINATED_HEREDOC"),
            // The account's shell may have syntax that bash lacks.
            ProblemKind::Syntax => (Action::Warn, "[warn] SYNTAX"),
        };
        Finding::new(LINT, Kind::Host, action, format!("{heading}: {}", problem.message), "")
    });
    problems.chain(commands.iter().filter_map(nested_positional)).collect()
}

/// A `$1` that is meant for an inner shell or for awk, but that the outer shell will replace first.
fn nested_positional(command: &Command) -> Option<Finding> {
    let holes = command.script.iter().flat_map(|word| &word.holes);
    let mut names = holes.filter_map(|hole| match &hole.kind {
        HoleKind::Variable { name, .. } => Some(name),
        _ => None,
    });
    let name =
        names.find(|it| it.starts_with(|c: char| c.is_ascii_digit() || "@*#".contains(c)))?;
    let why = format!(
        "[warn] NESTED_SHELL_POSITIONAL: the outer shell replaces ${name} before the inner one sees it; use single quotes, or write \\${name}"
    );
    Some(Finding::new(LINT, Kind::Host, Action::Warn, why, ""))
}

#[cfg(test)]
mod tests {
    use handrail_commands::{CommandLine, Machine};
    use handrail_core::{Dialect, Reason, ShellCall};
    use handrail_shell::{Scope, parse};

    use super::*;

    struct Unseen;

    impl Machine for Unseen {}

    #[test]
    fn mistakes_are_named_and_correct_quoting_is_not() {
        let cases: [(&str, &[&str]); 10] = [
            (r#"eval "$@""#, &[]),
            ("echo 'a", &["UNBALANCED_QUOTE"]),
            ("echo `a", &["UNBALANCED_BACKTICK"]),
            ("cat <<EOF\na", &["UNTERMINATED_HEREDOC"]),
            (r#"ssh db "ps | awk '{print $2}'""#, &["NESTED_SHELL_POSITIONAL"]),
            (r#"sudo bash -lc "echo $1""#, &["NESTED_SHELL_POSITIONAL"]),
            (r#"bash -c 'echo $1' _ "$1""#, &[]),
            (r#"ssh db "echo \$1 $HOME""#, &[]),
            ("ls # it's fine", &[]),
            ("cat <<'EOF'\nit's `fine\nEOF", &[]),
        ];
        for (text, expected) in cases {
            let script = parse(text, Dialect::Bash, &Scope::default()).unwrap();
            let code = |finding: Finding| match finding.why {
                Reason::Sentence(why) | Reason::Does(why) => {
                    why.split([' ', ':']).nth(1).unwrap().to_owned()
                }
            };
            let call = ShellCall { command: text.into(), ..ShellCall::default() };
            let commands = CommandLine::new(&call, &Unseen).unwrap().commands();
            let found = findings(&script.problems, &commands, LintMode::Warn);
            let codes: Vec<_> = found.into_iter().map(code).collect();
            assert_eq!(codes, expected, "{text}");
        }
    }
}
