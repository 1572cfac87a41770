//! Makes others' text fit to show.

use std::borrow::Cow;

use handrail_redact::Redactor;

/// How far past a cut the redactor reads, so that a secret across the cut is still recognised.
const LOOKAHEAD: usize = 16 << 10;

/// The first `limit` characters.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// `text` with its secrets masked, then cut to `limit` characters and marked if it was longer.
pub fn excerpt(redactor: &Redactor, text: &str, limit: usize) -> String {
    let window = head(text, limit.saturating_add(LOOKAHEAD));
    let masked = redactor.text(window).value;
    let kept = head(&masked, limit);
    if kept.len() == masked.len() && window.len() == text.len() {
        masked.into_owned()
    } else {
        format!("{kept} [cut: {} bytes in all]", text.len())
    }
}

/// The first line of `text` with its secrets masked, cut to `limit` characters, and marked if more follows.
pub fn first_line(redactor: &Redactor, text: &str, limit: usize) -> String {
    let window = head(text, limit.saturating_add(LOOKAHEAD));
    let masked = redactor.text(window).value;
    let line = head(&masked, limit).lines().next().unwrap_or_default();
    if line.len() == masked.len() && window.len() == text.len() {
        masked.into_owned()
    } else {
        format!("{} ...", line.trim_end())
    }
}

/// `text`, which must hold no secret, on one line and cut to `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let text = text.trim();
    let start = head(text, limit).replace(char::is_control, " ");
    if text.chars().nth(limit).is_some() { start + "…" } else { start }
}

/// `text` on one line, with whatever could move a cursor, hide or reorder text spelled out.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_deceptive(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

fn is_deceptive(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_what_a_terminal_would_act_on() {
        assert_eq!(
            escaped("rm é\r\u{1b}[2Kls\n\u{202e}\u{9b}"),
            r"rm é\r\u{1b}[2Kls\n\u{202e}\u{9b}"
        );
    }

    #[test]
    fn masks_a_secret_that_lies_across_the_cut() {
        let redactor = Redactor::new().with_secrets(["Zq81mXw7Lp03Kd55"]);
        assert_eq!(excerpt(&redactor, "é Zq81mXw7Lp03Kd55", 6), "é [RED [cut: 19 bytes in all]");
        assert_eq!(excerpt(&redactor, "éé", 2), "éé");
    }
}
