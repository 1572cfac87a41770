//! Finds the line of a fault in `[ssh]`.
//!
//! The table is read as a whole, because hosts inherit from it, and by then the parser has left
//! the key behind. So a file that was refused is read once more, with each key checked by itself.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::Ssh;

/// Reading a config into this fails at the first key of `[ssh]` that is wrong by itself.
#[derive(Debug, Default, Deserialize)]
#[serde(expecting = "a table of settings")]
pub struct SshKeyCheck {
    #[serde(default, rename = "ssh", deserialize_with = "check_each_key")]
    _ssh: (),
}

fn check_each_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    KeyPath(Vec::new()).deserialize(deserializer)
}

/// The keys that lead from `[ssh]` to a value.
struct KeyPath(Vec<String>);

impl KeyPath {
    /// Whether it leads to `[ssh]`, to `[ssh.hosts]` or to one host.
    fn is_table(&self) -> bool {
        self.0.len() <= 2 && self.0.first().is_none_or(|first| first == "hosts")
    }

    /// Reads an `[ssh]` table that has nothing but `value` at this path.
    fn check<E: de::Error>(&self, value: Value) -> Result<(), E> {
        let mut ssh = self.0.iter().rev().fold(value, |inner, key| json!({key: inner}));
        if let Value::Object(table) = &mut ssh {
            // The one key that is required.
            table.entry("host").or_insert("any".into());
        }
        Ssh::deserialize(ssh).map(drop).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for KeyPath {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.is_table() {
            deserializer.deserialize_any(self)
        } else {
            self.check(Value::deserialize(deserializer)?)
        }
    }
}

impl<'de> Visitor<'de> for KeyPath {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a table of settings")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<(), A::Error> {
        while let Some(key) = table.next_key()? {
            let mut path = self.0.clone();
            path.push(key);
            table.next_value_seed(Self(path))?;
        }
        Ok(())
    }

    /// Text in place of a table may be a comment. Serde's own refusal would also quote it.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.check(text.into())
    }
}
