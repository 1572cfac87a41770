//! The files in which a hook leaves a note for a later one.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use handrail_hosts::Notes;
use serde_json::{Value, json};

use crate::{Paths, write_private};

const VERSION: u32 = 1;

/// Notes in the state folder.
pub struct NoteFiles;

impl Notes for NoteFiles {
    fn put(&self, key: &str, text: &str) {
        if let Some(path) = location(key) {
            let note = json!({"version": VERSION, "text": text});
            write_private(&path, note.to_string().as_bytes()).ok();
        }
    }

    fn take(&self, key: &str) -> Option<String> {
        let path = location(key)?;
        let note: Value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        fs::remove_file(path).ok()?;
        if note["version"] == VERSION { note["text"].as_str().map(str::to_owned) } else { None }
    }
}

fn location(key: &str) -> Option<PathBuf> {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
    Some(Paths::from_env().ok()?.state.join(format!("notes/{hash:016x}.json")))
}
