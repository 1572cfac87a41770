//! The `hooks` object, which lists groups of handlers under each event's name.

use std::path::PathBuf;

use handrail_hosts::Host;
use serde_json::{Value, json};

use super::line;
use crate::error::Flaw;
use crate::json::{Document, Syntax};
use crate::{Error, Plan, Setup, file};

/// A host's file of hooks.
pub struct Hooks<'a> {
    pub host: Host,
    pub setup: &'a Setup,
    pub path: PathBuf,
    pub syntax: Syntax,
    /// A handler's fields besides its type and command. A host lets the call run when a hook times
    /// out, so the timeout must be longer than the hook's own deadline.
    pub fields: Value,
}

/// One entry of a file of hooks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Handler {
    pub event: String,
    /// The index of its group among the event's groups.
    pub group: usize,
    /// Its index in its group.
    pub index: usize,
    pub matcher: Option<String>,
    pub fields: Value,
    pub is_ours: bool,
}

impl Handler {
    pub fn command(&self) -> &str {
        self.fields["command"].as_str().unwrap_or_default()
    }

    /// Whether the host waits for it, whatever the tool.
    pub fn sees_everything(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*" | ".*"))
            && self.fields["async"] != true
    }
}

impl Hooks<'_> {
    /// The handlers that the file holds now.
    pub fn read(&self) -> Result<Vec<Handler>, Error> {
        file::parse(&self.path, |text| Ok(self.handlers(&Document::parse(text, self.syntax)?)))
    }

    /// Gives each event a handler of ours, and returns the handlers that the file then holds.
    ///
    /// New groups go last, since Codex trusts a hook by its position.
    pub fn add(&self, plan: &mut Plan) -> Result<Vec<Handler>, Error> {
        let command = line::hook(&self.setup.binary, self.host);
        let mut handlers = Vec::new();
        self.edit(plan, |document| {
            let ours: Vec<_> =
                self.handlers(document).into_iter().filter(|it| it.is_ours).collect();
            for handler in &ours {
                let (group, index) = (handler.group.to_string(), handler.index.to_string());
                let path = ["hooks", &handler.event, &group, "hooks", &index];
                document.set(&path, "command", &command.as_str().into())?;
            }
            for event in self.host.hook_events() {
                if !ours.iter().any(|it| it.event == event && it.sees_everything()) {
                    document.push(&["hooks"], event, &self.new_group(&command))?;
                }
            }
            handlers = self.handlers(document);
            Ok(())
        })?;
        Ok(handlers)
    }

    /// Removes our handlers, and the groups that held nothing else.
    pub fn remove(&self, plan: &mut Plan) -> Result<(), Error> {
        self.edit(plan, |document| {
            for handler in self.handlers(document).iter().rev().filter(|it| it.is_ours) {
                let (group, index) = (handler.group.to_string(), handler.index.to_string());
                let path = ["hooks", &handler.event, &group, "hooks", &index];
                let is_alone = document.get(&path[..4]).as_array().is_some_and(|it| it.len() == 1);
                document.remove(if is_alone { &path[..3] } else { &path });
            }
            Ok(())
        })
    }

    fn edit(
        &self,
        plan: &mut Plan,
        edit: impl FnOnce(&Document) -> Result<(), Flaw>,
    ) -> Result<(), Error> {
        plan.edit(&self.path, |text| Document::edit(text, self.syntax, edit))
    }

    fn new_group(&self, command: &str) -> Value {
        let mut handler = json!({"type": "command", "command": command});
        for (key, value) in self.fields.as_object().into_iter().flatten() {
            handler[key] = value.clone();
        }
        json!({"hooks": [handler]})
    }

    fn handlers(&self, document: &Document) -> Vec<Handler> {
        fn numbered(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
            list.as_array().into_iter().flatten().enumerate()
        }
        let mut handlers = Vec::new();
        for (event, groups) in document.get(&["hooks"]).as_object().into_iter().flatten() {
            for (group, entry) in numbered(groups) {
                handlers.extend(numbered(&entry["hooks"]).map(|(index, fields)| Handler {
                    event: event.clone(),
                    group,
                    index,
                    matcher: entry["matcher"].as_str().map(str::to_owned),
                    fields: fields.clone(),
                    is_ours: fields["command"].as_str().is_some_and(|it| self.is_ours(it)),
                }));
            }
        }
        handlers
    }

    fn is_ours(&self, command: &str) -> bool {
        matches!(
            &line::words(command)[..],
            [program, verb, host] if verb == "hook" && host == self.host.name() && self.setup.is_handrail(program)
        )
    }
}
