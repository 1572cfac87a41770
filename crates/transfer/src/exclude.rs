//! The parts of a tree that are neither copied nor deleted.

use crate::metadata::Kind;
use crate::{Error, name, native_path};

/// Gitignore patterns, of which the last that matches decides.
#[derive(Debug, Default)]
pub(crate) struct Exclusions {
    patterns: Vec<Pattern>,
    /// Handrail's own folders, as paths below the root.
    pub own_folders: Vec<Vec<u8>>,
}

#[derive(Debug)]
struct Pattern {
    glob: String,
    /// It started with `!`, and takes back an earlier pattern.
    includes: bool,
    folders_only: bool,
    /// It is matched against the whole path, not against the last name.
    anchored: bool,
}

impl Exclusions {
    /// Reads `patterns`. One that starts with one of the `roots` is meant from there.
    pub fn new(patterns: &[String], roots: &[String]) -> Result<Self, Error> {
        let mut parsed = Vec::new();
        for line in patterns.iter().flat_map(|pattern| pattern.lines()) {
            let line = line.trim_start_matches('\u{feff}');
            // Read as given, `/srv/app/uploads` would protect nothing from deletion.
            let native = native_path(line);
            let below_root = roots.iter().filter_map(|root| {
                let root = root.trim_end_matches('/');
                let rest = line.strip_prefix(root).or_else(|| native.strip_prefix(root))?;
                rest.starts_with('/').then_some(rest)
            });
            for text in below_root.chain([line]) {
                parsed.extend(Pattern::parse(text)?);
            }
        }
        Ok(Self { patterns: parsed, own_folders: Vec::new() })
    }

    /// Whether `path` is excluded. The folders above it are not looked at.
    pub fn covers(&self, path: &[u8], kind: Kind) -> bool {
        let last = self.patterns.iter().rev().find(|pattern| pattern.matches(path, kind));
        last.is_some_and(|pattern| !pattern.includes) || self.is_own_folder(path)
    }

    pub fn is_own_folder(&self, path: &[u8]) -> bool {
        self.own_folders.iter().any(|folder| folder == path)
    }

    /// Whether the folder at `path` is excluded or lies in one that is.
    pub fn hides_folder(&self, path: &[u8]) -> bool {
        name::ancestors(path).any(|folder| !folder.is_empty() && self.covers(folder, Kind::Folder))
    }

    /// Roughly the same exclusions, as globs for `find -path` in the root.
    pub fn for_find(&self) -> Vec<String> {
        let excluding = self.patterns.iter().filter(|pattern| !pattern.includes);
        excluding.map(|it| format!("{}/{}", if it.anchored { "." } else { "*" }, it.glob)).collect()
    }
}

impl Pattern {
    /// `None` for a blank line or a comment.
    fn parse(line: &str) -> Result<Option<Self>, Error> {
        let text = if line.ends_with("\\ ") { line } else { line.trim_end() };
        if text.is_empty() || text.starts_with('#') {
            return Ok(None);
        }
        let includes = text.starts_with('!');
        let text = text.strip_prefix('!').unwrap_or(text);
        let folders_only = text.ends_with('/');
        let text = text.trim_end_matches('/');
        let anchored = text.contains('/');
        let text = text.strip_prefix("./").unwrap_or(text).trim_start_matches('/');
        // The matcher would read a leading `!` as a negation of its own.
        let glob = if text.starts_with('!') { format!("\\{text}") } else { text.to_owned() };

        let invalid = |why: &str| Error::Invalid(format!("the exclude pattern {line:?} {why}"));
        if glob.contains("[:") {
            return Err(invalid("uses a named class; list the characters, as in [0-9]"));
        }
        if glob.contains('\0') || glob.split('/').any(|name| name == "..") {
            return Err(invalid("can match nothing inside the tree"));
        }
        fast_glob::validate(&glob).map_err(|error| invalid(&format!("is malformed: {error}")))?;
        Ok(Some(Self { glob, includes, folders_only, anchored }))
    }

    fn matches(&self, path: &[u8], kind: Kind) -> bool {
        // Whoever excludes `uploads/` also means a symlink that stands for that folder.
        if self.folders_only && !matches!(kind, Kind::Folder | Kind::Link) {
            return false;
        }
        let subject = if self.anchored { path } else { name::split(path).1 };
        // Names such as `[id].tsx` are rarely written with their brackets escaped.
        self.glob.as_bytes() == subject || fast_glob::glob_match(&self.glob, subject)
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn exclusions(patterns: &[&str]) -> Result<Exclusions, Error> {
        let patterns: Vec<_> = patterns.iter().map(ToString::to_string).collect();
        Exclusions::new(&patterns, &["/srv/app/".into()])
    }

    fn hides(exclusions: &Exclusions, file: &str) -> bool {
        let file = file.as_bytes();
        exclusions.covers(file, Kind::File) || exclusions.hides_folder(name::split(file).0)
    }

    #[test]
    fn agrees_with_git() {
        let files = [
            "!x",
            "#y",
            ".env",
            "a/b/c/d.log",
            "a/b/keep.log",
            "a/build",
            "a/c/e",
            "b/a/c/f",
            "build/x.o",
            "x.log",
            "x1",
        ];
        let patterns = [
            "*.log",
            "!keep.log",
            "build",
            "build/",
            "/build",
            "a/b",
            "a/*",
            "a/**",
            "**/c",
            "a/**/c",
            "!a/b/",
            "*",
            "!*/",
            "/*.log",
            "x[0-9]",
            "x?",
            ".*",
            "\\!x",
            "\\#y",
            "#y",
            "a/c/ ",
            "**/c/**",
            "a/*/c",
            "[!x]*",
            "**",
            "*/c",
        ];
        let repository = tempfile::tempdir().unwrap();
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(repository.path());
            String::from_utf8(git.args(arguments).output().unwrap().stdout).unwrap()
        };
        git(&["init", "-q"]);
        for file in files.map(|file| repository.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let mut random = fastrand::Rng::with_seed(1);
        let triples = (0..40).map(|_| (0..3).map(|_| random.choice(patterns).unwrap()).collect());
        for chosen in patterns.map(|pattern| vec![pattern]).into_iter().chain(triples) {
            std::fs::write(repository.path().join(".git/list"), chosen.join("\n")).unwrap();
            let shown = git(&["ls-files", "--others", "--exclude-from=.git/list"]);
            let ours = exclusions(&chosen).unwrap();
            let kept: Vec<_> = files.into_iter().filter(|file| !hides(&ours, file)).collect();
            assert_eq!(kept, shown.lines().collect::<Vec<_>>(), "{chosen:?}");
        }
    }

    #[test]
    fn reads_what_was_plainly_meant() {
        let cases = [
            ("./uploads", "uploads/a", "old/uploads/a"),
            ("/srv/app/uploads/", "uploads/a", "old/uploads/a"),
            ("*.{log,tmp}", "a/b.tmp", "a/b.txt"),
            ("pages/[id].tsx", "pages/[id].tsx", "pages/id.tsx"),
            ("\u{feff}one\r\ntwo\r\n", "two", "three"),
        ];
        for (pattern, hidden, shown) in cases {
            let exclusions = exclusions(&[pattern]).unwrap();
            assert!(hides(&exclusions, hidden) && !hides(&exclusions, shown), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_would_protect_nothing_is_refused() {
        for pattern in ["a[", "../a", "[[:digit:]]", "a\\"] {
            assert!(matches!(exclusions(&[pattern]), Err(Error::Invalid(_))), "{pattern}");
        }
    }
}
