//! Finds and masks secrets.
//!
//! ```
//! use handrail_redact::Redactor;
//!
//! let redactor = Redactor::new().with_file(".env", b"API_KEY=q7Lm2Zx9Rt4Vb8Nc");
//! assert_eq!(redactor.text("DB_PASSWORD=hunter2pass").value, "DB_PASSWORD=[REDACTED:credential]");
//! assert_eq!(redactor.text("got q7Lm2Zx9Rt4Vb8Nc").known.unwrap().to_string(), "API_KEY from .env");
//! assert_eq!(redactor.text("password: String").masks, 0);
//! ```
//!
//! A secret is either [`Known`] (a value that the redactor has learnt, a token in a provider's form, a
//! private key) or a *guess*: a value beside a telling name. A guess is dropped if it is plainly made up, or
//! if the caller's [`Fixtures`] vouch for it.
//!
//! This runs in a fresh process for every tool result, so little is built at run time. One pass
//! looks for *anchors* (`ghp_`, `://`, `pass`) through a table made at compile time, and hands each
//! hit to a small matcher. A matcher sees a bounded window that ends with its line, which keeps the
//! time linear and lets a [`Stream`] give the same result however its input is cut.
//!
//! An agent edits what it reads, so only the secret itself is replaced, line ends stay, and what
//! might be source code is left alone.

mod anchor;
mod bytes;
mod colour;
mod crowd;
mod evidence;
mod find;
mod json;
mod known;
mod made_up;
mod mask;
mod name;
mod scan;
mod stream;
mod value;
mod words;
mod write;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt;
use std::io::{self, Read, Write};
use std::sync::Arc;

use evidence::{Evidence, Match};
pub use evidence::{Known, Origin, Tally};
use known::{KnownValues, learn};
use scan::Scanner;
pub use stream::Stream;
use write::Writer;

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED:credential]";

/// Whether `text` has a line that could be from a private key, though it shows no key's header.
pub fn may_show_part_of_key(text: &str) -> bool {
    let mut ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.any(|end| find::key::fragment(text.as_bytes(), end).is_some()) && !text.contains("-BEGIN ")
}

/// Whether `text` has the mask in the place of a value, rather than in a sentence or in backticks.
pub fn uses_mask_as_value(text: &str) -> bool {
    mask::is_used_as_value(text)
}

/// Whether this line of a credential file may hold a secret. `PORT=3000` and a comment do not.
pub fn is_sensitive_line(line: &str) -> bool {
    learn::is_sensitive(line.as_bytes())
}

/// Text or bytes with their secrets masked.
#[derive(Debug, PartialEq, Eq)]
pub struct Redacted<'a, T: ToOwned<Owned: fmt::Debug> + ?Sized> {
    /// The result, borrowed from the input if nothing was masked.
    pub value: Cow<'a, T>,
    /// How many masks were put in.
    pub masks: usize,
    /// One of the secrets that were no guess.
    pub known: Option<Known>,
}

/// Knows values that only look like secrets, such as the passwords in a project's tests.
pub trait Fixtures: fmt::Debug + Send + Sync {
    /// For each of `guesses`, whether it is such a value. It is asked only when there is a guess.
    fn recognise(&self, guesses: &[&[u8]]) -> Vec<bool>;
}

/// Masks secrets that it recognises by their form, and those that it was told. A clone is cheap.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    known: Arc<KnownValues>,
    allowed: Arc<BTreeSet<Vec<u8>>>,
    fixtures: Option<Arc<dyn Fixtures>>,
}

