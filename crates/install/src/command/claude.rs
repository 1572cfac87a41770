//! Claude Code.

use std::path::{Path, PathBuf};

use handrail_hosts::Host;
use serde_json::json;

use super::{Handler, Hooks, Layout, server};
use crate::json::{Document, Syntax};
use crate::{Diagnosis, Error, Plan, Setup, file};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const MANAGED_SETTINGS: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub struct Claude<'a>(pub &'a Setup);

impl Claude<'_> {
    fn servers(&self) -> PathBuf {
        let folder = self.0.folder_from(FOLDER_VARIABLE);
        folder.as_ref().unwrap_or(&self.0.home).join(".claude.json")
    }
}

impl Layout for Claude<'_> {
    fn folder(&self) -> PathBuf {
        self.0.folder_from(FOLDER_VARIABLE).unwrap_or_else(|| self.0.home.join(".claude"))
    }

    fn hooks(&self) -> Hooks<'_> {
        Hooks {
            host: Host::Claude,
            setup: self.0,
            path: self.folder().join("settings.json"),
            syntax: Syntax::Strict,
            fields: json!({"timeout": 60}),
        }
    }

    // Its servers inherit the whole environment.
    fn add_server(&self, _variables: &[String], plan: &mut Plan) -> Result<(), Error> {
        plan.edit(&self.servers(), |text| {
            Document::edit(text, Syntax::Strict, |document| server::add(document, self.0))
        })
    }

    fn remove_server(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.edit(&self.servers(), |text| server::remove(text, Syntax::Strict, self.0))
    }

    fn obstacles(&self, _handlers: &[Handler]) -> Result<Vec<Diagnosis>, Error> {
        let project = self.0.cwd.join(".claude");
        let managed = Path::new(MANAGED_SETTINGS);
        let strongest_first = [
            managed,
            &project.join("settings.local.json"),
            &project.join("settings.json"),
            &self.hooks().path,
        ];
        // The host passes over a file that it cannot parse.
        let flag = |path: &Path, key: &str| {
            let settings = file::parse(path, |text| Document::parse(text, Syntax::Strict)).ok()?;
            settings.get(&[key]).as_bool()
        };
        let disabling = |path: &Path, key: &str| {
            Diagnosis::new(
                format!("`{key}` in {} turns the hooks off.", path.display()),
                "Remove that setting.",
            )
        };

        let mut problems = Vec::new();
        let setting =
            strongest_first.iter().find_map(|path| Some((path, flag(path, "disableAllHooks")?)));
        if let Some((path, true)) = setting {
            problems.push(disabling(path, "disableAllHooks"));
        }
        if flag(managed, "allowManagedHooksOnly") == Some(true) {
            problems.push(disabling(managed, "allowManagedHooksOnly"));
        }
        Ok(problems)
    }
}
