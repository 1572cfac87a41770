//! The generated bearer token. It is kept, so that a client set up once goes on working.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::cannot_use;
use crate::random;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    token: String,
}

/// The token stored in `folder`, which is made on first use.
pub fn generated(folder: &Path) -> Result<String> {
    let path = folder.join("http-token.json");
    if !path.exists() {
        create(folder, &path).with_context(|| cannot_use(&path))?;
    }
    read(&path).with_context(|| cannot_use(&path))
}

fn create(folder: &Path, path: &Path) -> io::Result<()> {
    let mut draft = handrail_files::private_draft(folder)?;
    let stored = Stored { version: VERSION, token: random::hex::<32>() };
    draft.write_all(&serde_json::to_vec(&stored)?)?;
    match draft.persist_noclobber(path) {
        // Another process was quicker, and its token stands.
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

fn read(path: &Path) -> Result<String> {
    match serde_json::from_slice(&std::fs::read(path)?) {
        Ok(Stored { version: VERSION, token }) if !token.is_empty() => Ok(token),
        _ => bail!("it holds no token that this version can read; delete it to get a new one"),
    }
}
