//! The `execute-command` tool.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use handrail_core::{Operation, RemoteCommand, RunMode};
use handrail_guard::text::one_line;
use handrail_ssh::{Command, End, Program, SessionKind, StartedJob};
use tokio::task::block_in_place;

use super::command::{ScriptInfo, for_guard};
use super::outcome::CommandResult;
use super::session_info::SessionView;
use super::{Call, Notes, Reply};
use crate::caller::Progress;
use crate::gate::{Permit, RecentCommand, Remote};
use crate::output::Capture;
use crate::tool_error::{Result, ToolError};

/// Clients that give up on a silent call count this as a sign of life.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A `history` with fewer entries is taken to come from a shell that keeps none.
const SHORT_HISTORY: usize = 10;
const SUPPLEMENT: usize = 20;

impl<'a> Call<'a> {
    pub(super) async fn execute_command(self) -> Result<Reply> {
        let remote = self.route()?;
        let command = self.arguments.command(&remote.config)?;
        let session = self.arguments.text("sessionName")?;
        if !self.arguments.switch("background")? {
            return self.run(remote, session, &command).await;
        }
        let (job, mut lines) = self.start_job(remote, session, &command).await?;
        let name = &job.info.name;
        let log = job.info.log_path.as_deref().unwrap_or_default();
        let state = if job.already_running { "already running" } else { "started" };
        lines.push(format!("Background job {state}: session={name:?} logPath={log}"));
        lines.push(format!(
            "Follow it with the session tool: action=read sessionName={name} waitFor=exit"
        ));
        let info = SessionView::new(self.gate, job.info).await.json();
        Ok(Reply::text(format!("{}\n\n{info:#}", lines.join("\n"))))
    }

    /// Starts a background job. Returns it, and the lines that the agent should read first.
    pub(super) async fn start_job(
        self,
        remote: &'a Remote,
        name: Option<&'a str>,
        command: &Command,
    ) -> Result<(StartedJob, Vec<String>)> {
        let permit =
            self.admit(remote, name, Operation::Run(for_guard(command, RunMode::Job))).await?;
        let mut job =
            permit.conclude(permit.sessions.start_job(&permit.host, name, command).await)?;
        self.with_notes(&job.info.name, |notes| *notes = Notes::default());
        let script = ScriptInfo::of(command, job.script_path.take(), &permit.host);
        let mut lines: Vec<_> = script.iter().map(ScriptInfo::line).collect();
        if command.timeout.is_some() {
            lines.push("`timeout` does not apply to a job; closing its session stops it.".into());
        }
        lines.extend(permit.advice().blocks());
        Ok((job, lines))
    }

    async fn run(
        self,
        remote: &'a Remote,
        session: Option<&'a str>,
        command: &Command,
    ) -> Result<Reply> {
        let operation = Operation::Run(self.waited_command(session, command)?);
        let budget = self.arguments.positive("maxBytes")?;
        let permit = self.admit(remote, session, operation).await?;
        let redactor = self.gate.output_redactor();
        let mut capture = Capture::new(&remote.config.output, budget, redactor.as_ref());
        let received = Arc::clone(&capture.received);
        let Permit { host, sessions, ssh_caller, .. } = &permit;
        let running = async {
            match session {
                Some(name) => sessions.run(name, command, &mut capture, ssh_caller).await,
                None => host.run(command, &mut capture).await,
            }
        };
        let outcome = self.with_heartbeat(running, &received).await;
        let outcome = outcome.map_err(|error| permit.fail(error))?;
        if let Some(name) = session {
            let has_ended = !matches!(outcome.end, End::Running { .. });
            self.with_notes(name, |notes| notes.exit_is_recorded = has_ended);
        }
        let has_exited = matches!(outcome.end, End::Exited(_));
        if let Some(name) = &outcome.leftover {
            self.with_notes(name, |notes| notes.exit_is_recorded = has_exited);
        }
        let is_cut = !has_exited || outcome.leftover.is_some();
        let mut result = CommandResult {
            output: block_in_place(|| capture.finish(is_cut)),
            script: ScriptInfo::of(command, outcome.script_path.clone(), host),
            outcome,
            advice: permit.advice(),
            history_supplemented: false,
        };
        if remote.config.history_from_log
            && matches!(&command.program, Program::Shell(text) if is_history(text))
        {
            result.supplement_history(&self.gate.recent(remote, &permit.call.destination));
        }
        permit.finish(result.ending());
        Ok(result.into_reply(remote.config.format))
    }

    /// A command that the call waits for, as the guard takes it.
    fn waited_command(self, session: Option<&str>, command: &Command) -> Result<RemoteCommand> {
        let Some(name) = session else { return Ok(for_guard(command, RunMode::Once)) };
        let session = self.gate.session(name);
        let Some(shell) = session.filter(|info| info.kind == SessionKind::Interactive) else {
            return Err(ToolError::invalid(format!(
                "no interactive session is called {name:?}; open one with the session tool, action=open"
            )));
        };
        let mut command = for_guard(command, RunMode::Session);
        // What a relative path means depends on where earlier commands left the shell.
        command.directory = match (shell.cwd, command.directory.take()) {
            (Some(cwd), Some(folder)) if !folder.starts_with(['/', '~']) => {
                Some(format!("{cwd}/{folder}"))
            }
            (cwd, folder) => folder.or(cwd),
        };
        Ok(command)
    }

    async fn with_heartbeat<T>(self, work: impl Future<Output = T>, bytes: &AtomicU64) -> T {
        let mut work = std::pin::pin!(work);
        let mut seconds = 0;
        loop {
            if let Ok(done) = tokio::time::timeout(HEARTBEAT, &mut work).await {
                return done;
            }
            seconds += HEARTBEAT.as_secs();
            let bytes = bytes.load(Ordering::Relaxed);
            let message = format!("running for {seconds} s, {bytes} bytes of output");
            self.caller.progress.send_replace(Progress { done: seconds, total: None, message });
        }
    }
}

impl CommandResult {
    /// Fills up the output of `history` with the `recent` commands, if the host's shell keeps none.
    fn supplement_history(&mut self, recent: &[RecentCommand]) {
        let stdout = &mut self.output.stdout;
        let is_short = self.output.clipped_bytes == 0 && stdout.lines().count() < SHORT_HISTORY;
        if !is_short || !matches!(self.outcome.end, End::Exited(_)) {
            return;
        }
        let mut commands = Vec::new();
        for recent in recent.iter().rev() {
            let command = one_line(&recent.command, 500);
            if commands.len() < SUPPLEMENT && !is_history(&command) && !commands.contains(&command)
            {
                commands.push(command);
            }
        }
        self.history_supplemented = !commands.is_empty();
        if self.history_supplemented {
            stdout.push_str("# --- supplemented from Handrail's audit log ---\n");
            for command in commands.iter().rev() {
                let _ = writeln!(stdout, "  -  {command}");
            }
        }
    }
}

/// Whether `text` is a bare `history [n]`.
fn is_history(text: &str) -> bool {
    match text.split_whitespace().take(3).collect::<Vec<_>>()[..] {
        ["history"] => true,
        ["history", count] => count.parse::<u32>().is_ok(),
        _ => false,
    }
}
