use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use handrail_core::Span;

/// Only so many holes of a word take their defaults, and only short ones, so that it stays small.
const MAX_DEFAULTS: usize = 8;
const MAX_DEFAULT_BYTES: usize = 256;

/// An argument after quote removal, with what can be known of its expansions filled in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// The value. Parts that cannot be known keep their spelling (`$DIR`, `$(date)`, `~`, `*`),
    /// so that reading the text again as a nested script leaves them unknown.
    pub text: String,
    /// The parts of `text` that are not literal, in order.
    pub holes: Vec<Hole>,
    /// Where the word stands in the source.
    pub span: Span,
}

/// A part of a word whose value the text does not give.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hole {
    /// Its place in [`Word::text`].
    pub range: Range<usize>,
    /// What fills it.
    pub kind: HoleKind,
}

/// What fills a [`Hole`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HoleKind {
    /// The home folder: `~`, `$HOME`, `$env:USERPROFILE`.
    Home,
    /// The folder where the outermost text started: `$PWD` and `$(pwd)` before any `cd`.
    WorkingFolder,
    /// The temporary folder: `$TMPDIR`, `${TMPDIR:-/tmp}`, `$env:TEMP`.
    TempFolder,
    /// An unquoted `*`, `?` or `[...]`.
    Wildcard,
    /// A variable that the text did not set.
    Variable {
        /// Its name.
        name: String,
        /// It cannot turn out empty, as with `${name:?}` and `${name:-default}`.
        never_empty: bool,
        /// The value if the environment lacks the variable, as `${name:-default}` gives one. It is
        /// one short word, with no variable or wildcard in it.
        default: Option<Rc<Word>>,
    },
    /// A command's output. Holds the words of the first command in the substitution.
    Output(Rc<[Word]>),
    /// Anything else: arithmetic, a process substitution, a transformed variable.
    Other,
}

impl Word {
    /// A word with no holes and no place in any source.
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A path that is literal, except that a leading `~` is the home folder.
    pub fn path(text: &str) -> Self {
        if text != "~" && !text.starts_with("~/") {
            return Self::literal(text);
        }
        Self { text: text.to_owned(), ..Self::hole(HoleKind::Home, "~") }
    }

    /// Whether the whole value is known.
    pub fn is_literal(&self) -> bool {
        self.holes.is_empty()
    }

    /// The part of the word in `range`, such as the value in `--name=value`.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let holes = self
            .holes
            .iter()
            .filter(|hole| hole.range.start < range.end && range.start < hole.range.end)
            .map(|hole| Hole {
                range: hole.range.start.saturating_sub(range.start)
                    ..hole.range.end.min(range.end) - range.start,
                kind: hole.kind.clone(),
            })
            .collect();
        Self { text: self.text[range].to_owned(), holes, span: self.span }
    }

    /// The part of the word from `start` on.
    #[must_use]
    pub fn slice_from(&self, start: usize) -> Self {
        self.slice(start..self.text.len())
    }

    /// Appends `other`, keeping its holes.
    pub fn push(&mut self, other: &Self) {
        let offset = self.text.len();
        self.holes.extend(other.holes.iter().map(|hole| Hole {
            range: hole.range.start + offset..hole.range.end + offset,
            kind: hole.kind.clone(),
        }));
        self.text.push_str(&other.text);
    }

    /// A word that is one hole.
    pub fn hole(kind: HoleKind, spelling: &str) -> Self {
        Self { holes: vec![Hole { range: 0..spelling.len(), kind }], ..Self::literal(spelling) }
    }

    /// The value of a variable that cannot be known, where the text has it as `spelling`.
    pub(crate) fn variable(name: &str, never_empty: bool, spelling: &str) -> Self {
        Self::hole(
            HoleKind::Variable { name: name.to_owned(), never_empty, default: None },
            spelling,
        )
    }

    /// The same, spelled `$name`.
    pub(crate) fn unknown(name: &str, never_empty: bool) -> Self {
        Self::variable(name, never_empty, &format!("${name}"))
    }

    /// The word as it is if the variables for which `is_unset` holds take their defaults.
    pub fn with_defaults(&self, is_unset: impl Fn(&str) -> bool) -> Cow<'_, Self> {
        let mut filled = Cow::Borrowed(self);
        // From the end, so that the earlier holes keep their places.
        for Hole { range, kind } in self.holes.iter().take(MAX_DEFAULTS).rev() {
            if let HoleKind::Variable { name, default: Some(default), .. } = kind
                && is_unset(name)
            {
                let mut word = filled.slice(0..range.start);
                word.push(default);
                word.push(&filled.slice_from(range.end));
                filled = Cow::Owned(word);
            }
        }
        filled
    }

    /// Whether it can be the `default` of a [`HoleKind::Variable`].
    pub(crate) fn is_plain_default(&self) -> bool {
        let is_variable = |hole: &Hole| matches!(hole.kind, HoleKind::Variable { .. });
        (1..=MAX_DEFAULT_BYTES).contains(&self.text.len())
            && !self.holes.iter().any(is_variable)
            // Outside quotes, these would make several words of it.
            && !self.text.contains([' ', '\t', '\n', '*', '?', '['])
    }

    /// The name of the variable that fills the last hole, if one does.
    pub(crate) fn last_variable(&self) -> Option<&str> {
        let HoleKind::Variable { name, .. } = &self.holes.last()?.kind else { return None };
        Some(name)
    }

    /// `words` with `separator` between them.
    pub(crate) fn joined(words: &[Self], separator: char) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.iter().enumerate() {
            joined.text.extend((index > 0).then_some(separator));
            joined.push(word);
        }
        joined
    }

    /// The value, if all of it is known.
    pub(crate) fn known(&self) -> Option<&str> {
        self.is_literal().then_some(&self.text)
    }

    /// The same with its wildcards as they stand, as a program gets those that match no file.
    pub fn known_pattern(&self) -> Option<&str> {
        self.holes.iter().all(|hole| hole.kind == HoleKind::Wildcard).then_some(&self.text)
    }

    pub(crate) fn leading_hole(&self) -> Option<&Hole> {
        self.holes.first().filter(|hole| hole.range.start == 0)
    }

    /// The kind of the hole that is the whole word.
    pub fn sole_hole(&self) -> Option<&HoleKind> {
        self.leading_hole().filter(|hole| hole.range.end == self.text.len()).map(|hole| &hole.kind)
    }

    /// Whether the value is empty, if that can be told.
    pub(crate) fn emptiness(&self) -> Option<bool> {
        let may_vanish = |hole: &&Hole| match hole.kind {
            HoleKind::Home | HoleKind::WorkingFolder | HoleKind::Wildcard => false,
            HoleKind::Variable { never_empty, .. } => !never_empty,
            HoleKind::TempFolder | HoleKind::Output(_) | HoleKind::Other => true,
        };
        let doubtful: usize =
            self.holes.iter().filter(may_vanish).map(|hole| hole.range.len()).sum();
        (doubtful == 0 || doubtful < self.text.len()).then_some(self.text.is_empty())
    }

    /// About how many bytes a copy takes.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Self>() + self.text.len() + self.holes.len() * 2 * size_of::<Hole>()
    }
}

/// Whether the words have the same values, wherever they stand.
pub(crate) fn same_words(ours: &[Word], theirs: &[Word]) -> bool {
    let same = |(a, b): (&Word, &Word)| a.text == b.text && a.holes == b.holes;
    std::ptr::eq(ours, theirs) || (ours.len() == theirs.len() && ours.iter().zip(theirs).all(same))
}
