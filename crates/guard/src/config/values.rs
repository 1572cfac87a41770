//! Single values that check themselves.

use std::collections::BTreeMap;
use std::fmt;

use regex_lite::Regex;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn likely_spelling<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    let scored =
        candidates.into_iter().map(|it| (strsim::jaro_winkler(&plain(word), &plain(it)), it));
    let (score, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then_some(best)
}

/// A whole number within bounds, which may be written as a string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Count<const MIN: u32, const MAX: u32 = { u32::MAX }>(u32);

impl<const MIN: u32, const MAX: u32> Count<MIN, MAX> {
    pub(crate) const fn of<const N: u32>() -> Self {
        const { assert!(MIN <= N && N <= MAX) };
        Self(N)
    }

    /// The number.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Count<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let written =
            value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        let number = written.strip_suffix(".0").unwrap_or(&written).parse().ok();
        number.filter(|number| (MIN..=MAX).contains(number)).map(Self).ok_or_else(|| {
            de::Error::custom(match MAX {
                u32::MAX => format!("expected a whole number of at least {MIN}, found {value}"),
                _ if MIN == MAX => format!("expected {MIN}, found {value}"),
                _ => format!("expected a whole number from {MIN} to {MAX}, found {value}"),
            })
        })
    }
}

/// A probability above 0 and up to 1.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("exclusiveMinimum" = 0, "maximum" = 1)))]
#[serde(try_from = "f64")]
pub struct Probability(f64);

impl Probability {
    pub(crate) const HIGH: Self = Self(0.9);
    pub(crate) const FAIRLY_HIGH: Self = Self(0.85);

    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Probability {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if value > 0.0 && value <= 1.0 {
            return Ok(Self(value));
        }
        Err(format!("expected a number above 0 and up to 1, found {value}"))
    }
}

/// Text that is not blank, of at most `MAX` characters.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Text<const MAX: usize>(String);

impl<const MAX: usize> Text<MAX> {
    pub(crate) fn known(text: &'static str) -> Self {
        Self(text.into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<const MAX: usize> TryFrom<String> for Text<MAX> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.chars().count() {
            _ if text.trim().is_empty() => Err("this text must not be blank".into()),
            length if length > MAX => {
                Err(format!("this text has {length} characters, over the limit of {MAX}"))
            }
            _ => Ok(Self(text)),
        }
    }
}

/// A regular expression, which matches anywhere unless it is anchored.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Text<2000>")]
pub struct Pattern(#[cfg_attr(test, schemars(with = "String"))] Regex);

impl Pattern {
    pub(crate) fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl TryFrom<Text<2000>> for Pattern {
    type Error = String;

    fn try_from(Text(text): Text<2000>) -> Result<Self, String> {
        Regex::new(&text)
            .map(Self)
            .map_err(|error| format!("`{text}` is not a valid regular expression: {error}"))
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.as_str())
    }
}

/// A pattern for paths, with `*`, `**`, `?`, `[a-z]` and `{a,b}`.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Text<2000>")]
pub struct Glob(String);

impl Glob {
    /// The pattern.
    pub fn as_str(&self) -> &str {
        self.0.trim_start_matches("./")
    }

    /// Whether the whole `path` matches. A pattern that ends in `/` covers all that is in that folder.
    pub fn matches(&self, path: &std::path::Path) -> bool {
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let content = if self.0.ends_with('/') { "**" } else { "" };
        fast_glob::glob_match([self.as_str(), content].concat(), path)
    }
}

impl TryFrom<Text<2000>> for Glob {
    type Error = String;

    fn try_from(Text(text): Text<2000>) -> Result<Self, String> {
        fast_glob::validate(&text)
            .map_err(|error| format!("`{text}` is not a valid glob: {error}"))?;
        Ok(Self(text))
    }
}

/// The id of a hang or risk rule, as `handrail rules` lists it.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct BuiltinRuleId(String);

impl BuiltinRuleId {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for BuiltinRuleId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let known = || handrail_commands::Rule::ALL.iter().map(|rule| rule.id());
        if known().any(|known| known == id) {
            return Ok(Self(id));
        }
        Err(match likely_spelling(&id, known()) {
            Some(likely) => format!("unknown rule `{id}`; did you mean `{likely}`?"),
            None => format!("unknown rule `{id}`"),
        })
    }
}

/// Reads a map, refusing a key given twice, which JSON parsers would let overwrite the first.
pub(super) fn unique_keys<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, Count<0>>, D::Error> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = BTreeMap<String, Count<0>>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a table of tool names and limits")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
            let mut entries = BTreeMap::new();
            while let Some((Text::<100>(key), limit)) = access.next_entry()? {
                if entries.insert(key.clone(), limit).is_some() {
                    return Err(de::Error::custom(format!("duplicate key `{key}`")));
                }
            }
            Ok(entries)
        }
    }

    deserializer.deserialize_map(Entries)
}
