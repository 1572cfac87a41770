//! Answering sudo on a terminal.

use crate::pool::Input;
use crate::{Secret, Target};

/// The key that ends a terminal's input.
pub(super) const END_OF_INPUT: u8 = 0x04;
/// How sudo and sudo-rs turn a password down.
const REJECTION: &[u8] = b"try again";
/// The rejection and its line ends, with room to spare.
const REJECTION_BYTES: usize = 80;

/// Types the password for one command, but not again once sudo has turned it down: each wrong
/// try counts towards locking the account.
pub(super) struct SudoAnswers {
    password: Option<Secret>,
    keyboard: Input,
    /// The start of what was printed since the last answer.
    reply: Option<Vec<u8>>,
}

impl SudoAnswers {
    pub fn new(target: &Target, keyboard: Input) -> Self {
        Self { password: target.sudo_password.clone(), keyboard, reply: None }
    }

    pub fn note_output(&mut self, bytes: &[u8]) {
        if let Some(reply) = &mut self.reply {
            reply.extend(bytes.iter().take(REJECTION_BYTES - reply.len()));
        }
    }

    /// Answers a prompt that sudo has just printed.
    pub fn answer(&mut self) {
        let reply = self.reply.replace(Vec::new()).unwrap_or_default();
        if memchr::memmem::find(&reply, REJECTION).is_some() {
            self.password = None;
        }
        let keys = match &self.password {
            Some(password) => format!("{}\n", password.expose()).into_bytes(),
            None => vec![END_OF_INPUT],
        };
        let _ = self.keyboard.send(keys);
    }
}
