//! The questions that are put to git. None makes it read a file of the work tree through a filter,
//! run a hook or a file monitor, write, or use the network.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use handrail_machine::git_for_questions;

use crate::objects::ObjectId;

/// A repository, by its `.git` folder or the file that points to it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Git<'a>(pub &'a Path);

impl Git<'_> {
    pub fn head(self) -> Option<ObjectId> {
        // Starting git takes longer than all else that a commit costs a scan.
        let from_files = || {
            let head = fs::read_to_string(self.0.join("HEAD")).ok()?;
            let branch = head.strip_prefix("ref: ")?.trim_end();
            ObjectId::parse(&fs::read(self.0.join(branch)).ok()?)
        };
        from_files()
            .or_else(|| ObjectId::parse(&self.output(&["rev-parse", "-q", "--verify", "HEAD"])?))
    }

    /// The staged contents that differ from the commit `head`, by name. A deletion has an id of zeros.
    pub fn staged(self, head: ObjectId) -> Option<BTreeMap<Vec<u8>, ObjectId>> {
        let head = head.to_string();
        let output = self.output(&["diff-index", "--cached", "--no-renames", "-z", &head, "--"])?;
        // Each file has `:MODE MODE ID ID STATUS`, and then its name.
        let mut fields = output.split(|&byte| byte == 0);
        let mut staged = BTreeMap::new();
        while let (Some(facts), Some(name)) = (fields.next(), fields.next()) {
            let id = facts.split(|&byte| byte == b' ').nth(3)?;
            staged.insert(name.to_vec(), ObjectId::parse(id)?);
        }
        Some(staged)
    }

    /// The names of the files in a stash entry.
    pub fn stashed(self, entry: &str) -> BTreeSet<Vec<u8>> {
        let edited =
            self.names(&["diff-tree", "-r", "--name-only", "-z", &format!("{entry}^1"), entry]);
        let untracked = self.names(&["ls-tree", "-r", "--name-only", "-z", &format!("{entry}^3")]);
        edited.into_iter().chain(untracked).flatten().collect()
    }

    /// Makes an index in which nothing is staged. Only an undo calls this.
    pub fn make_index(self) {
        self.output(&["read-tree", "HEAD"]);
    }

    pub fn has(self, id: ObjectId) -> bool {
        self.output(&["cat-file", "-e", &id.to_string()]).is_some()
    }

    /// Whether the commit `id` and the latest before it still have all their files.
    pub fn has_all_of(self, id: ObjectId) -> bool {
        let options = ["--quiet", "--objects", "--max-count=32", "--missing=allow-promisor"];
        // With the option that a partial clone needs, git overlooks that `id` itself is missing.
        self.has(id)
            && self.output(&[&["rev-list", &id.to_string()], &options[..]].concat()).is_some()
    }

    /// The contents of the commits and stashes made since `time`, in seconds from 1970.
    pub fn committed_since(self, time: u64) -> HashSet<ObjectId> {
        let output = self.output(&["rev-list", "--objects", "--all", &format!("--max-age={time}")]);
        let lines = output.unwrap_or_default();
        lines.split(|&byte| byte == b'\n').filter_map(ObjectId::parse).collect()
    }

    fn names(self, arguments: &[&str]) -> Option<BTreeSet<Vec<u8>>> {
        let output = self.output(arguments)?;
        let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Some(names.map(<[u8]>::to_vec).collect())
    }

    fn output(self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self.command(arguments).stdin(Stdio::null()).output().ok()?;
        output.status.success().then_some(output.stdout)
    }

    fn start(self, arguments: &[&str]) -> Option<Batch> {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let questions = child.stdin.take()?;
        let answers = BufReader::new(child.stdout.take()?);
        Some(Batch { child, questions, answers })
    }

    fn command(self, arguments: &[&str]) -> Command {
        let mut git = git_for_questions();
        // With a working folder of its own, git would be started by a slow copy of this process.
        git.arg("-C").arg(self.0.parent().unwrap_or(self.0));
        git.args(["--work-tree=.", "--git-dir"]).arg(self.0).args(arguments).stderr(Stdio::null());
        git.env("GIT_FLUSH", "1");
        git.env_remove("GIT_INDEX_FILE").env_remove("GIT_LITERAL_PATHSPECS");
        git
    }
}

/// A git process that answers one question after another.
#[derive(Debug)]
struct Batch {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn read_until(&mut self, end: u8) -> io::Result<Vec<u8>> {
        let mut field = Vec::new();
        self.answers.read_until(end, &mut field)?;
        if field.pop() == Some(end) { Ok(field) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// A repository's ignore rules.
#[derive(Debug)]
pub(super) struct IgnoreRules(Option<Batch>);

impl IgnoreRules {
    pub fn of(git: Git<'_>) -> Self {
        Self(git.start(&["check-ignore", "--no-index", "--stdin", "-z", "-v", "--non-matching"]))
    }

    /// No, if git cannot say.
    pub fn ignore(&mut self, name: &[u8]) -> bool {
        let Some(batch) = &mut self.0 else { return false };
        let mut ask = || -> io::Result<bool> {
            // Without the dot, a name that starts with a colon would be read as pathspec magic.
            batch.questions.write_all(&[b"./", name, b"\0"].concat())?;
            let _source = batch.read_until(0)?;
            let _line = batch.read_until(0)?;
            let pattern = batch.read_until(0)?;
            let _name = batch.read_until(0)?;
            Ok(pattern.first().is_some_and(|&first| first != b'!'))
        };
        ask().unwrap_or(false)
    }
}

/// A repository's contents.
#[derive(Debug)]
pub(crate) struct Blobs(Option<Batch>);

impl Blobs {
    pub fn of(git: Git<'_>) -> Self {
        Self(git.start(&["cat-file", "--batch"]))
    }

    pub fn read(&mut self, id: ObjectId) -> Option<Vec<u8>> {
        let batch = self.0.as_mut()?;
        batch.questions.write_all(format!("{id}\n").as_bytes()).ok()?;
        let header = String::from_utf8(batch.read_until(b'\n').ok()?).ok()?;
        let size: usize = header.split(' ').nth(2)?.parse().ok()?;
        let mut content = vec![0; size + 1];
        batch.answers.read_exact(&mut content).ok()?;
        content.truncate(size);
        Some(content)
    }
}
