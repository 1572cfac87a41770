//! The `hooks` object, which lists handlers, mostly in groups, under each event's name.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Diagnosis, Document, Error, Examination, Part, Plan, Setup, Syntax, line};
use crate::wire::json::items;
use crate::{Host, Moment};

/// How long a host should wait for the hook. Most then let the call run, so this is longer than
/// the hook's own deadline.
pub const TIME_LIMIT: Duration = Duration::from_mins(1);

/// The field by which some hosts refuse a call if its handler fails.
const ON_FAILURE: &str = "onFailure";

/// A host's file of hooks.
pub struct HookFile {
    pub host: Host,
    pub path: PathBuf,
    pub syntax: Syntax,
    /// The whole file is Handrail's, rather than some handlers in a file of the user's.
    pub is_ours: bool,
    /// The fields that the file must have beside `hooks`.
    pub header: Value,
    /// Each event lists groups of handlers. Otherwise it lists the handlers themselves.
    pub has_groups: bool,
    /// Handrail's handler.
    pub handler: Value,
    pub if_missing: IfMissing,
}

/// What a host does with a call when the hook's program is missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Runs,
    Refuses,
    /// It refuses the call if the handler has [`ON_FAILURE`].
    RefusesOnRequest,
}

/// One handler in a host's settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Handler {
    pub event: String,
    /// The index of its group among the event's groups. Without groups, it is its own.
    pub group: usize,
    /// Its index in its group.
    pub index: usize,
    pub matcher: Option<String>,
    pub fields: Value,
    pub is_ours: bool,
}

impl Handler {
    /// A handler of a host that has no groups, so that any matcher is among its `fields`.
    pub fn ungrouped(host: Host, setup: &Setup, event: &str, fields: Value) -> Self {
        let matcher = fields["matcher"].as_str().map(str::to_owned);
        let is_ours = is_ours(host, setup, &fields);
        Self { event: event.to_owned(), group: 0, index: 0, matcher, fields, is_ours }
    }

    pub fn command(&self) -> &str {
        self.fields["command"].as_str().unwrap_or_default()
    }

    /// Whether the host waits for it, whatever the tool.
    pub fn sees_everything(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*" | ".*"))
            && self.fields["async"] != true
    }
}

impl HookFile {
    /// The usual file, `name` in the host's folder: strict JSON, with a command line and a time limit in seconds.
    pub fn new(host: Host, setup: &Setup, name: &str) -> Self {
        let command = line::hook(&setup.binary, host);
        Self {
            host,
            path: host.path(setup, name),
            syntax: Syntax::Strict,
            is_ours: false,
            header: json!({}),
            has_groups: true,
            handler: json!({"type": "command", "command": command, "timeout": TIME_LIMIT.as_secs()}),
            if_missing: IfMissing::Runs,
        }
    }

    /// The handlers that the file holds now.
    pub fn read(&self, setup: &Setup) -> Result<Vec<Handler>, Error> {
        Ok(self.handlers(setup, &Document::read(&self.path, self.syntax)?))
    }

    /// Handrail's handlers among them.
    pub fn read_ours(&self, setup: &Setup) -> Result<Vec<Handler>, Error> {
        Ok(self.read(setup)?.into_iter().filter(|handler| handler.is_ours).collect())
    }

    /// Gives each event a handler of ours, and returns the handlers that the file then holds.
    ///
    /// New groups go last, since Codex trusts a hook by its position.
    pub fn add(&self, setup: &Setup, plan: &mut Plan) -> Result<Vec<Handler>, Error> {
        let mut handlers = Vec::new();
        Document::edit(plan, &self.path, self.syntax, |document| {
            document.fill(&[], &self.header)?;
            let mut ours = self.handlers(setup, &document.get(&[]));
            ours.retain(|handler| handler.is_ours);
            for known in &ours {
                let keys = self.keys_to(known);
                let path: Vec<_> = keys.iter().map(String::as_str).collect();
                document.set(&path, "command", &self.handler["command"])?;
                document.fill(&path, &self.handler_for(&known.event))?;
            }
            for event in self.host.hook_events() {
                if !ours.iter().any(|it| it.event == event && it.sees_everything()) {
                    document.push(&["hooks"], event, &self.group_for(event))?;
                }
            }
            handlers = self.handlers(setup, &document.get(&[]));
            Ok(())
        })?;
        Ok(handlers)
    }

    /// The text of the file if it is wholly Handrail's.
    pub fn text(&self) -> String {
        let mut settings = self.header.clone();
        for event in self.host.hook_events() {
            settings["hooks"][event] = json!([self.group_for(event)]);
        }
        format!("{settings:#}\n")
    }