impl Redactor {
    /// A redactor that knows secrets by their form alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also masks the secrets among these environment variables, wherever they appear.
    #[must_use]
    pub fn with_env<K: AsRef<OsStr>, V: AsRef<OsStr>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        for (name, value) in variables {
            let [name, value] = [name.as_ref(), value.as_ref()].map(OsStr::as_encoded_bytes);
            self.learn(known::ENVIRONMENT, learn::from_variable(name, value));
        }
        self
    }

    /// Also masks the secrets in a credential file, wherever they appear. `source` names the file to a person.
    #[must_use]
    pub fn with_file(mut self, source: &str, content: &[u8]) -> Self {
        self.learn(source, learn::from_file(content));
        self
    }

    /// Also masks each line of the private keys in `content`, wherever it appears.
    #[must_use]
    pub fn with_keys_in(mut self, source: &str, content: &[u8]) -> Self {
        self.learn(source, learn::from_keys(content));
        self
    }

    /// Also masks these passwords wherever they appear, unless they are short or common enough to appear by chance.
    #[must_use]
    pub fn with_secrets<S: AsRef<str>>(mut self, secrets: impl IntoIterator<Item = S>) -> Self {
        for secret in secrets {
            self.learn("Handrail's settings", learn::from_password(secret.as_ref()));
        }
        self
    }

    /// Never masks these values. Call it before the redactor learns any, so that their pieces stay too.
    #[must_use]
    pub fn allowing(mut self, values: impl IntoIterator<Item = String>) -> Self {
        Arc::make_mut(&mut self.allowed).extend(values.into_iter().map(String::into_bytes));
        self
    }

    /// Never masks what would be masked in `content`, which is all made up.
    #[must_use]
    pub fn allowing_all_in(self, content: &str) -> Self {
        let found = scan::find_all(content.as_bytes());
        self.allowing(found.into_iter().filter_map(|it| Some(content.get(it.span)?.to_owned())))
    }

    /// Drops the guesses that `fixtures` recognises.
    #[must_use]
    pub fn with_fixtures(mut self, fixtures: Arc<dyn Fixtures>) -> Self {
        self.fixtures = Some(fixtures);
        self
    }

    /// Masks every guess again, for text that leaves the machine.
    #[must_use]
    pub fn without_fixtures(mut self) -> Self {
        self.fixtures = None;
        self
    }

    /// Masks the secrets in `text`.
    pub fn text<'a>(&self, text: &'a str) -> Redacted<'a, str> {
        let Redacted { value, masks, known } = self.bytes(text.as_bytes());
        let value = match value {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(bytes) => Cow::Owned(into_text(bytes)),
        };
        Redacted { value, masks, known }
    }

    /// Masks the secrets in `bytes`, which need not be UTF-8.
    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Redacted<'a, [u8]> {
        self.mask(bytes, None)
    }

    /// Masks the secrets in every string and key of `value`, and the values of secret-named keys.
    /// Images and other encoded payloads stay.
    pub fn json(&self, value: &mut serde_json::Value) -> Tally {
        let mut walk = json::Walk { redactor: self, tally: Tally::default() };
        walk.value(value, None);
        walk.tally
    }

    /// The values in `text` that are masked on a guess alone.
    pub fn guesses<'a>(&self, text: &'a str) -> Vec<&'a [u8]> {
        let text = text.as_bytes();
        let matches = Scanner::default().scan(text, text.len(), &self.known);
        let (guesses, known): (Vec<_>, Vec<_>) =
            matches.into_iter().partition(|found| found.evidence == Evidence::Guess);
        let mut known_starts: Vec<_> = known.iter().map(|found| found.span.start).collect();
        known_starts.sort_unstable();
        let holds_known = |guess: &Match| {
            let next = known_starts.partition_point(|&start| start < guess.span.start);
            known_starts.get(next).is_some_and(|start| guess.span.contains(start))
        };
        guesses.into_iter().filter(|it| !holds_known(it)).map(|it| &text[it.span]).collect()
    }

    /// Starts masking input that arrives in pieces.
    pub fn stream(&self) -> Stream {
        Stream::new(self.clone())
    }

    /// Copies `reader` to `writer`, passing each line on as soon as it ends. Returns the number of masks.
    pub fn copy(&self, mut reader: impl Read, mut writer: impl Write) -> io::Result<usize> {
        let mut stream = self.stream();
        let mut input = vec![0; 1 << 16];
        let mut output = Vec::new();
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
        let tally = stream.finish(&mut output);
        pass_on(&mut output)?;
        Ok(tally.masks)
    }

    fn learn(&mut self, source: &str, learnt: Vec<learn::Learnt>) {
        for secret in learnt.into_iter().filter(|it| !self.allowed.contains(&it.value)) {
            Arc::make_mut(&mut self.known).add(secret, source);
        }
    }

    /// Masks the secrets in `text`, and one more that the caller has `found` in it.
    fn mask<'a>(&self, text: &'a [u8], found: Option<Match>) -> Redacted<'a, [u8]> {
        let mut writer = Writer::default();
        let mut plain = Cow::Borrowed(text);
        if found.is_none() && memchr::memchr(colour::ESCAPE, text).is_some() {
            let mut stripped = Vec::with_capacity(text.len());
            writer.colours.strip(text, &mut stripped);
            writer.colours.finish(&mut stripped);
            plain = Cow::Owned(stripped);
        }
        let mut matches = Scanner::default().scan(&plain, plain.len(), &self.known);
        matches.extend(found);
        self.drop_excused(&plain, &mut matches);
        if matches.is_empty() {
            return Redacted { value: Cow::Borrowed(text), masks: 0, known: None };
        }
        let mut output = Vec::with_capacity(text.len());
        writer.write(&plain, plain.len(), &mut matches, &mut output);
        let Tally { masks, known } = writer.tally(&self.known);
        Redacted { value: Cow::Owned(output), masks, known }
    }

    /// The secrets to mask that `scanner` finds in `text` before `until`.
    fn scan(&self, scanner: &mut Scanner, text: &[u8], until: usize) -> Vec<Match> {
        let mut matches = scanner.scan(text, until, &self.known);
        self.drop_excused(text, &mut matches);
        matches
    }

    /// Drops the matches that are allowed, and the guesses that are fixtures.
    fn drop_excused(&self, text: &[u8], matches: &mut Vec<Match>) {
        matches.retain(|found| !self.allowed.contains(&text[found.span.clone()]));
        let Some(fixtures) = &self.fixtures else { return };
        let is_guess = |found: &Match| found.evidence == Evidence::Guess;
        let guesses: Vec<_> =
            matches.iter().filter(|it| is_guess(it)).map(|it| &text[it.span.clone()]).collect();
        if !guesses.is_empty() {
            let mut is_fixture = fixtures.recognise(&guesses).into_iter();
            matches.retain(|found| !is_guess(found) || is_fixture.next() != Some(true));
        }
    }
}

/// Masked text. Only a piece of a secret can end inside a character.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into_owned())
}
