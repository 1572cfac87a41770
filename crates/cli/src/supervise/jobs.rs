//! `handrail jobs`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use handrail_runtime::Paths;
use handrail_supervise::{GIVEN_BACK, Job, JobState};
use regex_lite::Regex;

const DEFAULT_LINES: usize = 100;
/// However few the lines, an agent is shown no more than this.
const MAX_SHOWN_BYTES: usize = 32 << 10;
const MAX_COMMAND_CHARS: usize = 100;
const WAIT_POLL: Duration = Duration::from_millis(100);

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Debug, clap::Args)]
struct Listing {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the jobs (the default)
    List(Listing),
    /// Print the end of a job's output
    Log {
        /// The job; without one, the latest
        id: Option<u32>,
        /// How many lines
        #[arg(short = 'n', long, visible_alias = "tail", default_value_t = DEFAULT_LINES)]
        lines: usize,
        /// Print all that is kept: the last 1 to 2 MiB
        #[arg(long, conflicts_with = "lines")]
        all: bool,
    },
    /// Wait for a job to end, and exit as it did; exit 75 if it is still running
    Wait {
        /// The job; without one, the latest
        id: Option<u32>,
        /// Wait instead for a line of output that matches; exit 1 if the job ends without one
        #[arg(long = "for", visible_aliases = ["pattern", "until"], value_name = "REGEX")]
        pattern: Option<Regex>,
        /// The longest wait
        #[arg(long, value_name = "SECONDS", default_value_t = 60)]
        timeout: u32,
    },
    /// Stop jobs, with every process that they started
    Stop {
        /// The jobs
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<u32>,
        /// Stop all the jobs of this agent's session
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

impl Jobs {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let jobs = handrail_supervise::Jobs::in_state(&Paths::from_env()?.state);
        match self.action.unwrap_or(Action::List(self.listing)) {
            Action::List(Listing { json }) => list(&jobs.list(), json)?,
            Action::Log { id, lines, all } => {
                let log = choose(&jobs, id)?.log().read_new();
                io::stdout().write_all(if all { &log } else { last_lines(&log, lines) })?;
            }
            Action::Wait { id, pattern, timeout } => {
                let timeout = Duration::from_secs(timeout.into());
                return Ok(wait(&choose(&jobs, id)?, pattern.as_ref(), timeout)?.into());
            }
            Action::Stop { all: true, .. } => {
                let mut own = jobs.list();
                own.retain(|job| job.is_of_this_session() && job.state() == JobState::Running);
                if own.is_empty() {
                    writeln!(io::stdout(), "This session has no running jobs.")?;
                }
                own.iter().try_for_each(stop)?;
            }
            Action::Stop { ids, .. } => {
                let named: Result<Vec<Job>, _> = ids.into_iter().map(|id| jobs.get(id)).collect();
                named?.iter().try_for_each(stop)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The job `id`, or else the latest: of this session, if it has any.
fn choose(jobs: &handrail_supervise::Jobs, id: Option<u32>) -> anyhow::Result<Job> {
    if let Some(id) = id {
        return Ok(jobs.get(id)?);
    }
    let latest = jobs.list().into_iter().max_by_key(|job| (job.is_of_this_session(), job.id));
    latest.context("there are no jobs")
}

fn list(jobs: &[Job], as_json: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if jobs.is_empty() && !as_json {
        return writeln!(out, "There are no jobs.");
    }
    for job in jobs {
        let state = job.state();
        if as_json {
            let exit_code = if let JobState::Exited(code) = state { Some(code) } else { None };
            let row = serde_json::json!({
                "id": job.id,
                "running": state == JobState::Running,
                "exitCode": exit_code,
                "command": job.command,
                "cwd": job.cwd,
                "reason": job.reason,
                "since": job.since,
            });
            writeln!(out, "{row}")?;
            continue;
        }
        let status = match state {
            JobState::Running => "running".to_owned(),
            JobState::Exited(code) => format!("exit {code}"),
            JobState::Lost => "lost".to_owned(),
        };
        let command: String = job.command.chars().take(MAX_COMMAND_CHARS).collect();
        writeln!(out, "{:<3} {status:<8} {}", job.id, on_one_line(&command))?;
        if state == JobState::Running {
            writeln!(out, "    It {}. Started in {}.", job.reason, on_one_line(&job.cwd))?;
        }
    }
    Ok(())
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Prints the output that came meanwhile and how the wait ended, and returns the exit code.
fn wait(job: &Job, pattern: Option<&Regex>, timeout: Duration) -> io::Result<u8> {
    let deadline = Instant::now() + timeout;
    let mut log = job.log();
    let mut recent = Vec::new();
    let (code, outcome) = loop {
        // Asked first, so that the last output of a job that has ended is not missed.
        let state = job.state();
        let line_start = recent.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        recent.extend(log.read_new());
        let unread = String::from_utf8_lossy(&recent[line_start..]);
        if let Some(pattern) = pattern
            && let Some(line) = unread.lines().find(|line| pattern.is_match(line))
        {
            recent = line.into();
            break (0, "printed that line".into());
        }
        match state {
            JobState::Exited(code) if pattern.is_some() => {
                break (1, format!("ended with exit code {code} and printed no such line"));
            }
            JobState::Exited(code) => break (code, format!("ended with exit code {code}")),
            JobState::Lost => break (1, "was killed, and its exit code is lost".into()),
            JobState::Running if Instant::now() >= deadline => {
                break (GIVEN_BACK, format!("is still running after {} s", timeout.as_secs()));
            }
            JobState::Running => thread::sleep(WAIT_POLL),
        }
        recent.drain(..recent.len().saturating_sub(MAX_SHOWN_BYTES));
    };

    let mut out = io::stdout().lock();
    let shown = last_lines(&recent, DEFAULT_LINES);
    out.write_all(shown)?;
    if shown.last().is_some_and(|&byte| byte != b'\n') {
        writeln!(out)?;
    }
    writeln!(out, "Job {} {outcome}.", job.id)?;
    Ok(code)
}

fn stop(job: &Job) -> anyhow::Result<()> {
    let was_running = job.state() == JobState::Running;
    // One that has ended may still have left processes behind.
    job.stop()?;
    let outcome = if was_running { "is stopped" } else { "had already ended" };
    Ok(writeln!(io::stdout(), "Job {} {outcome}.", job.id)?)
}

fn last_lines(log: &[u8], count: usize) -> &[u8] {
    let lines = log.split_inclusive(|&byte| byte == b'\n').rev().take(count);
    let length: usize = lines.map(<[u8]>::len).sum();
    &log[log.len() - length.min(MAX_SHOWN_BYTES)..]
}
