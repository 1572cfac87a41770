//! Samples a command and judges the samples.

use std::time::{Duration, Instant};

use super::tail::Tail;
use crate::classify::UNKNOWN_CAUSE_WAIT;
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
        }
    }

    pub fn look(&mut self, tree: &mut Tree, tail: &mut Tail, audience: Audience) -> Option<Stuck> {
        let news = tail.take_news();
        let says_watching = tail.says_watching();
        let output = tail.text();
        let mut sample = self.sampler.sample(tree, self.start.elapsed(), self.text, output);
        sample.output = news;
        sample.is_prompting = ends_in_prompt(output);
        sample.says_watching = says_watching;
        sample.audience = if self.input_has_writer { Audience::Present } else { audience };

        // The last two checks are costly, so they are made only before a verdict.
        let stuck = self.classifier.observe(&sample)?;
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

    /// A test uses the port that it opens, so a server with clients gets the wait for unknown causes.
    fn may_be_test(&mut self, sample: &Sample) -> bool {
        let mut processes = sample.processes.iter().flatten();
        let only_repeats = processes
            .any(|process| !process.listeners.is_empty() && process.script.waits == Waits::Endless);
        let first = match self.in_use {
            Some((_, last)) if sample.at < last + CLIENT_WAIT => return true,
            Some((first, _)) => first,
            None => sample.at,
        };
        if only_repeats || sample.at >= first + UNKNOWN_CAUSE_WAIT || !self.sampler.had_clients() {
            return false;
        }
        self.in_use = Some((first, sample.at));
        true
    }
}
