//! Works out which lines a `grep` selects.

use handrail_programs::matches;
use regex_lite::{Regex, RegexBuilder};

use super::Step;

/// The pattern of a grep. What its other options do to the choice of lines is left to the caller.
pub(crate) struct Grep {
    pattern: Regex,
    is_inverted: bool,
}

impl Grep {
    pub fn of(step: &Step) -> Option<Self> {
        if !matches("{grep,egrep,fgrep,ggrep,rg}", &step.name) {
            return None;
        }
        let is_inverted = step.has_any("-v --invert-match");
        let word = step.value("-e --regexp").or(step.operands().first())?;
        if !word.is_literal() || word.text.contains(['\n', '<', '>']) {
            return None;
        }
        let pattern = if step.name == "fgrep" || step.has_any("-F --fixed-strings") {
            regex_lite::escape(&word.text)
        } else if matches("{egrep,rg}", &step.name)
            || step.has_any("-E -P --extended-regexp --perl-regexp")
        {
            word.text.clone()
        } else {
            from_basic(&word.text)
        };
        let ignores_case =
            step.has_any("-i --ignore-case") || (!is_inverted && step.has_any("-S --smart-case"));
        let pattern = RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().ok()?;
        Some(Self { pattern, is_inverted })
    }

    pub fn selects(&self, line: &str) -> bool {
        self.pattern.is_match(line) != self.is_inverted
    }
}

/// A basic regular expression as an extended one. They differ in which operators take a backslash.
fn from_basic(pattern: &str) -> String {
    let is_operator = |character: char| "|(){}+?".contains(character);
    let mut extended = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(operator) if is_operator(operator) => extended.push(operator),
                other => extended.extend(['\\'].into_iter().chain(other)),
            },
            _ if is_operator(character) => extended.extend(['\\', character]),
            _ => extended.push(character),
        }
    }
    extended
}
