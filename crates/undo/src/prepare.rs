//! Makes the first scan of a large project while no call waits for it.

use std::path::Path;
use std::slice;
use std::time::Duration;

use crate::git::git_folder;
use crate::node::{Content, Gap};
use crate::place::{is_too_wide, root_of};
use crate::project::{Occasion, Project};
use crate::stat::now;
use crate::{Error, Store};

/// Git's index has this size with about 1,500 files. With fewer, the first scan is quick enough.
const LARGE_INDEX: u64 = 128 << 10;
/// The session may never write, so large data is left to the first call that does.
const MAX_COPIED: u64 = 32 << 20;

impl Store {
    /// Whether the project around `cwd` is large, and has never been scanned.
    pub fn should_prepare(&self, cwd: &Path) -> bool {
        let root = root_of(cwd);
        let index = git_folder(&root).join("index");
        index.metadata().is_ok_and(|index| index.len() > LARGE_INDEX)
            && !self.folder_of(&root).index_path().exists()
            && !is_too_wide(&root.path())
    }

    /// Scans the project around `cwd`, if it should be. Every call still checks each path itself,
    /// so this only spares the first one some work.
    pub fn prepare(&self, cwd: &Path) -> Result<(), Error> {
        let mut store = self.clone();
        store.limits.total_size = store.limits.total_size.min(MAX_COPIED);
        let root = root_of(cwd);
        let mut project = Project::open(&store, root.clone(), Duration::ZERO)?;
        if !self.should_prepare(cwd) {
            return Ok(());
        }
        project.refresh(slice::from_ref(&root), Occasion::Before(None))?;
        // The first call tries these again, and tells the person if it fails too.
        for node in project.index.nodes.0.values_mut().filter(|node| node.gap().is_some()) {
            node.recheck = true;
            node.content = Content::Unsaved(Gap::NoTime);
        }
        project.state.used = now().as_secs();
        project.commit()
    }
}
