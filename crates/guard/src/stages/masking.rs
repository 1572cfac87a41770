//! What the agent and the person are told about the secrets in a result.

use std::borrow::Cow;

use handrail_core::{Action, Decision, Exposure, Finding, Kind, ToolResult};
use handrail_redact::{Known, MASK, Tally};
use serde_json::Value;

use super::Evaluation;
use crate::config::Mode;
use crate::ports::Custody;
use crate::{Guard, message};

/// Given with the first masked result of a session.
const MASK_NOTE: &str = "Handrail: `[REDACTED:credential]` stands for a secret that is hidden from you. Files and \
    variables still hold the real value, so never write or send the mask, and edit around masked lines. To use a \
    secret without seeing it, pass it by name: `. ./.env` and then `\"$NAME\"`, or `TOKEN=$(COMMAND)`.";

/// How many of the files that one message mentions are searched.
const MAX_MENTIONS: usize = 32;

/// A result without its secrets.
pub(super) struct Masked<'a> {
    /// The content, if it has changed.
    content: Option<Value>,
    pub(super) text: Cow<'a, str>,
    pub(super) tally: Tally,
}

impl Guard<'_> {
    pub(super) fn mask<'a>(&self, result: &'a ToolResult) -> Masked<'a> {
        let mut masked =
            Masked { content: None, text: result.text.as_str().into(), tally: Tally::default() };
        if self.config.builtins.redact_output {
            let mut content = result.content.clone();
            masked.tally = self.redactor.json(&mut content);
            if masked.tally.masks > 0 {
                masked.content = Some(content);
                masked.text = self.redactor.text(&result.text).value;
            }
        }
        masked
    }
}

impl Evaluation<'_> {
    /// The warning about a known secret in a result that the host lets nothing change.
    pub(super) fn unmaskable(&self, masked: &Masked<'_>) -> Option<Finding> {
        if self.event.abilities.replace_result {
            return None;
        }
        let why = format!("This result holds {}.", masked.tally.known.as_ref()?);
        let instead = "Do not repeat, store or send it.";
        Some(Finding::new("redact-output", Kind::Secret, Action::Warn, why, instead))
    }

    /// Adds the masked result to `decision`, with what is to be said about it.
    pub(super) fn apply_masks(&mut self, masked: Masked<'_>, decision: &mut Decision) {
        decision.exposure = self.exposure(masked.tally.known.as_ref(), decision);
        if !self.event.abilities.replace_result {
            self.notices.extend(decision.exposure.iter().map(|exposure| exposure.notice.clone()));
            return;
        }
        if decision.action == Some(Action::Block) {
            return;
        }
        // The supervisor or the SSH server may have put the mask in.
        let shows_mask = self.guard.config.builtins.redact_output && masked.text.contains(MASK);
        decision.replacement = masked.content;
        if shows_mask && self.is_first_time(|state| &mut state.told_of_mask) {
            tell_agent(decision, MASK_NOTE);
        }
    }

    /// The finding about a message that would attach a known secret, on a host that lets nothing mask it.
    pub(super) fn secret_in_mentions(&self, message: &str) -> Option<Finding> {
        if !self.event.abilities.attaches_unmasked || !self.guard.config.builtins.redact_output {
            return None;
        }
        let cwd = self.event.cwd.as_deref()?;
        let machine = self.ports.workspace.machine(Custody::NO_SESSION);
        let mentions = message.split_whitespace().filter_map(|word| word.strip_prefix('@'));
        mentions.take(MAX_MENTIONS).find_map(|mention| {
            // A range of lines or the sentence's punctuation may follow the name.
            let name =
                mention.split([':', '#']).next()?.trim_end_matches(['.', ',', ';', '?', '!', ')']);
            let path = cwd.join(name);
            let content = machine.read(&path)?;
            if machine.holds_made_up_secrets(&path, cwd) {
                return None;
            }
            let known = machine.redactor(cwd).text(&content).known?;
            let why =
                format!("{name} holds {known}, and this host would attach the file unmasked.");
            let instead =
                "Name the file without the `@`. The agent then reads it, with its secrets masked.";
            Some(Finding::new("redact-output", Kind::Secret, Action::Block, why, instead))
        })
    }

    /// What it would mean if the model read the result as it is. A mere guess is worth no alarm.
    fn exposure(&self, known: Option<&Known>, decision: &Decision) -> Option<Exposure> {
        let notice = match known {
            Some(known) => format!(
                "Handrail could not mask {known} in this result: the host does not allow it."
            ),
            None if decision.action == Some(Action::Block) => {
                message::notice(" cannot change this result on this host", &decision.findings)
            }
            None => return None,
        };
        Some(Exposure { notice, ends_turn: self.guard.mode == Mode::Guard })
    }
}

fn tell_agent(decision: &mut Decision, note: &str) {
    let told: Vec<_> = decision.to_agent.as_deref().into_iter().chain([note]).collect();
    decision.to_agent = Some(told.join("\n\n"));
}
