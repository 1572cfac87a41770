//! Finds and masks secrets.
//!
//! ```
//! use handrail_redact::Redactor;
//!
//! let redactor = Redactor::new().with_env(std::env::vars_os());
//! assert_eq!(redactor.text("DB_PASSWORD=hunter2pass").value, "DB_PASSWORD=[REDACTED:credential]");
//! assert_eq!(redactor.text("password: String").masks, 0);
//! ```
//!
//! This runs in a fresh process for every tool result, so nothing is built at run time. One pass
//! looks for *anchors* (`ghp_`, `://`, `pass`) through a table made at compile time, and hands each
//! hit to a small matcher. A matcher sees a bounded window that ends with its line, which keeps the
//! time linear and lets a [`Stream`] give the same result however its input is cut.
//!
//! An agent edits what it reads, so only the secret itself is replaced, line ends stay, and what
//! might be source code is left alone.

mod anchor;
mod bytes;
mod find;
mod json;
mod known;
mod name;
mod scan;
mod stream;
mod value;

use std::{
    borrow::Cow,
    ffi::OsStr,
    io::{self, Read, Write},
};

use known::KnownSecrets;
use scan::Scanner;
pub use stream::Stream;

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED:credential]";

/// Whether `text` holds the mask, and so would lose a real value if it were written back.
pub fn contains_mask(text: &str) -> bool {
    text.contains(MASK)
}

/// Text or bytes with their secrets masked.
#[derive(Debug, PartialEq, Eq)]
pub struct Redacted<'a, T: ToOwned<Owned: std::fmt::Debug> + ?Sized> {
    /// The result, borrowed from the input if nothing was masked.
    pub value: Cow<'a, T>,
    /// How many masks were put in.
    pub masks: usize,
}

/// Masks secrets that it recognises by their form, and those that it was told.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    known: KnownSecrets,
}

impl Redactor {
    /// A redactor that knows secrets by their form alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also masks the random-looking values of secret-named variables, wherever they appear.
    #[must_use]
    pub fn with_env<K: AsRef<OsStr>, V: AsRef<OsStr>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        for (name, value) in variables {
            self.known.add_variable(name.as_ref(), value.as_ref());
        }
        self
    }

    /// Also masks these values wherever they appear, unless they are short enough to appear by chance.
    #[must_use]
    pub fn with_secrets<S: AsRef<str>>(mut self, secrets: impl IntoIterator<Item = S>) -> Self {
        for secret in secrets {
            self.known.add_secret(secret.as_ref());
        }
        self
    }

    /// Masks the secrets in `text`.
    pub fn text<'a>(&self, text: &'a str) -> Redacted<'a, str> {
        let Redacted { value, masks } = self.bytes(text.as_bytes());
        let value = match value {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            // Only a secret longer than the window can end inside a character.
            Cow::Owned(bytes) => Cow::Owned(
                String::from_utf8(bytes)
                    .unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into_owned()),
            ),
        };
        Redacted { value, masks }
    }

    /// Masks the secrets in `bytes`, which need not be UTF-8.
    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Redacted<'a, [u8]> {
        let mut scanner = Scanner::default();
        scanner.scan(bytes, bytes.len(), &self.known);
        if scanner.found_nothing() {
            return Redacted { value: Cow::Borrowed(bytes), masks: 0 };
        }
        let mut output = Vec::with_capacity(bytes.len());
        let masks = scanner.write(bytes, bytes.len(), &mut output);
        Redacted { value: Cow::Owned(output), masks }
    }

    /// Masks the secrets in every string and key of `value`, and the values of secret-named keys.
    /// Images and other encoded payloads stay. Returns the number of masks.
    pub fn json(&self, value: &mut serde_json::Value) -> usize {
        json::redact(self, value, None)
    }

    /// Starts masking input that arrives in pieces.
    pub fn stream(&self) -> Stream {
        Stream::new(self.known.clone())
    }

    /// Copies `reader` to `writer`, passing each line on as soon as it ends. Returns the number of masks.
    pub fn copy(&self, mut reader: impl Read, mut writer: impl Write) -> io::Result<usize> {
        let mut stream = self.stream();
        let (mut input, mut output) = (vec![0; 1 << 16], Vec::new());
        let mut pass_on = |output: &mut Vec<u8>| {
            writer.write_all(output)?;
            output.clear();
            writer.flush()
        };
        loop {
            match reader.read(&mut input) {
                Ok(0) => break,
                Ok(length) => stream.push(&input[..length], &mut output),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
            pass_on(&mut output)?;
        }
        let masks = stream.finish(&mut output);
        pass_on(&mut output)?;
        Ok(masks)
    }
}
