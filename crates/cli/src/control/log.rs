//! `handrail trace` and `handrail audit`.

use std::path::PathBuf;

use handrail_guard::text::escaped;
use handrail_runtime::{Audit, Paths};
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
#[derive(Serialize, Deserialize)]
struct Entry {
    time: String,
    host: String,
    when: String,
    tool: Option<String>,
    decision: String,
    findings: Vec<Fired>,
}

#[derive(Serialize, Deserialize)]
struct Fired {
    rule: String,
    action: String,
}

impl Trace {
    pub fn run(self) -> anyhow::Result<String> {
        let wanted = |record: &Value| {
            record["kind"] == "guard"
                && self
                    .session
                    .as_deref()
                    .is_none_or(|id| record["session"] == id || record["parent"] == id)
        };
        let records = Audit::new(&Paths::from_env()?).recent(self.limit, wanted)?;
        let entries: Vec<Entry> =
            records.into_iter().filter_map(|record| serde_json::from_value(record).ok()).collect();
        if self.json {
            return Ok(serde_json::to_string_pretty(&entries)?);
        }
        let rows: Vec<_> = entries.into_iter().map(Entry::into_row).collect();
        Ok(if rows.is_empty() { "No decisions yet.".into() } else { table(&rows) })
    }
}

impl Entry {
    fn into_row(self) -> [String; 6] {
        let fired: Vec<_> = self
            .findings
            .iter()
            .map(|Fired { rule, action }| format!("{rule}: {action}"))
            .collect();
        [
            self.time,
            self.host,
            self.when,
            self.tool.unwrap_or_default(),
            self.decision,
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
