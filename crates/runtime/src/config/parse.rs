//! Text to settings, with errors that point at the place.

use handrail_guard::config::likely_spelling;
use handrail_guard::text::escaped;
use serde::de::DeserializeOwned;

use super::ConfigFile;
use crate::Error;

impl ConfigFile {
    pub(super) fn read_toml<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(self.body()).map_err(|error| {
            let before = error.span().and_then(|span| self.body().get(..span.start));
            self.error_at(before.map(position_after), with_spelling(error.message()))
        })
    }

    pub(super) fn read_json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // Serde would read a list as the settings in their order.
        if self.body().trim_start().starts_with('[') {
            return Err(self.error("expected an object, found a list"));
        }
        serde_json::from_str(self.body()).map_err(|error| {
            let (line, column, message) = (error.line(), error.column(), error.to_string());
            let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
            let fault = if error.is_data() {
                with_spelling(message)
            } else {
                format!("not valid JSON (which has no comments): {message}")
            };
            self.error_at(Some((line, column.max(1))), fault)
        })
    }

    pub(super) fn error(&self, fault: impl Into<String>) -> Error {
        self.error_at(None, fault.into())
    }

    /// The `fault` must never quote the line, which may hold a password.
    fn error_at(&self, position: Option<(usize, usize)>, fault: String) -> Error {
        Error::Config { path: self.path.clone(), position, fault }
    }
}

fn position_after(before: &str) -> (usize, usize) {
    let column = before.chars().rev().take_while(|character| *character != '\n').count();
    (before.matches('\n').count() + 1, column + 1)
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`" to name the likely one.
pub(super) fn with_spelling(message: &str) -> String {
    let message = escaped(message.trim())
        .replace("expected f64", "expected a number")
        .replace("unknown field", "unknown key")
        .replace("unknown variant", "unknown value");
    if let Some((fault, known)) = message.split_once(", expected")
        && fault.starts_with("unknown ")
        && let Some(written) = fault.split('`').nth(1)
        && let Some(likely) = likely_spelling(written, known.split('`').skip(1).step_by(2))
    {
        return format!("{fault}; did you mean `{likely}`?");
    }
    message
}
