//! Puts the files of a transfer to the guard, and works out which must be left out.

use handrail_core::{Action, Decision, Kind, Operation, RemoteFile, Transfer, TransferredFile};
use handrail_transfer::Refusals;
use tokio::task::block_in_place;

use super::Permit;
use crate::tool_error::Result;

/// A file at which the guard found something.
pub struct Flagged {
    pub index: usize,
    action: Action,
    /// It is held for the secrets in it.
    pub is_credential: bool,
    /// The strictest finding, in one sentence.
    why: String,
    /// What the agent is told if it is refused.
    refusal: String,
    file: TransferredFile,
}

impl Permit<'_> {
    /// Checks each file by itself, with no side effects, since one that is refused does not stop the others.
    ///
    /// An index may come with several names for its file, of which the strictest counts.
    pub fn flag(&self, files: impl Iterator<Item = (usize, TransferredFile)>) -> Vec<Flagged> {
        let check = self.checker();
        let flag = |(index, file): (usize, TransferredFile)| {
            let decision = check(Transfer::Files(vec![file.clone()]));
            let why = decision.findings.first()?.why.clone();
            let is_credential = decision.action == Some(Action::Confirm)
                && decision.findings.iter().any(|finding| finding.kind == Kind::Secret);
            let action = decision.action?;
            Some(Flagged { index, action, is_credential, why, refusal: decision.to_agent?, file })
        };
        let mut flagged: Vec<_> = block_in_place(|| files.filter_map(flag).collect());
        flagged.sort_by_key(|file| (file.index, std::cmp::Reverse(file.action)));
        flagged.dedup_by_key(|file| file.index);
        flagged
    }

    /// Refuses the files that are blocked, and asks once about all that are held.
    ///
    /// Returns the files that must be left out, and the outcome for those that are not blocked.
    pub async fn decide_on_files(
        &self,
        flagged: Vec<Flagged>,
        is_tree: bool,
    ) -> (Refusals, Result<()>) {
        let (blocked, others): (Vec<_>, Vec<_>) =
            flagged.into_iter().partition(|file| file.action == Action::Block);
        let mut refusals = Refusals::new();
        if self.decide_on(&blocked).await.is_err() {
            for file in blocked {
                // The whole refusal says that nothing was run, which is not so for the rest of a tree.
                let reason = if is_tree { format!("refused. {}", file.why) } else { file.refusal };
                refusals.insert(file.index, reason);
            }
        }
        let outcome = self.decide_on(&others).await;
        if let Err(error) = &outcome {
            // The judge may refuse what was only held so far.
            let reason =
                if error.approval_code.is_some() { "needs the user's approval" } else { "refused" };
            let held = others.iter().filter(|file| file.action == Action::Confirm);
            refusals.extend(held.map(|file| (file.index, reason.into())));
        }
        (refusals, outcome)
    }

    /// Judges a file again under the path that its `asked` one led to, if that is stricter.
    pub async fn admit_resolved(&self, asked: &RemoteFile, path: String) -> Result<()> {
        let resolved = Transfer::Part(RemoteFile { path, ..asked.clone() });
        let is_stricter = block_in_place(|| {
            let check = self.checker();
            check(resolved.clone()).action > check(Transfer::Part(asked.clone())).action
        });
        if is_stricter {
            self.admit_part(Operation::Transfer(resolved)).await?;
        }
        Ok(())
    }

    fn checker(&self) -> impl Fn(Transfer) -> Decision {
        let cwd = std::env::current_dir().ok();
        let checker = self.call.gate.runtime.checker();
        move |files| checker.check(&self.call.tool_call(Operation::Transfer(files)), cwd.as_deref())
    }

    async fn decide_on(&self, flagged: &[Flagged]) -> Result<()> {
        if flagged.is_empty() {
            return Ok(());
        }
        let files = flagged.iter().map(|it| it.file.clone()).collect();
        self.admit_part(Operation::Transfer(Transfer::Files(files))).await
    }
}

impl Flagged {
    /// What a dry run tells of the file. Nobody is asked, and nothing is recorded.
    pub fn foreseen(&self) -> Option<(usize, String)> {
        let verdict = match self.action {
            Action::Block => "would be refused",
            Action::Confirm => "would need the user's approval",
            Action::Warn => return None,
        };
        Some((self.index, format!("{verdict}. {}", self.why)))
    }
}
