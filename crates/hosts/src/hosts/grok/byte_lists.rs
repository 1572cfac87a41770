//! The output of a command or a search, which the host writes as a list of byte values.
//!
//! No secret would be seen in such a list, and reading it as JSON values would take most of the
//! hook's time and seventy times its size in memory. So each becomes a text before the event is parsed.

use std::borrow::Cow;

use serde_json::{Value, json};

/// The only key of the object that stands for a list.
pub(super) const BYTES: &str = "$bytes";
/// The fields that hold such lists. Inside a string, their quotes would be escaped.
const FIELDS: [&[u8]; 3] = [br#""output":"#, br#""stdout":"#, br#""stderr":"#];

/// `event` with an object of [`BYTES`] and a text in the place of each list.
pub(super) fn into_texts(event: &[u8]) -> Cow<'_, [u8]> {
    let mut changed = Vec::new();
    let mut copied = 0;
    // The host sends each result twice, under two names.
    let mut list: &[u8] = b"";
    let mut object = Vec::new();
    for open in memchr::memchr_iter(b'[', event) {
        if !FIELDS.iter().any(|field| event[..open].trim_ascii_end().ends_with(field)) {
            continue;
        }
        if list.is_empty() || !event[open..].starts_with(list) {
            let Some((bytes, length)) = read_list(&event[open..]) else { continue };
            list = &event[open..open + length];
            object = json!({BYTES: String::from_utf8_lossy(&bytes)}).to_string().into_bytes();
        }
        changed.extend_from_slice(&event[copied..open]);
        changed.extend_from_slice(&object);
        copied = open + list.len();
    }
    if copied == 0 {
        return event.into();
    }
    changed.extend_from_slice(&event[copied..]);
    changed.into()
}

/// The bytes that `json` starts with a list of, and the length of that list.
fn read_list(json: &[u8]) -> Option<(Vec<u8>, usize)> {
    let mut bytes = Vec::new();
    let mut rest = json.strip_prefix(b"[")?;
    let digit = |byte: &u8| u16::from(byte - b'0');
    loop {
        let (value, after) = match rest.trim_ascii_start() {
            [a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', after @ ..] => {
                (100 * digit(a) + 10 * digit(b) + digit(c), after)
            }
            [a @ b'0'..=b'9', b @ b'0'..=b'9', after @ ..] => (10 * digit(a) + digit(b), after),
            [a @ b'0'..=b'9', after @ ..] => (digit(a), after),
            _ => return None,
        };
        bytes.push(u8::try_from(value).ok()?);
        let Some(next) = after.strip_prefix(b",") else {
            let unread = after.trim_ascii_start().strip_prefix(b"]")?;
            return Some((bytes, json.len() - unread.len()));
        };
        rest = next;
    }
}

/// Turns the texts that [`into_texts`] made back into lists.
pub(super) fn restored(mut content: Value) -> Value {
    restore(&mut content);
    content
}

fn restore(content: &mut Value) {
    if let Some(text) = content[BYTES].as_str() {
        *content = json!(text.as_bytes());
        return;
    }
    match content {
        Value::Object(fields) => fields.values_mut().for_each(restore),
        Value::Array(items) => items.iter_mut().for_each(restore),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lists_of_bytes_in_the_hosts_fields_change_and_they_come_back() {
        let event = json!({
            "first": {"output": "é\"\n".as_bytes(), "stderr": [], "lines": [1, 2]},
            "second": {"output": "é\"\n".as_bytes(), "stdout": [1, 256], "text": r#""output":[65]"#},
            "third": {"stdout": [65], "output": [1.5], "stderr": [1000]},
        });
        for text in [format!("{event}"), format!("{event:#}")] {
            let mut read: Value = serde_json::from_slice(&into_texts(text.as_bytes())).unwrap();
            assert_eq!(read["second"]["output"][BYTES], "é\"\n");
            assert_eq!(read.to_string().matches(BYTES).count(), 3);
            restore(&mut read);
            assert_eq!(read, event);
        }
    }
}
