//! Pi, which loads every package in its `extensions` folder.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::package::{Package, sources};
use super::{Servers, Wiring, read_json};
use crate::json::Syntax;
use crate::{Diagnosis, Error, Plan, Setup};

pub(super) struct Pi;

impl Wiring for Pi {
    fn folder(&self, setup: &Setup) -> PathBuf {
        super::pi_folder(setup)
    }

    fn package(&self, folder: &Path) -> Package {
        let sources = sources!["pi/command.js", "pi/display.js", "pi/handrail.js"];
        Package { root: folder.join("extensions/handrail"), sources }
    }

    fn connect(&self, folder: &Path, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        for source in listed(folder, "packages")? {
            let name = source.to_lowercase();
            if name.contains("pi-jev-gu") {
                plan.note(format!(
                    "Handrail does the work of pi-jev-guard; remove that with `pi remove {source}`."
                ));
            }
        }
        // Without `direct`, the tools can be reached only from code mode.
        let entry = json!({"command": setup.binary, "args": ["mcp"], "exposure": "direct"});
        servers(folder).register(setup, plan, &entry, |_| json!(setup.binary))
    }

    fn disconnect(&self, folder: &Path, plan: &mut Plan) -> Result<(), Error> {
        servers(folder).unregister(plan)
    }

    fn problems(&self, folder: &Path, _setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let entries = listed(folder, "extensions")?.into_iter();
        let exclusions = entries.filter(|it| it.starts_with(['-', '!']) && it.contains("handrail"));
        let diagnose = |entry| {
            let problem = format!("`{entry}` in Pi's settings turns the extension off.");
            Diagnosis::new(problem, "Turn it on again with `pi config`.")
        };
        Ok(exclusions.map(diagnose).collect())
    }

    fn call_event(&self, session: &str, arguments: &Value) -> Value {
        let payload = json!({"toolName": "bash", "input": arguments});
        json!({"event": "tool_call", "payload": payload, "ctx": {"sessionId": session}})
    }
}

fn servers(folder: &Path) -> Servers {
    Servers { file: folder.join("mcp.json"), syntax: Syntax::Strict, key: "mcpServers" }
}

/// The entries of a list in Pi's settings, which are strings or objects with a `source`.
fn listed(folder: &Path, key: &str) -> Result<Vec<String>, Error> {
    let list = read_json(&folder.join("settings.json"), Syntax::TrailingCommas, &[key])?;
    let entries = list.as_array().into_iter().flatten();
    Ok(entries.filter_map(|it| it.as_str().or(it["source"].as_str())).map(str::to_owned).collect())
}
