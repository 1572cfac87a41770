//! The checks of what the SSH server is asked to do: those of any call, and the host's own lists.

mod files;
mod forwarding;
mod lint;
mod lists;
pub(crate) mod text;

use std::path::Path;

use handrail_commands::{CommandLine, Machine};
use handrail_core::{
    Action, Dialect, Effect, Finding, Kind, Operation, RemoteCall, RemoteCommand, RemoteProgram,
    RunMode, ShellCall, ShellTraits, Stdin, ToolCall, Transfer, Typing,
};
use handrail_shell::Scope;

pub use lint::LINT;
use lists::ListedText;

use crate::Guard;
use crate::config::ssh::{HostSettings, LintMode, RemoteShell, Switch, TransportMode};
use crate::inspect::Inspection;
use crate::ports::Failure;

/// The checks of one operation on one host.
struct RemoteCheck<'a, 'c> {
    guard: Guard<'a>,
    call: &'c ToolCall,
    connection: &'c str,
    host: &'a HostSettings,
    /// The server's own working folder.
    cwd: Option<&'c Path>,
    machine: &'c dyn Machine,
    inspection: Inspection<'a>,
}

/// How a command would be started.
#[derive(Clone, Copy)]
struct Start<'c> {
    mode: RunMode,
    has_timeout: bool,
    directory: Option<&'c str>,
    input: Option<&'c str>,
}

/// For text of which only the commands matter, or which may never run as one.
const UNWAITED: Start<'static> =
    Start { mode: RunMode::Job, has_timeout: false, directory: None, input: None };

impl<'a> Guard<'a> {
    pub(crate) fn inspect_remote(
        &self,
        call: &ToolCall,
        remote: &RemoteCall,
        cwd: Option<&Path>,
        machine: &dyn Machine,
    ) -> Inspection<'a> {
        let ssh = &self.config.ssh;
        let mut check = RemoteCheck {
            guard: *self,
            call,
            connection: &remote.connection,
            host: ssh.hosts.get(&remote.connection).unwrap_or(&ssh.defaults),
            cwd,
            machine,
            inspection: Inspection::default(),
        };
        let outcome = match &remote.operation {
            Operation::Run(command) => check.command(command),
            Operation::Type(typing) => check.typing(typing),
            Operation::Transfer(Transfer::Files(files)) => {
                for file in files {
                    check.transferred_file(file);
                }
                Ok(())
            }
            Operation::Transfer(Transfer::Part(file)) => check.remote_file(file),
            Operation::Forward(to) => {
                check.inspection.findings.extend(forwarding::refusal(to, check.host));
                Ok(())
            }
            Operation::Manage(_) => {
                // It runs nothing, so there is nothing to ask the judge.
                check.inspection.effects.read_only = true;
                Ok(())
            }
        };
        let mut inspection = check.inspection;
        inspection.findings.extend(outcome.err().map(|failure| *failure));
        // A transfer has met the user's rules file by file.
        if !matches!(remote.operation, Operation::Transfer(_)) {
            self.match_custom_rules(call, cwd, &mut inspection);
        }
        inspection
    }
}

impl RemoteCheck<'_, '_> {
    fn command(&mut self, command: &RemoteCommand) -> Result<(), Failure> {
        let start = Start {
            mode: command.mode,
            has_timeout: command.has_timeout,
            directory: command.directory.as_deref(),
            input: command.input.as_deref(),
        };
        let program = text::program(&command.program);
        self.add_verdicts(&program, start)?;
        if let RemoteProgram::Script { path, .. } = &command.program {
            self.sent_file(path);
        }
        let listed = self.read(&program)?;
        self.apply_lists(&listed, true);
        let lint_mode = self.host.lint_mode.unwrap_or(LintMode::Warn);
        let quoted_by_agent = matches!(command.program, RemoteProgram::Shell(_));
        if quoted_by_agent && lint_mode != LintMode::Off && self.dialects() == [Dialect::Bash] {
            self.inspection.findings.extend(lint::findings(&listed.script, lint_mode));
        }
        let Some(input) = &command.input else { return Ok(()) };
        if self.feeds_a_shell(&listed, input)? {
            self.inspection.input_runs = true;
            self.apply_lists(&self.read(input)?, true);
        } else {
            self.apply_lists(&ListedText { text: input, ..ListedText::default() }, false);
        }
        Ok(())
    }

    /// Whatever runs, the text may reach a shell: one that the command starts, or the session's own once it ends.
    fn typing(&mut self, typing: &Typing) -> Result<(), Failure> {
        let Some(running) = &typing.running else {
            self.inspection.input_runs = true;
            self.add_verdicts(&typing.text, Start { mode: RunMode::Session, ..UNWAITED })?;
            self.apply_lists(&self.read(&typing.text)?, typing.has_own_shell);
            return Ok(());
        };
        // The running command was judged when it started, so only what the text adds counts.
        self.add_verdicts(running, UNWAITED)?;
        let settled = std::mem::take(&mut self.inspection).findings;
        self.add_verdicts(running, Start { input: Some(&typing.text), ..UNWAITED })?;
        self.inspection.findings.retain(|new| !settled.iter().any(|old| is_same(old, new)));

        self.add_verdicts(&typing.text, UNWAITED)?;
        let input_runs = self.feeds_a_shell(&self.read(running)?, &typing.text)?;
        self.inspection.input_runs = input_runs;
        self.apply_lists(&self.read(&typing.text)?, typing.has_own_shell || input_runs);
        Ok(())
    }

