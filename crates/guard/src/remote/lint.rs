//! Quoting mistakes that are cheaper to point out than to run.

use handrail_core::{Action, Finding, Kind};
use handrail_shell::{HoleKind, Invocation, ProblemKind, Script, Word};

use crate::config::ssh::LintMode;

/// The rule of every finding about quoting.
pub const LINT: &str = "lint";

pub(super) const SHELLS: &[&str] =
    &["sh", "bash", "dash", "zsh", "ksh", "ash", "busybox", "su", "doas"];

pub(super) fn findings(script: &Script, mode: LintMode) -> Vec<Finding> {
    let on_error = if mode == LintMode::Strict { Action::Block } else { Action::Warn };
    let problems = script.problems.iter().map(|problem| {
        let (action, heading) = match problem.kind {
            ProblemKind::UnbalancedQuote => (on_error, "[error] UNBALANCED_QUOTE"),
            ProblemKind::UnbalancedBacktick => (on_error, "[error] UNBALANCED_BACKTICK"),
            ProblemKind::UnterminatedHeredoc => (on_error, "[error] UNTERMINATED_HEREDOC"),
            // The account's shell may have syntax that bash lacks.
            ProblemKind::Syntax => (Action::Warn, "[warn] SYNTAX"),
        };
        Finding::new(LINT, Kind::Host, action, format!("{heading}: {}", problem.message), "")
    });
    problems.chain(script.invocations.iter().filter_map(nested_positional)).collect()
}

/// A `$1` that is meant for an inner shell or for awk, but that the outer shell will replace first.
fn nested_positional(invocation: &Invocation) -> Option<Finding> {
    let holes = inner_shell_text(&invocation.words).iter().flat_map(|word| &word.holes);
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

/// The words that another shell will read as commands.
fn inner_shell_text(words: &[Word]) -> &[Word] {
    let is_any = |word: &Word, names: &[&str]| {
        word.text.rsplit('/').next().is_some_and(|name| names.contains(&name))
    };
    if let Some(ssh) = words.iter().position(|word| is_any(word, &["ssh", "scp"])) {
        return words.get(ssh + 2..).unwrap_or_default();
    }
    let is_command_option = |word: &Word| {
        word.text.starts_with('-') && !word.text.starts_with("--") && word.text.ends_with('c')
    };
    let shell = words.iter().position(|word| is_any(word, SHELLS));
    let option = shell.and_then(|shell| {
        (shell..words.len()).take(4).find(|&index| is_command_option(&words[index]))
    });
    option.and_then(|option| words.get(option + 1..option + 2)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use handrail_core::{Dialect, Reason};
    use handrail_shell::{Scope, parse};

    use super::*;

    #[test]
    fn mistakes_are_named_and_correct_quoting_is_not() {
        let cases: [(&str, &[&str]); 9] = [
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
            let codes: Vec<_> = findings(&script, LintMode::Warn).into_iter().map(code).collect();
            assert_eq!(codes, expected, "{text}");
        }
    }
}
