//! The mod, a plugin with a module of its own, which the host loads from its folder of skills.

use serde_json::json;

use super::HOST;
use crate::install::{OwnFiles, Setup};

/// Below the host's folder.
pub const FOLDER: &str = "skills/handrail";
const MODULE: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins/claude/mod.js"));

pub fn files(setup: &Setup) -> OwnFiles {
    let manifest = json!({"name": "handrail", "description": "Masks secrets in failed calls and attached files"});
    let files = [
        (".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        ("hooks/hooks.json", format!("{:#}\n", json!({"modules": ["./mod.js"]}))),
        ("hooks/mod.js", MODULE.to_owned()),
        ("hooks/program.js", format!("export const PROGRAM = {}\n", json!(setup.binary))),
    ];
    let files = files.map(|(name, text)| (HOST.path(setup, FOLDER).join(name), text)).into();
    OwnFiles {
        host: HOST,
        name: "the mod that masks secrets in failed calls and attached files",
        files,
    }
}
