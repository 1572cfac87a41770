//! The files that a git command names.

use std::path::Path;

use handrail_programs::matches;
use handrail_shell::{HoleKind, Word};

use super::GitCommand;
use crate::disk::located;
use crate::line::unknown_word;
use crate::location::Location;
use crate::names;
use crate::repository::Repository;

impl GitCommand<'_> {
    /// `operands`, or the lines of the file that `--pathspec-from-file` names. If those cannot be
    /// read, they may name anything.
    pub fn path_operands(&self, operands: &[Word]) -> Vec<Word> {
        let context = &self.step.context;
        let text = match self.usage.value("--pathspec-from-file") {
            Some(file) => self.line.read_list(file, context),
            None if self.usage.has("--stdin") => self.line.input_text(context),
            None => return operands.to_vec(),
        };
        match text {
            Some(text) if !text.contains('"') => {
                text.lines().filter(|line| !line.is_empty()).map(Word::literal).collect()
            }
            _ if self.line.look_for_listed(self.step).is_some() => vec![unknown_word()],
            _ => vec![Word::literal(":/")],
        }
    }

    /// The pathspecs that git would get for `words`.
    pub fn pathspecs(&self, repository: &Repository<'_>, words: &[Word]) -> Vec<String> {
        let literal = |path: &Path| format!(":(literal){}", path.display());
        let mut specs = Vec::new();
        for word in words {
            if word.is_literal() {
                specs.push(word.text.clone());
                continue;
            }
            let is_known = |kind: &HoleKind| {
                matches!(kind, HoleKind::Wildcard | HoleKind::Home | HoleKind::WorkingFolder)
            };
            if !word.holes.iter().all(|hole| is_known(&hole.kind)) {
                let is_only_hole = words.iter().filter(|word| !word.is_literal()).count() == 1
                    && word.sole_hole().is_some();
                let found = if is_only_hole { self.line.look_for_listed(self.step) } else { None };
                let Some(found) = found else { return vec![":/".to_owned()] };
                // With no pathspec at all, git would answer about every file.
                specs.push(literal(&repository.root.join(".git")));
                specs.extend(found.sure.iter().chain(&found.possible).map(|path| literal(path)));
                continue;
            }
            let paths = repository.disk.paths(&self.step.context.locate(word));
            // The shell hands on a wildcard that finds nothing, and git then tries it at any depth.
            if paths.is_empty() {
                specs.push(word.text.clone());
            }
            specs.extend(paths.iter().map(|path| literal(path)));
        }
        specs
    }

    /// The places that `words` name, spelled as a look spells them. With none, the whole tree.
    pub fn places(&self, words: &[Word]) -> Vec<Location> {
        if words.is_empty() {
            return vec![self.tree.clone()];
        }
        words.iter().map(|word| self.place(word)).collect()
    }

    fn place(&self, word: &Word) -> Location {
        if word.text == ":/" {
            return self.tree.clone();
        }
        let location = self.step.context.locate(word);
        let Some(Repository { disk, .. }) = self.repository else { return location };
        // Git follows no final link, but the working folder may have been entered through one.
        let path = if word.text == "." || location.is_pattern() {
            disk.path_of(&location)
        } else {
            disk.target(&location).map(|target| target.base)
        };
        path.map_or(location, |path| located(&path))
    }

    /// Whether an operand of `checkout` is a path, and not a branch.
    pub fn is_path(&self, word: &Word) -> bool {
        let text = word.text.as_str();
        if matches("{.,..,./*,../*,*/,:?*}", text)
            || text.contains(['*', '?', '['])
            || text == "$(:)"
        {
            return true;
        }
        let location = self.step.context.locate(word);
        if let Some(Repository { disk, .. }) = self.repository
            && let Some(path) = disk.path(&location)
        {
            return disk.exists(&path);
        }
        names::is_source_file(text) || matches("{src,lib,app,Makefile,Dockerfile,.git?*}", text)
    }
}
