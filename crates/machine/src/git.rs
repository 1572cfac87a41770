//! Asks git about a repository, without its hooks, filters or file monitor, and without writing to it.

use std::path::{Path, PathBuf};
use std::process::Command;

use handrail_commands::{Change, Changes, Count, State, Unknown};

use crate::process::{Finished, Runner};

/// With more paths than this, one look at everything is quicker.
const MAX_PATHSPECS: usize = 64;

pub(crate) struct Repository<'a> {
    pub root: &'a Path,
    pub runner: &'a Runner,
}

impl Repository<'_> {
    pub fn changes(&self, query: Changes<'_>) -> Result<Vec<Change>, Unknown> {
        let mut status =
            self.git(&["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"]);
        status.args(if query.untracked {
            ["-unormal", "--ignored=matching"]
        } else {
            ["-uno", "--ignored=no"]
        });
        if query.within.len() <= MAX_PATHSPECS {
            status.arg("--").args(query.within);
        }
        self.disable_filters(&mut status)?;
        let output = self.output(&mut status)?;
        Ok(output.split(|&byte| byte == 0).filter_map(|record| self.change(record)).collect())
    }

    fn change(&self, record: &[u8]) -> Option<Change> {
        let [index, work_tree, b' ', name @ ..] = record else { return None };
        let state = match (index, work_tree) {
            (b'?', _) => State::Untracked,
            (b'!', _) => State::Ignored,
            (b' ', b'D') | (b'D', _) => return None,
            (_, b' ' | b'D') => State::Staged,
            _ => State::Edited,
        };
        Some(Change {
            path: self.root.join(path_from(name.strip_suffix(b"/").unwrap_or(name))),
            state,
        })
    }

    /// Comparing a touched file runs its clean filter, which is the project's code.
    fn disable_filters(&self, command: &mut Command) -> Result<(), Unknown> {
        let listed = self
            .run(&mut self.git(&["config", "--name-only", "--get-regexp", r"^filter\."]))?
            .output;
        let keys = String::from_utf8(listed).map_err(|_| Unknown)?;
        for (number, key) in keys.lines().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        command.env("GIT_CONFIG_COUNT", keys.lines().count().to_string());
        Ok(())
    }

    pub fn count(&self, query: Count<'_>) -> Result<usize, Unknown> {
        match query {
            Count::Stashes => self.commits(&["--walk-reflogs".to_owned(), "refs/stash".to_owned()]),
            Count::OnlyOn(branches) => self.only_on(
                branches.iter().map(|branch| format!("refs/heads/{branch}")).collect(),
                branches,
            ),
            Count::LeftBehind { branch, kept } => {
                let tip = branch.map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
                let name = match branch {
                    Some(branch) => branch.into(),
                    None => self.output(&mut self.git(&["branch", "--show-current"]))?,
                };
                let range = kept.iter().map(|revision| format!("^{revision}")).chain([tip]);
                self.only_on(range.collect(), &[String::from_utf8_lossy(&name).trim()])
            }
        }
    }

    /// The commits in `range` that no tag, remote or branch holds, apart from the `leaving` branches.
    fn only_on(&self, mut range: Vec<String>, leaving: &[&str]) -> Result<usize, Unknown> {
        range.push("--not".to_owned());
        range.extend(leaving.iter().map(|branch| format!("--exclude={branch}")));
        range.extend(["--branches", "--tags", "--remotes"].map(str::to_owned));
        self.commits(&range)
    }

    fn commits(&self, revisions: &[String]) -> Result<usize, Unknown> {
        let output = self.output(
            self.git(&["rev-list", "--count", "--ignore-missing"]).args(revisions).arg("--"),
        )?;
        String::from_utf8_lossy(&output).trim().parse().map_err(|_| Unknown)
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.hooksPath=/dev/null",
            "--no-optional-locks",
            "--literal-pathspecs",
            "-C",
        ]);
        git.arg(self.root).args(arguments).env("GIT_NO_LAZY_FETCH", "1");
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            git.env_remove(variable);
        }
        git
    }

    fn run(&self, command: &mut Command) -> Result<Finished, Unknown> {
        self.runner.run(command, Vec::new())
    }

    fn output(&self, command: &mut Command) -> Result<Vec<u8>, Unknown> {
        self.run(command)
            .and_then(|finished| finished.succeeded.then_some(finished.output).ok_or(Unknown))
    }
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
