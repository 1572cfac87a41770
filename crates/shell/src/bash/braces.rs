//! Brace expansion, on parts in which each unquoted `{`, `,` and `}` stands alone.

use crate::HoleKind;
use crate::budget::{Budget, Result};
use crate::tree::Part;

/// The most words that one word turns into.
const MAX_WORDS: usize = 1024;
/// The longest sequence that is spelled out.
const MAX_SEQUENCE: u64 = 256;

/// The words that `parts` stand for. If they are too many, one word with holes for its braces.
pub(super) fn expand(parts: Vec<Part>, budget: &Budget) -> Result<Vec<Vec<Part>>> {
    if !parts.iter().any(|part| bare(part) == Some("{")) {
        return Ok(vec![parts]);
    }
    let mut waiting = vec![parts.clone()];
    let mut done = Vec::new();
    while let Some(word) = waiting.pop() {
        let Some((open, choices, close)) = first_group(&word) else {
            done.push(word);
            continue;
        };
        if waiting.len() + done.len() + choices.len() > MAX_WORDS {
            let hide = |part| match bare(&part) {
                Some(brace @ ("{" | "}")) => Part::Hole(HoleKind::Other, brace.to_owned()),
                _ => part,
            };
            return Ok(vec![parts.into_iter().map(hide).collect()]);
        }
        for choice in choices.iter().rev() {
            let next = [&word[..open], choice, &word[close + 1..]].concat();
            budget.spend(next.iter().map(weight).sum())?;
            waiting.push(next);
        }
    }
    Ok(done)
}

fn weight(part: &Part) -> usize {
    size_of::<Part>()
        + match part {
            Part::Bare(text) | Part::Quoted(text) | Part::Hole(_, text) => text.len(),
            Part::Expansion { .. } => 0,
        }
}

fn bare(part: &Part) -> Option<&str> {
    if let Part::Bare(text) = part { Some(text) } else { None }
}

/// The leftmost group that expands: where it opens, its choices, and where it closes.
fn first_group(parts: &[Part]) -> Option<(usize, Vec<Vec<Part>>, usize)> {
    // Each group is the places of its `{`, its commas and its `}`.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    for (index, part) in parts.iter().enumerate() {
        match (bare(part), open.last_mut()) {
            (Some("{"), _) => open.push(vec![index]),
            (Some(","), Some(group)) => group.push(index),
            (Some("}"), Some(group)) => {
                group.push(index);
                let is_first = first.as_ref().is_none_or(|first| group[0] < first[0]);
                let expands = group.len() > 2 || sequence(&parts[group[0] + 1..index]).is_some();
                let closed = open.pop();
                if is_first && expands {
                    first = closed;
                }
            }
            _ => {}
        }
    }
    let group = first?;
    let choices = match group[..] {
        [open, close] => sequence(&parts[open + 1..close])?.map(|part| vec![part]).collect(),
        _ => group.windows(2).map(|pair| parts[pair[0] + 1..pair[1]].to_vec()).collect(),
    };
    Some((group[0], choices, *group.last()?))
}

/// The members of `1..9`, `a..e` or `01..20..2`, or one hole if they are many.
fn sequence(inside: &[Part]) -> Option<impl Iterator<Item = Part>> {
    let [Part::Bare(text)] = inside else { return None };
    let (from, rest) = text.split_once("..")?;
    let (to, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = i64::from(step.parse::<i32>().ok()?).abs().max(1);
    let (first, last, letters): (i64, i64, _) = match (from.as_bytes(), to.as_bytes()) {
        (&[a], &[b]) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
            (a.into(), b.into(), true)
        }
        _ => (from.parse().ok()?, to.parse().ok()?, false),
    };
    let padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if padded { from.len().max(to.len()).min(64) } else { 0 };
    let steps = first.abs_diff(last) / step.unsigned_abs();
    let too_long = steps >= MAX_SEQUENCE;
    let indices = 0..=if too_long { 0 } else { steps.cast_signed() };
    Some(indices.map(move |index| {
        let member = first + index * if last < first { -step } else { step };
        match u8::try_from(member) {
            _ if too_long => Part::Hole(HoleKind::Other, format!("{{{text}}}")),
            Ok(letter) if letters => Part::Quoted(char::from(letter).into()),
            _ => Part::Quoted(format!("{member:0width$}")),
        }
    }))
}
