//! Follows what flows into and out of a step.

use handrail_core::MAX_NESTING;
use handrail_programs::{Case, Language, Trait};

use super::step::StepLink;
use super::{CommandLine, Context, Feed, Sink, Step, join};

impl<'a> CommandLine<'a> {
    /// The step at the other end of a pipe.
    fn linked(&self, link: &StepLink) -> Option<&Step> {
        let index = *link.get()?;
        // A wrapper's streams are those of the command that it starts.
        let started = self.steps.get(index..)?.iter().find(|step| !step.is_wrapper);
        started.or(self.steps.get(index))
    }

    /// The steps that the output of `step` passes through, in order.
    pub(crate) fn downstream<'s>(&'s self, step: &'s Step) -> impl Iterator<Item = &'s Step> {
        let next = |step: &Step| match &step.context.output {
            Sink::Step(link) => self.linked(link),
            _ => None,
        };
        std::iter::successors(next(step), move |step| next(step)).take(MAX_NESTING)
    }

    /// The steps that the input of a command has passed through, nearest first.
    pub(crate) fn upstream<'s>(
        &'s self,
        context: &Context,
    ) -> impl Iterator<Item = &'s Step> + use<'s, 'a> {
        let previous = |context: &Context| match &context.input {
            Feed::Step(link) => self.linked(link),
            _ => None,
        };
        std::iter::successors(previous(context), move |step| previous(&step.context))
            .take(MAX_NESTING)
    }

    /// The text that a command gets as input, where the line or a readable file gives it.
    pub(crate) fn input_text(&self, context: &Context) -> Option<String> {
        let mut first = context;
        for step in self.upstream(context) {
            let operands = step.operands();
            if step.is(Trait::Echoes) {
                return Some(join(operands).replace("\\n", "\n"));
            }
            match (step.name.as_str(), operands) {
                ("cat", []) | ("tee", _) => first = &step.context,
                ("cat", [file]) => return self.read(file, &step.context),
                _ => return None,
            }
        }
        match &first.input {
            Feed::Text(word) => {
                // Every command of a group gets the group's heredoc.
                self.budget.spend(word.text.len() / 4).ok()?;
                Some(word.text.clone())
            }
            Feed::File(file) => self.read(file, first),
            Feed::Nothing | Feed::Something | Feed::Step(_) => None,
        }
    }

    /// The code that a case hands to its program.
    pub(crate) fn code(&self, step: &Step, case: &Case) -> Option<String> {
        let words = step.select(&case.code);
        if case.language == Language::Redis && !words.is_empty() {
            return Some(join(&words));
        }
        let mut pieces: Vec<String> = words.into_iter().map(|word| word.text).collect();
        let files = step.select(&case.code_file);
        pieces.extend(files.iter().filter_map(|file| self.read(file, &step.context)));
        if pieces.is_empty() && case.code.includes_stdin() {
            pieces.extend(self.input_text(&step.context));
        }
        (!pieces.is_empty()).then(|| pieces.join(";\n"))
    }
}
