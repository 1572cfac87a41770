//! One command of a line, with everything that is known about how it would run.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use handrail_core::{Dialect, Span, Stdin};
use handrail_programs::{Case, Condition, Rule, Selector, Situation, Trait, Usage, matches};
use handrail_shell::{HoleKind, Redirect, RedirectMode, Scope, Word};

use super::{FileEffect, Found, Verb};
use crate::Platform;
use crate::location::Location;

/// A command that would start, be it typed on the line or reached through wrappers and scripts.
#[derive(Debug, Default)]
pub(crate) struct Step {
    /// The program's plain name; empty for a bare redirection or a loop.
    pub name: String,
    pub words: Rc<[Word]>,
    /// The parsed arguments, if the program is known.
    pub usage: Option<Usage>,
    pub cases: Vec<&'static Case>,
    pub redirects: Vec<Redirect>,
    pub context: Context,
    /// What it does to the files that it names.
    pub effects: Vec<FileEffect>,
    /// What a listing command hands it to delete, where a look can tell.
    pub found: Option<Found>,
    /// The steps that it starts follow it.
    pub is_wrapper: bool,
    /// A rule that it falls under by its name or shape, for want of a case.
    pub presumed: Option<Rule>,
}

/// The conditions that a command inherits.
#[derive(Debug, Clone, Default)]
pub(crate) struct Context {
    pub dialect: Dialect,
    pub platform: Platform,
    pub scope: Scope,
    /// Tells which of the variables that the line has not set are unset, where that is known.
    pub is_unset: Option<fn(&str) -> bool>,
    /// What the shell around it has as standard input.
    pub stdin: Stdin,
    pub input: Feed,
    pub output: Sink,
    pub errors_reach_call: bool,
    pub job: Job,
    pub place: Place,
    /// The folder that a `cd` will fail to enter, so that the command runs where the line was before.
    pub missed_folder: Option<Rc<str>>,
    /// It may be skipped.
    pub conditional: bool,
    /// A loop goes on for as long as it succeeds.
    pub sustains_loop: bool,
    pub depth: usize,
    /// The command on the line that leads here.
    pub span: Span,
    /// The command as a nested script spells it, if it is not the one on the line.
    pub nested_text: Option<Arc<str>>,
    /// The task or file that it was found in, such as "script `dev` in package.json".
    pub source: Option<Rc<str>>,
}

/// Where a command's input comes from.
#[derive(Debug, Clone, Default)]
pub(crate) enum Feed {
    /// The line gives it none, so it has [`Context::stdin`].
    #[default]
    Nothing,
    /// The line gives it something that cannot be followed.
    Something,
    Text(Rc<Word>),
    File(Word),
    Step(StepLink),
}

/// Where a command's output goes.
#[derive(Debug, Clone, Default)]
pub(crate) enum Sink {
    /// To the agent.
    #[default]
    Call,
    Null,
    File,
    Captured,
    Step(StepLink),
}

/// The index of the step at the other end of a pipe, known once that step has been read.
pub(crate) type StepLink = Rc<OnceCell<usize>>;

/// Whether the call waits for a command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Job {
    #[default]
    Foreground,
    /// Under `&`, where it still shares the call's output.
    Background,
    /// Started by `Start-Process` with the call's handles, which no redirection takes from it.
    Spawned,
    /// Under a time limit, or cut loose.
    Detached,
}

/// Where a command runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Place {
    #[default]
    Here,
    Container,
    /// A new container with none of our files.
    Throwaway,
    Remote,
}

impl Context {
    pub fn situation(&self) -> Situation<'_> {
        Situation {
            scope: &self.scope,
            fed: !matches!(self.input, Feed::Nothing),
            fed_by_file: matches!(self.input, Feed::File(_)),
            redirected: !matches!(self.output, Sink::Call),
            piped: matches!(self.output, Sink::Step(_)),
            pty: self.stdin == Stdin::Pty,
            remote: self.place == Place::Remote,
        }
    }

    /// The same conditions, in another folder.
    pub fn entering(&self, folder: &Word) -> Self {
        let mut context = self.clone();
        context.scope.enter(folder);
        context
    }

    /// `word` with the default in place of each `${NAME:-default}` whose variable is unset.
    pub fn with_defaults<'w>(&self, word: &'w Word) -> Cow<'w, Word> {
        self.is_unset.map_or(Cow::Borrowed(word), |is_unset| word.with_defaults(is_unset))
    }

    pub fn locate(&self, word: &Word) -> Location {
        let word = self.with_defaults(word);
        let folder = self.scope.folder().map(|folder| self.with_defaults(folder));
        let folder = folder.as_ref().map(|folder| self.platform.translate(folder, self.dialect));
        Location::new(
            &self.platform.translate(&word, self.dialect),
            folder.as_deref(),
            self.dialect,
        )
    }

    /// The folder that the command runs in.
    pub fn folder(&self) -> Location {
        self.locate(&Word::literal("."))
    }

    /// The dialect whose programs a command called `name` is among.
    pub fn dialect_of(&self, name: &str) -> Dialect {
        // Git Bash brings no `ping`, so it starts the one of Windows.
        if self.platform == Platform::Windows && name == "ping" {
            Dialect::Cmd
        } else {
            self.dialect
        }
    }
}

