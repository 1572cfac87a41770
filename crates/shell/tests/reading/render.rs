//! Shows a script on one line, so that tables can compare whole results.
//!
//! Holes are `«Kind text»`. After the words come the streams that are not inherited, `+file` for an
//! opened file, `@folder`, `?` for conditional and `&` for background.

use handrail_core::Dialect;
use handrail_shell::{HoleKind, Input, Invocation, Output, Scope, Script, Word, parse};

pub fn read(text: &str, dialect: Dialect) -> Script {
    parse(text, dialect, &Scope::default()).unwrap_or_else(|limit| panic!("{text:?}: {limit}"))
}

/// Checks every row, and reports all that differ.
#[track_caller]
pub fn check(dialect: Dialect, rows: &[(&str, &str)]) {
    let results =
        rows.iter().map(|&(text, expected)| (text, expected, script(&read(text, dialect))));
    let wrong: Vec<_> = results
        .filter(|(_, expected, actual)| expected != actual)
        .map(|(text, expected, actual)| {
            format!("{text:?}\n  expected {expected}\n  actual   {actual}")
        })
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

pub fn script(script: &Script) -> String {
    let loops = script.endless_loops.iter().map(|it| {
        let marks = [output(">", it.stdout), it.background.then(|| "&".to_owned())];
        ["ENDLESS".to_owned()]
            .into_iter()
            .chain(marks.into_iter().flatten())
            .collect::<Vec<_>>()
            .join(" ")
    });
    let problems = script.problems.iter().map(|problem| format!("{:?}!", problem.kind));
    script
        .invocations
        .iter()
        .map(invocation)
        .chain(loops)
        .chain(problems)
        .collect::<Vec<_>>()
        .join("; ")
}

fn invocation(it: &Invocation) -> String {
    let stdin = match &it.stdin {
        Input::Inherited => None,
        Input::Null => Some("<null".to_owned()),
        Input::Terminal => Some("<tty".to_owned()),
        Input::File(path) => Some(format!("<{}", word(path))),
        Input::Text(text) => Some(format!("<<{}", word(text))),
        Input::Pipe(end) => {
            Some(format!("<|{}", end.map(|end| end.to_string()).unwrap_or_default()))
        }
    };
    let mut items: Vec<_> = it.words.iter().map(word).collect();
    items.extend([stdin, output(">", it.stdout), output("2>", it.stderr)].into_iter().flatten());
    items
        .extend(it.redirects.iter().map(|file| format!("+{:?}:{}", file.mode, word(&file.target))));
    items.extend(it.scope.folder().map(|folder| format!("@{}", word(folder))));
    items.extend(
        [(it.conditional, "?"), (it.background, "&")]
            .iter()
            .filter(|it| it.0)
            .map(|it| it.1.to_owned()),
    );
    items.join(" ")
}

fn output(sign: &str, output: Output) -> Option<String> {
    Some(match output {
        Output::Inherited => return None,
        Output::Null => format!("{sign}null"),
        Output::File => format!("{sign}file"),
        Output::Captured => format!("{sign}$"),
        Output::Pipe(end) => {
            format!("{sign}|{}", end.map(|end| end.to_string()).unwrap_or_default())
        }
    })
}

pub fn word(word: &Word) -> String {
    let mut text = word.text.clone();
    for hole in word.holes.iter().rev() {
        let kind = match &hole.kind {
            HoleKind::Variable { never_empty: false, .. } => "Any".to_owned(),
            HoleKind::Variable { never_empty: true, .. } => "Some".to_owned(),
            HoleKind::Output(words) => {
                format!("Output:{}", words.first().map_or("", |it| &it.text))
            }
            kind => format!("{kind:?}"),
        };
        text.replace_range(
            hole.range.clone(),
            &format!("«{kind} {}»", &word.text[hole.range.clone()]),
        );
    }
    let text = text.replace('\n', "⏎");
    if word.text.is_empty() || word.is_literal() && text.contains(' ') {
        format!("'{text}'")
    } else {
        text
    }
}
