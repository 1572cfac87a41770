//! Samples a command and judges the samples.

use std::time::Instant;

use super::tail::Tail;
use crate::inspect::Sampler;
use crate::sample::Audience;
use crate::tree::Tree;
use crate::{Classifier, Stuck, ends_in_prompt};

#[derive(Debug)]
pub(super) struct Watch<'a> {
    text: &'a str,
    start: Instant,
    sampler: Sampler,
    classifier: Classifier,
    input_has_writer: bool,
}

impl<'a> Watch<'a> {
    pub fn new(text: &'a str, start: Instant) -> Self {
        Self {
            text,
            start,
            sampler: Sampler::default(),
            classifier: Classifier::default(),
            input_has_writer: false,
        }
    }

    pub fn look(&mut self, tree: &mut Tree, tail: &mut Tail, audience: Audience) -> Option<Stuck> {
        let news = tail.take_news();
        let output = tail.text();
        let is_named =
            |word: &str| self.text.contains(word) || String::from_utf8_lossy(output).contains(word);
        let mut sample = self.sampler.sample(tree, self.start.elapsed(), &is_named);
        sample.output = news;
        sample.is_prompting = ends_in_prompt(output);
        sample.audience = if self.input_has_writer { Audience::Present } else { audience };

        let stuck = self.classifier.observe(&sample)?;
        if matches!(stuck, Stuck::Input { .. }) && self.sampler.input_has_writer() {
            self.input_has_writer = true;
            return None;
        }
        Some(stuck)
    }
}
