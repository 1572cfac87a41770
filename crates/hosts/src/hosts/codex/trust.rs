//! Codex's record of the hooks that it may run, which it keeps by position and hash in config.toml.

use std::path::Path;

use serde_json::json;
use toml_edit::{DocumentMut, Item, value};

use crate::install::hooks::Handler;
use crate::install::toml::{get, table};
use crate::install::{Flaw, file};

const STATE: [&str; 2] = ["hooks", "state"];
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

/// The trust in the handlers of the hooks file at this path.
pub struct Trust<'a>(pub &'a Path);

impl Trust<'_> {
    /// Whether Codex would run `handler`.
    pub fn lets_run(&self, config: &DocumentMut, handler: &Handler) -> bool {
        let field = |name| get(config, &STATE)?.get(self.key(handler))?.get(name);
        field("trusted_hash").and_then(Item::as_str) == Some(&hash(handler))
            && field("enabled").and_then(Item::as_bool) != Some(false)
    }

    /// Trusts those of `handlers` that are ours.
    pub fn grant(&self, config: &mut DocumentMut, handlers: &[Handler]) -> Result<(), Flaw> {
        for handler in handlers.iter().filter(|handler| handler.is_ours) {
            if !self.lets_run(config, handler) {
                let entry = table(config, &[STATE[0], STATE[1], &self.key(handler)])?;
                entry.insert("trusted_hash", value(hash(handler)));
                entry.remove("enabled");
            }
        }
        Ok(())
    }

    /// Forgets our handlers, and moves the trust in the others to the positions that they get
    /// once ours are gone. Without that, they would silently stop running.
    pub fn revoke(&self, config: &mut DocumentMut, handlers: &[Handler]) -> Result<(), Flaw> {
        if get(config, &STATE).is_none() {
            return Ok(());
        }
        let state = table(config, &STATE)?;
        for handler in handlers {
            let moved = position_without_ours(handler, handlers);
            if handler.is_ours {
                state.remove(&self.key(handler));
            } else if moved != *handler
                && let Some(entry) = state.remove(&self.key(handler))
            {
                state.insert(&self.key(&moved), entry);
            }
        }
        Ok(())
    }

    fn key(&self, handler: &Handler) -> String {
        format!(
            "{}:{}:{}:{}",
            self.0.display(),
            snake_case(&handler.event),
            handler.group,
            handler.index
        )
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
    let mut identity = json!({"event_name": snake_case(&handler.event), "hooks": [fields]});
    if let Some(matcher) = &handler.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    identity.sort_all_objects();
    format!("sha256:{}", file::sha256(identity.to_string()))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
