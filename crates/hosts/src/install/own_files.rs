use std::path::PathBuf;

use super::receipt::Receipts;
use super::{Diagnosis, Error, Examination, Part, Plan, Setup, file};
use crate::Host;

/// A group of files that work together, and are wholly Handrail's.
pub struct OwnFiles {
    pub host: Host,
    /// What they make up, in words that can follow "part of".
    pub name: &'static str,
    /// The path and the text of each.
    pub files: Vec<(PathBuf, String)>,
}

impl Part for OwnFiles {
    fn install(&self, _setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        self.files.iter().try_for_each(|(path, text)| plan.put(path, text))
    }

    fn uninstall(&self, _setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        self.files.iter().rev().try_for_each(|(path, _)| plan.remove(path))
    }

    fn examine(&self, setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        let receipts = Receipts::new(&setup.state);
        let mut is_outdated = false;
        let mut never_written = Vec::new();
        let mut damaged = Vec::new();
        for (path, wanted) in &self.files {
            match (file::read(path)?, receipts.find(path)) {
                (Some(text), _) if text == *wanted => {}
                (Some(text), Some(receipt)) if receipt.covers(Some(&text)) => is_outdated = true,
                (None, None) => never_written.push(path),
                _ => damaged.push(path),
            }
        }
        // Another version may have had fewer of the files, or none.
        if never_written.len() == self.files.len() {
            found.is_outdated = true;
            found.lacks.push(self.name);
        } else if is_outdated {
            found.is_outdated = true;
        } else {
            damaged.extend(never_written);
        }
        if let Some(path) = damaged.first() {
            let problem =
                format!("{} is missing or changed, and is part of {}.", path.display(), self.name);
            found.problems.push(Diagnosis::reinstall(self.host, problem));
        }
        Ok(())
    }
}
