//! The checks of a call that need neither a session nor the judge.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use handrail_commands::{
    Command, CommandLine, FileAccess, Machine, PathChange, file_risks, mask_in_arguments, risks,
    tool_risks,
};
use handrail_core::undo::Writes;
use handrail_core::{Finding, Kind, ShellCall, Stdin, Tool, ToolCall};

use crate::config::{Config, Rule, When};
use crate::custom::{self, Candidate};
use crate::ports::Failure;
use crate::tools::{argument, is_among, may_write, resolve, shell_of};
use crate::{allowances, other_servers};

/// Guards against a harm that masking itself makes possible, so it holds whenever masking is on.
pub(crate) const MASK_WRITE: &str = "mask-write";

/// What the checks make of an event.
#[derive(Debug, Default)]
pub(crate) struct Inspection<'a> {
    pub(crate) findings: Vec<Finding>,
    /// Rules that match so far and have a question for the judge.
    pub(crate) questions: Vec<&'a Rule>,
    pub(crate) effects: Effects,
    /// The programs that it would start, if a rule selects by them.
    pub(crate) commands: Vec<Command>,
    /// Its input is read by a shell, so it is commands rather than data.
    pub(crate) input_runs: bool,
}

/// What a call would do if it ran.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub(crate) read_only: bool,
    pub(crate) verifies: bool,
    pub(crate) written: Vec<PathBuf>,
    /// What is written, moved or deleted.
    pub(crate) touched: Vec<PathBuf>,
    /// The paths among the arguments of programs that may write.
    pub(crate) mentioned: Vec<PathBuf>,
    /// Where programs that may write are started.
    pub(crate) folders: Vec<PathBuf>,
    /// What it can do to this machine's files.
    pub(crate) writes: Option<Writes>,
}

/// The checks of one call.
#[derive(Clone, Copy)]
pub(crate) struct Inspector<'a, 'c> {
    pub(crate) config: &'a Config,
    pub(crate) call: &'c ToolCall,
    /// For a remote call, the SSH server's own working folder.
    pub(crate) cwd: Option<&'c Path>,
    pub(crate) machine: &'c dyn Machine,
}

