//! The checks of what the SSH server is asked to do: those of any call, and the host's own lists.

mod files;
mod forwarding;
mod lint;
mod lists;
pub(crate) mod text;

use handrail_commands::{CommandLine, mask_in_arguments};
use handrail_core::ssh::{RemoteShell, Transport};
use handrail_core::{
    Action, Dialect, Effect, Finding, Kind, Operation, RemoteCall, RemoteCommand, RemoteProgram,
    RunMode, ShellCall, ShellTraits, Stdin, Transfer, Typing,
};
use handrail_shell::Scope;

pub use lint::LINT;
use lists::ListedText;

use crate::config::ssh::{HostSettings, LintMode};
use crate::inspect::{Inspection, Inspector};
use crate::ports::Failure;

/// The checks of one operation on one host.
struct RemoteCheck<'a, 'c> {
    inspector: Inspector<'a, 'c>,
    connection: &'c str,
    host: &'a HostSettings,
    inspection: Inspection<'a>,
}

impl<'a> Inspector<'a, '_> {
    pub(crate) fn inspect_remote(self, remote: &RemoteCall) -> Inspection<'a> {
        let RemoteCall { connection, operation, .. } = remote;
        let host = self.config.ssh.hosts.get(connection).unwrap_or(&self.config.ssh.defaults);
        let inspection = Inspection::default();
        let mut check = RemoteCheck { inspector: self, connection, host, inspection };
        let failure = check.operation(operation).err();
        let mut inspection = check.inspection;
        inspection.findings.extend(failure.map(|failure| *failure));
        // A transfer has met the user's rules file by file.
        if !matches!(operation, Operation::Transfer(_)) {
            self.apply_custom_rules(&mut inspection);
        }
        if let Operation::Run(RemoteCommand { input: Some(input), .. }) = operation
            && !inspection.input_runs
        {
            inspection.findings.extend(self.risks(|| mask_in_arguments(&input.as_str().into())));
        }
        inspection
    }
}

impl RemoteCheck<'_, '_> {
    fn operation(&mut self, operation: &Operation) -> Result<(), Failure> {
        match operation {
            Operation::Run(command) => self.command(command)?,
            Operation::Type(typing) => self.typing(typing)?,
            Operation::Transfer(Transfer::Files(files)) => {
                for file in files {
                    self.transferred_file(file);
                }
            }
            Operation::Transfer(Transfer::Part(file)) => self.remote_file(file)?,
            Operation::Forward(to) => {
                self.inspection.findings.extend(forwarding::refusal(to, self.host))
            }
            // It runs nothing, so there is nothing to ask the judge.
            Operation::Manage(_) => self.inspection.effects.read_only = true,
        }
        Ok(())
    }

    fn command(&mut self, command: &RemoteCommand) -> Result<(), Failure> {
        self.add_verdicts(command)?;
        if let RemoteProgram::Script { path, .. } = &command.program {
            self.sent_file(path);
        }
        let program = text::program(&command.program);
        let listed = self.read(&program)?;
        self.apply_lists(&listed, true);
        let lint_mode = self.host.lint_mode.unwrap_or(LintMode::Warn);
        let quoted_by_agent = matches!(command.program, RemoteProgram::Shell(_));
        if quoted_by_agent && lint_mode != LintMode::Off && self.dialects() == [Dialect::Bash] {
            let mistakes = lint::findings(&listed.script.problems, &listed.commands, lint_mode);
            self.inspection.findings.extend(mistakes);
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
            let command = RemoteCommand { mode: RunMode::Session, ..as_job(&typing.text, None) };
            self.add_verdicts(&command)?;
            self.apply_lists(&self.read(&typing.text)?, typing.has_own_shell);
            return Ok(());
        };
        // The running command was judged when it started, so only what the text adds counts.
        self.add_verdicts(&as_job(running, None))?;
        let settled = std::mem::take(&mut self.inspection).findings;
        self.add_verdicts(&as_job(running, Some(&typing.text)))?;
        self.inspection.findings.retain(|new| !settled.iter().any(|old| is_same(old, new)));

        self.add_verdicts(&as_job(&typing.text, None))?;
        let input_runs = self.feeds_a_shell(&self.read(running)?, &typing.text)?;
        self.inspection.input_runs = input_runs;
        self.apply_lists(&self.read(&typing.text)?, typing.has_own_shell || input_runs);
        Ok(())
    }

