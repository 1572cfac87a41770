//! Digests that stand in for calls and results, so that no argument is ever stored.

use std::fmt;
use std::path::Path;

use handrail_core::{ShellCall, Tool, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::volatile::{without_sleep_times, without_times};

/// Arguments in which a model explains a call, and which do not change what it does.
const COSMETIC: [&str; 3] = ["description", "justification", "explanation"];

/// 128 bits of a SHA-256 digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(u128);

impl Fingerprint {
    /// The fingerprint of a list of parts; moving a boundary between them changes it.
    pub fn of<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Self {
        let mut hasher = Hasher::default();
        parts.into_iter().for_each(|part| hasher.part(part));
        hasher.finish()
    }

    /// Equal for calls that differ only in key order, explanations or space around a command.
    pub(crate) fn of_call(call: &ToolCall) -> Self {
        let mut hasher = Hasher::default();
        hasher.part(&call.name);
        // A server's `description` may well be the thing that the call stores.
        let ignored: &[&str] = if matches!(call.tool, Tool::Mcp { .. }) { &[] } else { &COSMETIC };
        match &call.arguments {
            Value::Null => {}
            Value::Object(arguments) => {
                let counted = sorted(arguments).filter(|(key, _)| !ignored.contains(&key.as_str()));
                for (key, value) in counted {
                    hasher.part(key);
                    match (&call.tool, value) {
                        (Tool::Shell(shell), Value::String(text)) if *text == shell.command => {
                            hasher.part(text.trim());
                        }
                        _ => hasher.value(value),
                    }
                }
            }
            other => hasher.value(other),
        }
        hasher.finish()
    }

    /// Equal for commands of one tool that differ only in how long they sleep or may take.
    pub(crate) fn of_command(tool: &str, shell: &ShellCall) -> Self {
        let cwd = shell.cwd.as_deref().map(Path::to_string_lossy).unwrap_or_default();
        Self::of([tool, &cwd].into_iter().chain(without_sleep_times(&shell.command)))
    }

    /// Equal for results that differ only in their times and durations.
    pub(crate) fn of_result(text: &str, failed: bool) -> Self {
        Self::of(without_times(text).into_iter().chain([if failed { "failed" } else { "" }]))
    }

    /// Enough bits to tell a thousand things apart.
    pub(crate) fn short(self) -> u32 {
        u32::try_from(self.0 >> 96).unwrap_or_default()
    }

    /// The bits.
    pub fn bits(self) -> u128 {
        self.0
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

fn sorted(object: &serde_json::Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    let mut entries: Vec<_> = object.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries.into_iter()
}

#[derive(Default)]
struct Hasher(Sha256);

impl Hasher {
    fn part(&mut self, part: impl AsRef<[u8]>) {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Object(object) => {
                self.part(format!("{{{}", object.len()));
                for (key, value) in sorted(object) {
                    self.part(key);
                    self.value(value);
                }
            }
            Value::Array(items) => {
                self.part(format!("[{}", items.len()));
                for item in items {
                    self.value(item);
                }
            }
            Value::String(text) => {
                self.part("\"");
                self.part(text);
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => self.part(value.to_string()),
        }
    }

    fn finish(self) -> Fingerprint {
        let digest = self.0.finalize();
        Fingerprint(digest.iter().take(16).fold(0, |bits, &byte| (bits << 8) | u128::from(byte)))
    }
}
