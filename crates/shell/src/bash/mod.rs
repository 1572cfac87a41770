//! Reads bash into a tree.

mod braces;
mod constructs;
mod escapes;
mod grammar;
mod outline;
mod parameters;
mod scanner;
mod words;

use std::cell::RefCell;
use std::ops::Range;

use handrail_core::Span;

use self::constructs::Text;
use self::grammar::Grammar;
use self::outline::Outline;

use crate::budget::{Budget, Result};
use crate::tree::Node;
use crate::{Problem, ProblemKind};

pub(crate) use self::escapes::unescape;
pub(crate) use self::parameters::{assigned_in, is_name};

pub(crate) fn read(text: &str, budget: &Budget) -> Result<(Node, Vec<Problem>)> {
    let problems = RefCell::default();
    let reader = Reader { text, budget, problems: &problems, origin: None };
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let returns = memchr::memchr_iter(b'\r', &text.as_bytes()[start..]);
    let line_ends = returns.filter(|at| text[start + at + 1..].starts_with('\n'));
    let tree = reader.commands_without(start..text.len(), line_ends.collect())?;
    Ok((tree, problems.into_inner()))
}

/// Reads one list of commands: the whole text, or the inside of a substitution.
#[derive(Debug, Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    budget: &'a Budget,
    problems: &'a RefCell<Vec<Problem>>,
    origin: Option<&'a Origin<'a>>,
}

/// Where a reader's text lies in the text around it.
#[derive(Debug)]
struct Origin<'a> {
    outer: Option<&'a Origin<'a>>,
    start: usize,
    /// For each byte that was left out, the offset in the inner text of what follows it.
    gaps: Vec<usize>,
}

impl<'a> Reader<'a> {
    /// The commands in `range`.
    fn commands(&self, range: Range<usize>) -> Result<Node> {
        self.commands_without(range, Vec::new())
    }

    /// The commands in `range`, less the ASCII bytes at the offsets `dropped` from its start.
    fn commands_without(&self, range: Range<usize>, mut dropped: Vec<usize>) -> Result<Node> {
        let whole = &self.text[range.clone()];
        self.budget.spend(whole.len() * 2 + dropped.len() * size_of::<usize>())?;
        let mut kept = String::new();
        let mut next = 0;
        for offset in &mut dropped {
            kept.push_str(&whole[next..*offset]);
            next = *offset + 1;
            *offset = kept.len();
        }
        if next > 0 {
            kept.push_str(&whole[next..]);
        }
        let origin = Origin { outer: self.origin, start: range.start, gaps: dropped };
        let text = if next > 0 { &kept } else { whole };
        let inner = Reader { text, origin: Some(&origin), ..*self };
        Grammar::new(inner, &Outline::of(inner)?).whole()
    }

    /// The text for looking up constructs that must close before `end`.
    fn up_to(&self, end: usize) -> Text<'a> {
        Text { text: &self.text[..end], budget: self.budget }
    }

    /// Where `range` stands in the outermost text.
    fn span(&self, range: Range<usize>) -> Span {
        let origins = std::iter::successors(self.origin, |origin| origin.outer);
        origins.fold(Span { start: range.start, end: range.end }, |Span { start, end }, origin| {
            let start = origin.start + start + origin.gaps.partition_point(|&gap| gap <= start);
            let end = origin.start + end + origin.gaps.partition_point(|&gap| gap < end);
            Span { start, end: end.max(start) }
        })
    }

    fn report(&self, kind: ProblemKind, message: String) {
        self.problems.borrow_mut().push(Problem { kind, message });
    }

    fn report_unclosed(&self, opener: &str) {
        let (kind, name) = match opener {
            "`" => (ProblemKind::UnbalancedBacktick, "a backtick".to_owned()),
            "(" => (ProblemKind::Syntax, "`(`".to_owned()),
            _ => (ProblemKind::UnbalancedQuote, format!("`{opener}`")),
        };
        self.report(kind, format!("{name} is never closed"));
    }
}
