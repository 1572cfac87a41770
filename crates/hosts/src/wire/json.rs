//! JSON as JavaScript hosts write it.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Parses one JSON text.
///
/// A host that cuts a long output in the middle of an emoji writes half a surrogate pair, which
/// is no reason to refuse the event: it is read as the replacement character.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(bytes).or_else(|error| match without_lone_surrogates(bytes) {
        Some(mended) => serde_json::from_slice(&mended),
        None => Err(error),
    })
}

/// A copy of `json` with its unpaired surrogate escapes replaced, if it has any.
fn without_lone_surrogates(json: &[u8]) -> Option<Vec<u8>> {
    const ESCAPE: usize = r"\uD800".len();
    let unit = |at: usize| {
        let digits = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = None;
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match (unit(at), unit(at + ESCAPE)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE,
            (Some(0xD800..=0xDFFF), _) => {
                let copy: &mut Vec<u8> = mended.get_or_insert_with(|| json.to_vec());
                copy[at..at + ESCAPE].copy_from_slice(br"\uFFFD");
                ESCAPE
            }
            _ => 2,
        };
    }
    mended
}

/// The elements of an array. Any other value has none.
pub fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// The elements of an array, or else the value itself.
pub fn one_or_many(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}

/// Whether `json` holds more than `limit` values, each of which takes far more memory than text.
pub fn has_more_values_than(json: &[u8], limit: usize) -> bool {
    let (mut values, mut at) = (1, 0);
    while json.len() > limit && values <= limit && at < json.len() {
        match json[at] {
            b',' | b'[' | b'{' => values += 1,
            b'"' => at = end_of_string(json, at + 1),
            _ => {}
        }
        at += 1;
    }
    values > limit
}

/// The position of the first unescaped quote from `at` on.
fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json[at + offset] == b'"' {
            return at + offset;
        }
        at += offset + 2;
    }
    json.len()
}

/// The string after the first `"key":` in a text that may be broken or cut off.
pub fn sniff<'a>(json: &'a [u8], key: &str) -> Option<&'a str> {
    let key = format!("\"{key}\"");
    memchr::memmem::find_iter(json, &key).find_map(|at| {
        let rest = json[at + key.len()..].trim_ascii_start().strip_prefix(b":")?;
        let rest = rest.trim_ascii_start().strip_prefix(b"\"")?;
        str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
    })
}

/// The text that a model reads in a result: a string, or the text of its content blocks.
/// A result of any other shape is given as JSON.
pub fn readable(result: &Value) -> String {
    match result {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(readable).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => match fields.get("text").or_else(|| fields.get("content")) {
            Some(inner) => readable(inner),
            None => result.to_string(),
        },
        Value::Bool(_) | Value::Number(_) => result.to_string(),
    }
}

/// The text blocks of a message, without its reasoning, images and tool calls.
pub fn spoken(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let blocks = items(content).filter(|block| block["type"] == "text");
    blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

/// An object of the fields that are not null, since hosts read a missing field as "unchanged".
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_a_replacement_character() {
        let text: String = parse(br#""\ud83d\ude00 \ud83d \ude00 \\ud83d \ud83d""#).unwrap();
        assert_eq!(text, "😀 \u{fffd} \u{fffd} \\ud83d \u{fffd}");
    }

    #[test]
    fn only_what_is_outside_strings_counts_as_values() {
        let json = br#"{"a": "\",[{,\\", "b": [1, 2]}"#;
        assert_eq!([4, 5].map(|limit| has_more_values_than(json, limit)), [true, false]);
    }

    #[test]
    fn a_key_is_found_in_a_cut_off_text_but_not_inside_a_string() {
        let json = br#"{"text":"\"name\":\"inner\"","other":"name", "name" : "outer","rest":"#;
        assert_eq!(sniff(json, "name"), Some("outer"));
        assert_eq!(sniff(json, "rest"), None);
    }
}
