//! Matches operands against the subcommands that a program's cases name.

use handrail_shell::Word;

use crate::schema::PathPart;
use crate::{Case, KnownProgram, Subcommand, matches};

/// No program nests subcommands deeper, so later operands need no matching.
pub(crate) const MAX_DEPTH: usize = 8;

/// The cases that a list of operands selects.
#[derive(Debug, Default, Clone)]
pub(crate) struct Dispatch {
    /// How many operands name the subcommand.
    pub depth: usize,
    /// The most words of one subcommand, whole or begun, that the operands spell.
    pub named: usize,
    /// The cases of that subcommand, and those that always apply.
    pub cases: Vec<&'static Case>,
    /// Further operands could still select a longer subcommand.
    pub unfinished: bool,
    /// The same, by way of a subcommand that skips operands.
    pub may_skip: bool,
}

/// How operands compare with one spelling of a subcommand.
enum PathMatch {
    /// This many of them spell it.
    Whole(usize),
    /// They ran out before it did.
    Unfinished,
    /// A word after `**` is not among them so far.
    Skipping,
    Different,
}

impl Dispatch {
    pub fn new(known: &'static KnownProgram, operands: &[Word]) -> Self {
        let mut dispatch = Self::default();
        let mut candidates = Vec::new();
        for case in &known.cases {
            match &case.command {
                Subcommand::Any => candidates.push((case, None)),
                Subcommand::None => candidates.push((case, Some(0))),
                Subcommand::OneOf(paths) => {
                    let mut longest = None;
                    for path in paths {
                        let (outcome, named) = compare(path, operands);
                        dispatch.named = dispatch.named.max(named);
                        match outcome {
                            PathMatch::Whole(depth) => longest = longest.max(Some(depth)),
                            PathMatch::Unfinished => dispatch.unfinished = true,
                            PathMatch::Skipping => dispatch.may_skip = true,
                            PathMatch::Different => {}
                        }
                    }
                    if let Some(depth) = longest {
                        dispatch.depth = dispatch.depth.max(depth);
                        candidates.push((case, longest));
                    }
                }
            }
        }
        candidates.retain(|(_, depth)| depth.is_none_or(|depth| depth == dispatch.depth));
        dispatch.cases = candidates.into_iter().map(|(case, _)| case.get()).collect();
        dispatch
    }
}

/// Also counts the words that matched, other than by `*`.
fn compare(path: &[PathPart<&str>], operands: &[Word]) -> (PathMatch, usize) {
    let mut used = 0;
    let mut named = 0;
    for part in path {
        let rest = &operands[used..];
        if rest.is_empty() {
            return (PathMatch::Unfinished, named);
        }
        let reach = if part.skips { MAX_DEPTH } else { 1 };
        match rest.iter().take(reach).position(|operand| matches(part.pattern, &operand.text)) {
            Some(skipped) => used += skipped + 1,
            None if part.skips => return (PathMatch::Skipping, named),
            None => return (PathMatch::Different, named),
        }
        named += usize::from(part.pattern != "*");
    }
    (PathMatch::Whole(used), named)
}
