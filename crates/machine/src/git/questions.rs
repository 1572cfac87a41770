//! Answers the questions of the checks.

use std::path::{Path, PathBuf};

use handrail_commands::{Change, Count, Files, Git, Unknown};

use super::{MAX_PATHS, Repository, lines, path_from, records};

impl Git for Repository<'_> {
    fn status(&self, mut files: Files<'_>, untracked: bool) -> Result<Vec<Change>, Unknown> {
        if let Files::Under(paths) = files {
            let may_be_narrow = self.system.allow_narrow_look();
            if !may_be_narrow || paths.len() > MAX_PATHS {
                files = Files::All;
            }
        }
        self.uncommitted(files, untracked)
    }

    fn would_clean(&self, folder: &Path, arguments: &[String]) -> Result<Vec<PathBuf>, Unknown> {
        let output =
            self.output(self.command_in(folder, &["clean", "--dry-run"]).args(arguments))?;
        let names = lines(&output).filter_map(|line| line.strip_prefix(b"Would remove "));
        Ok(names.map(|name| joined(folder, &path_from(&unquoted(name)))).collect())
    }

    fn would_overwrite(&self, files: Files<'_>, revision: &str) -> Result<Vec<PathBuf>, Unknown> {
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

    fn is_stash_applied(&self, entry: &str) -> Result<bool, Unknown> {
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

    fn committed(&self, files: &[&Path]) -> Result<Vec<PathBuf>, Unknown> {
        // On an SSH host it takes five round trips, and seldom finds anything.
        if self.system.is_distant() { Ok(Vec::new()) } else { self.with_committed_content(files) }
    }

    fn would_add(
        &self,
        files: Files<'_>,
        untracked: bool,
        ignored: bool,
    ) -> Result<Vec<PathBuf>, Unknown> {
        let mut arguments = vec!["ls-files", "-z", "--full-name", "--modified"];
        arguments.extend(untracked.then_some("--others"));
        arguments.extend((!ignored).then_some("--exclude-standard"));
        let names = self.ask_about(files, &arguments)?;
        // A deleted file is listed as modified.
        Ok(records(&names).filter(|name| self.is_file(name)).map(|name| self.path(name)).collect())
    }

    fn is_ignored(&self, path: &Path) -> bool {
        let answer = self.output(self.command(&["check-ignore", "--"]).arg(path));
        answer.is_ok_and(|names| !names.is_empty())
    }

    fn staged(&self) -> Result<Vec<PathBuf>, Unknown> {
        let question =
            ["diff", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=AM"];
        let names = self.ask(&question)?;
        Ok(records(&names).map(|name| self.path(name)).collect())
    }

    fn committed_text(&self, path: &Path) -> Result<String, Unknown> {
        let name = self.name(path).ok_or(Unknown::GitFailed)?;
        self.ask_text(&["cat-file", "blob", &format!("HEAD:{name}")])
    }

    fn count(&self, query: Count<'_>) -> Result<usize, Unknown> {
        Ok(self.counted(query)?.len())
    }

    fn new_objects(&self, query: Count<'_>) -> Option<Vec<PathBuf>> {
        if self.system.is_distant() { None } else { self.objects_only_in(query) }
    }

    fn work_trees(&self) -> Result<Vec<PathBuf>, Unknown> {
        let listed = self.ask(&["worktree", "list", "--porcelain"])?;
        let roots = lines(&listed).filter_map(|line| line.strip_prefix(b"worktree "));
        Ok(roots.map(path_from).collect())
    }

    fn default_branch(&self, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let head = self.ask_text(&["symbolic-ref", &format!("{prefix}HEAD")]).ok()?;
        Some(head.trim().strip_prefix(&prefix)?.to_owned())
    }

    fn setting(&self, key: &str) -> Option<String> {
        let value = |record| match <[u8]>::strip_prefix(record, key.as_bytes())? {
            [] => Some("true".into()),
            [b'\n', value @ ..] => Some(String::from_utf8_lossy(value)),
            _ => None,
        };
        Some(records(&self.settings).filter_map(value).last()?.into_owned())
    }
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
