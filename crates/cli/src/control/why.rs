//! `handrail why`.

use std::num::NonZeroUsize;
use std::path::Path;

use handrail_core::{Action, Approval, Dialect, Kind};
use handrail_guard::text::escaped;
use handrail_guard::{GUARD_TAMPER, can_be_allowed};
use handrail_runtime::{
    Approvals, Audit, AuditRecord, FiredRule, Paths, Runtime, Verdict, project_of,
};

use super::{config_file, current_project, elapsed, marked, rules, table};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Which stop: 1 is the latest, 2 the one before
    #[arg(value_name = "N", default_value = "1")]
    number: NonZeroUsize,
}

/// Something that was refused, or put to a person.
pub struct Stop {
    record: AuditRecord,
    /// How it stands with the person now.
    approval: Approval,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        let project = current_project().ok();
        let Some(stop) = Stop::find(project.as_deref(), self.number.get())? else {
            return Ok("There is no such stop in this project. `handrail trace` shows those of all projects.".into());
        };
        let mut text = stop.describe();
        let ways = stop.ways_to_allow()?;
        if !ways.is_empty() {
            text = format!("{text}\n\nTo let it through:\n{}", table(ways));
        }
        Ok(text)
    }
}

impl Stop {
    /// The stop of this `number`, counted back from the latest, in `project` or else anywhere.
    pub fn find(project: Option<&Path>, number: usize) -> anyhow::Result<Option<Self>> {
        let is_here = |record: &AuditRecord| {
            let Some(project) = project else { return true };
            let Some(cwd) = record.cwd.as_deref().map(Path::new) else { return false };
            cwd.starts_with(project) || project_of(cwd).as_deref() == Some(project)
        };
        let audit = Audit::new(&Paths::from_env()?);
        let mut stops =
            audit.recent(number, |record: &AuditRecord| record.is_stop() && is_here(record))?;
        if stops.len() < number {
            return Ok(None);
        }
        let record = stops.swap_remove(0);
        let mut approval = record.approval;
        if record.question.is_some() {
            let answers =
                |it: &AuditRecord| it.question == record.question && it.time >= record.time;
            approval = audit.recent(1, answers)?.pop().map_or(approval, |answer| answer.approval);
        }
        Ok(Some(Self { record, approval }))
    }

    /// The commands or files that would have to be allowed. None if that would not be enough.
    pub fn allowable(&self) -> Vec<String> {
        let (Some(subject), None) = (&self.record.subject, &self.record.remote) else {
            return Vec::new();
        };
        let text = |fired: &FiredRule| {
            let action =
                if fired.action == Verdict::Block { Action::Block } else { Action::Confirm };
            // The log masks and cuts, and only what it holds whole can be allowed.
            let command = fired.command.as_ref();
            let text = command.filter(|command| subject.contains(*command)).unwrap_or(subject);
            let is_whole = !text.contains(handrail_redact::MASK)
                && text.chars().count() < handrail_runtime::MAX_LOGGED_TEXT;
            (is_whole && can_be_allowed(fired.kind?, action, &fired.rule)).then(|| text.clone())
        };
        let mut texts: Vec<String> =
            self.record.stopping_rules().map(text).collect::<Option<_>>().unwrap_or_default();
        texts.dedup();
        texts
    }

    fn describe(&self) -> String {
        let record = &self.record;
        let outcome = match self.approval {
            Approval::None | Approval::Allowed => "refused this",
            Approval::Asked => "asked you about this",
            Approval::Accepted | Approval::Redeemed => "asked you about this, and you said yes",
            Approval::Declined => "asked you about this, and you declined",
            Approval::Timeout => "asked you about this, and got no answer",
            Approval::CannotAsk => "held this, since it could not ask you",
        };
        let destination = record.remote.as_ref().and_then(|remote| remote.destination.as_ref());
        let place = destination.unwrap_or(&record.host);
        let time = humantime::parse_rfc3339_weak(&record.time).ok();
        let age = elapsed(time.and_then(|time| time.elapsed().ok()).unwrap_or_default());
        let mut lines = vec![format!("Handrail {outcome} ({}, {age}):", escaped(place))];
        let subject = record.subject.as_deref().or(record.tool.as_deref()).unwrap_or("(a message)");
        lines.extend(subject.lines().map(marked));
        for fired in record.stopping_rules() {
            let why = fired.why.as_deref().unwrap_or_default();
            lines.push(escaped(format!("{why} (rule: {})", fired.rule).trim_start()).into());
        }
        lines.join("\n")
    }

    fn ways_to_allow(&self) -> anyhow::Result<Vec<[String; 2]>> {
        let runtime = Runtime::open()?;
        let mut ways = Vec::new();
        let mut add = |scope: &str, command: String| {
            ways.push([format!("  {scope}"), escaped(&command).into()])
        };
        let pending = Approvals::new(runtime.paths()).pending()?;
        if let Some(held) = pending.iter().find(|it| Some(&it.code) == self.record.code.as_ref()) {
            add("Once", format!("handrail approve {}", held.code));
        }
        for text in self.allowable() {
            // Without an argument, the command takes what was stopped last.
            let quoted = handrail_shell::quote(&text, Dialect::Bash);
            let argument = if text.contains('\n') { "" } else { &quoted };
            add("Always in this project", format!("handrail allow {argument}"));
        }
        // A team's rules are not among them.
        let switchable = rules::entries(&config_file()?.parse()?);
        let mut ids: Vec<&str> =
            self.record.stopping_rules().map(|fired| fired.rule.as_str()).collect();
        ids.dedup();
        if ids.contains(&"budget") {
            add("Raise the limit", "handrail config set budget.maxCalls N".into());
        }
        let outlasts_a_pause = |fired: &FiredRule| {
            matches!(fired.kind, Some(Kind::Host | Kind::Error)) || fired.rule == GUARD_TAMPER
        };
        if !self.record.stopping_rules().any(outlasts_a_pause) {
            add("For a while", "handrail pause 10m".into());
        }
        for id in ids.into_iter().filter(|id| switchable.iter().any(|it| it.id == *id)) {
            add("Never stop these", format!("handrail disable {id}"));
        }
        Ok(ways)
    }
}