    /// Judges `command` as a local one is judged, in each language that the host's shell may speak.
    fn add_verdicts(&mut self, command: &RemoteCommand) -> Result<(), Failure> {
        for &dialect in self.dialects() {
            let shell = self.shell_call(command, dialect);
            let mut found = self.inspector.inspect_line(&shell)?;
            found.findings.retain(|finding| self.stands(finding, command));
            self.inspection.findings.extend(found.findings);
            self.inspection.commands.extend(found.commands);
            self.inspection.effects = found.effects;
        }
        Ok(())
    }

    /// Whether a finding stands, given what the host's settings and the server take care of.
    fn stands(&self, finding: &Finding, command: &RemoteCommand) -> bool {
        let can_be_answered = command.mode == RunMode::Session && !command.has_timeout;
        let typed = finding.invocation().filter(|it| it.nested.is_none());
        match (finding.kind, finding.action) {
            (Kind::Hang, _) if finding.effects.contains(&Effect::Prompts) => !can_be_answered,
            (Kind::Hang, _) if finding.effects.contains(&Effect::PromptsForPassword) => {
                let server_answers = self.host.sudo_password.is_set() && typed.is_some();
                !(can_be_answered || server_answers)
            }
            (Kind::Destructive, Action::Confirm) if !self.host.asks() => false,
            // A nested command is never exempt, or a pattern for `a` would free `sh -c 'a; b'`.
            (Kind::Destructive | Kind::Secret, Action::Confirm) => {
                let exempt = &self.host.approval_exempt_patterns;
                typed.is_none_or(|it| lists::permitted_part(exempt, it.typed()).is_none())
            }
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

    fn shell_call(&self, command: &RemoteCommand, dialect: Dialect) -> ShellCall {
        let in_our_shell =
            command.mode == RunMode::Session || self.host.transport_mode == Some(Transport::Shell);
        let has_terminal = in_our_shell || self.host.pty.or(false);
        ShellCall {
            command: text::program(&command.program),
            dialect,
            remote: Some(self.connection.to_owned()),
            directory: command.directory.clone(),
            input: command.input.clone(),
            timeout: command.has_timeout && command.mode != RunMode::Job,
            background: command.mode == RunMode::Job,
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
        let call = self.shell_call(&as_job(text, None), self.dialects()[0]);
        // This comes first, since it refuses text that is too slow to parse.
        let commands = CommandLine::new(&call, self.inspector.machine)?.commands();
        let script =
            handrail_shell::parse(text, call.dialect, &Scope::default()).unwrap_or_default();
        Ok(ListedText { text, script, commands })
    }

    fn feeds_a_shell(&self, command: &ListedText<'_>, input: &str) -> Result<bool, Failure> {
        let fed = self.shell_call(&as_job(command.text, Some(input)), self.dialects()[0]);
        let with_input = CommandLine::new(&fed, self.inspector.machine)?.commands();
        Ok(with_input.len() > command.commands.len())
    }
}

/// `text` as a background job. That suits text of which only the commands matter, or which may never run as one.
fn as_job(text: &str, input: Option<&str>) -> RemoteCommand {
    let program = RemoteProgram::Shell(text.to_owned());
    let input = input.map(str::to_owned);
    RemoteCommand { program, directory: None, input, mode: RunMode::Job, has_timeout: false }
}

fn is_same(a: &Finding, b: &Finding) -> bool {
    let same_command = match (a.invocation(), b.invocation()) {
        (Some(a), Some(b)) => a.typed() == b.typed() && a.nested == b.nested,
        _ => a.subject == b.subject,
    };
    a.rule == b.rule && a.why == b.why && same_command
}
