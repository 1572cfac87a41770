//! What a file was before Handrail changed it, so that it can be put back byte for byte.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file;

const VERSION: u32 = 1;

/// The record of one installed file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    version: u32,
    /// The file's text before the first change, or `None` if Handrail made the file.
    pub original: Option<String>,
    /// The SHA-256 of what was written last.
    written: String,
    /// How many of the folders above the file Handrail made.
    pub folders_made: usize,
}

impl Receipt {
    pub fn new(original: Option<String>, written: &str, folders_made: usize) -> Self {
        Self { version: VERSION, original, written: file::sha256(written), folders_made }
    }

    /// Whether `text` is still what Handrail wrote.
    pub fn covers(&self, text: Option<&str>) -> bool {
        text.is_some_and(|text| file::sha256(text) == self.written)
    }
}

/// The folder of receipts, which is private because settings can hold secrets.
#[derive(Debug)]
pub struct Receipts(PathBuf);

impl Receipts {
    pub fn new(state: &Path) -> Self {
        Self(state.join("installed"))
    }

    pub fn location(&self, path: &Path) -> PathBuf {
        self.0.join(file::sha256(path.as_os_str().as_encoded_bytes())).with_extension("json")
    }

    /// Without a readable receipt, Handrail's entries are still taken out one by one.
    pub fn find(&self, path: &Path) -> Option<Receipt> {
        let receipt: Receipt = serde_json::from_slice(&fs::read(self.location(path)).ok()?).ok()?;
        (receipt.version == VERSION).then_some(receipt)
    }

    pub fn save(&self, path: &Path, receipt: &Receipt) -> io::Result<()> {
        handrail_files::create_private_folder(&self.0)?;
        let location = self.location(path);
        file::stage(&location, &serde_json::to_string(receipt)?)?.persist(location)?;
        Ok(())
    }

    pub fn discard(&self, path: &Path) -> io::Result<()> {
        file::remove(&self.location(path))
    }
}
