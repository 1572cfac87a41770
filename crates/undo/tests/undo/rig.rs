use std::path::{Path, PathBuf};
use std::time::Duration;

use handrail_core::undo::{CallId, Saving, Turn, Writes, WritingCall};
use handrail_undo::{Limits, Owner, Record, Restored, Store, latest};
use test_support::{Sandbox, Snapshot};

/// A repository with an edited, an untracked and an ignored file.
pub const REPOSITORY: &str = "git init -q -b main . && mkdir src && echo a > src/a.py && echo b > src/b.py
    printf '.env\\ndata/\\ndist/\\nnode_modules/\\n' > .gitignore && git add -A && git commit -qm first
    echo edit >> src/a.py && echo draft > notes.md && echo K=1 > .env";

pub const LIMITS: Limits = Limits {
    file_size: 100 << 20,
    history_size: 100 << 20,
    total_size: 1 << 30,
    age: Duration::from_hours(24),
    time: Duration::from_hours(1),
};

pub struct Rig {
    pub sandbox: Sandbox,
    pub store: Store,
    pub message: u64,
}

impl Rig {
    pub fn new(setup: &str) -> Self {
        Self::with_limits(setup, LIMITS)
    }

    pub fn with_limits(setup: &str, limits: Limits) -> Self {
        let sandbox = Sandbox::default();
        sandbox.shell(setup);
        let store = Store::new(&sandbox.home().join("state"), limits);
        Self { sandbox, store, message: 0 }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.project().canonicalize().unwrap_or(self.sandbox.project()).join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| format!("{error}"))
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.sandbox.project())
    }

    pub fn begin_in(&self, cwd: &Path, call: &str, writes: Writes, named: &[&str]) -> Saving {
        let paths: Vec<PathBuf> = named.iter().map(|name| self.path(name)).collect();
        let call = WritingCall {
            id: CallId { caller: "session", call },
            turn: Some(Turn { session: 1, message: self.message }),
            cwd,
            summary: call,
            paths: &paths,
            mentioned: &[],
            folders: &[],
            writes,
            is_held: false,
            is_background: call.starts_with("background"),
        };
        self.store.begin(&call).unwrap()
    }

    pub fn begin(&self, call: &str) -> Saving {
        self.begin_in(&self.sandbox.project(), call, Writes::Anywhere, &[])
    }

    pub fn finish(&self, call: &str) -> Saving {
        self.store.finish(CallId { caller: "session", call }).unwrap()
    }

    /// Runs a script as a call that names nothing.
    pub fn call(&self, script: &str) -> Saving {
        self.call_naming(script, Writes::Anywhere, &[])
    }

    pub fn call_naming(&self, script: &str, writes: Writes, named: &[&str]) -> Saving {
        self.begin_in(&self.sandbox.project(), script, writes, named);
        self.sandbox.shell(script);
        self.finish(script)
    }

    pub fn records(&self) -> Vec<Record> {
        let project = self.store.project(&self.sandbox.project()).unwrap();
        project.map(|project| project.records().unwrap()).unwrap_or_default()
    }

    pub fn undo(&self) -> Restored {
        self.undo_record(latest(&self.records(), &[]).expect("something to undo").id, &[])
    }

    pub fn undo_record(&self, id: u64, names: &[&str]) -> Restored {
        let record = self.records().into_iter().find(|record| record.id == id).unwrap();
        let paths: Vec<PathBuf> = names.iter().map(|name| self.path(name)).collect();
        let mut project = self.store.project(&self.sandbox.project()).unwrap().unwrap();
        let plan = project.plan(&record, &paths).unwrap();
        project.restore(plan).unwrap()
    }

    pub fn owner(&self, name: &str) -> Owner {
        let turn = Turn { session: 1, message: self.message };
        self.store.ownership(&self.sandbox.project(), turn).of(&self.path(name))
    }

    /// The paths' names, relative to the project.
    pub fn names(&self, paths: &[PathBuf]) -> Vec<String> {
        let name = |path: &PathBuf| path.strip_prefix(self.path("")).unwrap().display().to_string();
        paths.iter().map(name).collect()
    }

    /// The files of the store's folder `name`, in all projects.
    pub fn stored(&self, name: &str) -> Vec<PathBuf> {
        let all = Snapshot::of(&self.store.folder());
        let is_wanted = |path: &&Path| path.parent().is_some_and(|folder| folder.ends_with(name));
        all.paths().filter(is_wanted).map(|path| self.store.folder().join(path)).collect()
    }
}
