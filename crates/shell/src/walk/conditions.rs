//! Decides `test`, `[[ ]]` and `case` where their words are known.

use super::{Status, Walker};
use crate::Word;
use crate::budget::Result;
use crate::pattern::{MAX_BYTES, Pattern};
use crate::tree::{Part, Template};

/// The result of `test` with `arguments`.
pub(super) fn evaluate(arguments: &[Word]) -> Status {
    match arguments {
        [] => Some(false),
        [word] => unary("-n", word),
        [not, rest @ ..] if not.text == "!" && rest.len() <= 3 => evaluate(rest).map(|it| !it),
        [operator, word] => unary(&operator.text, word),
        [left, operator, right] => binary(left, &operator.text, right),
        _ => None,
    }
}

fn unary(operator: &str, word: &Word) -> Status {
    match operator {
        "-z" => word.emptiness(),
        "-n" => word.emptiness().map(|empty| !empty),
        _ => None,
    }
}

fn binary(left: &Word, operator: &str, right: &Word) -> Status {
    let left = left.known()?;
    let right = right.known()?;
    let order = || Some(left.parse::<i64>().ok()?.cmp(&right.parse().ok()?));
    Some(match operator {
        "=" | "==" => left == right,
        "!=" => left != right,
        "-eq" => order()?.is_eq(),
        "-ne" => order()?.is_ne(),
        "-lt" => order()?.is_lt(),
        "-le" => order()?.is_le(),
        "-gt" => order()?.is_gt(),
        "-ge" => order()?.is_ge(),
        _ => return None,
    })
}

impl Walker<'_> {
    pub(super) fn compare(&mut self, operator: &str, operands: &[Template]) -> Result<Status> {
        let Some((left, rest)) = operands.split_first() else { return Ok(None) };
        let left = self.text(left)?;
        Ok(match (operator, rest.first()) {
            (_, None) => unary(operator, &left),
            ("=" | "==", Some(pattern)) => self.matches(&left, pattern)?,
            ("!=", Some(pattern)) => self.matches(&left, pattern)?.map(|matched| !matched),
            (_, Some(right)) => binary(&left, operator, &self.text(right)?),
        })
    }

    pub(super) fn matches(&mut self, subject: &Word, pattern: &Template) -> Result<Status> {
        let Some(pattern) = self.pattern(pattern, subject)? else { return Ok(None) };
        Ok(if pattern.matches_anything() {
            Some(true)
        } else {
            subject.known().map(|it| pattern.matches(it))
        })
    }

    /// The pattern that `template` spells, if it is known and cheap to try on `subject`.
    pub(super) fn pattern(
        &mut self,
        template: &Template,
        subject: &Word,
    ) -> Result<Option<Pattern>> {
        let mut pattern = Pattern::default();
        let mut is_known = subject.text.len() <= MAX_BYTES;
        for part in &template.parts {
            let value = self.parts_text(std::slice::from_ref(part))?;
            let bare = matches!(part, Part::Bare(_) | Part::Expansion { quoted: false, .. });
            is_known &= value.known().and_then(|text| pattern.push(text, bare)).is_some();
        }
        self.budget.spend(if is_known { pattern.len() * subject.text.len() } else { 0 })?;
        Ok(is_known.then_some(pattern))
    }
}
