//! Names and tokens that nobody can guess.

use std::fmt::Write;

/// `BYTES` random bytes in hexadecimal.
pub fn hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the operating system has a random source");
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
