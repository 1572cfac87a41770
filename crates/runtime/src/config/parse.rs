//! Text to settings, with errors that point at the place.

use handrail_guard::config::likely_spelling;
use handrail_guard::text::escaped;
use serde::de::DeserializeOwned;

const NOT_JSON: &str = "not valid JSON (which has no comments)";

#[derive(Debug, Clone, Copy)]
pub(super) enum Format {
    Toml,
    Json,
}

/// What is wrong with a text. It never quotes the line, which may hold a password.
#[derive(Debug)]
pub(super) struct Fault {
    pub(super) position: Option<(usize, usize)>,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { position: None, message: message.into() }
    }
}

impl Format {
    pub(super) fn parse<T: DeserializeOwned>(self, text: &str) -> Result<T, Fault> {
        match self {
            Self::Toml => toml::from_str(text).map_err(|error| Fault {
                position: error.span().and_then(|span| text.get(..span.start)).map(position_after),
                message: with_spelling(error.message()),
            }),
            // Serde would read a list as the settings in their order.
            Self::Json if text.trim_start().starts_with('[') => {
                Err(Fault::new("expected an object, found a list"))
            }
            Self::Json => serde_json::from_str(text).map_err(|error| {
                let (line, column, message) = (error.line(), error.column(), error.to_string());
                let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
                let message = if error.is_data() {
                    with_spelling(message)
                } else {
                    format!("{NOT_JSON}: {message}")
                };
                Fault { position: Some((line, column.max(1))), message }
            }),
        }
    }
}

fn position_after(before: &str) -> (usize, usize) {
    (
        before.matches('\n').count() + 1,
        before.chars().rev().take_while(|character| *character != '\n').count() + 1,
    )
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
