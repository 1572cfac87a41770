//! Codex.

use std::path::PathBuf;

use handrail_hosts::Host;
use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, value};

use super::trust::{Trust, table};
use super::{Handler, Hooks, Layout, server};
use crate::error::Flaw;
use crate::json::{Document, Syntax};
use crate::{Diagnosis, Error, Plan, SERVER_NAME, Setup, file};

const SERVER: [&str; 2] = ["mcp_servers", SERVER_NAME];
/// Any other key at the top of hooks.json makes Codex drop the whole file.
const TOP_LEVEL_KEYS: [&str; 2] = ["description", "hooks"];

pub struct Codex<'a>(pub &'a Setup);

impl Codex<'_> {
    fn config(&self) -> PathBuf {
        self.folder().join("config.toml")
    }

    fn edit_config(
        &self,
        plan: &mut Plan,
        edit: impl FnOnce(&mut DocumentMut) -> Result<(), Flaw>,
    ) -> Result<(), Error> {
        plan.edit(&self.config(), |text| {
            let mut config: DocumentMut = text.parse()?;
            // Printing tidies a few details, which is no reason to touch the file.
            let unedited = config.to_string();
            edit(&mut config)?;
            let edited = config.to_string();
            Ok(if edited == unedited { text.to_owned() } else { edited })
        })
    }

    /// Fails if Codex would drop hooks.json, though it is JSON.
    fn check_hooks_file(&self) -> Result<(), Error> {
        let path = self.hooks().path;
        let flawed = |flaw: String| {
            Err(Flaw(format!("Codex ignores the whole file because of {flaw}")).in_file(&path))
        };
        if file::read(&path)?.is_some_and(|text| text.starts_with('\u{feff}')) {
            return flawed("its byte order mark; save it as UTF-8 without one".into());
        }
        let root = file::parse(&path, |text| Document::parse(text, Syntax::Strict))?.get(&[]);
        let mut keys = root.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        match keys.find(|key| !TOP_LEVEL_KEYS.contains(key)) {
            Some(key) => flawed(format!("its key {key:?}; remove that")),
            None => Ok(()),
        }
    }
}

impl Layout for Codex<'_> {
    fn folder(&self) -> PathBuf {
        // Codex resolves links in the variable, and trust is filed under the resolved path.
        let named = self.0.folder_from("CODEX_HOME").map(|it| it.canonicalize().unwrap_or(it));
        named.unwrap_or_else(|| self.0.home.join(".codex"))
    }

    fn hooks(&self) -> Hooks<'_> {
        Hooks {
            host: Host::Codex,
            setup: self.0,
            path: self.folder().join("hooks.json"),
            syntax: Syntax::Strict,
            fields: json!({"timeout": 60}),
        }
    }

    fn activate(&self, handlers: &[Handler], plan: &mut Plan) -> Result<(), Error> {
        self.check_hooks_file()?;
        plan.note("Codex skips hooks that it does not trust, so Handrail's own, and no others, are marked as trusted in config.toml.");
        self.edit_config(plan, |config| Trust(&self.hooks().path).grant(config, handlers))
    }

    fn deactivate(&self, handlers: &[Handler], plan: &mut Plan) -> Result<(), Error> {
        self.edit_config(plan, |config| Trust(&self.hooks().path).revoke(config, handlers))
    }

    // A server gets only a short list of variables, and those that its entry names.
    fn add_server(&self, variables: &[String], plan: &mut Plan) -> Result<(), Error> {
        self.edit_config(plan, |config| {
            let entry = table(config, &SERVER)?;
            if entry.is_empty() {
                entry.insert("command", value(&self.0.binary));
                entry.insert("args", value(Array::from_iter(["mcp"])));
            }
            let command = entry.get("command").and_then(Item::as_str);
            server::ensure_ours(command, self.0)?;
            if command != Some(&self.0.binary) {
                entry.insert("command", value(&self.0.binary));
            }
            let forwarded = entry.entry("env_vars").or_insert(value(Array::new())).as_array_mut();
            let forwarded = forwarded.ok_or_else(|| Flaw("`env_vars` is not a list".into()))?;
            for name in variables {
                if !forwarded.iter().any(|known| known.as_str() == Some(name)) {
                    forwarded.push(name);
                }
            }
            Ok(())
        })?;
        plan.note(format!(
            "Codex asks before each remote call, and `codex exec` cancels it. To leave the asking to Handrail, set `default_tools_approval_mode = \"approve\"` under [{}].",
            SERVER.join(".")
        ));
        Ok(())
    }

    fn remove_server(&self, plan: &mut Plan) -> Result<(), Error> {
        self.edit_config(plan, |config| {
            let command =
                config.get(SERVER[0]).and_then(|it| it.get(SERVER_NAME)?.get("command")?.as_str());
            if server::ensure_ours(command, self.0).is_ok() {
                table(config, &SERVER[..1])?.remove(SERVER_NAME);
            }
            Ok(())
        })
    }

    fn obstacles(&self, handlers: &[Handler]) -> Result<Vec<Diagnosis>, Error> {
        self.check_hooks_file()?;
        let config: DocumentMut = file::parse(&self.config(), |text| Ok(text.parse()?))?;
        let mut problems = Vec::new();
        for key in ["hooks", "codex_hooks"] {
            if config.get("features").and_then(|it| it.get(key)?.as_bool()) == Some(false) {
                let problem =
                    format!("`features.{key}` in {} turns the hooks off.", self.config().display());
                problems.push(Diagnosis::new(problem, "Remove that setting."));
            }
        }
        let path = self.hooks().path;
        let skipped = handlers.iter().filter(|handler| !Trust(&path).lets_run(&config, handler));
        let events: Vec<_> = skipped.map(|handler| handler.event.as_str()).collect();
        if !events.is_empty() {
            problems.push(Diagnosis::new(
                format!(
                    "Codex silently skips the hooks for {}: they are not trusted, or switched off.",
                    events.join(", ")
                ),
                "Run `handrail install codex`.",
            ));
        }
        Ok(problems)
    }
}
