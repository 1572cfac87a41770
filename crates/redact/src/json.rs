//! Masking inside JSON values.

use std::borrow::Cow;
use std::mem;

use serde_json::{Map, Value};

use crate::bytes::{Bytes, is_base64};
use crate::evidence::{Match, Tally};
use crate::find::assignment;
use crate::name::Name;
use crate::value::{self, Syntax};
use crate::{MASK, Redacted, Redactor};

/// One pass through a JSON value.
pub(crate) struct Walk<'a> {
    pub(crate) redactor: &'a Redactor,
    pub(crate) tally: Tally,
}

impl Walk<'_> {
    /// Masks `value`, which is stored under a key that says `name` about it.
    pub(crate) fn value(&mut self, value: &mut Value, name: Option<Name>) {
        match value {
            Value::String(text) => self.string(text, name),
            Value::Array(items) => self.items(items, name),
            Value::Object(fields) => {
                self.fields(fields, name);
                self.keys(fields);
            }
            Value::Number(number) if name == Some(Name::Password) => {
                let mut digits = number.to_string();
                if value::is_secret(digits.as_bytes(), Name::Password, Syntax::Data) {
                    self.string(&mut digits, name);
                }
                if digits == MASK {
                    *value = digits.into();
                }
            }
            Value::Number(_) | Value::Bool(_) | Value::Null => {}
        }
    }

    fn string(&mut self, text: &mut String, name: Option<Name>) {
        let named =
            name.and_then(|name| assignment::in_string(text.as_bytes(), name, Syntax::Data));
        let Redacted { value, masks, known } =
            self.redactor.mask(text.as_bytes(), named.map(Match::guess));
        self.tally.add(Tally { masks, known });
        if let Cow::Owned(masked) = value {
            *text = crate::into_text(masked);
        }
    }

    fn items(&mut self, items: &mut [Value], name: Option<Name>) {
        // As in `["--password", …]`.
        let mut option = None;
        for item in items {
            let text = item.as_str().unwrap_or_default().as_bytes();
            let is_option = text.starts_with(b"--") && !text.has_any(b"= ");
            let next_option = if is_option { Name::of(text) } else { None };
            self.value(item, if is_option { None } else { option.or(name) });
            option = next_option;
        }
    }

    fn fields(&mut self, fields: &mut Map<String, Value>, name: Option<Name>) {
        let is_media = is_media(fields);
        // As in `{"name": "DB_PASSWORD", "value": …}` and `{"password": {"value": …}}`.
        let label = ["name", "Name", "key", "Key"]
            .iter()
            .find_map(|key| Name::of(fields.get(*key)?.as_str()?.as_bytes()));
        for (key, value) in fields {
            let key = key.as_bytes();
            let may_be_payload = key == b"base64" || (is_media && key.is_one_of("data blob"));
            if may_be_payload && value.as_str().is_some_and(|text| text.bytes().all(is_base64)) {
                continue;
            }
            self.value(value, if key.is_one_of("value") { label.or(name) } else { Name::of(key) });
        }
    }

    fn keys(&mut self, fields: &mut Map<String, Value>) {
        if fields.keys().all(|key| self.redactor.text(key).masks == 0) {
            return;
        }
        for (index, (mut key, value)) in mem::take(fields).into_iter().enumerate() {
            self.string(&mut key, None);
            // Two secrets have one mask, and neither entry may be lost.
            while fields.contains_key(&key) {
                key = format!("{key} {index}");
            }
            fields.insert(key, value);
        }
    }
}

fn is_media(fields: &Map<String, Value>) -> bool {
    let kind = fields.get("type").and_then(Value::as_str).unwrap_or_default();
    kind.as_bytes().is_one_of("image audio base64")
        || ["mimeType", "mime_type", "media_type", "mediaType"]
            .iter()
            .any(|key| fields.contains_key(*key))
}