impl<'a, 'c> Inspector<'a, 'c> {
    pub(crate) fn inspect(self) -> Inspection<'a> {
        let call = self.call;
        if let Tool::Remote(remote) = &call.tool {
            return self.inspect_remote(remote);
        }
        let mut inspection = match self.command_line() {
            Some(shell) => self.inspect_line(&shell).unwrap_or_else(|failure| Inspection {
                findings: vec![*failure],
                ..Inspection::default()
            }),
            None => Inspection { effects: file_effects(call, self.cwd), ..Inspection::default() },
        };
        for access in accesses(call) {
            inspection.findings.extend(self.risks(|| file_risks(access, self.cwd, self.machine)));
        }
        if matches!(call.tool, Tool::Mcp { .. } | Tool::Other) && shell_of(call).is_none() {
            inspection.findings.extend(self.risks(|| mask_in_arguments(&call.arguments)));
        }
        if let Tool::Mcp { tool, .. } = &call.tool {
            inspection.findings.extend(self.risks(|| tool_risks(tool, &call.arguments)));
        }
        self.apply_custom_rules(&mut inspection);
        inspection
    }

    /// Applies the built-in rules to a command line of the call.
    pub(crate) fn inspect_line(self, shell: &ShellCall) -> Result<Inspection<'a>, Failure> {
        let line = CommandLine::new(shell, self.machine)?;
        let mut inspection =
            Inspection { effects: shell_effects(shell, &line), ..Inspection::default() };
        inspection.findings.extend(self.hangs(shell, &line));
        inspection.findings.extend(self.risks(|| risks(&line)));
        if custom::selects_commands(self.config, When::ToolCall) {
            inspection.commands = line.commands();
        }
        Ok(inspection)
    }

    pub(crate) fn apply_custom_rules(self, inspection: &mut Inspection<'a>) {
        let rules = custom::active(self.config, When::ToolCall);
        Candidate::of_call(self.call, self.cwd, &self.config.local).apply(rules, inspection);
    }

    /// The call's command line, under the conditions that the settings describe.
    fn command_line(self) -> Option<Cow<'c, ShellCall>> {
        let hanging = &self.config.hanging;
        let is_named_as_shell = is_among(self.call, hanging.tools.as_deref().unwrap_or_default());
        let mut shell = match (shell_of(self.call), argument(self.call, "command")) {
            (Some(shell), _) => shell,
            (None, Some(command)) if is_named_as_shell => Cow::Owned(ShellCall {
                command: command.into(),
                cwd: self.cwd.map(Path::to_owned),
                ..ShellCall::default()
            }),
            (None, _) => Cow::Owned(other_servers::command_line(self.call)?),
        };
        if hanging.pty && shell.remote.is_none() {
            shell.to_mut().traits.stdin = Stdin::Pty;
        }
        Some(shell)
    }

    fn hangs(self, shell: &ShellCall, line: &CommandLine<'_>) -> Vec<Finding> {
        let hanging = &self.config.hanging;
        let is_checked = hanging.tools.as_ref().is_none_or(|tools| is_among(self.call, tools));
        if !is_checked && shell.remote.is_none() {
            return Vec::new();
        }
        let matches = |text: &str| hanging.allow_patterns.iter().any(|it| it.matches(text));
        let is_allowed = |finding: &Finding| {
            finding.invocation().is_some_and(|it| allowances::names(it, matches))
        };
        let hangs = handrail_commands::hangs(line)
            .into_iter()
            .filter(|finding| !self.config.disables(&finding.rule) && !is_allowed(finding));
        hangs.map(|finding| Finding { action: self.config.hang_action(), ..finding }).collect()
    }

    /// Those of the risks that are switched on. If none is, `find` is not called.
    pub(crate) fn risks<I: IntoIterator<Item = Finding>>(
        self,
        find: impl FnOnce() -> I,
    ) -> Vec<Finding> {
        let builtins = &self.config.builtins;
        if !builtins.local_risk && !builtins.redact_output {
            return Vec::new();
        }
        let is_on = |finding: &Finding| {
            let switched_on = builtins.local_risk || finding.rule == MASK_WRITE;
            finding.kind == Kind::Error || (switched_on && !self.config.disables(&finding.rule))
        };
        find().into_iter().filter(is_on).collect()
    }
}

fn accesses(call: &ToolCall) -> Vec<FileAccess<'_>> {
    match &call.tool {
        Tool::Read { path } | Tool::Grep { path: Some(path) } => vec![FileAccess::Read(path)],
        Tool::Write(change) => vec![FileAccess::Write(change)],
        Tool::Edit(changes) => changes.iter().map(FileAccess::Edit).collect(),
        _ => Vec::new(),
    }
}

fn file_effects(call: &ToolCall, cwd: Option<&Path>) -> Effects {
    let writes = match &call.tool {
        Tool::Read { .. } | Tool::Grep { .. } | Tool::List { .. } | Tool::Job => {
            return Effects { read_only: true, ..Effects::default() };
        }
        Tool::Edit(_) => Some(Writes::Edits),
        Tool::Write(_) => Some(Writes::Named),
        _ => may_write(call).then_some(Writes::Anywhere),
    };
    let written: Vec<_> = call.tool.changes().iter().map(|it| resolve(cwd, &it.path)).collect();
    Effects { touched: written.clone(), written, writes, ..Effects::default() }
}

fn shell_effects(shell: &ShellCall, line: &CommandLine<'_>) -> Effects {
    let mut effects = Effects {
        read_only: line.is_read_only(),
        // A call sent to the background succeeds before its checks have run.
        verifies: !shell.background && line.verifies(),
        ..Effects::default()
    };
    if effects.read_only || shell.remote.is_some() {
        return effects;
    }
    effects.writes = Some(Writes::Anywhere);
    effects.mentioned = line.mentioned_paths();
    effects.folders = line.working_folders();
    for change in line.changes() {
        match change {
            PathChange::Write(path) => {
                effects.written.push(path.clone());
                effects.touched.push(path);
            }
            PathChange::Delete(path) => effects.touched.push(path),
            PathChange::Move { from, to } => effects.touched.extend([from, to]),
        }
    }
    effects
}
