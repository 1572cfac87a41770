//! Keeps the objects of a large history by hard links, which take no room while git has the files too.
//!
//! Git never rewrites an object's file, so a second name is as good as a copy. A set of links only
//! grows. Once git's folder lacks one of its files a new set is started, and the old one is kept
//! or dropped like the old version of any file.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use handrail_files::{create_private_folder, open_private};

use crate::files;
use crate::key::Key;
use crate::objects::{ObjectId, Objects};
use crate::stat::{Stat, now, since_1970};

/// The folder of a set that holds its links.
const LINKS: &str = "links";
/// The digits in a loose object's name. Those of packs and of Git LFS have more.
const LEAST_DIGITS: usize = 38;

/// A set of links, as an update has left it.
pub(crate) struct LinkSet {
    pub id: ObjectId,
    /// If not, the next update goes on with it.
    pub is_complete: bool,
}

impl Objects {
    /// Whether files in `folder` can have a second name in the store, which takes one file system.
    pub fn can_link(&self, folder: &Path) -> bool {
        let probe = self.0.join("probe");
        let Some((file, _)) = files::walk(folder, |_| true).find(|(_, it)| it.is_file()) else {
            return false;
        };
        create_private_folder(&self.0).ok();
        let has_linked = fs::hard_link(file, &probe).is_ok();
        fs::remove_file(probe).ok();
        has_linked
    }

    /// Brings the `known` set of links to the objects in `folder` up to date, or starts a new one.
    pub fn link(&self, folder: &Key, known: Option<ObjectId>, deadline: Instant) -> LinkSet {
        let id =
            known.unwrap_or_else(|| ObjectId::of(format!("{folder:?} {:?}", now()).as_bytes()));
        let mut update = Update { since: Duration::ZERO, deadline, has_lost: false };
        let is_complete = update.run(folder, &self.path(id)).is_ok();
        if update.has_lost {
            self.link(folder, None, deadline)
        } else {
            LinkSet { id, is_complete }
        }
    }

    /// Gives the folder `target` the files of a set that it lacks.
    pub fn link_back(&self, id: ObjectId, target: &Path) -> io::Result<()> {
        let links = self.path(id).join(LINKS);
        if !links.is_dir() {
            return Err(io::Error::other("its saved copy is no longer in the store"));
        }
        for (link, metadata) in files::walk(&links, |_| true) {
            let path = target.join(link.strip_prefix(&links).map_err(io::Error::other)?);
            if metadata.is_dir() {
                fs::create_dir_all(path)?;
            } else if !path.exists() {
                link_or_copy(&link, &path)?;
            }
        }
        Ok(())
    }
}

/// One pass over a folder of objects.
struct Update {
    /// Folders that have not changed since then are passed over.
    since: Duration,
    deadline: Instant,
    /// The set has a file that git no longer has.
    has_lost: bool,
}

impl Update {
    /// An empty file's time says when the last complete update began, by the file system's clock.
    fn run(&mut self, folder: &Key, set: &Path) -> io::Result<()> {
        let (running, complete) = (set.join("running"), set.join("complete"));
        let mark = open_private(&running, File::options().write(true).truncate(true))?;
        let start = mark.metadata()?.modified()?;
        let since = complete.metadata().and_then(|it| it.modified()).ok();
        // The clock may have been set back.
        self.since = since.filter(|since| *since <= start).and_then(since_1970).unwrap_or_default();
        self.add(&folder.path(), &set.join(LINKS), if is_of_lfs(folder) { 2 } else { 1 })?;
        if self.has_lost { Ok(()) } else { fs::rename(running, complete) }
    }

    /// Links what is new in `source`, whose files lie `levels` folders down.
    fn add(&mut self, source: &Path, links: &Path, levels: u8) -> io::Result<()> {
        if Instant::now() > self.deadline {
            return Err(ErrorKind::TimedOut.into());
        }
        create_private_folder(links)?;
        let mut linked: HashSet<_> = files::children(links).collect();
        for child in fs::read_dir(source)? {
            let child = child?;
            let name = child.file_name();
            let link = links.join(&name);
            let is_new = !linked.remove(&link);
            if levels == 0 {
                if is_new && is_object_file(name.as_encoded_bytes()) {
                    link_or_copy(&child.path(), &link)?;
                }
            } else if (name.len() == 2 || name == "pack")
                && child.file_type()?.is_dir()
                && (is_new || levels > 1 || self.has_changed(&child.path()))
            {
                self.add(&child.path(), &link, levels - 1)?;
            }
        }
        self.has_lost |= !linked.is_empty();
        Ok(())
    }

    fn has_changed(&self, folder: &Path) -> bool {
        let stat = Stat::of(&Key::new(folder)).ok().flatten();
        stat.is_none_or(|stat| stat.is_written_since(self.since))
    }
}

/// Linux may refuse a link to another user's file.
fn link_or_copy(source: &Path, target: &Path) -> io::Result<()> {
    fs::hard_link(source, target).or_else(|_| {
        let draft = tempfile::NamedTempFile::new_in(target.with_file_name(""))?;
        fs::copy(source, &draft)?;
        Ok(draft.into_temp_path().persist_noclobber(target)?)
    })
}

/// Whether a file of this name is a loose object, or a part of a pack that git cannot do without.
pub(crate) fn is_object_file(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name);
    let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
    let digits = stem.rsplit('-').next().unwrap_or(stem);
    ["", "idx", "mtimes", "pack", "promisor"].contains(&extension)
        && digits.len() >= LEAST_DIGITS
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether this is where a repository, one of its submodules or Git LFS keeps its objects.
pub(crate) fn is_object_folder(key: &Key) -> bool {
    if key.name() != b"objects" {
        return false;
    }
    match key.git_folder().and_then(|history| key.below(&history)) {
        Some(b"objects" | b"lfs/objects") => true,
        Some(name) if name.starts_with(b"modules/") => {
            is_of_lfs(key) || key.path().join("pack").is_dir()
        }
        _ => false,
    }
}

fn is_of_lfs(objects: &Key) -> bool {
    objects.bytes().ends_with(b"/lfs/objects")
}