    /// Judges `text` as any command is judged, in each language that the host's shell may speak.
    fn add_verdicts(&mut self, text: &str, start: Start<'_>) -> Result<(), Failure> {
        for &dialect in self.dialects() {
            let shell = self.shell_call(text, dialect, start);
            let mut found = self.guard.inspect_line(self.call, &shell, self.machine)?;
            found.findings.retain(|finding| self.stands(finding, start));
            self.inspection.findings.extend(found.findings);
            self.inspection.commands.extend(found.commands);
            self.inspection.effects = found.effects;
        }
        Ok(())
    }

    /// Whether a finding stands, given what the host's settings and the server take care of.
    fn stands(&self, finding: &Finding, start: Start<'_>) -> bool {
        let can_be_answered = start.mode == RunMode::Session && !start.has_timeout;
        let typed = finding.invocation().filter(|command| command.nested.is_none());
        match (finding.kind, finding.action) {
            (Kind::Hang, _) if finding.effects.contains(&Effect::Prompts) => !can_be_answered,
            (Kind::Hang, _) if finding.effects.contains(&Effect::PromptsForPassword) => {
                let server_answers = self.host.sudo_password.is_some() && typed.is_some();
                !(can_be_answered || server_answers)
            }
            (Kind::Destructive, Action::Confirm) if !self.host.asks() => false,
            // A nested command is never exempt, or a pattern for `a` would free `sh -c 'a; b'`.
            (Kind::Destructive | Kind::Secret, Action::Confirm) => typed.is_none_or(|command| {
                lists::permitted_part(&self.host.approval_exempt_patterns, command.typed())
                    .is_none()
            }),
            _ => true,
        }
    }

    /// The allow list applies only to what is a command, and not to an answer or to data.
    fn apply_lists(&mut self, listed: &ListedText<'_>, is_command: bool) {
        self.inspection.findings.extend(listed.restrictions(self.host));
        if is_command {
            self.inspection.findings.extend(listed.unlisted(&self.host.command_whitelist));
        }
    }

    fn dialects(&self) -> &'static [Dialect] {
        match self.host.remote_shell {
            None | Some(RemoteShell::Auto | RemoteShell::Posix) => &[Dialect::Bash],
            Some(RemoteShell::Other) => &[Dialect::PowerShell, Dialect::Cmd, Dialect::Bash],
        }
    }

    fn shell_call(&self, text: &str, dialect: Dialect, start: Start<'_>) -> ShellCall {
        let in_our_shell = start.mode == RunMode::Session
            || self.host.transport_mode == Some(TransportMode::Shell);
        let has_terminal = in_our_shell || self.host.pty == Some(Switch(true));
        ShellCall {
            command: text.to_owned(),
            dialect,
            remote: Some(self.connection.to_owned()),
            directory: start.directory.map(str::to_owned),
            input: start.input.map(str::to_owned),
            timeout: start.has_timeout && start.mode != RunMode::Job,
            background: start.mode == RunMode::Job,
            traits: ShellTraits {
                stdin: if has_terminal { Stdin::Pty } else { Stdin::Null },
                pager_disabled: in_our_shell,
                job_holds_output: !in_our_shell,
                background_argument: Some("background: true"),
                timeout_argument: Some("timeout"),
                ..ShellTraits::default()
            },
            ..ShellCall::default()
        }
    }

    fn read<'t>(&self, text: &'t str) -> Result<ListedText<'t>, Failure> {
        let call = self.shell_call(text, self.dialects()[0], UNWAITED);
        // This comes first, since it refuses text that is too slow to parse.
        let commands = CommandLine::new(&call, self.machine)?.commands();
        let script =
            handrail_shell::parse(text, call.dialect, &Scope::default()).unwrap_or_default();
        Ok(ListedText { text, script, commands })
    }

    fn feeds_a_shell(&self, command: &ListedText<'_>, input: &str) -> Result<bool, Failure> {
        let start = Start { input: Some(input), ..UNWAITED };
        let fed = self.shell_call(command.text, self.dialects()[0], start);
        Ok(CommandLine::new(&fed, self.machine)?.commands().len() > command.commands.len())
    }
}

fn is_same(a: &Finding, b: &Finding) -> bool {
    let same_command = match (a.invocation(), b.invocation()) {
        (Some(a), Some(b)) => a.typed() == b.typed() && a.nested == b.nested,
        _ => a.subject == b.subject,
    };
    a.rule == b.rule && a.why == b.why && same_command
}
