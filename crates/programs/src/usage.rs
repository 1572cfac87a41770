//! A program together with the arguments that it was given.

use std::rc::Rc;

use handrail_shell::Word;

use crate::arguments::{Arguments, GivenOption};
use crate::{Case, KnownProgram, Program, Situation};

/// A known program with its arguments parsed.
#[derive(Debug)]
pub struct Usage {
    program: &'static Program,
    command: Rc<[Word]>,
    arguments: Arguments,
}

impl Usage {
    /// Parses a command's words, of which the first names the program.
    pub fn new(known: &'static KnownProgram, command: Rc<[Word]>) -> Self {
        let arguments = Arguments::parse(known, command.get(1..).unwrap_or_default());
        Self { program: &known.program, command, arguments }
    }

    /// The program.
    pub fn program(&self) -> &'static Program {
        self.program
    }

    /// The cases that apply. A request for help or a version has none.
    pub fn cases(&self, situation: Situation<'_>) -> Vec<&'static Case> {
        if self.asks_for_help() {
            return Vec::new();
        }
        let holds = |condition| self.holds(condition, situation);
        let applies = |case: &&'static Case| {
            case.when.as_ref().is_none_or(holds) && !case.unless.as_ref().is_some_and(holds)
        };
        self.arguments.dispatch.cases.iter().copied().filter(applies).collect()
    }

    /// Whether the program only says what it would do.
    pub fn is_dry_run(&self, situation: Situation<'_>) -> bool {
        self.program.dry_run.as_ref().is_some_and(|condition| self.holds(condition, situation))
    }

    /// Every argument as it was given.
    pub fn words(&self) -> &[Word] {
        self.command.get(1..).unwrap_or_default()
    }

    /// The operands that name the subcommand.
    pub fn subcommand(&self) -> &[Word] {
        &self.arguments.operands[..self.arguments.dispatch.depth]
    }

    /// The operands after the subcommand.
    pub fn operands(&self) -> &[Word] {
        &self.arguments.operands[self.arguments.dispatch.depth..]
    }

    /// The operands after `--`, if it was given.
    pub fn after_separator(&self) -> Option<&[Word]> {
        Some(&self.arguments.operands[self.arguments.separator?..])
    }

    /// The operands before and after an option that takes the rest of the words.
    pub(crate) fn split_at_rest(&self) -> (&[Word], &[Word]) {
        let at = self.arguments.rest.map(|rest| rest.saturating_sub(self.arguments.dispatch.depth));
        self.operands().split_at(at.unwrap_or(self.operands().len()))
    }

    /// Whether an option is on: given to this subcommand, and not as `--name=false`.
    pub fn has(&self, name: &str) -> bool {
        self.options(name).next_back().is_some_and(|option| {
            let is_off = |value: &Word| crate::matches("{false,$false,0,no,off,none}", &value.text);
            option.owner.is_none_or(|depth| depth == self.arguments.dispatch.depth)
                && (option.takes_value || !option.value.as_ref().is_some_and(is_off))
        })
    }

    /// Whether any of the options in a space-separated list is on.
    pub fn has_any(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.has(name))
    }

    /// The values that an option was given.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Word> {
        self.options(name).filter_map(|option| option.value.as_ref())
    }

    /// The value of an option whose spellings are in a space-separated list.
    pub fn value(&self, spellings: &str) -> Option<&Word> {
        let style = self.program.style;
        let is_meant = |option: &&GivenOption| {
            spellings.split(' ').any(|name| style.same_option(&option.name, name))
        };
        self.arguments.options.iter().rev().filter(is_meant).find_map(|it| it.value.as_ref())
    }

    fn options<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a GivenOption> {
        let style = self.program.style;
        self.arguments.options.iter().filter(move |option| style.same_option(&option.name, name))
    }

    /// Whether the arguments only ask for help or a version.
    fn asks_for_help(&self) -> bool {
        let is_help = |text: &str| !self.program.not_help.iter().any(|other| other == text);
        let words = self.words();
        let flag = |option: &GivenOption| match option.name.as_str() {
            "--help" | "--usage" | "-help" | "-?" | "/?" => true,
            "-h" | "--version" | "-version" => {
                words.last().is_some_and(|last| last.text == option.name)
            }
            "-v" | "-V" => words.len() == 1 && words[0].text == option.name,
            _ => false,
        };
        match words {
            [only] if matches!(only.text.as_str(), "help" | "version") => is_help(&only.text),
            _ => self
                .arguments
                .options
                .iter()
                .any(|option| option.value.is_none() && flag(option) && is_help(&option.name)),
        }
    }
}
