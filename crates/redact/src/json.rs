//! Masking inside JSON values.

use std::{borrow::Cow, mem};

use serde_json::{Map, Value};

use crate::{
    MASK, Redactor,
    bytes::{Bytes, is_base64},
    find::assignment,
    name::Name,
    value::{self, Syntax},
};

/// Masks `value`, which is stored under a key that says `name` about it. Returns the number of masks.
pub(crate) fn redact(redactor: &Redactor, value: &mut Value, name: Option<Name>) -> usize {
    match value {
        Value::String(text) => redact_string(redactor, text, name),
        Value::Array(items) => items.iter_mut().map(|item| redact(redactor, item, name)).sum(),
        Value::Object(fields) => {
            redact_fields(redactor, fields, name) + redact_keys(redactor, fields)
        }
        Value::Number(number)
            if name == Some(Name::Password)
                && value::is_secret(
                    number.to_string().as_bytes(),
                    Name::Password,
                    Syntax::Data,
                ) =>
        {
            *value = MASK.into();
            1
        }
        Value::Number(_) | Value::Bool(_) | Value::Null => 0,
    }
}

fn redact_string(redactor: &Redactor, text: &mut String, name: Option<Name>) -> usize {
    let whole = name.and_then(|name| assignment::in_string(text.as_bytes(), name, Syntax::Data));
    let named = whole
        .filter(|span| text.get(span.clone()).is_some())
        .map(|span| text.replace_range(span, MASK));
    let redacted = redactor.text(text);
    let masks = redacted.masks + usize::from(named.is_some());
    if let Cow::Owned(masked) = redacted.value {
        *text = masked;
    }
    masks
}

fn redact_fields(
    redactor: &Redactor,
    fields: &mut Map<String, Value>,
    name: Option<Name>,
) -> usize {
    let is_media = is_media(fields);
    // As in `{"name": "DB_PASSWORD", "value": …}` and `{"password": {"value": …}}`.
    let label = ["name", "Name", "key", "Key"]
        .iter()
        .find_map(|key| Name::of(fields.get(*key)?.as_str()?.as_bytes()));
    let mut masks = 0;
    for (key, value) in fields {
        let key = key.as_bytes();
        let may_be_payload = key == b"base64" || is_media && key.is_one_of("data blob");
        if !(may_be_payload && value.as_str().is_some_and(|text| text.bytes().all(is_base64))) {
            masks += redact(
                redactor,
                value,
                if key.is_one_of("value") { label.or(name) } else { Name::of(key) },
            );
        }
    }
    masks
}

fn is_media(fields: &Map<String, Value>) -> bool {
    let kind = fields.get("type").and_then(Value::as_str).unwrap_or_default();
    kind.as_bytes().is_one_of("image audio base64")
        || ["mimeType", "mime_type", "media_type", "mediaType"]
            .iter()
            .any(|key| fields.contains_key(*key))
}

fn redact_keys(redactor: &Redactor, fields: &mut Map<String, Value>) -> usize {
    let masks = fields.keys().map(|key| redactor.text(key).masks).sum();
    if masks > 0 {
        for (index, (key, value)) in mem::take(fields).into_iter().enumerate() {
            let mut key = redactor.text(&key).value.into_owned();
            // Two secrets have one mask, and neither entry may be lost.
            while fields.contains_key(&key) {
                key = format!("{key} {index}");
            }
            fields.insert(key, value);
        }
    }
    masks
}
