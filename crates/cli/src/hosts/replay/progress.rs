//! A progress bar. The usual libraries need `libm`, which every hook would then have to load.

use std::io::{self, IsTerminal};

const WIDTH: usize = 50;

/// Shows how much of a job's bytes have been read, on a terminal only, and clears itself.
pub struct Progress {
    total: u64,
    done: u64,
    shown_percent: Option<usize>,
    is_visible: bool,
}

impl Progress {
    pub fn new(total: u64) -> Self {
        let is_visible = io::stderr().is_terminal();
        Self { total: total.max(1), done: 0, shown_percent: None, is_visible }
    }

    pub fn advance(&mut self, bytes: usize) {
        self.done += bytes as u64;
        let percent = (self.done * 100 / self.total).min(100) as usize;
        if self.is_visible && self.shown_percent != Some(percent) {
            self.shown_percent = Some(percent);
            eprint!("\r[{:WIDTH$}] {percent:3}%", "#".repeat(percent * WIDTH / 100));
        }
    }

    /// Frees the line for a message. The next advance draws the bar again.
    pub fn clear(&mut self) {
        if self.shown_percent.take().is_some() {
            eprint!("\r{:1$}\r", "", WIDTH + "[] 100%".len());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
