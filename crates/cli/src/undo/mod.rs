//! `handrail undo`.

mod diff;
mod text;

use std::env;
use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use handrail_guard::config::UndoSettings;
use handrail_runtime::{Audit, AuditRecord, Paths, Runtime, Source, undo_store};
use handrail_undo::{Action, Kind, Project, Record, Restored, Store, latest};

use text::Wording;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
With no ID, it undoes the latest destructive call in this project, or the latest that took a PATH.
It leaves what the call created, and puts the old version beside a file that has changed since.
Exit code 0: done. 1: nothing to undo, or something could not be put back. 2: an error.")]
pub struct Undo {
    /// A call's number from --list, and the files or folders to put back [default: all]
    #[arg(value_name = "[ID] [PATH]")]
    operands: Vec<PathBuf>,
    /// List the calls that can be undone
    #[arg(long, conflicts_with_all = ["dry_run", "diff"])]
    list: bool,
    /// Say what would be put back, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Show how the files would change, and change nothing
    #[arg(long)]
    diff: bool,
    /// Make the project's first scan, which a hook leaves to this process
    #[arg(long, hide = true, exclusive = true)]
    prepare: bool,
}

/// Which call is meant, and which of its files.
struct Selection {
    id: Option<u64>,
    paths: Vec<PathBuf>,
}

impl Undo {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // A broken config must not stand between a person and their files.
        let runtime = Runtime::open();
        let paths = Paths::from_env()?;
        let defaults = UndoSettings::default();
        let store = undo_store(&paths, runtime.as_ref().map_or(&defaults, |it| &it.config().undo));
        let cwd = env::current_dir().context("cannot find the working folder")?;
        if self.prepare {
            store.prepare(&cwd)?;
            return Ok(ExitCode::SUCCESS);
        }
        let selection = self.selection()?;
        let wording = Wording { cwd: &cwd };
        let mut out = io::stdout().lock();

        let mut project = open(&store, &cwd, &selection).context(
            "the saved work is out of reach (if this shell is in a sandbox, run `handrail undo` outside it)",
        )?;
        let records = project.as_ref().map(Project::records).transpose()?.unwrap_or_default();
        if self.list {
            let listed = records.iter().rev().filter(|record| selection.includes(record));
            writeln!(out, "{}", wording.list(&listed.collect::<Vec<_>>()))?;
            return Ok(ExitCode::SUCCESS);
        }
        let (Some(project), Some(record)) = (&mut project, selection.choose(&records)) else {
            eprintln!("handrail: {}", selection.explain_absence(&records));
            return Ok(ExitCode::FAILURE);
        };
        let plan = project.plan(record, &selection.paths)?;
        if self.diff {
            let runtime = runtime?.knowing_secrets_in(&cwd);
            diff::write(&mut out, &runtime, project, &plan.steps, &wording)?;
            return Ok(ExitCode::SUCCESS);
        }
        if self.dry_run {
            writeln!(out, "{}", wording.planned(record, &plan.steps))?;
            return Ok(ExitCode::SUCCESS);
        }
        let restored = project.restore(plan)?;
        if let Err(error) = Audit::new(&paths).append(&audit_record(project, record, &restored)) {
            eprintln!("handrail: the audit log misses this: {error}");
        }
        writeln!(out, "{}", wording.restored(record, &restored))?;
        let has_failed = restored.steps.iter().any(|step| matches!(step.action, Action::Fail(_)));
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// A first operand of digits is an id. A file of such a name is `./12`.
    fn selection(&self) -> anyhow::Result<Selection> {
        let id = self.operands.first().and_then(|first| first.to_str()?.parse().ok());
        let paths = self.operands.iter().skip(id.iter().len()).map(path::absolute);
        Ok(Selection { id, paths: paths.collect::<io::Result<_>>().context("a PATH is empty")? })
    }
}

/// The project around `cwd`, unless it knows nothing of the paths and another does.
fn open<'a>(
    store: &'a Store,
    cwd: &path::Path,
    selection: &Selection,
) -> anyhow::Result<Option<Project<'a>>> {
    let here = store.project(cwd)?;
    if selection.paths.is_empty() {
        return Ok(here);
    }
    if let Some(project) = &here
        && project.records()?.iter().any(|record| selection.includes(record))
    {
        return Ok(here);
    }
    drop(here);
    Ok(store.project(store.recorded_in(&selection.paths).as_deref().unwrap_or(cwd))?)
}

impl Selection {
    fn includes(&self, record: &Record) -> bool {
        self.id.is_none_or(|id| id == record.id)
            && (self.paths.is_empty() || record.touches(&self.paths))
    }

    fn choose<'a>(&self, records: &'a [Record]) -> Option<&'a Record> {
        match self.id {
            Some(_) => records.iter().find(|record| self.includes(record)),
            None => latest(records, &self.paths),
        }
    }

    fn explain_absence(&self, records: &[Record]) -> String {
        let cause = match (self.id, self.paths.is_empty()) {
            (Some(id), true) => format!("this project has no record of a call {id}"),
            (Some(id), false) => {
                format!("this project has no record that call {id} took those paths")
            }
            (None, true) => "no call is known to have taken anything in this project".to_owned(),
            (None, false) => "no call is known to have taken those paths".to_owned(),
        };
        let hint = if records.is_empty() { "" } else { "; see `handrail undo --list`" };
        format!("nothing to undo: {cause}{hint}")
    }
}

fn audit_record(project: &Project<'_>, record: &Record, restored: &Restored) -> AuditRecord {
    let written = restored.steps.iter().filter(|step| {
        let is_written =
            matches!(step.action, Action::Create | Action::Replace | Action::Beside(_));
        is_written && step.kind() != Kind::Folder && step.repository().is_none()
    });
    AuditRecord {
        kind: Source::Undo,
        host: "undo".to_owned(),
        cwd: Some(project.root().to_string_lossy().into_owned()),
        subject: Some(format!("handrail undo {}", record.id)),
        restored: written.count(),
        ..AuditRecord::default()
    }
}
