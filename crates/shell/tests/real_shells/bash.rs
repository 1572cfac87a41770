//! Real bash runs texts whose only program is a marker, and must call it as we say.

use handrail_core::Dialect;
use test_support::{Sandbox, run};

use crate::read;
use crate::texts::BASH;

/// Prints its arguments where no redirection of the text reaches.
const MARKER: &str = r#"exec 9>&1; m() { printf '%s\n' "$(printf '<%s>' "$@")" >&9; }; "#;

#[test]
fn we_find_the_calls_that_bash_makes() {
    let sandbox = Sandbox::default();
    let mut wrong = Vec::new();
    for text in BASH {
        let real = run(
            sandbox
                .command("bash")
                .env("LC_ALL", "C.UTF-8")
                .arg("-c")
                .arg(format!("{MARKER}{text}")),
            "",
        )
        .stdout;
        let script = read(text, Dialect::Bash);
        let calls = script
            .invocations
            .iter()
            .filter(|it| it.words.first().is_some_and(|it| it.text == "m"));
        let ours: Vec<_> = calls
            .map(|call| {
                call.words[1..]
                    .iter()
                    .filter(|it| it.is_literal())
                    .map(|it| &*it.text)
                    .collect::<Vec<_>>()
            })
            .map(|arguments| format!("<{}>", arguments.join("><")))
            .collect();
        if ours.is_empty()
            || ours != real.lines().collect::<Vec<_>>()
            || !script.problems.is_empty()
        {
            wrong.push(format!("{text:?}\n  bash {real:?}\n  ours {ours:?} {:?}", script.problems));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
