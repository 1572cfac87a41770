//! The `execute-command` tool.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use handrail_ssh::{End, Program, SessionKind, Sink, StartedJob, Stream};
use serde_json::Value;
use tokio::task::block_in_place;

use super::command::Order;
use super::outcome::{CommandResult, advice};
use super::session_info::SessionView;
use super::{Body, Call, Notes};
use crate::config::DEFAULT_CONNECTION;
use crate::failure::{Failure, Stop};
use crate::gate::{HookView, Intent, Pass, Remote, Request};
use crate::output::Capture;
use crate::policy::{Manner, Proposal, excerpt};
use crate::protocol::Progress;

/// Clients that give up on a silent call count this as a sign of life.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A `history` with fewer entries is taken to come from a shell that keeps none.
const SHORT_HISTORY: usize = 10;
const SUPPLEMENT: usize = 20;

/// Captures output, and counts it for progress reports.
struct Meter<'a> {
    capture: Capture<'a>,
    bytes: &'a AtomicU64,
}

impl Sink for Meter<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.bytes.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.capture.push(stream, bytes);
    }
}

impl<'a> Call<'a> {
    pub(super) async fn execute_command(self) -> Result<Body, Stop> {
        let remote = self.route()?;
        let order = Order::read(self.arguments, &remote.config)?;
        let session = self.arguments.text("sessionName")?;
        if !self.arguments.switch("background")? {
            return self.run(remote, session, &order).await;
        }
        let (job, mut lines) = self.start_job(remote, session, &order).await?;
        let (name, log) = (&job.info.name, job.info.log_path.as_deref().unwrap_or_default());
        let state = if job.already_running { "already running" } else { "started" };
        lines.push(format!("Background job {state}: session={name:?} logPath={log}"));
        lines.push(format!(
            "Follow it with the session tool: action=read sessionName={name} waitMs=30000"
        ));
        let info = Value::Object(SessionView::new(self.gate, job.info).await.fields());
        Ok(Body::text(format!("{}\n\n{info:#}", lines.join("\n"))))
    }

    /// Starts a background job. Returns it, and the lines that the agent should read first.
    pub(super) async fn start_job(
        self,
        remote: &'a Remote,
        name: Option<&'a str>,
        order: &Order,
    ) -> Result<(StartedJob, Vec<String>), Stop> {
        let proposal =
            Proposal::new(&order.command, Manner::Job, &remote.config.target.script_interpreter);
        let pass = self.admit_command(remote, name, order, &proposal).await?;
        let mut job =
            pass.conclude(pass.sessions.start_job(&pass.host, name, &order.command).await)?;
        self.tools.with_notes(&job.info.name, |notes| *notes = Notes::default());
        let script = order.script_info(job.script.take()).map(|script| script.line());
        Ok((job, script.into_iter().chain(advice(self.gate, &pass).blocks()).collect()))
    }

