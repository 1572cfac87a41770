//! `handrail replay`.

mod progress;
mod report;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use handrail_core::MAX_EVENT_BYTES;
use handrail_hosts::install::Setup;
use handrail_hosts::{Host, Transcript};
use handrail_runtime::Runtime;
use walkdir::WalkDir;

use self::progress::Progress;
use self::report::{Report, Session};

#[derive(Debug, clap::Args)]
pub struct Replay {
    /// Transcripts of Claude Code, Codex or Pi, or folders of them; without any, those hosts' own
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Print the report as JSON, with a row for each session
    #[arg(long)]
    json: bool,
}

/// A file to read.
struct Source {
    path: PathBuf,
    size: u64,
    /// The user named it, so it is an error if it is no transcript.
    is_named: bool,
}

impl Replay {
    pub fn run(mut self) -> anyhow::Result<ExitCode> {
        let runtime = Runtime::open()?;
        if self.paths.is_empty() {
            let setup = Setup::from_env(runtime.paths().state.clone())?;
            self.paths =
                Host::ALL.iter().filter_map(|host| host.transcript_folder(&setup)).collect();
        }
        let sources = sources(&self.paths)?;
        let mut progress = Progress::new(sources.iter().map(|source| source.size).sum());

        let mut report = Report::default();
        for source in &sources {
            replay(source, &runtime, &mut progress, &mut report)
                .with_context(|| format!("cannot replay {}", source.path.display()))?;
        }
        drop(progress);
        ensure!(!report.sessions.is_empty(), "no transcript of Claude Code, Codex or Pi was found");
        let text = if self.json { format!("{}\n", report.to_json()) } else { report.to_string() };
        io::stdout().write_all(text.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn sources(paths: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
    let mut sources = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.map_err(|error| anyhow::Error::msg(error.to_string()))?;
        let (path, is_named) = (entry.path(), entry.depth() == 0);
        if !path.is_dir() && (is_named || path.extension().is_some_and(|it| it == "jsonl")) {
            let size = path.metadata().map_or(0, |metadata| metadata.len());
            sources.push(Source { path: entry.into_path(), size, is_named });
        }
    }
    Ok(sources)
}

/// Runs one file through the guard as a session of its own, holding one line at a time.
fn replay(
    source: &Source,
    runtime: &Runtime,
    progress: &mut Progress,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(&source.path)?);
    let guard = runtime.replay();
    let mut transcript = Transcript::default();
    let mut session = Session::default();
    // A session that was killed often ends in a line that cannot be read.
    let mut first_unreadable = None;
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if reader.by_ref().take(MAX_EVENT_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        progress.advance(line.len());
        let events = if line.len() == MAX_EVENT_BYTES && !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
            Err(format!("it is longer than {} MiB", MAX_EVENT_BYTES >> 20))
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            transcript.read_line(&line).map_err(|error| error.to_string())
        };
        match events {
            Ok(events) => {
                for event in events {
                    report.count(&mut session, &event, &guard.decide(&event));
                }
            }
            Err(cause) => {
                session.unreadable_lines += 1;
                first_unreadable.get_or_insert_with(|| format!("line {number} ({cause})"));
            }
        }
    }
    if transcript.host().is_none() {
        ensure!(
            !source.is_named,
            "it is not a transcript of Claude Code, Codex or Pi, in JSON lines and UTF-8"
        );
        return Ok(());
    }
    session.file = source.path.display().to_string();
    session.host = transcript.host();
    transcript.session_id().clone_into(&mut session.id);
    if let Some(first) = first_unreadable {
        let Session { file, unreadable_lines, .. } = &session;
        progress.clear();
        eprintln!("handrail: {file}: unreadable lines left out: {unreadable_lines}, from {first}");
    }
    report.sessions.push(session);
    Ok(())
}