    /// What the person must know if the host refuses calls while the program is missing.
    pub fn warning(&self) -> Option<String> {
        let Self { host, if_missing, .. } = *self;
        (if_missing != IfMissing::Runs).then(|| format!(
            "{} refuses every call while Handrail's program is missing: run `handrail uninstall {host}` before you remove Handrail.",
            host.title()
        ))
    }

    /// The keys and indices that lead to `handler`. The first three lead to its group.
    fn keys_to(&self, handler: &Handler) -> Vec<String> {
        let mut keys = vec!["hooks".into(), handler.event.clone(), handler.group.to_string()];
        if self.has_groups {
            keys.extend(["hooks".into(), handler.index.to_string()]);
        }
        keys
    }

    fn group_for(&self, event: &str) -> Value {
        let handler = self.handler_for(event);
        if self.has_groups { json!({"hooks": [handler]}) } else { handler }
    }

    fn handler_for(&self, event: &str) -> Value {
        let mut handler = self.handler.clone();
        let is_call = self.host.hook_event(Moment::Call) == Some(event);
        if is_call && self.if_missing == IfMissing::RefusesOnRequest {
            handler[ON_FAILURE] = json!("block");
        }
        handler
    }

    fn handlers(&self, setup: &Setup, settings: &Value) -> Vec<Handler> {
        let mut handlers = Vec::new();
        for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
            for (position, group) in items(groups).enumerate() {
                let members =
                    if self.has_groups { items(&group["hooks"]).collect() } else { vec![group] };
                handlers.extend(members.into_iter().enumerate().map(|(index, fields)| Handler {
                    event: event.clone(),
                    group: position,
                    index,
                    matcher: group["matcher"].as_str().map(str::to_owned),
                    fields: fields.clone(),
                    is_ours: is_ours(self.host, setup, fields),
                }));
            }
        }
        handlers
    }
}

impl Part for HookFile {
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        plan.notes.extend(self.warning());
        if self.is_ours {
            plan.put(&self.path, &self.text())
        } else {
            self.add(setup, plan).map(drop)
        }
    }

    /// Removes our handlers, and the groups that held nothing else.
    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        if self.is_ours {
            return plan.remove(&self.path);
        }
        Document::edit(plan, &self.path, self.syntax, |document| {
            let handlers = self.handlers(setup, &document.get(&[]));
            for ours in handlers.iter().rev().filter(|it| it.is_ours) {
                let keys = self.keys_to(ours);
                let path: Vec<_> = keys.iter().map(String::as_str).collect();
                let group = &path[..3];
                let has_others = items(&document.get(group)["hooks"]).count() > 1;
                document.remove(if has_others { &path } else { group });
            }
            Ok(())
        })
    }

    fn examine(&self, setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        let ours = self.read_ours(setup)?;
        examine(self.host, &ours, found);
        found.is_outdated |= self.if_missing == IfMissing::RefusesOnRequest
            && ours.iter().all(|handler| handler.fields[ON_FAILURE].is_null());
        Ok(())
    }
}

/// Whether the handler with these `fields` runs Handrail as the hook of `host`.
fn is_ours(host: Host, setup: &Setup, fields: &Value) -> bool {
    match &words(fields)[..] {
        [program, verb, name] => {
            verb == "hook" && name == host.name() && setup.is_handrail(program)
        }
        _ => false,
    }
}

/// The program and arguments of a handler. With `args`, its command is no line for a shell.
fn words(fields: &Value) -> Vec<String> {
    let command = &fields["command"];
    match fields["args"].as_array() {
        Some(args) => {
            [command].into_iter().chain(args).filter_map(Value::as_str).map(str::to_owned).collect()
        }
        None => line::words(command.as_str().unwrap_or_default()),
    }
}

/// Finds the hook among Handrail's handlers, if there are any, and checks that they get all the events of `host`.
pub fn examine(host: Host, ours: &[Handler], found: &mut Examination) {
    let handler = |event: &str| ours.iter().find(|it| it.event == event && it.sees_everything());
    let Some(hook) = host.hook_event(Moment::Call).and_then(handler).or(ours.first()) else {
        return;
    };
    found.hook = words(&hook.fields);
    for (event, _) in host.profile.events {
        if handler(event).is_none() {
            let problem = format!("Handrail does not get every {event} event.");
            found.problems.push(Diagnosis::reinstall(host, problem));
        }
    }
    found.is_outdated |= host.profile.side_events.iter().any(|event| handler(event).is_none());
}
