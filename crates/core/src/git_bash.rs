//! The folders that Git Bash mounts on Windows.

/// Where a path that Git Bash spells from `/` really starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mount {
    /// `/tmp`, which is the user's temporary folder.
    Temp,
    /// `/c` or `/cygdrive/c`, with the drive's letter in upper case.
    Drive(char),
}

impl Mount {
    /// The mount at which `path` starts, and the rest, which is empty or starts with a separator.
    pub fn split(path: &str) -> Option<(Self, &str)> {
        let below_root = path.strip_prefix("/cygdrive/").or_else(|| path.strip_prefix('/'))?;
        let name = below_root.split(['/', '\\']).next()?;
        let mount = match name.as_bytes() {
            b"tmp" => Self::Temp,
            [letter] if letter.is_ascii_alphabetic() => {
                Self::Drive(letter.to_ascii_uppercase().into())
            }
            _ => return None,
        };
        Some((mount, &below_root[name.len()..]))
    }
}
