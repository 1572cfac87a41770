//! Follows what flows into and out of a step.

use handrail_core::MAX_NESTING;
use handrail_programs::{Case, Language, Trait};
use handrail_shell::Word;

use super::listing::REACH;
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
                return Some(echoed(operands));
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

    /// The latest command before the one in `context` that is redirected to `file`.
    pub(super) fn writer_of(&self, file: &Word, context: &Context) -> Option<&Step> {
        let location = context.locate(file);
        self.steps.iter().take(REACH).rfind(|step| {
            step.context.span.start < context.span.start
                && step.redirected_to().any(|it| it == location)
        })
    }

    /// The text of a list of files, which the line may write itself. `-` is the command's input.
    pub(crate) fn read_list(&self, file: &Word, context: &Context) -> Option<String> {
        let file = match (&context.input, file.text.as_str()) {
            (Feed::File(input), "-") => input,
            (_, "-") => return self.input_text(context),
            _ => file,
        };
        let Some(writer) = self.writer_of(file, context) else { return self.read(file, context) };
        let text = match writer.operands() {
            words if writer.is(Trait::Echoes) && words.iter().all(Word::is_literal) => {
                echoed(words)
            }
            [] if writer.name == "cat" => self.input_text(&writer.context)?,
            _ => return None,
        };
        if writer.appends() {
            let earlier = self.read_list(file, &writer.context)?;
            return Some(format!("{earlier}\n{text}"));
        }
        Some(text)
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

/// What `echo` or `printf` prints.
fn echoed(operands: &[Word]) -> String {
    match operands {
        [format, lines @ ..] if format.text == "%s\\n" => {
            lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect()
        }
        _ => join(operands).replace("\\n", "\n"),
    }
}
