//! A reply as the bytes and the exit code that carry it.

use std::io::{self, Write};
use std::process;

use handrail_hosts::Reply;

/// The exit code that hosts take as a refusal.
const REFUSED: i32 = 2;

pub struct Output {
    pub text: String,
    /// A failure goes to standard error.
    pub is_failure: bool,
}

impl From<Reply> for Output {
    fn from(reply: Reply) -> Self {
        match reply {
            Reply::Silent => Self { text: String::new(), is_failure: false },
            Reply::Json(json) => Self { text: format!("{json}\n"), is_failure: false },
            Reply::Failure(message) => Self { text: format!("{message}\n"), is_failure: true },
        }
    }
}

impl Output {
    pub fn exit_code(&self) -> i32 {
        if self.is_failure { REFUSED } else { 0 }
    }

    pub fn send(&self) -> io::Result<()> {
        let bytes = self.text.as_bytes();
        if self.is_failure { io::stderr().write_all(bytes) } else { io::stdout().write_all(bytes) }
    }

    pub fn send_and_exit(&self) -> ! {
        process::exit(self.send().map_or(REFUSED, |()| self.exit_code()))
    }
}
