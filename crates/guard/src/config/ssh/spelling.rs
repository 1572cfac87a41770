//! Brings keys as people and 2native-ssh-mcp write them into the one spelling that the types have.

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use serde_json::{Map, Value};

use super::AlgorithmLists;
use super::values::items;
use crate::config::likely_spelling;

/// Settings by key.
pub type Table = Map<String, Value>;

/// Other names for keys.
const ALIASES: [(&str, &str); 8] = [
    ("user", "username"),
    ("alias", "aliases"),
    ("desc", "description"),
    ("role", "business"),
    ("note", "notes"),
    ("caveats", "notes"),
    ("whitelist", "commandWhitelist"),
    ("blacklist", "commandBlacklist"),
];
/// Lists that restrict, of which no part may be lost when they are given twice.
const CUMULATIVE: [&str; 2] = ["commandBlacklist", "approvalPatterns"];
/// Keys of 2native-ssh-mcp that mean nothing here, with what their user should know.
const DROPPED: [(&str, Option<&str>); 3] = [
    ("name", None),
    ("commandLogFlushMs", None),
    ("commandLogDir", Some("is not used: commands go to Handrail's audit log")),
];

/// What a key that means nothing leads to.
pub enum UnknownKeys<'a> {
    /// An error.
    Refuse,
    /// A warning, since files written for 2native-ssh-mcp may hold any.
    Warn(&'a mut dyn FnMut(&str)),
}

pub(super) fn is_comment(key: &str) -> bool {
    key.starts_with(['$', '_', '/'])
}

/// Whether `written` is a spelling of `key`.
fn means(written: &str, key: &str) -> bool {
    let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(written));
    key.eq_ignore_ascii_case(alias.map_or(written, |(_, meant)| meant))
}

/// Sets `key`. A list that restricts adds to the one that `table` has, and any other value replaces it.
pub fn set(table: &mut Table, key: &str, mut value: Value) {
    if let Some(earlier) = table.get(key)
        && CUMULATIVE.iter().any(|list| means(key, list))
    {
        value = [earlier, &value].into_iter().flat_map(items).collect();
    }
    table.insert(key.to_owned(), value);
}

/// Splits `table` into the keys of `T`, in their own spelling, and the rest.
pub(super) fn take_keys_of<T: DeserializeOwned>(table: Table) -> (Table, Table) {
    let keys = keys_of::<T>();
    let (mut taken, mut rest) = (Table::new(), Table::new());
    for (written, value) in table {
        let is_unset = value.is_null() || value == "" || value == Value::Array(Vec::new());
        let Some(key) = keys.iter().find(|key| means(&written, key)) else {
            rest.insert(written, value);
            continue;
        };
        // Of two spellings of any other key, the first counts.
        if !is_unset && (CUMULATIVE.contains(key) || !taken.contains_key(*key)) {
            set(&mut taken, key, value);
        }
    }
    (taken, rest)
}

/// `table` with only the keys of `T`, in their own spelling.
pub(super) fn normalize<T: DeserializeOwned>(
    place: &str,
    table: Table,
    unknown: &mut UnknownKeys<'_>,
) -> Result<Table, String> {
    if let UnknownKeys::Warn(warn) = unknown
        && table.get("commandWhitelist").and_then(Value::as_array).is_some_and(Vec::is_empty)
    {
        warn(&format!("{place}: `commandWhitelist` is empty, and so forbids nothing"));
    }
    let (mut known, rest) = take_keys_of::<T>(table);
    if let Some(Value::Object(lists)) = known.get_mut("algorithms") {
        *lists = normalize::<AlgorithmLists>(place, std::mem::take(lists), unknown)?;
    }
    for key in rest.keys().filter(|key| !is_comment(key)) {
        let dropped = DROPPED.iter().find(|(dropped, _)| dropped.eq_ignore_ascii_case(key));
        let problem = match (dropped, likely_spelling(key, keys_of::<T>().iter().copied())) {
            (Some((_, None)), _) => continue,
            (Some((_, Some(note))), _) => (*note).to_owned(),
            (None, Some(likely)) => format!("is not a known setting; did you mean `{likely}`?"),
            (None, None) => "is not a known setting".to_owned(),
        };
        let message = format!("{place}: `{key}` {problem}");
        match unknown {
            UnknownKeys::Warn(warn) => warn(&message),
            UnknownKeys::Refuse if dropped.is_some() => {}
            UnknownKeys::Refuse => return Err(message),
        }
    }
    Ok(known)
}

/// Reads a table, or names the first key whose value is wrong.
pub(super) fn read<T: DeserializeOwned>(place: &str, table: &Table) -> Result<T, String> {
    T::deserialize(table).map_err(|whole| {
        let fault = table.iter().find_map(|(key, value)| {
            let alone = Table::from_iter([(key.clone(), value.clone())]);
            T::deserialize(alone).err().map(|error| format!("`{key}` {error}"))
        });
        format!("{place}: {}", fault.unwrap_or_else(|| whole.to_string()))
    })
}

/// The names of the fields of a struct, or the variants of an enum, which serde hands to a deserializer.
pub(super) fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut keys: &[&str] = &[];
    T::deserialize(KeyCollector(&mut keys)).ok();
    keys
}

struct KeyCollector<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for KeyCollector<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only the keys are wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_struct(name, variants, visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}
