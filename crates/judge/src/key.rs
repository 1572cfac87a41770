//! The API key.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;

pub(crate) const MAX_KEY_LENGTH: usize = 4096;

/// A key that is safe to put in a header. It never prints itself.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiKey(String);

impl ApiKey {
    /// Trims `text` and checks that what is left could be a key.
    pub fn new(text: &str) -> Result<Self, Error> {
        let key = text.trim();
        let well_formed = (1..=MAX_KEY_LENGTH).contains(&key.len())
            && key.bytes().all(|byte| byte.is_ascii_graphic());
        if well_formed { Ok(Self(key.to_owned())) } else { Err(Error::MalformedKey) }
    }

    /// The key itself, to store it or to teach it to a redactor.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ApiKey(..)")
    }
}
