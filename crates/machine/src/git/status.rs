//! What is uncommitted in a work tree.

use std::collections::HashSet;

use handrail_commands::{Change, Files, State, Unknown};

use super::{Repository, records};

/// The versions that git itself writes into the work tree during a merge, a rebase and their kin.
const MERGE_VERSIONS: [&str; 6] =
    ["AUTO_MERGE:", ":2:", ":3:", "MERGE_HEAD:", "REBASE_HEAD:", "CHERRY_PICK_HEAD:"];

/// A file as git names it, and its state.
type Listed<'a> = (&'a [u8], State);

impl Repository<'_> {
    pub fn uncommitted(&self, files: Files<'_>, untracked: bool) -> Result<Vec<Change>, Unknown> {
        let mut arguments =
            vec!["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];
        arguments.extend(if untracked {
            ["-unormal", "--ignored=matching"]
        } else {
            ["-uno", "--ignored=no"]
        });
        let status = self.ask_about(files, &arguments)?;
        let index = self.ask_about(files, &["ls-files", "--stage", "-v", "-z", "--full-name"])?;

        let mut listed: Vec<Listed<'_>> = records(&status).filter_map(status_record).collect();
        let mut harmless = self.written_by_merge(&listed)?;
        harmless.extend(self.unchanged_in_lfs(&names_of(&listed, |state| state == State::Edited)));

        let is_there = |(name, state): &Listed<'_>| match state {
            State::Submodule => self.system.kind(&self.path(name).join(".git")).is_some(),
            _ => self.is_file(name),
        };
        let unreported: Vec<Listed<'_>> =
            records(&index).filter_map(index_record).filter(is_there).collect();
        harmless.extend(
            self.unchanged(&names_of(&unreported, |state| state != State::Submodule), &[":0:"])?,
        );

        listed.extend(unreported);
        listed.retain(|(name, _)| !harmless.contains(name));
        Ok(listed.iter().map(|&(name, state)| Change { path: self.path(name), state }).collect())
    }

    /// The files that an unfinished merge wrote, and that nobody has edited since.
    fn written_by_merge<'n>(&self, listed: &[Listed<'n>]) -> Result<HashSet<&'n [u8]>, Unknown> {
        if listed.is_empty() {
            return Ok(HashSet::new());
        }
        let conflicted = names_of(listed, |state| state == State::Conflicted);
        // A linked work tree or a submodule has a file that points to its folder.
        let own = self.root.join(".git");
        let pointer = self.system.read(&own).unwrap_or_default();
        let git_folder =
            pointer.strip_prefix("gitdir:").map_or(own, |it| self.root.join(it.trim()));
        let has = |name: &str| self.system.kind(&git_folder.join(name)).is_some();
        // `AUTO_MERGE` outlives some commands, and may then hold edits that exist nowhere else.
        let is_merging = !conflicted.is_empty()
            || ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].into_iter().any(has)
            || (has("rebase-merge/stopped-sha") && !has("rebase-merge/amend"));
        if !is_merging {
            return Ok(HashSet::new());
        }
        let mut written =
            self.unchanged(&names_of(listed, |state| state <= State::Edited), &MERGE_VERSIONS)?;
        if !has("AUTO_MERGE") {
            // Older versions of git keep no record of the conflicts that they marked.
            let has_markers = |name: &&[u8]| {
                self.system.read(&self.path(name)).is_some_and(|text| text.contains("<<<<<<< "))
            };
            written.extend(conflicted.into_iter().filter(has_markers));
        }
        Ok(written)
    }
}

fn names_of<'n>(listed: &[Listed<'n>], is_wanted: impl Fn(State) -> bool) -> Vec<&'n [u8]> {
    listed.iter().filter(|(_, state)| is_wanted(*state)).map(|(name, _)| *name).collect()
}

/// Reads `XY NAME`.
fn status_record(record: &[u8]) -> Option<Listed<'_>> {
    let [index, work_tree, b' ', name @ ..] = record else { return None };
    let state = match (index, work_tree) {
        (b'?', _) => State::Untracked,
        (b'!', _) => State::Ignored,
        (b'U', _) | (_, b'U') | (b'A', b'A') => State::Conflicted,
        (b' ', b'D') | (b'D', _) => return None,
        (b'A', b' ') => State::Added,
        (_, b' ' | b'D') => State::Staged,
        _ => State::Edited,
    };
    Some((name, state))
}

/// Reads `TAG MODE OBJECT STAGE<tab>NAME`, if it is something that `git status` keeps quiet about.
fn index_record(record: &[u8]) -> Option<Listed<'_>> {
    let [tag, b' ', rest @ ..] = record else { return None };
    let state = match tag {
        _ if rest.starts_with(b"160000") => State::Submodule,
        _ if rest.starts_with(b"120000") => return None,
        b'S' | b's' => State::Skipped,
        b'h' => State::AssumedUnchanged,
        _ => return None,
    };
    let tab = rest.iter().position(|&byte| byte == b'\t')?;
    Some((&rest[tab + 1..], state))
}
