//! The one option parser.

use std::slice;

use handrail_shell::Word;

use crate::dispatch::{Dispatch, MAX_DEPTH};
use crate::guess::{Guess, Recognition};
use crate::schema::{Arity, ValueOptions};
use crate::{Case, KnownProgram, Style, Trait};

/// How many doubtful words of a command are read both ways. Each one doubles the work.
const MAX_FORKS: usize = 4;
/// A command with more words than this is read only once.
const MAX_FORKED_WORDS: usize = 256;

/// An option as it was given.
#[derive(Debug, Clone)]
pub(crate) struct GivenOption {
    pub name: String,
    pub value: Option<Word>,
    /// The program is known to want a value here, so `--name=false` does not switch it off.
    pub takes_value: bool,
    /// The depth of the subcommand that it belongs to, if it belongs to only one.
    pub owner: Option<usize>,
}

/// A program's arguments, sorted into options and operands.
#[derive(Debug, Default, Clone)]
pub(crate) struct Arguments {
    pub options: Vec<GivenOption>,
    /// All operands, the subcommand included.
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
    /// How many operands came before an option that takes the rest, if there was one.
    pub rest: Option<usize>,
    pub dispatch: Dispatch,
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
    pub fn parse(known: &'static KnownProgram, words: &[Word]) -> Self {
        let arguments = Self { dispatch: Dispatch::new(known, &[]), ..Self::default() };
        let forks = if words.len() <= MAX_FORKED_WORDS { MAX_FORKS } else { 0 };
        Parser { known, words: words.iter(), options_ended: false, arguments }.finish(forks)
    }
}

#[derive(Clone)]
struct Parser<'a> {
    known: &'static KnownProgram,
    words: slice::Iter<'a, Word>,
    options_ended: bool,
    arguments: Arguments,
}

impl Parser<'_> {
    /// Parses the remaining words, reading at most `forks` of them both ways.
    fn finish(mut self, forks: usize) -> Arguments {
        while let Some(word) = self.words.next() {
            self.word(word);
            if forks == 0 {
                continue;
            }
            let guess = self.guess_after(word);
            if guess != Guess::Operand {
                return self.fork(guess, forks - 1);
            }
        }
        self.arguments
    }

    /// Parses the rest with the next word as an operand and as a value, and keeps the better reading.
    fn fork(self, guess: Guess, forks: usize) -> Arguments {
        let program = &self.known.program;
        let mut other = self.clone();
        other.take_value();
        let as_value = other.finish(forks);
        let as_operand = self.finish(forks);
        let recognised = |arguments| Recognition::of(program, arguments);
        if guess.is_value(recognised(&as_operand), recognised(&as_value)) {
            as_value
        } else {
            as_operand
        }
    }

    /// What the next word is likely to be, now that `word` has been parsed.
    fn guess_after(&self, word: &Word) -> Guess {
        let (Some(option), Some(next)) =
            (self.arguments.options.last(), self.words.as_slice().first())
        else {
            return Guess::Operand;
        };
        let style = self.known.program.style;
        // The files for Windows commands leave an option out where its value is the operand.
        let is_windows = matches!(style, Style::Powershell | Style::Slash);
        let is_unlisted = option.name == word.text && !option.takes_value;
        if self.options_ended || !is_unlisted || is_windows || style.is_option(&next.text) {
            return Guess::Operand;
        }
        Guess::new(&option.name, &next.text, &self.arguments.dispatch)
    }

    /// Gives the next word to the latest option.
    fn take_value(&mut self) {
        if let Some(option) = self.arguments.options.last_mut() {
            option.value = self.words.next().cloned();
            // `--watch false` switches the option off, but `--force 0` may not.
            option.takes_value = option.value.as_ref().is_some_and(|value| value.text != "false");
        }
    }

    fn word(&mut self, word: &Word) {
        let style = self.known.program.style;
        let text = word.text.as_str();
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
        let may_change = arguments.dispatch.unfinished || arguments.dispatch.may_skip;
        if may_change && arguments.operands.len() <= MAX_DEPTH && !self.options_ended {
            arguments.dispatch = Dispatch::new(self.known, &arguments.operands);
        }
        let Dispatch { depth, cases, unfinished, .. } = &arguments.dispatch;
        let Some(position) = arguments.operands.len().checked_sub(depth + 1) else { return };
        // A wrapper's options end where the command that it starts begins.
        let starts_command = |case: &&Case| {
            case.runs.open_range_start() == Some(position)
                || case.script.open_range_start() == Some(position)
        };
        if self.known.program.style == Style::Posix
            || cases.iter().any(|case| case.is.contains(&Trait::OptionsFirst))
            || (!unfinished && cases.iter().any(starts_command))
        {
            self.options_ended = true;
        }
    }

    fn long(&mut self, word: &Word, separator: char) {
        match word.text.split_once(separator) {
            Some((name, _)) => self.option(name.to_owned(), Some(word.slice_from(name.len() + 1))),
            None => self.option(word.text.clone(), None),
        }
    }

    fn cluster(&mut self, word: &Word) {
        const LONGEST_CLUSTER: usize = 64;
        for (at, letter) in word.text.char_indices().skip(1).take(LONGEST_CLUSTER) {
            let name = format!("-{letter}");
            let rest = &word.text[at + letter.len_utf8()..];
            if !rest.is_empty() && (rest.starts_with('=') || self.arity(&name).is_some()) {
                let value = rest.strip_prefix('=').filter(|it| !it.is_empty()).unwrap_or(rest);
                return self.option(name, Some(word.slice_from(word.text.len() - value.len())));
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
        self.arguments.options.push(GivenOption {
            name,
            value,
            takes_value: arity.is_some(),
            owner: owner.flatten(),
        });
    }

    /// How the option takes a value here, and the depth of the subcommand that says so.
    fn arity(&self, name: &str) -> Option<(Arity, Option<usize>)> {
        let style = self.known.program.style;
        let listed = |values: &ValueOptions| {
            let option = values.0.iter().find(|(wanted, _)| style.same_option(name, wanted));
            option.map(|&(_, arity)| arity)
        };
        let Dispatch { depth, cases, .. } = &self.arguments.dispatch;
        let local =
            cases.iter().find_map(|case| listed(&case.values)).map(|arity| (arity, Some(*depth)));
        local.or_else(|| Some((listed(&self.known.program.values)?, None)))
    }
}
