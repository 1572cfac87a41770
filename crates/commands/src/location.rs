//! Turns a word into the place that it names, as far as the text tells.

use std::borrow::Cow;

use handrail_core::Dialect;
use handrail_programs::plain_name;
use handrail_shell::{Hole, HoleKind, Word};

use crate::Platform;

/// Stands in a part for any text: a `*`, or a piece that is not known.
pub(crate) const ANY: char = '\u{1}';
/// Stands in a part for one character: a `?` or a `[...]`.
pub(crate) const ONE: char = '\u{2}';
/// A whole part that stands for any number of folders.
pub(crate) const ANY_DEPTH: &str = "\u{1}\u{1}";
/// The same, and links to folders are entered too.
pub(crate) const THROUGH_LINKS: &str = "\u{1}\u{1}\u{1}";
/// Stands for a variable that may be empty.
const MAYBE_EMPTY: char = '\u{3}';

/// No system opens a longer path, so the rest of one need not be read.
const LONGEST_PATH: usize = 4096;
/// A deeper path is judged as its ancestor at this depth.
const DEEPEST_PATH: usize = 48;

/// Where a path starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Anchor {
    /// The folder that the call starts in.
    Start,
    /// The root of the git work tree around that folder.
    WorkTree,
    /// The root, or a Windows drive, which is then the first part.
    Root,
    Home,
    Temp,
    /// A variable or an output.
    Unknown,
}

/// A path with `.` and inner `..` removed. Parts may hold [`ANY`] and [`ONE`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub anchor: Anchor,
    pub parts: Vec<String>,
}

impl Location {
    /// The place that `word` names for a command that runs in `folder`.
    pub fn new(word: &Word, folder: Option<&Word>, dialect: Dialect) -> Self {
        let (anchor, text) = split_anchor(word, dialect);
        // `$PWD` has already been given the folder that it stood for.
        let is_relative = word
            .holes
            .first()
            .is_none_or(|hole| hole.range.start > 0 || hole.kind == HoleKind::Wildcard);
        let mut location = match (anchor, folder) {
            (Anchor::Start, Some(folder)) if is_relative => Self::new(folder, None, dialect),
            _ => Self { anchor, parts: Vec::new() },
        };
        for part in text[..text.floor_char_boundary(LONGEST_PATH)].split('/') {
            location.push(part);
        }
        location.parts.truncate(DEEPEST_PATH);
        location.parts.shrink_to_fit();
        location
    }

    /// The place that a tool's path argument names. Tools expand a leading `~` and nothing else.
    pub fn of_path(path: &str) -> Self {
        let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
        Self::new(&Word::path(&path), None, Dialect::Bash)
    }

    /// The same on a `platform` whose tools may take Git Bash's paths.
    pub fn of_tool_path(path: &str, platform: Platform) -> Self {
        match platform.translate(&Word::literal(path), Dialect::Bash) {
            Cow::Owned(translated) => Self::new(&translated, None, Dialect::Bash),
            Cow::Borrowed(_) => Self::of_path(path),
        }
    }

    pub fn push(&mut self, part: &str) {
        match part {
            // A variable that fills a whole part may be empty, and then the path names its parent.
            _ if part == "." || part.chars().all(|c| c == MAYBE_EMPTY) => {}
            ".." if self.parts.last().is_some_and(|last| last != "..") => drop(self.parts.pop()),
            ".." if self.anchor == Anchor::Root => {}
            _ => self.parts.push(part.replace(MAYBE_EMPTY, "\u{1}")),
        }
    }

