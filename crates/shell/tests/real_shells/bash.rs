//! Real bash must agree with us on what a text runs, and on whether its syntax is right.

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

/// With one word or operator left out, most texts are broken, and some are not.
#[test]
fn we_reject_the_syntax_that_bash_rejects() {
    let sandbox = Sandbox::default();
    let mut wrong = Vec::new();
    // Bash checks the inside of an expansion only when it runs it.
    for text in BASH.iter().filter(|text| !text.contains(['`', '$', '<'])) {
        let words: Vec<_> = text.split_inclusive([' ', ';']).collect();
        for left_out in 0..words.len() {
            let text = [&words[..left_out], &words[left_out + 1..]].concat().concat();
            // After some faults in `[[ ]]` bash says nothing, but it echoes no further line.
            let lines = format!("{text}\n# end\n");
            let complaint = run(sandbox.command("bash").arg("-nv"), &lines).stderr;
            let problems = read(&text, Dialect::Bash).problems;
            if (complaint == lines) != problems.is_empty() {
                wrong.push(format!("{text:?}\n  bash {complaint:?}\n  ours {problems:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
