//! `handrail trace` and `handrail audit`.

use std::path::PathBuf;

use handrail_guard::text::escaped;
use handrail_runtime::{Audit, AuditRecord, FiredRule, Paths, Verdict};
use serde::Serialize;

use super::table;

#[derive(Debug, clap::Args)]
pub struct Trace {
    /// Only this session and its sub-agents
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// How many decisions
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The part of an audit record that holds nothing of the call's content.
#[derive(Serialize)]
struct Row {
    time: String,
    host: String,
    when: String,
    tool: Option<String>,
    decision: Verdict,
    findings: Vec<FiredRule>,
}

impl Trace {
    pub fn run(self) -> anyhow::Result<String> {
        let is_wanted = |record: &AuditRecord| {
            let in_session = self.session.is_none()
                || record.session == self.session
                || record.parent == self.session;
            record.decision.is_some() && in_session
        };
        let records = Audit::new(&Paths::from_env()?).recent(self.limit, is_wanted)?;
        let rows: Vec<Row> = records.into_iter().filter_map(Row::of).collect();
        if self.json {
            return Ok(serde_json::to_string_pretty(&rows)?);
        }
        let rows: Vec<_> = rows.into_iter().map(Row::into_cells).collect();
        Ok(if rows.is_empty() { "No decisions yet.".into() } else { table(&rows) })
    }
}

impl Row {
    fn of(record: AuditRecord) -> Option<Self> {
        Some(Self {
            time: record.time,
            host: record.host,
            when: record.when?.to_string(),
            tool: record.tool,
            decision: record.decision?,
            findings: record
                .findings
                .into_iter()
                .map(|fired| FiredRule { why: None, ..fired })
                .collect(),
        })
    }

    fn into_cells(self) -> [String; 6] {
        let fired: Vec<_> =
            self.findings.iter().map(|fired| format!("{}: {}", fired.rule, fired.action)).collect();
        [
            self.time,
            self.host,
            self.when,
            self.tool.unwrap_or_default(),
            self.decision.to_string(),
            fired.join(", "),
        ]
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
        Ok(format!(
            "The audit log is intact: {records} record{}.",
            if records == 1 { "" } else { "s" }
        ))
    }
}
