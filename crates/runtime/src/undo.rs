//! The store of saved work, as the guard and the checks reach it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{env, process, thread};

use handrail_commands::{Machine, Reach};
use handrail_core::undo::{CallId, MAX_SUMMARY, Saving, Writes, WritingCall};
use handrail_core::{Event, Finding, Stage};
use handrail_guard::config::UndoSettings;
use handrail_guard::ports::{Custody, Failure, Undo};
use handrail_guard::text::first_line;
use handrail_machine::{LocalMachine, SavedWork};
use handrail_undo::{Limits, Owner, Ownership, Store};

use crate::{Paths, Runtime, STATE_UNAVAILABLE};

/// How long one hook may go on copying, well within the time that hosts give it.
const SAVING_TIME: Duration = Duration::from_secs(5);

/// The store under `paths`, with the limits that `settings` give.
pub fn undo_store(paths: &Paths, settings: &UndoSettings) -> Store {
    let bytes = |mebibytes: u32| u64::from(mebibytes) << 20;
    let limits = Limits {
        file_size: bytes(settings.max_file_mb.get()),
        history_size: bytes(settings.max_history_mb.get()),
        total_size: bytes(settings.max_total_mb.get()),
        age: Duration::from_hours(24) * settings.max_age_days.get(),
        time: SAVING_TIME,
    };
    Store::new(&paths.state, limits)
}

impl Runtime {
    /// The store, unless saving is switched off.
    pub(crate) fn undo(&self) -> Option<UndoStore> {
        self.config.undo.enabled.then(|| UndoStore(undo_store(&self.paths, &self.config.undo)))
    }

    /// Has another process make the first scan of a large project, while the model is thinking.
    pub(crate) fn prepare_undo(&self, event: &Event) {
        // On Windows that process would keep the hook's output open, and the host would wait for it.
        if cfg!(unix)
            && matches!(event.stage, Stage::Start | Stage::Input { .. })
            && let (Some(UndoStore(store)), Some(cwd)) = (self.undo(), &event.cwd)
            && store.should_prepare(cwd)
            && let Ok(program) = env::current_exe()
        {
            let mut command = Command::new(program);
            command.args(["undo", "--prepare"]).current_dir(cwd);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            // If it fails, the first call does the work. A hook that serves many events must reap it.
            if let Ok(mut child) = command.spawn() {
                thread::Builder::new().spawn(move || child.wait()).ok();
            }
        }
    }

    /// Saves the local `files` that a download is about to replace or delete. The guard has
    /// already held those whose loss would matter, so this is done as far as it can be.
    pub fn save_before_download(
        &self,
        source: &str,
        files: &[PathBuf],
    ) -> Result<Option<SavedDownload>, handrail_undo::Error> {
        static DOWNLOADS: AtomicU64 = AtomicU64::new(0);
        let (Some(UndoStore(store)), Ok(cwd)) = (self.undo(), env::current_dir()) else {
            return Ok(None);
        };
        let number = DOWNLOADS.fetch_add(1, Ordering::Relaxed);
        let download = SavedDownload { store, name: format!("{} {number}", process::id()) };
        download.store.begin(&WritingCall {
            id: download.id(),
            turn: None,
            cwd: &cwd,
            summary: &first_line(&self.redactor, &format!("download {source}"), MAX_SUMMARY),
            writes: Writes::Named,
            paths: files,
            mentioned: &[],
            folders: &[],
            is_held: false,
            is_background: false,
        })?;
        Ok(Some(download))
    }
}

/// A download that is under way. Dropping it records what it took.
#[derive(Debug)]
pub struct SavedDownload {
    store: Store,
    name: String,
}

impl SavedDownload {
    fn id(&self) -> CallId<'_> {
        CallId { caller: "ssh", call: &self.name }
    }
}

impl Drop for SavedDownload {
    fn drop(&mut self) {
        // If this fails, the next scan records it.
        self.store.finish(self.id()).ok();
    }
}

pub(crate) struct UndoStore(Store);

impl UndoStore {
    /// Lets `machine` know what is the agent's, and what would be saved.
    pub(crate) fn inform(self, machine: LocalMachine, custody: Custody<'_>) -> LocalMachine {
        let owners = custody.cwd.zip(custody.turn).map(|(cwd, turn)| self.0.ownership(cwd, turn));
        let unsaved =
            custody.unsaved.map(|paths| paths.iter().map(|it| machine.resolve(it)).collect());
        machine.with_saved_work(StoreView { store: self.0, owners, unsaved })
    }
}

impl Undo for UndoStore {
    fn begin(&self, call: &WritingCall<'_>) -> Result<Saving, Failure> {
        self.0.begin(call).map_err(|error| failure(&error))
    }

    fn finish(&self, id: CallId<'_>) -> Result<Saving, Failure> {
        self.0.finish(id).map_err(|error| failure(&error))
    }

    fn finish_all(&self, caller: &str) -> Result<Saving, Failure> {
        self.0.finish_all(caller).map_err(|error| failure(&error))
    }
}

fn failure(error: &handrail_undo::Error) -> Failure {
    let mend = "Make room on that disk, or mend the folder's permissions.";
    Box::new(Finding::error(STATE_UNAVAILABLE, format!("It {error}."), mend))
}

#[derive(Debug)]
struct StoreView {
    store: Store,
    owners: Option<Ownership>,
    /// As in [`Custody`].
    unsaved: Option<Vec<PathBuf>>,
}

impl SavedWork for StoreView {
    fn is_agents_own(&self, path: &Path, reach: Reach) -> bool {
        match self.owners.as_ref().map(|owners| owners.of(path)) {
            Some(Owner::Agent) => true,
            Some(Owner::AgentEarlier) => reach == Reach::Named,
            Some(Owner::Person) | None => false,
        }
    }

    fn are_agents_objects(&self, objects: &[PathBuf]) -> bool {
        self.owners.as_ref().is_some_and(|owners| owners.has_made(objects))
    }

    fn would_be_saved(&self, path: &Path) -> bool {
        let is_clear = |unsaved: &Vec<PathBuf>| !unsaved.iter().any(|it| path.starts_with(it));
        self.unsaved.as_ref().is_some_and(is_clear) && self.store.accepts(path)
    }
}
