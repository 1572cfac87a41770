//! Codex's hooks, and its record of those that it may run, which it keeps by position and hash in config.toml.

use std::path::{Path, PathBuf};

use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::HOST;
use crate::install::hooks::Handler;
use crate::install::{
    Diagnosis, Document, Error, Examination, Flaw, HookFile, Part, Plan, Setup, Syntax, Toml, file,
};

const STATE: [&str; 2] = ["hooks", "state"];
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
/// Any other key at the top of hooks.json makes Codex drop the whole file.
const TOP_LEVEL_KEYS: [&str; 2] = ["description", "hooks"];

pub struct TrustedHooks {
    pub file: HookFile,
    pub config: PathBuf,
}

impl Part for TrustedHooks {
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let handlers = self.file.add(setup, plan)?;
        check_hooks_file(&self.file.path)?;
        plan.note("Codex skips hooks that it does not trust, so Handrail's own, and no others, are marked as trusted in config.toml.");
        plan.notes.extend(self.file.warning());
        Syntax::Toml.edit(plan, &self.config, |config| self.grant(config, &handlers))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let handlers = self.file.read(setup)?;
        self.file.uninstall(setup, plan)?;
        plan.edit(&self.config, |text| self.revoke(text, &handlers))
    }

    fn examine(&self, setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        self.file.examine(setup, found)
    }
}

impl TrustedHooks {
    /// What keeps Codex from running our handlers.
    pub fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        check_hooks_file(&self.file.path)?;
        let config = Syntax::Toml.read(&self.config)?;
        let mut problems = Vec::new();
        for key in ["hooks", "codex_hooks"] {
            if config["features"][key] == false {
                problems.push(Diagnosis::switched_off(&format!("features.{key}"), &self.config));
            }
        }
        let ours = self.file.read_ours(setup)?;
        let skipped = ours.iter().filter(|handler| !self.lets_run(&config, handler));
        let events = skipped.map(|handler| handler.event.as_str()).collect::<Vec<_>>().join(", ");
        if !events.is_empty() {
            let problem = format!(
                "Codex silently skips the hooks for {events}: they are not trusted, or switched off."
            );
            problems.push(Diagnosis::reinstall(HOST, problem));
        }
        Ok(problems)
    }

    /// Whether Codex would run `handler`.
    fn lets_run(&self, config: &Value, handler: &Handler) -> bool {
        let entry = &config[STATE[0]][STATE[1]][self.key(handler)];
        entry["trusted_hash"] == hash(handler) && entry["enabled"] != false
    }

    /// Trusts those of `handlers` that are ours.
    fn grant(&self, config: &mut dyn Document, handlers: &[Handler]) -> Result<(), Flaw> {
        for handler in handlers.iter().filter(|handler| handler.is_ours) {
            let entry = [STATE[0], STATE[1], &self.key(handler)];
            config.set(&entry, "trusted_hash", &hash(handler).into())?;
            if config.get(&entry)["enabled"] == false {
                config.remove(&[&entry[..], &["enabled"]].concat());
            }
        }
        Ok(())
    }

    /// Forgets our handlers, and moves the trust in the others to the positions that they get
    /// once ours are gone. Without that, they would silently stop running.
    fn revoke(&self, text: &str, handlers: &[Handler]) -> Result<String, Flaw> {
        let mut config = Toml::parse(text)?;
        let before = config.get(&STATE);
        for handler in handlers {
            let moved = position_without_ours(handler, handlers);
            if handler.is_ours {
                config.remove(&[STATE[0], STATE[1], &self.key(handler)]);
            } else if moved != *handler {
                config.rename(&STATE, &self.key(handler), &self.key(&moved));
            }
        }
        Ok(if config.get(&STATE) == before { text.to_owned() } else { config.text() })
    }

    fn key(&self, handler: &Handler) -> String {
        let Handler { event, group, index, .. } = handler;
        format!("{}:{}:{group}:{index}", self.file.path.display(), event.to_snake_case())
    }
}

/// Fails if Codex would drop hooks.json, though it is JSON.
fn check_hooks_file(path: &Path) -> Result<(), Error> {
    let flawed = |flaw: &str| {
        Err(Flaw(format!("Codex ignores the whole file because of {flaw}")).in_file(path))
    };
    if file::read(path)?.is_some_and(|text| text.starts_with('\u{feff}')) {
        return flawed("its byte order mark; save it as UTF-8 without one");
    }
    let root = Syntax::Strict.read(path)?;
    let mut keys = root.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    match keys.find(|key| !TOP_LEVEL_KEYS.contains(key)) {
        Some(key) => flawed(&format!("its key {key:?}; remove that")),
        None => Ok(()),
    }
}

fn position_without_ours(handler: &Handler, all: &[Handler]) -> Handler {
    let in_group =
        |group| all.iter().filter(move |it| it.event == handler.event && it.group == group);
    let vanishes =
        |&group: &usize| in_group(group).next().is_some() && in_group(group).all(|it| it.is_ours);
    let groups_gone = (0..handler.group).filter(vanishes).count();
    let handlers_gone =
        in_group(handler.group).filter(|it| it.is_ours && it.index < handler.index).count();
    Handler {
        group: handler.group - groups_gone,
        index: handler.index - handlers_gone,
        ..handler.clone()
    }
}

/// The hash of compact JSON with sorted keys, in which defaults are spelled out.
fn hash(handler: &Handler) -> String {
    let mut fields = json!({
        "async": handler.fields["async"] == true,
        "command": handler.command(),
        "timeout": handler.fields["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT_SECONDS),
        "type": "command",
    });
    for key in ["onFailure", "statusMessage"] {
        if let Some(given) = handler.fields.get(key) {
            fields[key] = given.clone();
        }
    }
    let mut identity = json!({"event_name": handler.event.to_snake_case(), "hooks": [fields]});
    if let Some(matcher) = &handler.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    identity.sort_all_objects();
    format!("sha256:{}", file::sha256(identity.to_string()))
}
