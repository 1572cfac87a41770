//! Installs the mod, a plugin with a module of its own, which the host loads from its folder of skills.

use std::path::PathBuf;

use serde_json::json;

use super::HOST;
use crate::install::{Diagnosis, Error, Plan, Setup, file};

/// Below the host's folder.
pub const FOLDER: &str = "skills/handrail";
const MODULE: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins/claude/mod.js"));

pub fn put(setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    files(setup).iter().try_for_each(|(path, text)| plan.put(path, text))
}

pub fn remove(setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    files(setup).iter().try_for_each(|(path, _)| plan.remove(path))
}

pub fn problem(setup: &Setup) -> Result<Option<Diagnosis>, Error> {
    for (path, text) in files(setup) {
        // The program's path is checked with the hooks, and may be that of another copy.
        let is_right = |found: String| found == text || path.ends_with("program.js");
        if !file::read(&path)?.is_some_and(is_right) {
            let problem = format!(
                "{} is missing or changed, so secrets in failed calls and attached files are not masked.",
                path.display()
            );
            return Ok(Some(Diagnosis::reinstall(HOST, problem)));
        }
    }
    Ok(None)
}

fn files(setup: &Setup) -> [(PathBuf, String); 4] {
    let manifest = json!({"name": "handrail", "description": "Masks secrets in failed calls and attached files"});
    [
        (".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        ("hooks/hooks.json", format!("{:#}\n", json!({"modules": ["./mod.js"]}))),
        ("hooks/mod.js", MODULE.to_owned()),
        ("hooks/program.js", format!("export const PROGRAM = {}\n", json!(setup.binary))),
    ]
    .map(|(name, text)| (HOST.folder(setup).join(FOLDER).join(name), text))
}
