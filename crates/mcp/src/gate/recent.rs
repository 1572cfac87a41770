//! The commands that ran lately, drawn from the audit log.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::SystemTime;

use handrail_core::Destination;
use handrail_runtime::{Audit, AuditRecord, Error, Phase};
use handrail_ssh::lock;
use serde::Serialize;

use crate::config::Connection;

/// How many of the newest commands are kept, of all hosts together.
const MAX_COMMANDS: usize = 1000;
const MAX_COMMAND_BYTES: usize = 2000;

/// A command that ran lately.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecentCommand {
    #[serde(skip)]
    connection: String,
    #[serde(skip)]
    destination: Option<String>,
    pub timestamp: String,
    pub command: String,
    pub exit_code: i32,
    pub success: bool,
}

/// The newest commands, oldest first. They are loaded when they are first needed.
#[derive(Default)]
pub struct RecentCommands(Mutex<Option<VecDeque<RecentCommand>>>);

impl RecentCommands {
    /// Appends a record to the log, and remembers it if it ends a command.
    pub fn append(&self, audit: &Audit, record: &AuditRecord) -> Result<(), Error> {
        // Held over the write, so that a first load sees this record either in the log or here.
        let mut commands = lock(&self.0);
        if let (Some(commands), Some(command)) = (commands.as_mut(), RecentCommand::of(record)) {
            let timestamp = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
            commands.push_back(RecentCommand { timestamp, ..command });
            commands.drain(..commands.len().saturating_sub(MAX_COMMANDS));
        }
        audit.append(record)
    }

    /// Those of one host. Another server may use the same name for another destination.
    pub fn on(
        &self,
        audit: &Audit,
        connection: &Connection,
        destination: &Destination,
    ) -> Vec<RecentCommand> {
        let load = || {
            // An unreadable log only means that nothing is remembered.
            let records = audit.recent(MAX_COMMANDS, |record| RecentCommand::of(record).is_some());
            records.unwrap_or_default().iter().filter_map(RecentCommand::of).collect()
        };
        let destination = destination.to_string();
        let is_wanted = |command: &&RecentCommand| {
            command.connection == connection.name()
                && command.destination.as_ref().is_none_or(|ran_on| *ran_on == destination)
                && (command.success || !connection.recent_only_success)
        };
        let mut commands: Vec<_> =
            lock(&self.0).get_or_insert_with(load).iter().filter(is_wanted).cloned().collect();
        commands.drain(..commands.len().saturating_sub(connection.recent_size));
        commands
    }
}

impl RecentCommand {
    fn of(record: &AuditRecord) -> Option<Self> {
        let remote = record.remote.as_ref()?;
        let (command, ending) = (record.subject.as_ref()?, remote.ending.as_ref()?);
        if remote.phase != Phase::End || record.tool.as_deref() != Some("execute-command") {
            return None;
        }
        let command = &command[..command.floor_char_boundary(MAX_COMMAND_BYTES)];
        let marker = if remote.background { "[background] " } else { "" };
        Some(Self {
            connection: remote.connection.clone(),
            destination: remote.destination.clone(),
            timestamp: record.time.clone(),
            command: format!("{marker}{command}"),
            exit_code: ending.exit_code.unwrap_or(-1),
            success: ending.success,
        })
    }
}
