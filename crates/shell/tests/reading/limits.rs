//! Huge, deep and mangled texts.

use std::fmt::Write;

use handrail_core::Dialect::{Bash, Cmd, PowerShell};
use handrail_core::MAX_COMMAND_BYTES;
use handrail_shell::{Limit, Scope, parse};

use crate::render::{self, read};

fn last_command(text: &str) -> String {
    let script = read(text, Bash);
    assert_eq!(script.problems, []);
    script.invocations.last().unwrap().words.iter().map(render::word).collect::<Vec<_>>().join(" ")
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, number| {
        write!(text, "{}", line(number)).unwrap();
        text
    })
}

#[test]
fn deep_nesting_is_refused_and_moderate_nesting_is_read() {
    let shapes = [
        (Bash, "a $(", ")"),
        (Bash, "a \"$(", ")\""),
        (Bash, "( ", " )"),
        (Bash, "{ ", "; }"),
        (Bash, "a <(", ")"),
        (Bash, "a ${x:-", "}"),
        (Bash, "if a; then ", "; fi"),
        (Bash, "while a; do ", "; done"),
        (Bash, "case $a in a) ", ";; esac"),
        (PowerShell, "a (", ")"),
        (PowerShell, "a {", "}"),
        (PowerShell, "a \"$(", ")\""),
        (PowerShell, "$a = ", ""),
        (PowerShell, "@{a=", "}"),
        (Cmd, "(", ")"),
        (Cmd, "if exist a ", ""),
    ];
    for (dialect, open, close) in shapes {
        let nested = |depth: usize| format!("{}b{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(
            parse(&nested(20_000), dialect, &Scope::default()).err(),
            Some(Limit::Nesting),
            "{open}"
        );
        assert_eq!(read(&nested(60), dialect).problems, [], "{open}");
    }
}

#[test]
fn long_lines_are_read_to_their_end() {
    for link in
        ["a; ", "a && ", "a || ", "a | ", "a & ", "cd a; ", "x=$x$x; ", "x=\"$x a\"; ", "x+=(a); "]
    {
        assert_eq!(last_command(&format!("x=1; {}end", link.repeat(20_000))), "end", "{link}");
    }
    assert_eq!(
        last_command(&(numbered(20_000, |n| format!("export v{n}={n}; ")) + "end $v7")),
        "end 7"
    );
    assert_eq!(
        last_command(&format!("cat <<E\n{}E\nend", "it's (a) line\n".repeat(80_000))),
        "end"
    );
    assert_eq!(last_command(&format!("a {}; end", "{a,b}".repeat(40))), "end");
    assert_eq!(
        last_command(&format!("{}end{}", "for x in 1 2 3; do ".repeat(30), "; done".repeat(30))),
        "end"
    );
}

#[test]
fn too_much_is_refused() {
    let limit = |text: &str| parse(text, Bash, &Scope::default()).err();
    assert_eq!(limit(&"a".repeat(MAX_COMMAND_BYTES + 1)), Some(Limit::Size));
    assert_eq!(limit(&"a;".repeat(MAX_COMMAND_BYTES / 2)), Some(Limit::Work));
    assert_eq!(
        limit(&(numbered(60, |n| format!("f{}() {{ f{n}; f{n}; }}; ", n + 1)) + "f60")),
        Some(Limit::Work)
    );
}

/// These take exponential time if each level is tried in two ways.
#[test]
fn nested_faults_are_read_once() {
    let heredoc = format!("cat <<E\n$( $(A{}\nE\nend", "${<(".repeat(40));
    let pattern = format!("[[ a == {} ]]\nend", "@(<<-".repeat(40));
    let broken = format!("{}b{}", "if a $(".repeat(40), ")".repeat(40));
    for text in [heredoc, pattern, broken] {
        assert_ne!(read(&text, Bash).problems, []);
    }
}

#[test]
fn unclosed_constructs_are_not_retried_at_every_level() {
    for (dialect, open) in [(Bash, "<<$("), (Bash, "$(a=(("), (Bash, "(("), (PowerShell, "$((\"")] {
        assert_ne!(read(&open.repeat(30), dialect).problems, [], "{open}");
    }
}

#[test]
fn long_runs_of_brackets_are_read_to_their_end() {
    for run in ["=", "a[", "a[;", "{!\n", "{a ", "]] "] {
        assert_eq!(last_command(&format!("declare a[{}\nend", run.repeat(20_000))), "end", "{run}");
    }
}

const FRAGMENTS: &[&str] = &[
    "$(",
    "${",
    "$((",
    "((",
    "(",
    ")",
    "{ ",
    "}",
    "[[ ",
    " ]]",
    "[",
    "]",
    "<(",
    "@(",
    "<<",
    "<<-E",
    "\nE\n",
    "'",
    "\"",
    "`",
    "\\",
    "\n",
    "\r\n",
    ";",
    ";;",
    "&",
    "|",
    "&&",
    ">",
    "<",
    "#",
    "$",
    "=",
    "=(",
    ",",
    "é",
    "‘",
    "%",
    "^",
    "~",
    "*",
    " ",
    "if ",
    "do ",
    "case ",
    "for ",
    "f()",
    "@{",
    "@'\n",
    "::",
    "break",
    "! ",
    "time ",
    "coproc ",
    "function ",
];

#[test]
fn mangled_text_gives_sound_results() {
    let mut random = fastrand::Rng::with_seed(2);
    let seeds = [crate::texts::BASH, crate::texts::POWERSHELL].concat();
    for _ in 0..2000 {
        let mut text = seeds[random.usize(..seeds.len())].to_owned();
        for _ in 0..random.usize(1..5) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.ceil_char_boundary(start + random.usize(..3));
            let times = if random.u8(..8) == 0 { random.usize(..40) } else { 1 };
            let piece = [(); 2].map(|()| FRAGMENTS[random.usize(..FRAGMENTS.len())])
                [..random.usize(..=2)]
                .concat();
            text.replace_range(start..end, &piece.repeat(times));
        }
        for dialect in [Bash, PowerShell, Cmd] {
            let Ok(script) = parse(&text, dialect, &Scope::default()) else { continue };
            let words = || script.invocations.iter().flat_map(|it| &it.words);
            let spans = script.invocations.iter().map(|it| it.span);
            for span in spans.chain(words().map(|word| word.span)) {
                assert!(text.get(span.start..span.end).is_some(), "{dialect:?} {text:?} {span:?}");
            }
            for word in words() {
                assert!(
                    word.holes.iter().all(|hole| word.text.get(hole.range.clone()).is_some()),
                    "{text:?}"
                );
            }
        }
    }
}
