//! Keeping the sudo password out of output.

use bytes::Bytes;

use crate::Target;

/// Overwrites a secret with as many asterisks, so that offsets stay true.
#[derive(Clone)]
pub(crate) struct Mask {
    secret: Vec<u8>,
    held: Vec<u8>,
}

impl Mask {
    pub fn new(target: &Target) -> Self {
        let secret = match &target.sudo_password {
            Some(password) if target.masks_sudo_password => password.expose(),
            _ => "",
        };
        Self { secret: secret.into(), held: Vec::new() }
    }

    pub fn apply(&self, bytes: &mut [u8]) {
        if !self.secret.is_empty() {
            for start in memchr::memmem::find_iter(bytes, &self.secret).collect::<Vec<_>>() {
                bytes[start..][..self.secret.len()].fill(b'*');
            }
        }
    }

    /// Masks the next part of a stream. What may be the secret's start waits for the next call.
    pub fn pass(&mut self, bytes: Bytes) -> Bytes {
        if self.secret.is_empty() {
            return bytes;
        }
        let mut ready = [&self.held[..], &bytes].concat();
        self.apply(&mut ready);
        let begun = (1..self.secret.len())
            .rfind(|&length| ready.ends_with(&self.secret[..length]))
            .unwrap_or(0);
        self.held = ready.split_off(ready.len() - begun);
        ready.into()
    }

    /// What was held back, once no more output will come.
    pub fn flush(&mut self) -> Bytes {
        std::mem::take(&mut self.held).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_secret_is_masked_however_the_output_is_cut() {
        let stream = b"aabab abac, ababac. aba";
        for size in 1..=stream.len() {
            let mut mask = Mask { secret: b"abac".to_vec(), held: Vec::new() };
            let mut output: Vec<u8> = stream
                .chunks(size)
                .flat_map(|chunk| mask.pass(Bytes::copy_from_slice(chunk)))
                .collect();
            output.extend(mask.flush());
            assert_eq!(output, b"aabab ****, ab****. aba");
        }
    }
}
