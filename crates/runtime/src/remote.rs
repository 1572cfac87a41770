//! What the SSH server asks of the guard. Nothing here counts against a budget.

use std::path::{Path, PathBuf};

use handrail_commands::{FileAccess, Unseen};
use handrail_core::{Decision, Explanation, ShellCall, Tool, ToolCall};
use handrail_guard::{Guard, Held};
use handrail_machine::LocalMachine;
use serde_json::{Map, Value, json};

use crate::workspace::LocalWorkspace;
use crate::{Approvals, Audit, Error, Runtime};

impl Runtime {
    /// The config's `ssh` table, unparsed.
    pub fn ssh_config(&self) -> Option<&Value> {
        self.config.ssh.as_ref()
    }

    /// Whether `redact-output` is on.
    pub fn redacts_output(&self) -> bool {
        self.config.builtins.redact_output
    }

    /// Judges a remote command by its text, with no side effects.
    pub fn check_remote(&self, call: &ShellCall) -> Decision {
        let arguments = json!({ "cmdString": call.command, "connectionName": call.remote });
        let call = ToolCall {
            id: None,
            name: "execute-command".into(),
            arguments,
            tool: Tool::Shell(call.clone()),
        };
        self.guard().check(&call, None, &Unseen)
    }

    /// Judges the use of a remote file by its name, with no side effects.
    pub fn check_remote_file(&self, access: FileAccess<'_>) -> Decision {
        self.guard().check_file(access, None, &Unseen)
    }

    /// The checker for the local files of one transfer.
    pub fn local_files(&self, cwd: Option<&Path>) -> LocalFiles<'_> {
        LocalFiles {
            guard: self.guard(),
            cwd: cwd.map(Path::to_owned),
            machine: LocalWorkspace(&self.paths).local_machine(),
        }
    }

    /// Uses up an approval of `subject` on `connection` from `handrail approve`.
    pub fn redeem(&self, connection: &str, subject: &str) -> Result<bool, Error> {
        Guard::redeem_remote(connection, subject, &Approvals::new(&self.paths))
            .map_err(Error::Guard)
    }

    /// Uses up the yes that a person gave at a hook to `command` on `connection`, both as the agent wrote them.
    pub fn redeem_vouched(&self, connection: &str, command: &str) -> Result<bool, Error> {
        Guard::redeem_vouched(connection, command, &Approvals::new(&self.paths))
            .map_err(Error::Guard)
    }

    /// Files a request for `handrail approve`.
    pub fn hold(
        &self,
        connection: &str,
        subject: &str,
        findings: &[Explanation],
    ) -> Result<Held, Error> {
        self.guard()
            .hold_remote(connection, subject, findings, &Approvals::new(&self.paths))
            .map_err(Error::Guard)
    }

    /// The question to put to a person about `subject`, redacted and escaped.
    pub fn question(&self, subject: &str, findings: &[Explanation]) -> String {
        self.guard().question(subject, findings)
    }

    /// Appends the entries of an object to the audit log, redacted.
    pub fn record(&self, kind: &str, mut fields: Value) -> Result<(), Error> {
        self.redactor.json(&mut fields);
        let fields = match fields {
            Value::Object(entries) => entries,
            other => Map::from_iter([("value".into(), other)]),
        };
        Audit::new(&self.paths).append(kind, fields)
    }
}

/// Judges local files, remembering what it has seen of their repositories.
#[derive(Debug)]
pub struct LocalFiles<'a> {
    guard: Guard<'a>,
    cwd: Option<PathBuf>,
    machine: LocalMachine,
}

impl LocalFiles<'_> {
    /// Judges the use of one file, with no side effects.
    pub fn check(&self, access: FileAccess<'_>) -> Decision {
        self.guard.check_file(access, self.cwd.as_deref(), &self.machine)
    }
}