    /// The last part, or nothing for the anchor itself.
    pub fn name(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    pub fn is_pattern(&self) -> bool {
        self.parts.iter().any(|part| part.contains([ANY, ONE]))
    }

    /// Whether the path leaves its anchor through `..`.
    pub fn climbs(&self) -> bool {
        self.parts.first().is_some_and(|part| part == "..")
    }

    /// Whether `other` is this place or lies within it, by the text.
    pub fn contains(&self, other: &Self) -> bool {
        if self.anchor != other.anchor {
            return false;
        }
        let fit = |patterns: &[String], parts: &[String]| {
            patterns.len() <= parts.len()
                && patterns.iter().zip(parts).all(|(pattern, part)| part_matches(pattern, part))
        };
        let Some(at) = self.parts.iter().position(|part| part == ANY_DEPTH) else {
            return fit(&self.parts, &other.parts);
        };
        let fits_from = |start| fit(&self.parts[at + 1..], &other.parts[start..]);
        fit(&self.parts[..at], &other.parts) && (at..=other.parts.len()).any(fits_from)
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let anchor = match self.anchor {
            Anchor::Start | Anchor::WorkTree if self.parts.is_empty() => ".",
            Anchor::Start | Anchor::WorkTree => "",
            Anchor::Root if self.parts.first().is_some_and(|part| is_drive(part)) => "",
            Anchor::Root => "/",
            Anchor::Home => "~/",
            Anchor::Temp => "$TMPDIR/",
            Anchor::Unknown => ".../",
        };
        write!(f, "{anchor}{}", self.parts.join("/").replace(ANY, "*").replace(ONE, "?"))
    }
}

/// `word` with each `*` and `?` taken as a wildcard, for programs that expand them themselves.
pub(crate) fn with_wildcards(mut word: Word) -> Word {
    let wildcards = word
        .text
        .match_indices(['*', '?'])
        .map(|(at, _)| Hole { range: at..at + 1, kind: HoleKind::Wildcard });
    word.holes.extend(wildcards);
    word
}

/// Whether one part of a path fits a part that may hold wildcards.
pub(crate) fn part_matches(pattern: &str, name: &str) -> bool {
    if !pattern.contains([ANY, ONE]) {
        return pattern == name;
    }
    handrail_wildcard::matches_ignoring_case(&pattern.replace(ONE, "?").replace(ANY, "*"), name)
}

/// Whether `name` fits a pattern of rsync or `.gitignore`, in which case counts and braces are text.
pub(crate) fn fits_exclusion(pattern: &str, name: &str) -> bool {
    let fits = |wanted, found| wanted == found || wanted == b'?';
    handrail_wildcard::matches_by(pattern.trim_matches('/').as_bytes(), name.as_bytes(), fits)
}

pub(crate) fn is_drive(part: &str) -> bool {
    matches!(part.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

/// The anchor of `word`, and the rest with forward slashes and its holes replaced by markers.
fn split_anchor(word: &Word, dialect: Dialect) -> (Anchor, String) {
    let (mut anchor, mut text, mut copied) = (None, String::new(), 0);
    for hole in &word.holes {
        text.push_str(word.text.get(copied..hole.range.start).unwrap_or_default());
        copied = hole.range.end;
        let leads = hole.range.start == 0;
        match &hole.kind {
            HoleKind::Wildcard if word.text[hole.range.clone()].starts_with('*') => {
                text.extend(std::iter::repeat_n(ANY, hole.range.len()));
            }
            HoleKind::Wildcard => text.push(ONE),
            HoleKind::Output(command) if leads && is_program(command, "mktemp") => {
                anchor = Some(Anchor::Temp);
                text.push_str("mktemp");
            }
            kind if leads => anchor = Some(anchor_of(kind)),
            HoleKind::Variable { never_empty: false, .. } => text.push(MAYBE_EMPTY),
            _ => text.push(ANY),
        }
    }
    text.push_str(&word.text[copied..]);

    let is_windows_path = text.get(..2).is_some_and(is_drive);
    if dialect != Dialect::Bash || is_windows_path {
        // Windows programs expand wildcards themselves, quoted or not.
        text = text.replace('\\', "/").replace('*', "\u{1}");
    }
    if anchor == Some(Anchor::Unknown) && !text.is_empty() && !text.starts_with('/') {
        text.insert(0, ANY);
    }
    let is_absolute = is_windows_path || text.starts_with('/');
    (anchor.unwrap_or(if is_absolute { Anchor::Root } else { Anchor::Start }), text)
}

fn anchor_of(kind: &HoleKind) -> Anchor {
    match kind {
        HoleKind::Home => Anchor::Home,
        HoleKind::TempFolder => Anchor::Temp,
        HoleKind::WorkingFolder => Anchor::Start,
        HoleKind::Output(command)
            if command.last().is_some_and(|word| word.text == "--show-toplevel") =>
        {
            Anchor::WorkTree
        }
        _ => Anchor::Unknown,
    }
}

fn is_program(command: &[Word], name: &str) -> bool {
    command.first().is_some_and(|word| plain_name(&word.text) == name)
}
