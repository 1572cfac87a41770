//! The path rules: where on each machine a transfer may read and write.
//!
//! They are checked on the two roots once symlinks are resolved. That covers every entry of a
//! tree, because its names are plain and no symlink below a root is ever followed.

use std::path::{Component, Path, PathBuf};

use futures_util::future::{OptionFuture, join_all};

use crate::error::optional;
use crate::side::{Local, Remote, Root};
use crate::{Error, name};

/// Resolves the local `path`, and checks it against `roots`. Blocks.
pub(crate) fn local_root(path: &Path, roots: Option<&[PathBuf]>) -> Result<Root, Error> {
    let shown = name::show_path(path);
    let refuse = |why: &str| Error::LocalPathNotAllowed(format!("local path \"{shown}\" {why}"));
    if shown.is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(refuse("is empty or holds a NUL"));
    }
    let resolve = |path: &Path| {
        let absolute = std::path::absolute(path).map_err(|error| refuse(&error.to_string()))?;
        // This drops a trailing slash, which would make a file's name unusable.
        Local::resolve(&absolute.components().collect::<PathBuf>())
    };
    let resolved = resolve(path);
    let Some(roots) = roots else { return resolved };
    let roots: Vec<_> = roots.iter().filter_map(|root| Some(resolve(root).ok()?.path)).collect();
    let traverses = path.components().any(|part| part == Component::ParentDir);
    match resolved {
        Ok(found) if roots.iter().any(|root| name::is_within(&found.path, root)) => Ok(found),
        Err(error) if !traverses => Err(error),
        Ok(_) | Err(_) => Err(refuse(&outside(traverses, &roots))),
    }
}

/// A remote path that has passed the rules as text.
#[derive(Debug)]
pub(crate) struct RemotePath<'a> {
    given: &'a str,
    roots: Option<Vec<Vec<u8>>>,
}

impl<'a> RemotePath<'a> {
    /// Checks what can be checked without connecting.
    pub fn new(given: &'a str, roots: Option<&[String]>) -> Result<Self, Error> {
        let absolute = |roots: &[String]| {
            let absolute = roots.iter().filter(|root| root.starts_with('/'));
            absolute.map(|root| clean(root.as_bytes())).collect()
        };
        let path = Self { given, roots: roots.map(absolute) };
        if given.contains('\0') || !(given.starts_with('/') || path.below_home().is_some()) {
            return Err(path.refuse("must be an absolute POSIX path or start with ~/, without NUL"));
        }
        if path.below_home().is_none() {
            path.check(&clean(given.as_bytes()), path.roots.as_deref().unwrap_or_default())?;
        }
        Ok(path)
    }

    fn below_home(&self) -> Option<&str> {
        self.given.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Resolves the path, and checks it against the resolved roots.
    /// With `will_list`, a folder is opened on the way.
    pub async fn resolve(&self, remote: &Remote, will_list: bool) -> Result<Root, Error> {
        let path = match self.below_home() {
            Some(rest) => clean(&[&remote.home().await?, rest.as_bytes()].concat()),
            None => clean(self.given.as_bytes()),
        };
        let roots = join_all(self.roots.iter().flatten().map(|root| remote.resolve(root)));
        let opened = OptionFuture::from(will_list.then(|| remote.open_ahead(&path)));
        let (found, roots, _) = tokio::join!(remote.resolve(&path), roots, opened);
        let found = found?;
        let mut resolved = Vec::new();
        for root in roots {
            resolved.extend(optional(root)?.map(|root| root.path));
        }
        self.check(&found.path, &resolved)?;
        Ok(found)
    }

    fn check(&self, path: &[u8], roots: &[Vec<u8>]) -> Result<(), Error> {
        let Some(allowed) = &self.roots else { return Ok(()) };
        if roots.iter().any(|root| name::is_within(path, root)) {
            return Ok(());
        }
        let traverses = self.given.split('/').any(|part| part == "..");
        Err(self.refuse(&outside(traverses, allowed)))
    }

    fn refuse(&self, why: &str) -> Error {
        let shown = name::show(self.given.as_bytes());
        Error::RemotePathNotAllowed(format!("remote path \"{shown}\" {why}"))
    }
}

fn outside(traverses: bool, roots: &[Vec<u8>]) -> String {
    let roots: Vec<_> = roots.iter().map(|root| name::show(root)).collect();
    let how = if traverses { " by path traversal" } else { "" };
    format!("leads outside the allowed folders{how}: [{}]", roots.join(", "))
}

/// An absolute POSIX path without `.`, `..` or doubled slashes.
fn clean(path: &[u8]) -> Vec<u8> {
    let mut names = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    name::join(b"/", &names.join(&b'/'))
}
