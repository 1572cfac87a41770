//! `handrail status`.

use std::path::PathBuf;

use handrail_guard::Totals;
use handrail_guard::config::{Mode, Renew};
use handrail_guard::text::escaped;
use handrail_runtime::{
    Approvals, Audit, AuditRecord, KEY_VARIABLE, KeyFile, KeySource, Runtime, Source, now,
    undo_store,
};
use serde::Serialize;

use super::{rules, table};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print one line, for a status bar
    #[arg(long, conflicts_with = "json")]
    short: bool,
    /// The session to report on [default: the latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    mode: Mode,
    /// The seconds that a pause still lasts.
    paused_for: Option<u64>,
    config: PathBuf,
    config_exists: bool,
    state: PathBuf,
    max_calls: Option<u32>,
    renew: Renew,
    repeat_threshold: Option<u32>,
    judge: Judge,
    undo: Undo,
    rules_on: usize,
    rules_off: usize,
    pending_approvals: usize,
    session: Option<Session>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Judge {
    enabled: bool,
    model: String,
    key: KeySource,
    scans_output: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Undo {
    enabled: bool,
    bytes: u64,
    max_total_mb: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    id: String,
    calls_used: u32,
    #[serde(flatten)]
    totals: Totals,
    unverified_writes: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        let runtime = Runtime::open()?;
        if self.short {
            let judge = if runtime.judge_is_on() { "judge on" } else { "local only" };
            return Ok(format!("{} · {judge}", runtime.config().mode));
        }
        let status = Status::of(&runtime, self.session)?;
        Ok(if self.json { serde_json::to_string_pretty(&status)? } else { status.describe() })
    }
}

impl Status {
    fn of(runtime: &Runtime, session: Option<String>) -> anyhow::Result<Self> {
        let (config, paths) = (runtime.config(), runtime.paths());
        let rules = rules::entries(config);
        let rules_on = rules.iter().filter(|rule| rule.enabled).count();
        let idle = config.ignored.iter().map(|part| format!("{part} has no effect"));
        let scans_output = config.judge.scan_output && config.builtins.semantic_output;
        Ok(Self {
            mode: config.mode,
            paused_for: config.local.paused_until.map(|end| end.saturating_sub(now())),
            config: paths.config.clone(),
            config_exists: paths.config.exists(),
            state: paths.state.clone(),
            max_calls: config.budget.enabled.then(|| config.budget.max_calls.get()),
            renew: config.budget.renew,
            repeat_threshold: config.repeat.enabled.then(|| config.repeat.threshold.get()),
            judge: Judge {
                enabled: runtime.judge_is_on(),
                model: config.judge.model.as_str().into(),
                key: runtime.key_source(),
                scans_output: runtime.judge_is_on() && scans_output,
            },
            undo: Undo {
                enabled: config.undo.enabled,
                bytes: undo_store(paths, &config.undo).size(),
                max_total_mb: config.undo.max_total_mb.get(),
            },
            rules_on,
            rules_off: rules.len() - rules_on,
            pending_approvals: Approvals::new(paths).pending()?.len(),
            session: Session::of(runtime, session)?,
            warnings: idle
                .chain(config.local.notices.iter().cloned())
                .chain(KeyFile::new(paths).read().err().map(|error| error.to_string()))
                .collect(),
        })
    }

    fn describe(&self) -> String {
        let span = if self.renew == Renew::Never { "a session" } else { "a message" };
        let mode = match self.paused_for {
            Some(seconds) => format!("paused for another {} min", seconds.div_ceil(60)),
            None => self.mode.to_string(),
        };
        let missing = if self.config_exists { "" } else { " (not there: defaults apply)" };
        let budget = self.max_calls.map(|calls| format!("{calls} calls {span}"));
        let repeats = self.repeat_threshold.map(|rounds| format!("stopped after {rounds}"));
        let mut rows = vec![
            ("Mode", mode),
            ("Config", format!("{}{missing}", self.config.display())),
            ("State", self.state.display().to_string()),
            ("Budget", budget.unwrap_or("off".into())),
            ("Repeats", repeats.unwrap_or("off".into())),
            ("Judge", self.judge.describe()),
            ("Undo", self.undo.describe()),
            ("Rules", format!("{} on, {} off", self.rules_on, self.rules_off)),
            ("Held", format!("{} waiting for approval", self.pending_approvals)),
            ("Session", self.session.as_ref().map_or("none seen".into(), Session::describe)),
        ];
        rows.extend(self.warnings.iter().map(|warning| ("Warning", warning.clone())));
        table(rows.into_iter().map(|(label, text)| [label.into(), escaped(&text).into()]))
    }
}

impl Undo {
    fn describe(&self) -> String {
        let tenths = (self.bytes * 10).div_ceil(1 << 20);
        let state = if self.enabled { "" } else { "off; " };
        format!("{state}{}.{} of {} MiB used", tenths / 10, tenths % 10, self.max_total_mb)
    }
}

impl Judge {
    fn describe(&self) -> String {
        let key = match self.key {
            KeySource::None => "no key".into(),
            KeySource::Saved => "saved key".into(),
            KeySource::Environment => format!("key from {KEY_VARIABLE}"),
        };
        match (self.enabled, self.scans_output) {
            (false, _) => format!("off, nothing is sent ({key})"),
            (true, false) => format!("on for calls: {} ({key})", self.model),
            (true, true) => format!("on for calls and results: {} ({key})", self.model),
        }
    }
}

impl Session {
    fn of(runtime: &Runtime, id: Option<String>) -> anyhow::Result<Option<Self>> {
        let is_top = |it: &AuditRecord| it.kind == Source::Guard && it.parent.is_none();
        let latest = || Audit::new(runtime.paths()).recent(1, is_top);
        let id = if id.is_some() { id } else { latest()?.pop().and_then(|record| record.session) };
        let Some(id) = id else { return Ok(None) };
        Ok(runtime.session(&id)?.map(|state| Self {
            id,
            calls_used: state.calls_used(),
            totals: state.totals,
            unverified_writes: state.has_unverified_writes(),
        }))
    }

    fn describe(&self) -> String {
        let Totals { checks, blocks, masks } = self.totals;
        let unverified =
            if self.unverified_writes { "; source changes are unverified" } else { "" };
        format!(
            "{}: {} of the budget used; {checks} checked, {blocks} stopped, {masks} masked{unverified}",
            self.id, self.calls_used
        )
    }
}
