//! Names and tokens that nobody can guess.

/// `BYTES` random bytes in hexadecimal.
pub fn hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the operating system has a random source");
    data_encoding::HEXLOWER.encode(&bytes)
}
