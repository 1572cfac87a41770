//! `handrail trace` and `handrail audit`.

use std::path::PathBuf;

use handrail_core::Approval;
use handrail_guard::text::{escaped, one_line};
use handrail_runtime::{Audit, AuditRecord, FiredRule, Paths, Verdict};
use serde::Serialize;

use super::table;

const MAX_SUBJECT: usize = 80;

#[derive(Debug, clap::Args)]
pub struct Trace {
    /// Only this session and its sub-agents
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// How many decisions
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: usize,
    /// Also show the calls that passed with nothing found
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One decision.
#[derive(Serialize)]
struct Row {
    time: String,
    host: String,
    when: String,
    tool: Option<String>,
    subject: Option<String>,
    decision: Verdict,
    approval: Approval,
    findings: Vec<FiredRule>,
}

impl Trace {
    pub fn run(self) -> anyhow::Result<String> {
        let is_wanted = |record: &AuditRecord| {
            let in_session = self.session.is_none()
                || record.session == self.session
                || record.parent == self.session;
            let is_plain = record.findings.is_empty() && record.approval == Approval::None;
            record.decision.is_some() && in_session && (!is_plain || (self.all && record.is_call()))
        };
        let audit = Audit::new(&Paths::from_env()?);
        let is_answer = |it: &AuditRecord| it.question.is_some() && it.decision.is_none();
        let answers = audit.recent(self.limit, is_answer)?;
        let records = audit.recent(self.limit, is_wanted)?;
        let rows: Vec<Row> =
            records.into_iter().filter_map(|record| Row::of(record, &answers)).collect();
        if self.json {
            return Ok(serde_json::to_string_pretty(&rows)?);
        }
        if rows.is_empty() {
            let hint = if self.all { "" } else { " `--all` also shows the calls that passed." };
            return Ok(format!("Nothing has been found yet.{hint}"));
        }
        Ok(table(rows.into_iter().map(Row::into_cells)))
    }
}

impl Row {
    fn of(record: AuditRecord, answers: &[AuditRecord]) -> Option<Self> {
        let answer =
            answers.iter().find(|it| it.question == record.question && it.time >= record.time);
        let findings = record.findings.iter().map(|it| FiredRule::new(&it.rule, it.action));
        Some(Self {
            approval: answer.map_or(record.approval, |answer| answer.approval),
            time: record.time,
            host: record.host,
            when: record.when?.to_string(),
            tool: record.tool,
            subject: record.subject,
            decision: record.decision?,
            findings: findings.collect(),
        })
    }

    fn into_cells(self) -> [String; 6] {
        let outcome = match self.approval {
            Approval::None => self.decision.to_string(),
            Approval::Asked => "asked".into(),
            Approval::Accepted | Approval::Redeemed => "approved".into(),
            Approval::Allowed => "allowed".into(),
            Approval::Declined => "declined".into(),
            Approval::Timeout | Approval::CannotAsk => "held".into(),
        };
        let fired: Vec<_> =
            self.findings.iter().map(|it| format!("{}: {}", it.rule, it.action)).collect();
        let subject = one_line(&self.subject.unwrap_or_default(), MAX_SUBJECT);
        [self.time, self.host, self.tool.unwrap_or(self.when), outcome, fired.join(", "), subject]
            .map(|cell| escaped(&cell).into())
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum AuditCommand {
    /// Check the hash chain: exit 0 if it is intact, 2 if it is broken
    Verify {
        /// Check one log file by itself
        #[arg(long)]
        file: Option<PathBuf>,
    },
}

impl AuditCommand {
    pub fn run(self) -> anyhow::Result<String> {
        let records = match self {
            Self::Verify { file: Some(file) } => Audit::verify_file(&file)?,
            Self::Verify { file: None } => Audit::new(&Paths::from_env()?).verify()?,
        };
        let plural = if records == 1 { "" } else { "s" };
        Ok(format!("The audit log is intact: {records} record{plural}."))
    }
}