impl Step {
    pub fn is(&self, wanted: Trait) -> bool {
        self.usage.as_ref().is_some_and(|usage| usage.program().is.contains(&wanted))
            || self.cases.iter().any(|case| case.is.contains(&wanted))
    }

    /// What fills the parts of its words that are not literal.
    pub fn holes(&self) -> impl Iterator<Item = &HoleKind> {
        self.words.iter().flat_map(|word| &word.holes).map(|hole| &hole.kind)
    }

    /// The operands that name its subcommand.
    pub fn subcommand(&self) -> &[Word] {
        self.usage.as_ref().map(Usage::subcommand).unwrap_or_default()
    }

    /// Whether it is a git command whose subcommand fits `pattern`.
    pub fn is_git(&self, pattern: &str) -> bool {
        self.name == "git" && matches(pattern, &join(self.subcommand()))
    }

    /// The value that `git -c KEY=VALUE` gives to `key`.
    pub fn git_setting(&self, key: &str) -> Option<&str> {
        self.words.iter().find_map(|word| word.text.strip_prefix(key)?.strip_prefix('='))
    }

    /// The operands after its subcommand.
    pub fn operands(&self) -> &[Word] {
        self.usage.as_ref().map(Usage::operands).unwrap_or_default()
    }

    /// Whether any of the options in a space-separated list is on.
    pub fn has_any(&self, options: &str) -> bool {
        self.usage.as_ref().is_some_and(|usage| usage.has_any(options))
    }

    /// The value of an option whose spellings are in a space-separated list.
    pub fn value(&self, spellings: &str) -> Option<&Word> {
        self.usage.as_ref()?.value(spellings)
    }

    /// The words that a selector of the program's data names. Rust code uses the methods above.
    pub fn select(&self, selector: &Selector) -> Vec<Word> {
        self.usage.as_ref().map(|usage| usage.select(selector)).unwrap_or_default()
    }

    /// Whether a condition of the program's data holds. Rust code uses the methods above.
    pub fn holds(&self, condition: &Condition) -> bool {
        self.usage.as_ref().is_some_and(|usage| usage.holds(condition, self.context.situation()))
    }

    pub fn is_dry_run(&self) -> bool {
        self.usage.as_ref().is_some_and(|usage| usage.is_dry_run(self.context.situation()))
    }

    /// The very files that one of its effects is about, if that only has a pattern for them.
    pub fn found_for(&self, effect: &FileEffect) -> Option<&Found> {
        self.found.as_ref().filter(|found| found.patterns.contains(&effect.target))
    }

    /// Whether it writes, deletes or moves a file that it names.
    pub fn changes_files(&self) -> bool {
        self.effects.iter().any(|effect| effect.verb.changes_target())
    }

    /// The files that its redirections empty.
    pub fn truncated(&self) -> impl Iterator<Item = &Word> {
        self.redirects.iter().filter(|it| it.mode == RedirectMode::Truncate).map(|it| &it.target)
    }

    /// The files that its redirections write to.
    pub fn redirected_to(&self) -> impl Iterator<Item = Location> {
        let writes = self.redirects.iter().filter(|redirect| redirect.mode != RedirectMode::Read);
        writes.map(|redirect| self.context.locate(&redirect.target))
    }

    pub fn appends(&self) -> bool {
        self.redirects.iter().any(|redirect| redirect.mode == RedirectMode::Append)
    }

    /// Whether it replaces whatever is at `location`.
    pub fn overwrites(&self, location: &Location) -> bool {
        self.effects
            .iter()
            .any(|effect| effect.verb == Verb::Overwrite && effect.target == *location)
    }

    /// Whether it is known to change nothing. What a wrapper starts is a step of its own.
    pub fn is_read_only(&self) -> bool {
        (self.is_wrapper || self.words.is_empty() || self.is(Trait::ReadOnly))
            && !self.changes_files()
    }

    /// Whether what it reads comes out of it again.
    pub fn passes_input_on(&self) -> bool {
        let copies_input = matches!(self.name.as_str(), "tee" | "xargs") && !self.is_wrapper;
        !self.is(Trait::Absorbs) && (self.is(Trait::ReadOnly) || copies_input)
    }

    /// The command as one would type it.
    pub fn text(&self) -> String {
        join_quoted(&self.words, self.context.dialect)
    }
}

/// Words as shell text, in which what is unknown stays unknown.
pub(crate) fn join_quoted(words: &[Word], dialect: Dialect) -> String {
    let spell = |word: &'_ Word| {
        if word.is_literal() {
            handrail_shell::quote(&word.text, dialect).into_owned()
        } else {
            word.text.clone()
        }
    };
    words.iter().map(spell).collect::<Vec<_>>().join(" ")
}

/// Words joined by spaces, as `ssh` and `eval` join them.
pub(crate) fn join(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}
