//! A call's arguments.

use handrail_guard::config::ssh::parse_bool;
use rmcp::model::JsonObject;
use serde_json::Value;

use crate::tool_error::{Result, ToolError};

/// Typed access to the arguments of one call.
///
/// A value of the wrong type is refused rather than ignored: a dropped `directory` or `connectionName` would run the
/// command somewhere else. Models often quote numbers and booleans, so those are read from text too.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a JsonObject);

impl<'a> Arguments<'a> {
    /// Text exactly as given.
    pub fn raw_text(self, name: &str) -> Result<Option<&'a str>> {
        self.read(name, "a string", Value::as_str)
    }

    /// Text that is not blank.
    pub fn text(self, name: &str) -> Result<Option<&'a str>> {
        let text = self.read(name, "a string without NUL", text_without_nul)?;
        Ok(text.filter(|text| !text.trim().is_empty()))
    }

    pub fn required_text(self, name: &str) -> Result<&'a str> {
        self.text(name)?.ok_or_else(|| ToolError::invalid(format!("`{name}` is required")))
    }

    pub fn texts(self, name: &str) -> Result<Vec<&'a str>> {
        let all = |value: &'a Value| value.as_array()?.iter().map(text_without_nul).collect();
        Ok(self.read(name, "an array of strings without NUL", all)?.unwrap_or_default())
    }

    pub fn switch(self, name: &str) -> Result<bool> {
        let switch = |value: &Value| value.as_bool().or_else(|| parse_bool(value.as_str()?));
        Ok(self.read(name, "true or false", switch)?.unwrap_or(false))
    }

    /// A number, rounded up. A negative one counts as absent.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "not negative, and the cast saturates"
    )]
    pub fn number(self, name: &str) -> Result<Option<u64>> {
        let number = self.read(name, "a number", |value| {
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
        })?;
        Ok(number.filter(|number| *number >= 0.0).map(|number| number.ceil() as u64))
    }

    /// A whole number of either sign.
    pub fn integer(self, name: &str) -> Result<Option<i64>> {
        self.read(name, "a whole number", |value| {
            value.as_i64().or_else(|| value.as_str()?.trim().parse().ok())
        })
    }

    /// As [`Self::number`], where zero counts as absent too.
    pub fn positive(self, name: &str) -> Result<Option<u64>> {
        Ok(self.number(name)?.filter(|number| *number > 0))
    }

    fn read<T>(
        self,
        name: &str,
        kind: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        match self.0.get(name) {
            Some(value) if !value.is_null() && value != "" => {
                let wrong = || ToolError::invalid(format!("`{name}` must be {kind}"));
                convert(value).map(Some).ok_or_else(wrong)
            }
            _ => Ok(None),
        }
    }
}

fn text_without_nul(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.contains('\0'))
}
