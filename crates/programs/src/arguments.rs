//! The one option parser.

use std::slice;

use handrail_shell::Word;

use crate::dispatch::{Dispatch, MAX_DEPTH};
use crate::{Entry, Style, Trait};

/// An option as it was given.
#[derive(Debug)]
pub(crate) struct Opt {
    pub name: String,
    pub value: Option<Word>,
    /// The program is known to want a value here, so `--name=false` does not switch it off.
    pub takes_value: bool,
    /// The depth of the subcommand that it belongs to, if it belongs to only one.
    pub owner: Option<usize>,
}

/// A program's arguments, sorted into options and operands.
#[derive(Debug, Default)]
pub(crate) struct Arguments {
    pub options: Vec<Opt>,
    /// All operands, the subcommand included.
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
    /// How many operands came before an option that takes the rest, if there was one.
    pub rest: Option<usize>,
    pub dispatch: Dispatch,
}

/// How an option takes its value, as the suffix of its entry in `values` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Arity {
    /// No suffix: attached, or in the next word.
    One,
    /// `?`: only attached.
    Optional,
    /// `+`: in the next two words, of which the second is kept.
    Two,
    /// `!`: as `One`, and every later word is an operand.
    Last,
}

impl Style {
    /// Whether the option `given` on a command line is the one that the data calls `wanted`.
    pub(crate) fn same_option(self, given: &str, wanted: &str) -> bool {
        match self {
            Self::Gnu | Self::Posix => given == wanted,
            Self::SingleDash => given.trim_start_matches('-') == wanted.trim_start_matches('-'),
            Self::Powershell => {
                wanted.get(..given.len()).is_some_and(|start| start.eq_ignore_ascii_case(given))
            }
            Self::Slash => given.eq_ignore_ascii_case(wanted),
        }
    }

    fn is_option(self, text: &str) -> bool {
        match self {
            Self::Slash => text.len() > 1 && text.starts_with('/') && is_switch_list(text),
            _ => text.len() > 1 && text.starts_with('-'),
        }
    }
}

/// Tells `/s/q` and `/grant:x` from a path such as `/var/lib`.
fn is_switch_list(text: &str) -> bool {
    let switches = text.split(':').next().unwrap_or(text);
    switches.matches('/').count() == 1 || switches.split('/').all(|switch| switch.len() <= 1)
}

impl Arguments {
    pub fn parse(entry: &'static Entry, words: &[Word]) -> Self {
        let arguments = Self { dispatch: Dispatch::new(entry, &[]), ..Self::default() };
        let mut parser = Parser { entry, words: words.iter(), options_ended: false, arguments };
        while let Some(word) = parser.words.next() {
            parser.word(word);
        }
        parser.arguments
    }
}

struct Parser<'a> {
    entry: &'static Entry,
    words: slice::Iter<'a, Word>,
    options_ended: bool,
    arguments: Arguments,
}

impl Parser<'_> {
    fn word(&mut self, word: &Word) {
        let (style, text) = (self.entry.program.style, word.text.as_str());
        if self.options_ended || !style.is_option(text) {
            return self.operand(word);
        }
        if text == "--" {
            self.options_ended = true;
            self.arguments.separator = Some(self.arguments.operands.len());
            return;
        }
        match style {
            Style::Gnu | Style::Posix if !text.starts_with("--") => self.cluster(word),
            Style::Gnu | Style::Posix | Style::SingleDash => self.long(word, '='),
            Style::Slash if !text.contains(':') => {
                text.split('/').skip(1).for_each(|switch| self.option(format!("/{switch}"), None));
            }
            Style::Powershell | Style::Slash => self.long(word, ':'),
        }
    }

    fn operand(&mut self, word: &Word) {
        let arguments = &mut self.arguments;
        arguments.operands.push(word.clone());
        if arguments.operands.len() <= MAX_DEPTH && !self.options_ended {
            arguments.dispatch = Dispatch::new(self.entry, &arguments.operands);
        }
        let Dispatch { depth, cases, unfinished } = &arguments.dispatch;
        let Some(position) = arguments.operands.len().checked_sub(depth + 1) else { return };
        // A wrapper's options end where the command that it starts begins.
        let starts_command =
            |selector: &String| crate::selector::open_range_start(selector) == Some(position);
        self.options_ended |= self.entry.program.style == Style::Posix
            || cases.iter().any(|case| case.is.contains(&Trait::OptionsFirst))
            || !unfinished
                && cases
                    .iter()
                    .any(|case| starts_command(&case.runs) || starts_command(&case.script));
    }

    fn long(&mut self, word: &Word, separator: char) {
        match word.text.find(separator) {
            Some(at) => {
                self.option(word.text[..at].to_owned(), Some(word.slice(at + 1..word.text.len())))
            }
            None => self.option(word.text.clone(), None),
        }
    }

    fn cluster(&mut self, word: &Word) {
        const LONGEST_CLUSTER: usize = 64;
        for (at, letter) in word.text.char_indices().skip(1).take(LONGEST_CLUSTER) {
            let name = format!("-{letter}");
            let rest = &word.text[at + letter.len_utf8()..];
            if !rest.is_empty() && (rest.starts_with('=') || self.arity(&name).is_some()) {
                let start = word.text.len()
                    - rest
                        .strip_prefix('=')
                        .filter(|value| !value.is_empty())
                        .unwrap_or(rest)
                        .len();
                return self.option(name, Some(word.slice(start..word.text.len())));
            }
            self.option(name, None);
        }
    }

    fn option(&mut self, name: String, attached: Option<Word>) {
        let (arity, owner) = self.arity(&name).unzip();
        let value = attached.or_else(|| match arity? {
            Arity::Optional => None,
            Arity::One | Arity::Last => self.words.next().cloned(),
            Arity::Two => self.words.nth(1).cloned(),
        });
        if arity == Some(Arity::Last) {
            self.options_ended = true;
            self.arguments.rest = Some(self.arguments.operands.len());
        }
        self.arguments.options.push(Opt {
            name,
            value,
            takes_value: arity.is_some(),
            owner: owner.flatten(),
        });
    }

    /// How the option takes a value here, and the depth of the subcommand that says so.
    fn arity(&self, name: &str) -> Option<(Arity, Option<usize>)> {
        let listed = |values: &str| {
            values.split_ascii_whitespace().find_map(|entry| {
                let wanted = entry.trim_end_matches(['?', '+', '!']);
                self.entry.program.style.same_option(name, wanted).then(|| {
                    match &entry[wanted.len()..] {
                        "?" => Arity::Optional,
                        "+" => Arity::Two,
                        "!" => Arity::Last,
                        _ => Arity::One,
                    }
                })
            })
        };
        let Dispatch { depth, cases, .. } = &self.arguments.dispatch;
        let local =
            cases.iter().find_map(|case| listed(&case.values)).map(|arity| (arity, Some(*depth)));
        local.or_else(|| Some((listed(&self.entry.program.values)?, None)))
    }
}
