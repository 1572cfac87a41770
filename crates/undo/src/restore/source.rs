//! Reads an old content from the store or from git, and checks that it is whole.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};

use crate::git::{Blobs, Git, dot_git, git_folder};
use crate::key::Key;
use crate::node::{Content, Node};
use crate::objects::{ObjectId, Objects};
use crate::project::Project;

pub(super) struct Sources {
    pub objects: Objects,
    root: Key,
    /// By the root of their work tree.
    repositories: HashMap<Key, Blobs>,
}

impl Sources {
    pub fn of(project: &Project<'_>) -> Self {
        let objects = project.folder.objects();
        Self { objects, root: project.root.clone(), repositories: HashMap::new() }
    }

    /// What is written to `out` is the whole content only if this succeeds.
    pub fn read(&mut self, key: &Key, node: &Node, out: &mut dyn Write) -> io::Result<()> {
        match node.content {
            Content::Saved(id) => self.objects.read(id, node.size, out),
            Content::Committed(id) => self.read_committed(key, id, node.size, out),
            Content::Children | Content::Essentials | Content::Linked(_) => Ok(()),
            Content::Unsaved(_) => Err(io::Error::other("it was not saved")),
        }
    }

    fn read_committed(
        &mut self,
        key: &Key,
        id: ObjectId,
        size: u64,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        // A linked work tree that is gone had the objects of the project's repository.
        let roots = key.ancestors().chain([self.root.clone()]);
        for root in roots.filter(|root| dot_git(root).exists()) {
            let start = |root: &Key| Blobs::of(Git(&dot_git(root)));
            if let Some(blob) =
                self.repositories.entry(root.clone()).or_insert_with_key(start).read(id)
            {
                return write_checked_out(&root, &blob, size, out);
            }
        }
        Err(io::Error::other("it was committed, and its repository no longer has it"))
    }
}

/// Git may convert a file as it checks it out. Its size tells how, so that no filter need be run.
fn write_checked_out(root: &Key, blob: &[u8], size: u64, out: &mut dyn Write) -> io::Result<()> {
    if blob.len() as u64 == size {
        return out.write_all(blob);
    }
    if let Some(mut file) = large_file(root, blob)
        && file.metadata()?.len() == size
    {
        return io::copy(&mut file, out).map(drop);
    }
    let lines: Vec<&[u8]> = blob.split(|&byte| byte == b'\n').collect();
    let with_crlf = lines.join(&b"\r\n"[..]);
    if with_crlf.len() as u64 == size {
        return out.write_all(&with_crlf);
    }
    Err(io::Error::other("it is committed, but passes through a filter; use `git restore` for it"))
}

/// The file that a Git LFS pointer stands for.
fn large_file(root: &Key, pointer: &[u8]) -> Option<File> {
    let mut lines = str::from_utf8(pointer).ok()?.lines();
    let digest = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let objects = git_folder(root).join("lfs").join("objects");
    File::open(objects.join(&digest[..2]).join(&digest[2..4]).join(digest)).ok()
}
