//! Installs the mod, a plugin with a module of its own, which the host loads from its folder of skills.

use std::path::PathBuf;

use serde_json::json;

use super::HOST;
use crate::install::{Diagnosis, Error, Examination, FileState, Plan, Setup};

/// Below the host's folder.
pub const FOLDER: &str = "skills/handrail";
const MODULE: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins/claude/mod.js"));

pub fn put(setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    files(setup, &setup.binary).iter().try_for_each(|(path, text)| plan.put(path, text))
}

pub fn remove(setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    files(setup, &setup.binary).iter().try_for_each(|(path, _)| plan.remove(path))
}

/// Adds the state of the mod to what was found of the hooks.
pub fn examine(setup: &Setup, examination: &mut Examination) -> Result<(), Error> {
    const TASK: &str = "masks secrets in failed calls and attached files";
    // The hooks may start another copy than the one that is running.
    let program = examination.hook.first().unwrap_or(&setup.binary);
    match FileState::of(setup, &files(setup, program))? {
        FileState::Current => {}
        FileState::Outdated => {
            examination.additions.push(format!("this version of the mod that {TASK}"))
        }
        FileState::NeverWritten => examination.additions.push(format!("the mod that {TASK}")),
        FileState::Damaged(path) => {
            let problem = format!(
                "{} is missing or changed, and is part of the mod that {TASK}.",
                path.display()
            );
            examination.problems.push(Diagnosis::reinstall(HOST, problem));
        }
    }
    Ok(())
}

fn files(setup: &Setup, program: &str) -> [(PathBuf, String); 4] {
    let manifest = json!({"name": "handrail", "description": "Masks secrets in failed calls and attached files"});
    [
        (".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        ("hooks/hooks.json", format!("{:#}\n", json!({"modules": ["./mod.js"]}))),
        ("hooks/mod.js", MODULE.to_owned()),
        ("hooks/program.js", format!("export const PROGRAM = {}\n", json!(program))),
    ]
    .map(|(name, text)| (HOST.folder(setup).join(FOLDER).join(name), text))
}
