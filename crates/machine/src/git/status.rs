//! What is uncommitted in a work tree, and what a command would take from it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use handrail_commands::{Change, Files, State, Unknown};

use super::{Repository, lines, path_from, records};

/// The versions that git itself writes into the work tree during a merge, a rebase and their kin.
const MERGE_VERSIONS: [&str; 6] =
    ["AUTO_MERGE:", ":2:", ":3:", "MERGE_HEAD:", "REBASE_HEAD:", "CHERRY_PICK_HEAD:"];

/// A file as git names it, and its state.
type Listed<'a> = (&'a [u8], State);

impl Repository<'_> {
    pub fn status(&self, files: Files<'_>, untracked: bool) -> Result<Vec<Change>, Unknown> {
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
            State::Submodule => self.system().exists(&self.path(name).join(".git")),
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
        let conflicted = names_of(listed, |state| state == State::Conflicted);
        let git_folder = self.git_folder();
        let has = |name: &str| self.system().exists(&git_folder.join(name));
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
                self.system().read(&self.path(name)).is_some_and(|text| text.contains("<<<<<<< "))
            };
            written.extend(conflicted.into_iter().filter(has_markers));
        }
        Ok(written)
    }

    /// The folder with this work tree's `HEAD` and index.
    fn git_folder(&self) -> PathBuf {
        let own = self.root.join(".git");
        let pointer = self.system().read(&own).unwrap_or_default();
        pointer.strip_prefix("gitdir:").map_or(own, |folder| self.root.join(folder.trim()))
    }

    pub fn would_clean(
        &self,
        folder: &Path,
        arguments: &[String],
    ) -> Result<Vec<PathBuf>, Unknown> {
        let output =
            self.output(self.command_in(folder, &["clean", "--dry-run"]).args(arguments))?;
        let names = lines(&output).filter_map(|line| line.strip_prefix(b"Would remove "));
        Ok(names.map(|name| joined(folder, &path_from(&unquoted(name)))).collect())
    }

    pub fn would_overwrite(
        &self,
        files: Files<'_>,
        revision: &str,
    ) -> Result<Vec<PathBuf>, Unknown> {
        if revision.starts_with('-') {
            return Err(Unknown::GitFailed);
        }
        let arguments =
            ["diff-index", "--cached", "--name-only", "-z", "--diff-filter=D", revision];
        let absent_from_index = self.ask_about(files, &arguments)?;
        let mut names: Vec<&[u8]> =
            records(&absent_from_index).filter(|name| self.is_file(name)).collect();
        let same = self.unchanged(&names, &[&format!("{revision}:")])?;
        names.retain(|name| !same.contains(name));
        Ok(names.into_iter().map(|name| self.path(name)).collect())
    }

    pub fn is_stash_applied(&self, entry: &str) -> Result<bool, Unknown> {
        if entry.starts_with('-') {
            return Err(Unknown::GitFailed);
        }
        let base = format!("{entry}^1");
        let edited =
            self.ask(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", &base, entry])?;
        // Only an entry that took untracked files has a third parent.
        let third = format!("{entry}^3");
        let untracked =
            self.ask(&["ls-tree", "-r", "-z", "--name-only", &third]).unwrap_or_default();
        let names: Vec<&[u8]> = records(&edited).chain(records(&untracked)).collect();
        let same = self.unchanged(&names, &[&format!("{entry}:"), &format!("{third}:")])?;
        Ok(names.iter().all(|name| same.contains(name)))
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

/// `folder/relative`, without `.`, `..` or a final slash.
fn joined(folder: &Path, relative: &Path) -> PathBuf {
    let mut path = folder.to_owned();
    for part in relative {
        if part == ".." {
            path.pop();
        } else if part != "." {
            path.push(part);
        }
    }
    path
}

/// A name without the C-style quoting that git gives to unusual ones.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let [b'"', inner @ .., b'"'] = name else { return name.to_vec() };
    let mut bytes = Vec::new();
    let mut rest = inner;
    loop {
        let (byte, after) = match rest {
            [] => return bytes,
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), after)
            }
            [b'\\', letter, after @ ..] => {
                // These stand for the bytes from 7 on.
                let control = b"abtnvfr".iter().zip(7..).find(|(known, _)| *known == letter);
                (control.map_or(*letter, |(_, byte)| byte), after)
            }
            [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}
