//! The checks of a call that need neither a session nor the judge.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use handrail_commands::{
    Command, CommandLine, FileAccess, Machine, PathChange, file_risks, mask_in_arguments, risks,
    tool_risks,
};
use handrail_core::undo::Writes;
use handrail_core::{Finding, Kind, Operation, RemoteCommand, ShellCall, Stdin, Tool, ToolCall};

use crate::config::{Moment, Pattern, Rule};
use crate::custom::{self, Candidate};
use crate::ports::Failure;
use crate::tools::{argument, is_among, may_write, resolve, shell_of};
use crate::{Guard, allowances, other_servers};

/// Guards against a harm that masking itself makes possible, so it holds whenever masking is on.
pub(crate) const MASK_WRITE: &str = "mask-write";

/// What the local checks make of a call.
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

impl<'a> Guard<'a> {
    pub(crate) fn inspect(
        &self,
        call: &ToolCall,
        cwd: Option<&Path>,
        machine: &dyn Machine,
    ) -> Inspection<'a> {
        if let Tool::Remote(remote) = &call.tool {
            let mut inspection = self.inspect_remote(call, remote, cwd, machine);
            if let Operation::Run(RemoteCommand { input: Some(input), .. }) = &remote.operation
                && !inspection.input_runs
            {
                inspection.findings.extend(self.masks_in(&input.as_str().into()));
            }
            return inspection;
        }
        let mut inspection = match self.command_line(call, cwd) {
            Some(shell) => self.inspect_line(call, &shell, machine).unwrap_or_else(|failure| {
                Inspection { findings: vec![*failure], ..Inspection::default() }
            }),
            None => Inspection { effects: file_effects(call, cwd), ..Inspection::default() },
        };
        inspection.findings.extend(self.file_findings(&accesses(call), cwd, machine));
        if matches!(call.tool, Tool::Mcp { .. } | Tool::Other) && shell_of(call).is_none() {
            inspection.findings.extend(self.masks_in(&call.arguments));
        }
        if let Tool::Mcp { tool, .. } = &call.tool {
            inspection.findings.extend(self.risks(|| tool_risks(tool, &call.arguments)));
        }
        self.match_custom_rules(call, cwd, &mut inspection);
        inspection
    }

    /// Applies the built-in rules to a command line of `call`.
    pub(crate) fn inspect_line(
        &self,
        call: &ToolCall,
        shell: &ShellCall,
        machine: &dyn Machine,
    ) -> Result<Inspection<'a>, Failure> {
        let line = CommandLine::new(shell, machine)?;
        let mut inspection =
            Inspection { effects: shell_effects(shell, &line), ..Inspection::default() };
        inspection.findings.extend(self.hangs(call, shell, &line));
        inspection.findings.extend(self.risks(|| risks(&line)));
        if custom::selects_commands(self.config, Moment::ToolCall) {
            inspection.commands = line.commands();
        }
        Ok(inspection)
    }

    pub(crate) fn match_custom_rules(
        &self,
        call: &ToolCall,
        cwd: Option<&Path>,
        inspection: &mut Inspection<'a>,
    ) {
        let candidate =
            Candidate { commands: &inspection.commands, ..Candidate::of_call(call, cwd) };
        let matches = custom::matches(self.config, candidate);
        inspection.findings.extend(matches.findings);
        inspection.questions.extend(matches.questions);
    }

    pub(crate) fn file_findings(
        &self,
        accesses: &[FileAccess<'_>],
        cwd: Option<&Path>,
        machine: &dyn Machine,
    ) -> Vec<Finding> {
        self.risks(|| {
            accesses.iter().flat_map(|access| file_risks(*access, cwd, machine)).collect()
        })
    }

    /// The call's command line, under the conditions that the settings describe.
    fn command_line<'c>(
        &self,
        call: &'c ToolCall,
        cwd: Option<&Path>,
    ) -> Option<Cow<'c, ShellCall>> {
        let hanging = &self.config.hanging;
        let is_named_as_shell = is_among(call, hanging.tools.as_deref().unwrap_or_default());
        let mut shell = match (shell_of(call), argument(call, "command")) {
            (Some(shell), _) => shell,
            (None, Some(command)) if is_named_as_shell => Cow::Owned(ShellCall {
                command: command.into(),
                cwd: cwd.map(Path::to_owned),
                ..ShellCall::default()
            }),
            (None, _) => Cow::Owned(other_servers::command_line(call)?),
        };
        if hanging.pty && shell.remote.is_none() {
            shell.to_mut().traits.stdin = Stdin::Pty;
        }
        Some(shell)
    }

    fn hangs(&self, call: &ToolCall, shell: &ShellCall, line: &CommandLine<'_>) -> Vec<Finding> {
        let hanging = &self.config.hanging;
        if shell.remote.is_none()
            && hanging.tools.as_ref().is_some_and(|tools| !is_among(call, tools))
        {
            return Vec::new();
        }
        let allowed = |finding: &Finding| is_allowed(finding, &hanging.allow_patterns);
        let hangs = handrail_commands::hangs(line)
            .into_iter()
            .filter(|finding| !self.config.disables(&finding.rule) && !allowed(finding));
        hangs.map(|finding| Finding { action: self.config.hang_action(), ..finding }).collect()
    }

    fn masks_in(&self, arguments: &serde_json::Value) -> Vec<Finding> {
        self.risks(|| Vec::from_iter(mask_in_arguments(arguments)))
    }

    fn risks(&self, find: impl FnOnce() -> Vec<Finding>) -> Vec<Finding> {
        let builtins = &self.config.builtins;
        let mut findings =
            if builtins.local_risk || builtins.redact_output { find() } else { Vec::new() };
        findings.retain(|finding| {
            let switched_on = builtins.local_risk || finding.rule == MASK_WRITE;
            finding.kind == Kind::Error || (switched_on && !self.config.disables(&finding.rule))
        });
        findings
    }
}

fn is_allowed(finding: &Finding, patterns: &[Pattern]) -> bool {
    let matches = |text: &str| patterns.iter().any(|pattern| pattern.matches(text));
    finding.invocation().is_some_and(|invocation| allowances::names(invocation, matches))
}

fn accesses(call: &ToolCall) -> Vec<FileAccess<'_>> {
    match &call.tool {
        Tool::Read { path } | Tool::Grep { path: Some(path) } => vec![FileAccess::Read(path)],
        Tool::Write(change) => vec![FileAccess::Write(change)],
        Tool::Edit(changes) => changes.iter().map(FileAccess::Edit).collect(),
        Tool::Grep { path: None }
        | Tool::List { .. }
        | Tool::Shell(_)
        | Tool::Agent
        | Tool::Job
        | Tool::Mcp { .. }
        | Tool::Remote(_)
        | Tool::Other => Vec::new(),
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
