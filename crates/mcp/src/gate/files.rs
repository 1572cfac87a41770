//! The guard's say on files that leave or reach this machine.

use std::path::Path;

use handrail_commands::FileAccess;
use handrail_core::{Action, FileChange, Finding, Kind};
use handrail_runtime::LocalFiles;
use handrail_transfer::{Direction, Entry, Refusal};
use tokio::task::block_in_place;

use super::{Gate, Pass};
use crate::failure::{Failure, Stop};
use crate::policy::Review;

/// How many held files a question names and explains.
const NAMED_FILES: usize = 10;

/// The entries of a transfer that must be left out.
#[derive(Default)]
pub struct FileReview {
    pub refusals: Vec<Refusal>,
    /// Why held entries were not approved.
    pub unapproved: Option<Stop>,
}

impl Pass<'_> {
    /// Judges both ends of every entry, and asks once about all that are held.
    ///
    /// `asked` is the request's own pair of paths. It counts with a lone entry, whose resolved paths may have lost
    /// the name that gave it away.
    pub async fn review_files(
        &self,
        direction: Direction,
        asked: &Entry,
        entries: &[Entry],
    ) -> FileReview {
        let mut review = FileReview::default();
        let (mut held, mut findings) = (Vec::new(), Vec::new());
        block_in_place(|| {
            let cwd = std::env::current_dir().ok();
            let local = self.gate.runtime.local_files(cwd.as_deref());
            for (index, entry) in entries.iter().enumerate() {
                let mut verdict = Review::default();
                let mut names = [entry].into_iter().chain((entries.len() == 1).then_some(asked));
                match names.try_for_each(|entry| {
                    self.gate.review_entry(&local, direction, entry, &mut verdict)
                }) {
                    Err(failure) => {
                        review.refusals.push(Refusal { index, reason: failure.message });
                    }
                    Ok(()) if verdict.held.is_empty() => {}
                    Ok(()) => {
                        held.push(index);
                        if held.len() <= NAMED_FILES {
                            findings.extend(verdict.held.into_iter().next());
                        }
                    }
                }
            }
        });
        if !held.is_empty() {
            let subject = subject(direction, held.iter().map(|index| &entries[*index]));
            let mut entry = self.entry.about(&subject);
            let approval = self.gate.approve(&mut entry, &subject, &findings, self.caller).await;
            review.unapproved = approval.and_then(|()| Ok(self.gate.record_start(&entry)?)).err();
        }
        if review.unapproved.is_some() {
            let reason = "needs the user's approval";
            review
                .refusals
                .extend(held.into_iter().map(|index| Refusal { index, reason: reason.to_owned() }));
        }
        review
    }
}

/// What a person approves: these very files, and no others.
fn subject<'a>(direction: Direction, held: impl Iterator<Item = &'a Entry>) -> String {
    let describe = |entry: &Entry| match direction {
        Direction::Upload => format!("upload {} to {}", entry.local.display(), entry.remote),
        Direction::Download => format!("download {} to {}", entry.remote, entry.local.display()),
    };
    let mut lines: Vec<String> = held.map(describe).collect();
    lines.sort();
    lines.join("\n")
}

impl Gate {
    fn review_entry(
        &self,
        local: &LocalFiles<'_>,
        direction: Direction,
        entry: &Entry,
        review: &mut Review,
    ) -> Result<(), Failure> {
        let local_path = entry.local.to_string_lossy();
        let written = FileChange { path: entry.remote.clone(), ..FileChange::default() };
        let (here, there) = match direction {
            Direction::Upload => (FileAccess::Read(&local_path), FileAccess::Write(&written)),
            Direction::Download => {
                (FileAccess::Download(&local_path), FileAccess::Read(&entry.remote))
            }
        };
        self.hold_server_file(&entry.local, review);
        review.take(local.check(here), |_| true)?;
        review.take(self.runtime.check_remote_file(there), |_| true)
    }

    /// A script is sent to the host like any upload.
    pub(super) fn review_script_source(
        &self,
        script: &Path,
        review: &mut Review,
    ) -> Result<(), Failure> {
        self.hold_server_file(script, review);
        let cwd = std::env::current_dir().ok();
        review.take(
            self.runtime
                .local_files(cwd.as_deref())
                .check(FileAccess::Read(&script.to_string_lossy())),
            |_| true,
        )
    }

    /// The guard knows Handrail's own files, but not the one that `--config-file` names.
    fn hold_server_file(&self, path: &Path, review: &mut Review) {
        if self.server_file.as_deref() == Some(path) {
            let why = "This file holds the credentials and the rules of the SSH hosts.";
            let finding = Finding::new(
                "server-file",
                Kind::Secret,
                Action::Confirm,
                why,
                "Leave it to the user.",
            );
            review.held.push(handrail_core::Explanation {
                command: path.display().to_string(),
                ..handrail_runtime::explain(&self.redactor, &finding)
            });
        }
    }
}
