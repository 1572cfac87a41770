//! The `hooks` object, which lists handlers, mostly in groups, under each event's name.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::json::{Document, Syntax};
use super::{Diagnosis, Error, Examination, Plan, Setup, diagnosis, line};
use crate::wire::json::items;
use crate::{Host, Moment};

/// How long a host should wait for the hook. Most then let the call run, so this is longer than
/// the hook's own deadline.
pub const TIME_LIMIT: Duration = Duration::from_mins(1);

/// The field by which some hosts refuse a call if its handler fails.
const ON_FAILURE: &str = "onFailure";

/// A host's file of hooks.
pub struct HookFile<'a> {
    pub host: Host,
    pub setup: &'a Setup,
    pub path: PathBuf,
    pub syntax: Syntax,
    /// Each event lists groups of handlers. Otherwise it lists the handlers themselves.
    pub has_groups: bool,
    /// Handrail's handler.
    pub handler: Value,
    /// The host knows [`ON_FAILURE`].
    pub fails_closed: bool,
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

impl<'a> HookFile<'a> {
    /// The usual file: strict JSON, with a command line and a time limit in seconds.
    pub fn new(host: Host, setup: &'a Setup, path: PathBuf) -> Self {
        let command = line::hook(&setup.binary, host);
        let handler =
            json!({"type": "command", "command": command, "timeout": TIME_LIMIT.as_secs()});
        Self {
            host,
            setup,
            path,
            syntax: Syntax::Strict,
            has_groups: true,
            handler,
            fails_closed: false,
        }
    }

    /// The handlers that the file holds now.
    pub fn read(&self) -> Result<Vec<Handler>, Error> {
        Ok(self.handlers(&Document::read(&self.path, self.syntax)?))
    }

    /// Gives each event a handler of ours, and returns the handlers that the file then holds.
    ///
    /// New groups go last, since Codex trusts a hook by its position.
    pub fn add(&self, plan: &mut Plan) -> Result<Vec<Handler>, Error> {
        let mut handlers = Vec::new();
        Document::edit(plan, &self.path, self.syntax, |document| {
            let mut ours = self.handlers(&document.get(&[]));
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
            handlers = self.handlers(&document.get(&[]));
            Ok(())
        })?;
        Ok(handlers)
    }

    /// Writes the file as one that is wholly Handrail's: `settings`, and the hooks.
    pub fn put(&self, plan: &mut Plan, mut settings: Value) -> Result<(), Error> {
        for event in self.host.hook_events() {
            settings["hooks"][event] = json!([self.group_for(event)]);
        }
        plan.put(&self.path, &format!("{settings:#}\n"))
    }

    /// Removes our handlers, and the groups that held nothing else.
    pub fn remove(&self, plan: &mut Plan) -> Result<(), Error> {
        Document::edit(plan, &self.path, self.syntax, |document| {
            for ours in self.handlers(&document.get(&[])).iter().rev().filter(|it| it.is_ours) {
                let keys = self.keys_to(ours);
                let path: Vec<_> = keys.iter().map(String::as_str).collect();
                let group = &path[..3];
                let has_others = items(&document.get(group)["hooks"]).count() > 1;
                document.remove(if has_others { &path } else { group });
            }
            Ok(())
        })
    }

    /// What the file says of Handrail. `obstacles` is given our handlers, and finds what else
    /// keeps the host from running them.
    pub fn examine(
        &self,
        obstacles: impl FnOnce(&[Handler]) -> Result<Vec<Diagnosis>, Error>,
    ) -> Result<Option<Examination>, Error> {
        let mut ours = self.read()?;
        ours.retain(|handler| handler.is_ours);
        let Some(mut examination) = examine(self.host, self.setup, &ours) else { return Ok(None) };
        examination.problems.splice(..0, obstacles(&ours)?);
        if self.fails_closed && ours.iter().all(|handler| handler.fields[ON_FAILURE].is_null()) {
            let addition =
                format!("`{ON_FAILURE}`, so that calls are refused if the hook cannot run");
            examination.additions.push(addition);
        }
        Ok(Some(examination))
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
        if self.fails_closed && self.host.hook_event(Moment::Call) == Some(event) {
            handler[ON_FAILURE] = json!("block");
        }
        handler
    }

    fn handlers(&self, settings: &Value) -> Vec<Handler> {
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
                    is_ours: is_ours(self.host, self.setup, fields),
                }));
            }
        }
        handlers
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

/// Checks that Handrail's handlers, if there are any, get all the events of `host`.
pub fn examine(host: Host, setup: &Setup, ours: &[Handler]) -> Option<Examination> {
    let handler = |event: &str| ours.iter().find(|it| it.event == event && it.sees_everything());
    let call_event = host.hook_event(Moment::Call)?;
    let mut problems = Vec::new();
    for (event, _) in host.profile().events {
        if handler(event).is_none() {
            let problem = format!("Handrail does not get every {event} event.");
            problems.push(Diagnosis::reinstall(host, problem));
        }
    }
    let mut additions = Vec::new();
    for (event, task) in host.profile().side_events {
        if handler(event).is_none() {
            additions.push(format!("the hook for {event}, which {task}"));
        }
    }
    let probe = json!({
        "hook_event_name": call_event,
        "session_id": diagnosis::probe_session(),
        "cwd": setup.cwd.to_string_lossy(),
        "tool_name": host.profile().tools.first().map(|(shell, _)| shell),
        "tool_input": diagnosis::probe_arguments(),
    });
    Some(Examination {
        hook: words(&handler(call_event).or(ours.first())?.fields),
        probe: probe.to_string(),
        problems,
        additions,
    })
}
