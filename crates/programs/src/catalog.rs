//! Finds programs in the blob that the build script packs.

use std::sync::OnceLock;

use handrail_core::Dialect;
use serde::Deserialize;

use crate::schema::{Case, Program, Subcommand};

include!(concat!(env!("OUT_DIR"), "/index.rs"));
static BLOB: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/programs.bin"));
static DECODED: [OnceLock<Box<KnownProgram>>; OFFSETS.len()] = [const { OnceLock::new() }; _];

/// A program in the catalog. Each of its cases is decoded when it is first needed.
#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'static")]
pub struct KnownProgram {
    /// The facts that hold for every case; its own list of cases is empty.
    pub program: Program,
    pub(crate) cases: Vec<PackedCase>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct PackedCase {
    /// The subcommands of all cases are decoded at once, so they borrow their patterns from the blob.
    #[serde(with = "Subcommand")]
    pub command: Subcommand<&'static str>,
    bytes: &'static [u8],
    #[serde(skip)]
    decoded: OnceLock<Box<Case>>,
}

impl KnownProgram {
    /// Every case, whatever its subcommand.
    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().map(PackedCase::get)
    }
}

impl PackedCase {
    pub fn get(&self) -> &Case {
        self.decoded.get_or_init(|| decode(self.bytes))
    }
}

/// The name by which a command word is known: no folder, version tag or Windows extension.
pub fn plain_name(word: &str) -> String {
    let is_scoped_package = word.starts_with('@');
    let file =
        if is_scoped_package { word } else { word.rsplit(['/', '\\']).next().unwrap_or(word) };
    let untagged = match file.rsplit_once('@') {
        Some((name, _version)) if !name.is_empty() => name,
        _ => file,
    };
    let mut name = untagged.to_ascii_lowercase();
    if let Some((stem, "exe" | "cmd" | "bat" | "ps1" | "com")) = name.rsplit_once('.') {
        name.truncate(stem.len());
    }
    name
}

/// The program that a [`plain_name`] means in `dialect`.
pub fn find(name: &str, dialect: Dialect) -> Option<&'static KnownProgram> {
    let prefixes: &[&str] = match dialect {
        Dialect::Bash => &[],
        Dialect::PowerShell => &["pwsh:", "windows:"],
        Dialect::Cmd => &["cmd:", "windows:"],
    };
    prefixes
        .iter()
        .find_map(|prefix| exactly(&format!("{prefix}{name}")))
        .or_else(|| exactly(name))
        .or_else(|| exactly(without_version(name)?))
}

/// What can be presumed of a program that [`find`] does not know.
pub fn unknown() -> &'static KnownProgram {
    exactly("*").expect("the data describes the unknown program")
}

/// `python3.12` without its `3.12`. Short stems are left alone: `r2` is not a version of `r`.
fn without_version(name: &str) -> Option<&str> {
    let stem =
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').trim_end_matches('-');
    (stem.len() >= 3 && stem.len() < name.len()).then_some(stem)
}

fn exactly(name: &str) -> Option<&'static KnownProgram> {
    let found =
        INDEX.binary_search_by_key(&name, |&(start, end, _)| &NAMES[start.into()..end.into()]);
    let number = usize::from(INDEX[found.ok()?].2);
    Some(DECODED[number].get_or_init(|| decode(&BLOB[OFFSETS[number] as usize..])))
}

/// Every program with its names and examples, for tests and documentation.
pub fn with_examples() -> Vec<Program> {
    decode(include_bytes!(concat!(env!("OUT_DIR"), "/with_examples.bin")))
}

fn decode<T: Deserialize<'static>>(bytes: &'static [u8]) -> T {
    postcard::from_bytes(bytes).expect("the build script packed these bytes from the same types")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_folders_tags_and_windows_extensions() {
        let words = [
            "/usr/bin/Vim",
            r"C:\Program Files\nodejs\npm.CMD",
            "vite@latest",
            "@angular/cli@17",
            "a.py",
        ];
        assert_eq!(words.map(plain_name), ["vim", "npm", "vite", "@angular/cli", "a.py"]);
    }

    #[test]
    fn a_versioned_name_finds_its_program() {
        let python = find("python", Dialect::Bash).unwrap();
        assert!(std::ptr::eq(find("python3.12", Dialect::Bash).unwrap(), python));
        assert!(find("pythonic", Dialect::Bash).is_none());
    }
}
