//! Puts the files of a running transfer to the guard, and reports its progress to the client.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use handrail_core::{TargetChange, TransferredFile};
use handrail_redact::MASK;
use handrail_runtime::SavedDownload;
use handrail_transfer::{
    Change, ChangeKind, Direction, Plan, Refusals, Supervisor, Transfer, User,
};
use tokio::task::block_in_place;

use crate::caller::Progress;
use crate::gate::{Flagged, Permit};
use crate::tool_error::ToolError;

/// An agent does not write larger files from what it has read.
const LARGEST_SEARCHED: u64 = 1 << 20;
const CREDENTIALS: &str = "credentials; to copy one, name it in a call of its own";

pub struct Reviewer<'a> {
    /// Lets `handrail undo` put back what a download replaces.
    pub saved: OnceLock<SavedDownload>,
    pub permit: &'a Permit<'a>,
    pub transfer: &'a Transfer,
    /// The paths at which screening, which judges each file as a new one, found something.
    pub noticed: OnceLock<HashSet<String>>,
    /// Why held files were not approved.
    pub unapproved: OnceLock<ToolError>,
}

impl Supervisor for Reviewer<'_> {
    fn screen(&self, copies: &[Change]) -> Refusals {
        let files = copies.iter().map(|change| self.for_guard(change, TargetChange::Create));
        let flagged = self.permit.flag(files.enumerate());
        self.noticed
            .get_or_init(|| flagged.iter().map(|it| copies[it.index].path.clone()).collect());
        let credentials = flagged.iter().filter(|file| file.is_credential);
        credentials.map(|file| (file.index, CREDENTIALS.into())).collect()
    }

    async fn review(&self, plan: &Plan) -> Refusals {
        let is_tree = plan.changes.iter().any(|change| !change.path.is_empty());
        let mut files = Vec::new();
        for (index, change) in plan.changes.iter().enumerate() {
            let kind = match change.kind {
                ChangeKind::Create if self.has_passed(change) => continue,
                ChangeKind::Create => TargetChange::Create,
                ChangeKind::Replace => TargetChange::Replace,
                ChangeKind::Delete => TargetChange::Delete(plan.mirror.clone()),
                ChangeKind::Chmod => TargetChange::Adjust,
            };
            let masked_text = self.masks_over_secrets(change).await;
            let file = TransferredFile { masked_text, ..self.for_guard(change, kind) };
            if !is_tree {
                // The resolved paths may have lost the name that gave the file away.
                let (local, remote) = (self.transfer.local.clone(), self.transfer.remote.clone());
                files.push((index, TransferredFile { local, remote, ..file.clone() }));
            }
            files.push((index, file));
        }
        // Of two names with the same verdict, the resolved one is shown.
        let flagged = self.permit.flag(files.into_iter().rev());
        if self.transfer.dry_run {
            return flagged.iter().filter_map(Flagged::foreseen).collect();
        }
        let (refusals, outcome) = self.permit.decide_on_files(flagged, is_tree).await;
        if let Err(error) = outcome {
            self.unapproved.get_or_init(|| error);
        }
        if self.transfer.direction == Direction::Download {
            block_in_place(|| self.save_local_files(plan, &refusals));
        }
        refusals
    }

    fn progress(&self, handrail_transfer::Progress { done, total }: handrail_transfer::Progress) {
        let percent = (done.saturating_mul(100)).checked_div(total).unwrap_or(100);
        let message = format!("{percent}% of {total} bytes");
        let progress = Progress { done, total: Some(total), message };
        self.permit.call.caller.progress.send_replace(progress);
    }
}

impl Reviewer<'_> {
    fn has_passed(&self, change: &Change) -> bool {
        self.noticed.get().is_some_and(|noticed| !noticed.contains(&change.path))
    }

    fn save_local_files(&self, plan: &Plan, refusals: &Refusals) {
        let mut files = Vec::new();
        for (index, change) in plan.changes.iter().enumerate() {
            if change.kind != ChangeKind::Create && !refusals.contains_key(&index) {
                files.push(change.local.clone());
            }
        }
        if files.is_empty() {
            return;
        }
        match self.permit.call.gate.runtime.save_before_download(&self.transfer.remote, &files) {
            Ok(Some(saved)) => drop(self.saved.set(saved)),
            Ok(None) => {}
            Err(error) => tracing::warn!("this download cannot be undone: {error}"),
        }
    }

    fn for_guard(&self, change: &Change, kind: TargetChange) -> TransferredFile {
        TransferredFile {
            direction: self.transfer.direction,
            local: change.local.clone(),
            remote: change.remote.clone(),
            change: kind,
            masked_text: String::new(),
        }
    }

    /// The lines of an uploaded file that have a mask where the host's file has a value.
    async fn masks_over_secrets(&self, change: &Change) -> String {
        let replaces = change.kind == ChangeKind::Replace && !change.is_symlink;
        if self.transfer.direction != Direction::Upload || !replaces {
            return String::new();
        }
        let new = block_in_place(|| text_with_mask(&change.local)).unwrap_or_default();
        let mut masked: Vec<&str> = new.lines().filter(|line| line.contains(MASK)).collect();
        if !masked.is_empty()
            && let Some(old) = self.remote_text(&change.remote).await
        {
            let has_secret = self.permit.call.gate.redact(&old) != old;
            let hides_value = |line: &&str| {
                let start = line.split(MASK).next().unwrap_or_default().trim();
                let had_value =
                    !start.is_empty() && old.lines().any(|it| it.trim().starts_with(start));
                (has_secret || had_value) && !old.contains(line)
            };
            masked.retain(hides_value);
        }
        masked.join("\n")
    }

    async fn remote_text(&self, path: &str) -> Option<String> {
        let Permit { transfers, ssh_caller, .. } = self.permit;
        let file = transfers.open(path, User::Account, ssh_caller).await.ok()?;
        Some(String::from_utf8_lossy(&file.content().await.ok()?).into_owned())
    }
}

/// The text of a small file, if it has the mask.
fn text_with_mask(path: &Path) -> Option<String> {
    let file = File::open(path).ok()?;
    if file.metadata().ok()?.len() > LARGEST_SEARCHED {
        return None;
    }
    let mut bytes = Vec::new();
    file.take(LARGEST_SEARCHED).read_to_end(&mut bytes).ok()?;
    memchr::memmem::find(&bytes, MASK.as_bytes())?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