    async fn admit_command(
        self,
        remote: &'a Remote,
        session: Option<&'a str>,
        order: &Order,
        proposal: &Proposal,
    ) -> Result<Pass<'a>, Stop> {
        let connection = self.arguments.text("connectionName")?.unwrap_or(DEFAULT_CONNECTION);
        let hook_view =
            self.arguments.text("cmdString")?.map(|command| HookView { connection, command });
        let intent = Intent::Run { proposal, script: order.script.as_deref(), hook_view };
        self.gate.admit(Request { tool: self.tool, remote, session, intent }, self.caller).await
    }

    async fn run(
        self,
        remote: &'a Remote,
        session: Option<&'a str>,
        order: &Order,
    ) -> Result<Body, Stop> {
        let pass = self
            .admit_command(remote, session, order, &self.propose(remote, session, order)?)
            .await?;
        let bytes = AtomicU64::new(0);
        let capture = Capture::new(
            &remote.config.output,
            self.gate.output_redactor(),
            self.tools.spill_folders(remote),
        );
        let mut meter = Meter { capture, bytes: &bytes };
        let running = async {
            match session {
                Some(name) => {
                    pass.sessions.run(name, &order.command, &mut meter, &pass.ssh_caller).await
                }
                None => pass.host.run(&order.command, &mut meter).await,
            }
        };
        let outcome = match self.with_heartbeat(running, &bytes).await {
            Ok(outcome) => outcome,
            Err(error) => return Ok(pass.conclude(Err(error))?),
        };
        if let Some(name) = session {
            self.tools.with_notes(name, |notes| {
                notes.exit_is_recorded = !matches!(outcome.end, End::Running { .. });
            });
        }
        let mut result = CommandResult {
            output: block_in_place(|| meter.capture.finish()),
            end: outcome.end,
            cwd: outcome.cwd,
            script: order.script_info(outcome.script),
            advice: advice(self.gate, &pass),
            history_supplemented: false,
        };
        if remote.config.history_from_log
            && matches!(&order.command.program, Program::Shell(text) if is_history(text))
        {
            self.supplement_history(remote, &mut result);
        }
        pass.finish(result.ending());
        result.into_body(remote.config.format)
    }

    fn propose(
        self,
        remote: &Remote,
        session: Option<&str>,
        order: &Order,
    ) -> Result<Proposal, Failure> {
        let (has_timeout, interpreter) =
            (order.command.timeout.is_some(), &remote.config.target.script_interpreter);
        let Some(name) = session else {
            return Ok(Proposal::new(&order.command, Manner::Once { has_timeout }, interpreter));
        };
        let shell = self.gate.session(name).filter(|info| info.kind == SessionKind::Interactive).ok_or_else(|| {
            Failure::invalid(format!("no interactive session is called {name:?}; open one with the session tool, action=open"))
        })?;
        let mut proposal =
            Proposal::new(&order.command, Manner::Session { has_timeout }, interpreter);
        // What a relative path means depends on where earlier commands left the shell.
        proposal.directory = match (shell.cwd, proposal.directory.take()) {
            (Some(cwd), Some(folder)) if !folder.starts_with(['/', '~']) => {
                Some(format!("{cwd}/{folder}"))
            }
            (cwd, folder) => folder.or(cwd),
        };
        Ok(proposal)
    }

    async fn with_heartbeat<T>(self, work: impl Future<Output = T>, bytes: &AtomicU64) -> T {
        let mut work = std::pin::pin!(work);
        let mut seconds = 0;
        loop {
            if let Ok(done) = tokio::time::timeout(HEARTBEAT, &mut work).await {
                return done;
            }
            seconds += HEARTBEAT.as_secs();
            let message = format!(
                "running for {seconds} s, {} bytes of output",
                bytes.load(Ordering::Relaxed)
            );
            self.caller.report(Progress { done: seconds, total: None, message });
        }
    }

    fn supplement_history(self, remote: &Remote, result: &mut CommandResult) {
        let stdout = &mut result.output.stdout;
        if !matches!(result.end, End::Exited(_))
            || result.output.clipped_bytes > 0
            || stdout.lines().count() >= SHORT_HISTORY
        {
            return;
        }
        let mut commands = Vec::new();
        for command in
            self.gate.recent(remote).iter().rev().map(|recent| excerpt(&recent.command, 500))
        {
            if commands.len() < SUPPLEMENT && !is_history(&command) && !commands.contains(&command)
            {
                commands.push(command);
            }
        }
        result.history_supplemented = !commands.is_empty();
        if result.history_supplemented {
            stdout.push_str("# --- supplemented from Handrail's audit log ---\n");
            for command in commands.iter().rev() {
                let _ = writeln!(stdout, "  -  {command}");
            }
        }
    }
}

/// Whether `text` is a bare `history [n]`.
fn is_history(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().take(3).collect();
    matches!(words[..], ["history"])
        || matches!(words[..], ["history", count] if count.parse::<u32>().is_ok())
}
