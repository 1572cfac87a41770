//! The `hooks` in a host's settings, which list the handlers of each event.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Diagnosis, Error, Examination, Part, Plan, Setup, Syntax, line};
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
    pub layout: Layout,
    /// Handrail's handler.
    pub handler: Value,
    pub if_missing: IfMissing,
}

/// How a file arranges its handlers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Each event lists groups of handlers.
    Grouped,
    /// Each event lists its handlers.
    ByEvent,
    /// There is one list, in which each handler names its event.
    Flat,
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
    pub fn command(&self) -> &str {
        self.fields["command"].as_str().unwrap_or_default()
    }

    /// Whether the host waits for it, whatever the tool.
    fn sees_everything(&self) -> bool {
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
            layout: Layout::Grouped,
            handler: json!({"type": "command", "command": command, "timeout": TIME_LIMIT.as_secs()}),
            if_missing: IfMissing::Runs,
        }
    }

    /// The handlers that the file holds now.
    pub fn read(&self, setup: &Setup) -> Result<Vec<Handler>, Error> {
        Ok(self.handlers(setup, &self.syntax.read(&self.path)?))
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
        self.syntax.edit(plan, &self.path, |document| {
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
                    let group = self.group_for(event);
                    match self.layout {
                        Layout::Flat => document.push(&[], "hooks", &group)?,
                        _ => document.push(&["hooks"], event, &group)?,
                    }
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

    /// The keys and indices that lead to `handler`. If it is in a group, the first three lead to that.
    fn keys_to(&self, Handler { event, group, index, .. }: &Handler) -> Vec<String> {
        let (event, group) = (event.clone(), group.to_string());
        match self.layout {
            Layout::Grouped => {
                vec!["hooks".into(), event, group, "hooks".into(), index.to_string()]
            }
            Layout::ByEvent => vec!["hooks".into(), event, group],
            Layout::Flat => vec!["hooks".into(), group],
        }
    }

    fn group_for(&self, event: &str) -> Value {
        let mut handler = self.handler_for(event);
        match self.layout {
            Layout::Grouped => return json!({"hooks": [handler]}),
            Layout::ByEvent => {}
            Layout::Flat => handler["event"] = event.into(),
        }
        handler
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
        // Each group with its position and its event.
        let mut groups = Vec::new();
        if self.layout == Layout::Flat {
            let listed = items(&settings["hooks"]).enumerate();
            groups
                .extend(listed.map(|(at, it)| (at, it, it["event"].as_str().unwrap_or_default())));
        } else {
            for (event, listed) in settings["hooks"].as_object().into_iter().flatten() {
                groups.extend(items(listed).enumerate().map(|(at, it)| (at, it, event.as_str())));
            }
        }
        let mut handlers = Vec::new();
        for (position, group, event) in groups {
            let members = match self.layout {
                Layout::Grouped => items(&group["hooks"]).collect(),
                Layout::ByEvent | Layout::Flat => vec![group],
            };
            handlers.extend(members.into_iter().enumerate().map(|(index, fields)| Handler {
                event: event.to_owned(),
                group: position,
                index,
                matcher: group["matcher"].as_str().map(str::to_owned),
                fields: fields.clone(),
                is_ours: is_ours(self.host, setup, fields),
            }));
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
        self.syntax.edit(plan, &self.path, |document| {
            let handlers = self.handlers(setup, &document.get(&[]));
            for ours in handlers.iter().rev().filter(|it| it.is_ours) {
                let keys = self.keys_to(ours);
                let path: Vec<_> = keys.iter().map(String::as_str).collect();
                let is_whole_group = self.layout == Layout::Grouped
                    && items(&document.get(&path[..3])["hooks"]).count() == 1;
                document.remove(if is_whole_group { &path[..3] } else { &path });
            }
            Ok(())
        })
    }

    /// Finds the hook among our handlers, if there are any, and checks that they get all the host's events.
    fn examine(&self, setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        let (host, ours) = (self.host, self.read_ours(setup)?);
        let handler =
            |event: &str| ours.iter().find(|it| it.event == event && it.sees_everything());
        let Some(hook) = host.hook_event(Moment::Call).and_then(handler).or(ours.first()) else {
            return Ok(());
        };
        found.hook = words(&hook.fields);
        for (event, _) in host.profile.events {
            if handler(event).is_none() {
                let problem = format!("Handrail does not get every {event} event.");
                found.problems.push(Diagnosis::reinstall(host, problem));
            }
        }
        found.is_outdated |= host.profile.side_events.iter().any(|event| handler(event).is_none());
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
