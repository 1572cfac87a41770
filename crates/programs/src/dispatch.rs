//! Matches operands against the subcommands that a program's cases name.

use handrail_shell::Word;

use crate::{Case, Entry, matches};

/// No program nests subcommands deeper, so later operands need no matching.
pub(crate) const MAX_DEPTH: usize = 8;

/// The cases that a list of operands selects.
#[derive(Debug, Default)]
pub(crate) struct Dispatch {
    /// How many operands name the subcommand.
    pub depth: usize,
    /// The cases of that subcommand, and those that always apply.
    pub cases: Vec<&'static Case>,
    /// Further operands could still select a longer subcommand.
    pub unfinished: bool,
}

impl Dispatch {
    pub fn new(entry: &'static Entry, operands: &[Word]) -> Self {
        let mut dispatch = Self::default();
        for case in &entry.cases {
            if case.command == "**" {
                dispatch.cases.push(case.get());
                continue;
            }
            let paths = case.command.split('|');
            let longest =
                paths.filter_map(|path| follow(path, operands, &mut dispatch.unfinished)).max();
            let Some(depth) = longest.filter(|&depth| depth >= dispatch.depth) else { continue };
            if depth > dispatch.depth {
                dispatch.depth = depth;
                dispatch.cases.retain(|case| case.command == "**");
            }
            dispatch.cases.push(case.get());
        }
        dispatch
    }
}

/// How many operands `path` covers, if it matches. `**` skips operands until the next part fits.
fn follow(path: &str, operands: &[Word], unfinished: &mut bool) -> Option<usize> {
    let (mut used, mut skipping) = (0, false);
    for part in path.split_ascii_whitespace() {
        if part == "**" {
            skipping = true;
            continue;
        }
        let rest = &operands[used..];
        if rest.is_empty() {
            *unfinished = true;
        }
        let reach = if std::mem::take(&mut skipping) { MAX_DEPTH } else { 1 };
        used += 1 + rest.iter().take(reach).position(|operand| matches(part, &operand.text))?;
    }
    Some(used)
}
