//! What a job has done so far.

use handrail_ssh::lock;

use super::{Item, Job};
use crate::digest::{Digest, Unhashed};
use crate::metadata::Kind;
use crate::report::some_of;
use crate::side::Side;
use crate::{ChangeKind, Error, Report, Verification, name};

/// A report in the making, and the findings that are put into words at its end.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub report: Report,
    pub deletions_skipped: usize,
    /// The digest of the file that arrived last.
    pub digest: Option<Digest>,
    /// Why the first file that could not be verified could not.
    pub unhashed: Option<Unhashed>,
    pub attributes_lost: Vec<String>,
    pub owners_lost: Vec<String>,
    modes_kept: Vec<String>,
    modes_changed: Vec<String>,
}

impl Outcome {
    /// Counts a file or symlink that is in place, and notes a mode that may surprise.
    pub fn count_in_place(&mut self, item: &Item) {
        self.report.files += 1;
        self.report.skipped_files += u64::from(item.is_current());
        if item.source.kind != Kind::File {
            return;
        }
        let (Some(old), Some(new)) = (item.old_attributes().mode, item.wanted().mode) else {
            return;
        };
        let named =
            |modes: String| format!("{} {modes}", name::show(&item.path)).trim_start().into();
        if new != old {
            self.modes_changed.push(named(format!("{old:04o} to {new:04o}")));
        } else if item.change() == Some(ChangeKind::Replace)
            && item.source.attributes.mode.is_some_and(|source| source != new)
        {
            self.modes_kept.push(named(format!("{new:04o}")));
        }
    }

    /// Whether an entry failed for another reason than a refusal.
    pub fn has_errors(&self) -> bool {
        self.report.failed.iter().any(|failure| !matches!(failure.error, Error::Refused(_)))
    }

    fn notes(&mut self) -> Vec<String> {
        let lists = [
            ("mode kept, though the source's differs", &mut self.modes_kept),
            ("mode changed", &mut self.modes_changed),
            ("mode or time could not be set", &mut self.attributes_lost),
            ("owner or group could not be kept", &mut self.owners_lost),
        ];
        let mut notes = Vec::new();
        for (what, paths) in lists {
            if !paths.is_empty() {
                paths.sort();
                notes.push(format!("{what}: {}", some_of(paths)));
            }
        }
        if self.deletions_skipped > 0 {
            let count = self.deletions_skipped;
            notes.push(format!("{count} entries were not deleted, because others failed"));
        }
        notes
    }
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// The report, with its lists sorted, its notes and what came of verifying.
    pub fn into_report(self) -> Report {
        let context = self.context;
        let mut outcome = std::mem::take(&mut *lock(&self.outcome));
        let mut report = Report {
            direction: context.transfer.direction,
            local: name::to_local(&context.local.root.path),
            remote: name::show(&context.remote.root.path),
            is_tree: self.is_tree(),
            bytes: context.meter.sent(),
            notes: outcome.notes(),
            ..outcome.report
        };
        report.failed.sort_by(|first, second| first.path.cmp(&second.path));
        report.deleted.sort();
        report.left_out.sort_by_cached_key(|it| (it.reason.clone(), it.path.clone()));
        if context.settings.verify && !context.transfer.dry_run {
            report.verification = match outcome.unhashed {
                Some(Unhashed(why)) => Verification::Unverified(why),
                None => Verification::Verified,
            };
            if !report.is_tree {
                report.checksum = outcome.digest.map(|digest| digest.to_string());
            }
        }
        report
    }
}
