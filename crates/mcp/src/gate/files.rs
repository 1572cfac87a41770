//! Puts the files of a transfer to the guard, and works out which must be left out.

use handrail_core::{Action, Operation, TransferredFile};
use handrail_transfer::Refusal;
use tokio::task::block_in_place;

use super::Permit;
use crate::failure::Stop;

/// The files of a transfer that must be left out.
#[derive(Default)]
pub struct FileReview {
    pub refusals: Vec<Refusal>,
    /// Why held files were not approved.
    pub unapproved: Option<Stop>,
}

/// A file at which the guard found something.
struct Flagged {
    index: usize,
    action: Action,
    /// What the agent is told if it is refused.
    refusal: String,
    file: TransferredFile,
}

impl Permit<'_> {
    /// Judges both ends of every file, and asks once about all that are held.
    ///
    /// `asked` is the request's own pair of paths. It counts with a lone file, whose resolved paths may have lost
    /// the name that gave it away.
    pub async fn review_files(
        &self,
        asked: &TransferredFile,
        files: &[TransferredFile],
    ) -> FileReview {
        let flagged = block_in_place(|| self.flag(asked, files));
        let (blocked, others): (Vec<_>, Vec<_>) =
            flagged.into_iter().partition(|file| file.action == Action::Block);
        let mut review = FileReview::default();
        if self.decide_on(&blocked).await.is_err() {
            let refusal = |file: Flagged| Refusal { index: file.index, reason: file.refusal };
            review.refusals.extend(blocked.into_iter().map(refusal));
        }
        if let Err(stop) = self.decide_on(&others).await {
            review.unapproved = Some(stop);
            let held = others.iter().filter(|file| file.action == Action::Confirm);
            let reason = "needs the user's approval";
            review
                .refusals
                .extend(held.map(|file| Refusal { index: file.index, reason: reason.to_owned() }));
        }
        review
    }

    /// Checks each file by itself, with no side effects, since one that is refused does not stop the others.
    fn flag(&self, asked: &TransferredFile, files: &[TransferredFile]) -> Vec<Flagged> {
        let cwd = std::env::current_dir().ok();
        let checker = self.gate.runtime.checker();
        let check = |index, file: &TransferredFile| {
            let call =
                self.call.tool_call(&self.destination, Operation::Transfer(vec![file.clone()]));
            let decision = checker.check(&call, cwd.as_deref());
            Some(Flagged {
                index,
                action: decision.action?,
                refusal: decision.to_agent?,
                file: file.clone(),
            })
        };
        if let [file] = files {
            // Of equals, the last is taken.
            return [asked, file]
                .into_iter()
                .filter_map(|name| check(0, name))
                .max_by_key(|it| it.action)
                .into_iter()
                .collect();
        }
        files.iter().enumerate().filter_map(|(index, file)| check(index, file)).collect()
    }

    async fn decide_on(&self, flagged: &[Flagged]) -> Result<(), Stop> {
        if flagged.is_empty() {
            return Ok(());
        }
        let files = flagged.iter().map(|it| it.file.clone()).collect();
        let mut event = self.call.event(&self.destination, Operation::Transfer(files));
        self.gate.decide(&mut event, self.call, &self.destination).await.map(drop)
    }
}
