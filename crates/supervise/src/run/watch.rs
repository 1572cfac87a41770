//! Samples a command and judges the samples.

use std::time::{Duration, Instant};

use super::tail::Tail;
use crate::classify::{KNOWN_CAUSE_WAIT, UNKNOWN_CAUSE_WAIT};
use crate::inspect::Sampler;
use crate::sample::{Audience, Sample};
use crate::script::Waits;
use crate::tree::Tree;
use crate::{Classifier, Stuck, ends_in_prompt};

/// A server is idle once it has had no client for this long.
const CLIENT_WAIT: Duration = Duration::from_secs(4);

#[derive(Debug)]
pub(super) struct Watch<'a> {
    text: &'a str,
    start: Instant,
    sampler: Sampler,
    classifier: Classifier,
    input_has_writer: bool,
    /// When a server that seemed idle was first and last found to have clients.
    in_use: Option<(Duration, Duration)>,
    /// The verdict for which earlier clients have been set aside.
    clients_counted_for: Option<Duration>,
}

impl<'a> Watch<'a> {
    pub fn new(text: &'a str, start: Instant) -> Self {
        Self {
            text,
            start,
            sampler: Sampler::default(),
            classifier: Classifier::default(),
            input_has_writer: false,
            in_use: None,
            clients_counted_for: None,
        }
    }

    pub fn look(&mut self, tree: &mut Tree, tail: &mut Tail, audience: Audience) -> Option<Stuck> {
        let news = tail.take_news();
        let says_watching = tail.says_watching();
        let printed = tail.total;
        let output = tail.text();
        let mut sample =
            self.sampler.sample(tree, self.start.elapsed(), self.text, output, printed);
        sample.output = news;
        sample.is_prompting = ends_in_prompt(output);
        sample.says_watching = says_watching;
        sample.audience = if self.input_has_writer { Audience::Present } else { audience };

        let Some(stuck) = self.classifier.observe(&sample) else {
            self.forget_early_clients(sample.at);
            return None;
        };
        // These checks are costly, so they are made only before a verdict.
        match stuck {
            Stuck::Input { .. } if self.sampler.input_has_writer() => {
                self.input_has_writer = true;
                None
            }
            Stuck::Server { .. } if self.may_be_test(&sample) => None,
            _ => Some(stuck),
        }
    }

    /// When a look could first lead to a verdict, if nothing changes.
    pub fn verdict_due(&self) -> Option<Instant> {
        Some(self.start + self.classifier.verdict_due()?)
    }

    /// Only the clients of the last seconds before a verdict count.
    fn forget_early_clients(&mut self, at: Duration) {
        let due = self.classifier.verdict_due();
        if due.is_some_and(|due| due <= at + CLIENT_WAIT) && due != self.clients_counted_for {
            self.clients_counted_for = due;
            self.sampler.had_clients();
        }
    }

    /// A test uses the port that it opens, so a server with clients gets the wait for unknown causes.
    fn may_be_test(&mut self, sample: &Sample) -> bool {
        let first = match self.in_use {
            Some((_, last)) if sample.at < last + CLIENT_WAIT => return true,
            Some((first, _)) => first,
            None => sample.at,
        };
        let processes = sample.processes.as_deref().unwrap_or_default();
        let servers = || processes.iter().filter(|process| !process.listeners.is_empty());
        let only_repeats = servers().any(|server| server.script.waits == Waits::Endless);
        if only_repeats || sample.at + KNOWN_CAUSE_WAIT >= first + UNKNOWN_CAUSE_WAIT {
            return false;
        }
        let is_in_use = servers().any(|server| server.is_own_client) || self.sampler.had_clients();
        if is_in_use {
            self.in_use = Some((first, sample.at));
        }
        is_in_use
    }
}
