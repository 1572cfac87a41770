//! OpenCode, which loads every file in its `plugins` folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use handrail_hosts::Host;
use serde_json::{Value, json};

use super::package::{Package, sources};
use super::{Servers, Wiring, reinstall};
use crate::json::Syntax;
use crate::{Diagnosis, Error, Plan, Setup, file};

const ENTRY_PATH: &str = "plugins/handrail.js";
const ENTRY: &str = "export { Handrail } from '../handrail/opencode/index.js'\n";

pub(super) struct OpenCode;

impl Wiring for OpenCode {
    fn folder(&self, setup: &Setup) -> PathBuf {
        let config = setup.folder_from("XDG_CONFIG_HOME");
        config.unwrap_or_else(|| setup.home.join(".config")).join("opencode")
    }

    fn package(&self, folder: &Path) -> Package {
        Package { root: folder.join("handrail"), sources: sources!["opencode/index.js"] }
    }

    fn connect(&self, folder: &Path, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        plan.put(&folder.join(ENTRY_PATH), ENTRY)?;
        let [json, jsonc] = servers(folder);
        let use_json = json.mentions_us()? || !jsonc.file.exists();
        let entry = json!({"type": "local", "command": [setup.binary, "mcp"]});
        (if use_json { json } else { jsonc }).register(setup, plan, &entry, |mut command| {
            if let Some(program) = command.get_mut(0) {
                *program = json!(setup.binary);
            }
            command
        })
    }

    fn disconnect(&self, folder: &Path, plan: &mut Plan) -> Result<(), Error> {
        plan.remove(&folder.join(ENTRY_PATH))?;
        servers(folder).iter().try_for_each(|servers| servers.unregister(plan))
    }

    fn problems(&self, folder: &Path, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let mut problems = Vec::new();
        let entry = folder.join(ENTRY_PATH);
        if file::read(&entry)?.as_deref() != Some(ENTRY) {
            let problem = format!("{} is missing or changed.", entry.display());
            problems.push(Diagnosis::new(problem, reinstall(Host::OpenCode)));
        }
        let pure = setup.variables.get(OsStr::new("OPENCODE_PURE"));
        if pure.is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true")) {
            problems.push(Diagnosis::new("OPENCODE_PURE turns all plugins off.", "Unset it."));
        }
        Ok(problems)
    }

    fn call_event(&self, session: &str, arguments: &Value) -> Value {
        let input = json!({"tool": "bash", "sessionID": session});
        json!({"hook": "tool.execute.before", "input": input, "output": {"args": arguments}})
    }
}

/// OpenCode reads both files, and allows comments in either.
fn servers(folder: &Path) -> [Servers; 2] {
    ["opencode.json", "opencode.jsonc"].map(|name| Servers {
        file: folder.join(name),
        syntax: Syntax::TrailingCommas,
        key: "mcp",
    })
}
