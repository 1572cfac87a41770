//! Building shell text in which what the user gave stays data.

use crate::{Error, Result};

const EXCERPT_CHARACTERS: usize = 200;

/// Quotes `word` so that a POSIX shell, or fish, reads it as one literal word.
pub fn quote(word: &str) -> String {
    let mut quoted = String::with_capacity(word.len() + 2);
    quoted.push('\'');
    for character in word.chars() {
        // fish reads a backslash as an escape even inside single quotes.
        if matches!(character, '\'' | '\\') {
            quoted.extend(['\'', '\\', character, '\'']);
        } else {
            quoted.push(character);
        }
    }
    quoted + "'"
}

/// A command that prints exactly `bytes`. It is made of short lines of plain ASCII, which pass
/// through a terminal and a line editor unchanged.
pub(crate) fn print_bytes(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !br"'\!%".contains(&byte) => char::from(byte).to_string(),
        b'%' => "%%".into(),
        _ => format!("\\{byte:03o}"),
    };
    let lines: Vec<String> =
        bytes.chunks(128).map(|line| line.iter().map(escape).collect()).collect();
    // The empty first conversion keeps a leading dash from reading as an option.
    format!("printf '%s{}' ''", lines.join("'\\\n'"))
}

/// Runs `text` in `directory`, and none of it if that cannot be entered.
pub(crate) fn in_directory(directory: &str, text: &str) -> String {
    let place = match directory.strip_prefix("~/") {
        Some(rest) => format!("\"$HOME\"/{}", quote(rest)),
        None if directory == "~" => "\"$HOME\"".into(),
        None => quote(directory),
    };
    format!("cd -- {place} && eval {}", quote(text))
}

/// Puts `command` in the place of each placeholder. Placeholders inside `command` are its own.
pub(crate) fn fill_template(template: &str, command: &str) -> String {
    let quoted = quote(command);
    let fillings = [
        ("'<quotedCommand>'", &*quoted),
        ("<quotedCommand>", &quoted),
        ("'<command>'", &quoted),
        ("\"<command>\"", &quoted),
        ("<command>", command),
    ];
    let (mut filled, mut rest) = (String::new(), template.chars());
    loop {
        if let Some((after, filling)) =
            fillings.iter().find_map(|(mark, with)| Some((rest.as_str().strip_prefix(mark)?, with)))
        {
            filled += filling;
            rest = after.chars();
        } else if let Some(character) = rest.next() {
            filled.push(character);
        } else {
            return filled;
        }
    }
}

/// The start of `text`, marked if there is more.
pub(crate) fn excerpt(text: &str) -> String {
    text.char_indices()
        .nth(EXCERPT_CHARACTERS)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// Eight hexadecimal digits.
pub(crate) fn random_id() -> String {
    format!("{:08x}", fastrand::u32(..))
}

pub(crate) fn require_posix(posix: bool, activity: &str) -> Result<()> {
    if posix {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{activity} needs a POSIX shell on the host. If it has one, set remoteShell to \"posix\""
    )))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn sh(text: &str) -> Vec<u8> {
        std::process::Command::new("sh").args(["-c", text]).output().unwrap().stdout
    }

    #[test]
    fn any_text_survives_quoting_and_any_bytes_survive_printing() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "-a0 '\"\\$`!%\n\t\x03;*é".chars().collect();
        for _ in 0..40 {
            let word: String =
                (0..random.usize(..300)).map(|_| random.choice(&alphabet).unwrap()).collect();
            assert_eq!(sh(&format!("printf %s {}", quote(&word))), word.as_bytes());
            let bytes: Vec<u8> = word.bytes().chain((0..50).map(|_| random.u8(..))).collect();
            assert_eq!(sh(&print_bytes(&bytes)), bytes);
        }
    }

    #[test]
    fn templates() {
        for template in ["su -c <quotedCommand>", "su -c '<command>'", "su -c \"<command>\""] {
            assert_eq!(fill_template(template, "echo <command>"), "su -c 'echo <command>'");
        }
        assert_eq!(fill_template("é; <command>; <command>", "a b"), "é; a b; a b");
    }
}
