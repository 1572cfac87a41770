//! What a substitution gives, when it only runs commands whose output the text tells.

use handrail_core::Dialect;

use super::Walker;

use crate::bash::unescape;
use crate::tree::{Kind, Link, Node};
use crate::{Input, Invocation, Output, Word};

impl Walker<'_> {
    /// The output of `body`, which has made the invocations from index `start` on.
    pub(super) fn printed(&self, body: &Node, start: usize) -> Option<Word> {
        let mut steps = Vec::new();
        straight_line(body, &mut steps)?;
        let depth = self.context.substitutions + 1;
        let mut commands =
            self.invocations[start..].iter().filter(|(_, at)| at.substitutions == depth);
        let mut text = Word::default();
        for step in steps {
            // A call of a function shows as commands that stand elsewhere.
            let (command, _) = commands.next().filter(|(command, _)| command.span == step.span)?;
            let output = match self.dialect {
                Dialect::Bash => bash_output(command)?,
                Dialect::PowerShell => powershell_output(command)?,
                Dialect::Cmd => return None,
            };
            if command.stdout == Output::Captured {
                text.push(&output);
            }
        }
        Some(text.slice(0..text.text.trim_end_matches('\n').len()))
    }
}

/// Collects the simple commands of `node`, if all of them run when none fails.
fn straight_line<'a>(node: &'a Node, steps: &mut Vec<&'a Node>) -> Option<()> {
    match &node.kind {
        Kind::Simple { words, .. } if words.is_empty() && node.redirections.is_empty() => {}
        Kind::Simple { .. } => steps.push(node),
        Kind::Sequence(nodes) => nodes.iter().try_for_each(|node| straight_line(node, steps))?,
        Kind::Chain(first, rest) if rest.iter().all(|(link, _)| *link == Link::And) => {
            straight_line(first, steps)?;
            rest.iter().try_for_each(|(_, node)| straight_line(node, steps))?;
        }
        _ => return None,
    }
    Some(())
}

fn bash_output(command: &Invocation) -> Option<Word> {
    let (name, arguments) = command.words.split_first()?;
    let count =
        arguments.iter().take_while(|it| it.text.len() > 1 && it.text.starts_with('-')).count();
    let (options, operands) = arguments.split_at(count);
    let options: Vec<_> =
        options.iter().map(|it| it.text.as_str()).filter(|&it| it != "--").collect();
    let here = || command.scope.working_folder("$(pwd)");
    let mut line = match (name.text.as_str(), &options[..], operands) {
        ("cd", _, [folder]) if folder.text != "-" => return Some(Word::default()),
        ("cat", [], []) if let Input::Text(text) = &command.stdin => {
            return Some(Word::clone(text));
        }
        ("echo", ["-n"], _) => return Some(Word::joined(operands, ' ')),
        ("printf", [], [format, values @ ..]) => return formatted(format.known()?, values),
        ("echo", [], _) => Word::joined(operands, ' '),
        ("pwd", _, []) => here(),
        ("dirname", [], [path]) => path.split_name()?.0,
        ("basename", [], [path]) => Word::literal(path.split_name()?.1),
        ("realpath", [] | ["-m" | "-s"], [path]) | ("readlink", ["-f" | "-m"], [path]) => {
            here().join(path)
        }
        _ => return None,
    };
    line.text.push('\n');
    Some(line)
}

/// The output of `printf`, if its format has nothing but one `%s` for each value.
fn formatted(format: &str, values: &[Word]) -> Option<Word> {
    let pieces: Vec<_> = format.split("%s").collect();
    if pieces.len() != values.len() + 1 || pieces.iter().any(|piece| piece.contains('%')) {
        return None;
    }
    let mut text = Word::literal(unescape(pieces[0]));
    for (value, piece) in values.iter().zip(&pieces[1..]) {
        text.push(value);
        text.text.push_str(&unescape(piece));
    }
    Some(text)
}

fn powershell_output(command: &Invocation) -> Option<Word> {
    let (name, arguments) = command.words.split_first()?;
    let is_name =
        |word: &&Word| ["-path", "-childpath"].iter().any(|it| word.text.eq_ignore_ascii_case(it));
    let operands: Vec<_> = arguments.iter().filter(|word| !is_name(word)).cloned().collect();
    let is_plain = !operands.is_empty() && !operands.iter().any(|word| word.text.starts_with('-'));
    let here = || command.scope.working_folder("$PWD");
    let is_in_order =
        arguments.first().is_some_and(|it| !it.text.eq_ignore_ascii_case("-childpath"));
    match &*name.text.to_ascii_lowercase() {
        "get-location" | "gl" | "pwd" if arguments.is_empty() => Some(here()),
        _ if !is_plain => None,
        "join-path" if is_in_order => Some(Word::joined(&operands, '/')),
        "resolve-path" | "convert-path" => Some(here().join(&operands[0])),
        "split-path" => Some(operands[0].split_name()?.0),
        _ => None,
    }
}
