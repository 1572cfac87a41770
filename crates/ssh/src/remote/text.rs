//! Building shell text in which what the user gave stays data.

use std::fmt::Write;

use crate::{Error, Result};

/// How many bytes go into one word of [`eval_words`]. BSD's csh takes no word over 1 KiB.
const WORD_BYTES: usize = 160;
const EXCERPT_CHARACTERS: usize = 200;
const OUTPUT_BYTES: usize = 1 << 10;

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

/// Quotes each word, and joins them with spaces.
pub(crate) fn quote_all(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Words that csh, fish and POSIX shells all read alike, and for which a POSIX `eval` runs `text`.
/// Quoting alone will not do: csh takes neither a line end nor a `!` inside quotes.
pub(crate) fn eval_words(text: &str) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'!';
    if text.len() <= WORD_BYTES && text.bytes().all(is_plain) {
        return quote(text);
    }
    let mut words = String::from(r#"'eval "$(printf %b' "#);
    for chunk in text.as_bytes().chunks(WORD_BYTES) {
        words += r"\''";
        for &byte in chunk {
            if byte == b'\n' {
                words += r"\n";
            } else if is_plain(byte) && !matches!(byte, b'\'' | b'\\') {
                words.push(byte.into());
            } else {
                let _ = write!(words, r"\0{byte:03o}");
            }
        }
        words += r"'\' ";
    }
    words + r#"')"'"#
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

/// A command that enters `directory`, in which a leading `~` is the home folder.
pub(crate) fn enter(directory: &str) -> String {
    let place = match directory.strip_prefix("~/") {
        Some(rest) => format!("\"$HOME\"/{}", quote(rest)),
        None if directory == "~" => "\"$HOME\"".into(),
        None => quote(directory),
    };
    format!("cd -- {place}")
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
    let mut filled = String::new();
    let mut rest = template.chars();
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

/// The first lines of `output`. None is cut, since part of a secret could no longer be masked.
pub(crate) fn first_lines(output: &str) -> &str {
    if output.len() <= OUTPUT_BYTES {
        return output;
    }
    let start = &output[..output.floor_char_boundary(OUTPUT_BYTES)];
    &start[..start.rfind('\n').map_or(0, |end| end + 1)]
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
    fn output_is_cut_only_between_lines() {
        assert_eq!(first_lines("no shell"), "no shell");
        assert_eq!(first_lines(&format!("no shell\n{}", "é".repeat(600))), "no shell\n");
    }

    #[test]
    fn any_text_survives_quoting_and_any_bytes_survive_printing() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "-a0 '\"\\$`!%\n\t\x03;*é".chars().collect();
        for _ in 0..40 {
            let word: String =
                (0..random.usize(..300)).map(|_| random.choice(&alphabet).unwrap()).collect();
            assert_eq!(sh(&format!("printf %s {}", quote(&word))), word.as_bytes());
            let printing = format!("printf %s {}", quote(&word));
            assert_eq!(sh(&format!("eval {}", eval_words(&printing))), word.as_bytes());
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
