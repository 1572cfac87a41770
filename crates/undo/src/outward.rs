//! Finds where a project's symbolic links lead outside it, since any program may follow them.

use std::fs;
use std::path::Component;

use handrail_commands::is_surely_product;

use crate::files;
use crate::key::Key;
use crate::node::{Content, Gap, Node};
use crate::place::{is_too_wide, outermost, resolve};
use crate::project::Project;
use crate::stat::{Kind, Stat};

const TOO_LARGE: Content = Content::Unsaved(Gap::TooLarge);
/// So many outward links are followed.
const MAX_LINKS: usize = 64;
/// Each path behind them costs every call a `stat`, so only so many are covered.
const MAX_PATHS: usize = 2000;
/// A hidden place is some tool's, but a small file there may be a person's settings.
const MAX_HIDDEN_FILE: u64 = 64 << 10;
/// What lies here was installed, or is made by the system.
const SYSTEM_FOLDERS: [&str; 10] =
    ["/bin", "/dev", "/lib", "/nix", "/opt/homebrew", "/proc", "/run", "/snap", "/sys", "/usr"];

impl Project<'_> {
    /// The targets of the links within `scopes` that lie outside them, and that can be saved.
    pub(crate) fn link_targets(&mut self, scopes: &[Key]) -> Vec<Key> {
        let mut targets = Vec::new();
        for scope in scopes {
            let links = self.index.nodes.within(scope).filter(|(_, node)| node.kind == Kind::Link);
            let outward = links.filter(|(link, _)| may_lead_out(link, scope)).take(MAX_LINKS);
            targets.extend(outward.map(|(link, _)| Key::new(&resolve(&link.path()))));
        }
        targets.retain(|target| target.enclosing(scopes).is_none() && self.may_be_work(target));

        let mut paths_left = MAX_PATHS;
        let mut covered = Vec::new();
        for target in outermost(targets) {
            match self.count_paths(&target, paths_left) {
                Some(count) => {
                    paths_left -= count;
                    covered.push(target);
                }
                None => self.note_too_large(target),
            }
        }
        covered
    }

    fn may_be_work(&self, target: &Key) -> bool {
        let (path, root) = (target.path(), self.root.path());
        let is_installed = |folder: &&str| path.starts_with(folder) && !root.starts_with(folder);
        let shared = path.iter().zip(&root).take_while(|(ours, theirs)| ours == theirs).count();
        let is_hidden = path.iter().skip(shared).any(|it| it.as_encoded_bytes().starts_with(b"."));
        let is_small_file = || path.is_file() && files::fits(&path, MAX_HIDDEN_FILE);
        !SYSTEM_FOLDERS.iter().any(is_installed)
            && path.exists()
            && !is_surely_product(&String::from_utf8_lossy(target.name()))
            && (!is_hidden || is_small_file())
            && !root.starts_with(&path)
            && !is_too_wide(&path)
            && !target.is_within(&self.store.excluded())
    }

    /// How many paths `target` has, unless they are over `most` or too large to save.
    fn count_paths(&self, target: &Key, most: usize) -> Option<usize> {
        let count = match self.index.nodes.get(target) {
            Some(node) if node.content == TOO_LARGE => return None,
            Some(node) if !node.recheck => self.index.nodes.within(target).count(),
            _ => {
                let paths: Vec<_> = files::walk(&target.path(), |_| true).take(most + 1).collect();
                let count = paths.len();
                if !files::all_fit(paths.into_iter(), self.store.limits.file_size) {
                    return None;
                }
                count
            }
        };
        (count <= most).then_some(count)
    }

    /// Spares the next calls from counting again, until the daily sweep forgets what lies outside.
    fn note_too_large(&mut self, target: Key) {
        let Ok(Some(stat)) = Stat::of(&target) else { return };
        if stat.kind == Kind::Folder && self.index.nodes.content(&target) != Some(TOO_LARGE) {
            let node = self.index.nodes.0.entry(target).or_insert_with(|| Node::new(&stat));
            node.content = TOO_LARGE;
            node.recheck = true;
            self.index_changed = true;
        }
    }
}

/// Reads only the link's text, which is far cheaper than resolving it. If it leads through another
/// link in `scope`, that one is looked at too.
fn may_lead_out(link: &Key, scope: &Key) -> bool {
    let (Some(name), Ok(target)) = (link.below(scope), fs::read_link(link.path())) else {
        return false;
    };
    let depth = memchr::memchr_iter(b'/', name).count();
    let steps_up = target.components().filter(|part| *part == Component::ParentDir).count();
    target.has_root() || steps_up > depth
}
