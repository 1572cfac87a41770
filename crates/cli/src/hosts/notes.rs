//! The files in which a hook leaves a note for a later one.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use handrail_hosts::Notes;
use handrail_runtime::Paths;
use serde_json::{Value, json};

const VERSION: u32 = 1;

/// Notes in the state folder. Where that cannot be written, the guard refuses calls anyway.
pub struct NoteFiles;

impl Notes for NoteFiles {
    fn put(&self, key: &str, text: &str) {
        if let Some(path) = location(key) {
            let note = json!({"version": VERSION, "text": text});
            handrail_runtime::write_private(&path, note.to_string().as_bytes()).ok();
        }
    }

    fn take(&self, key: &str) -> Option<String> {
        let path = location(key)?;
        let note: Value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        fs::remove_file(path).ok()?;
        note["text"].as_str().filter(|_| note["version"] == VERSION).map(str::to_owned)
    }
}

fn location(key: &str) -> Option<PathBuf> {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
    Some(Paths::from_env().ok()?.state.join(format!("notes/{hash:016x}.json")))
}
