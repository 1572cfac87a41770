//! A host's login questions, put to the person whose call caused the dial.

use std::time::Duration;

use handrail_guard::text::one_line;
use handrail_ssh::{Answers, Challenge, Prompter};
use serde_json::json;

use crate::caller::{Answer, Caller};

const PATIENCE: Duration = Duration::from_mins(2);
/// The host writes the text, so it is kept short and on one line.
const MAX_CHARACTERS: usize = 500;

/// Asks through the client's form.
pub struct Form(pub Caller);

impl Prompter for Form {
    fn ask(&self, challenge: Challenge) -> Answers<'_> {
        Box::pin(async move {
            let key = |index: usize| format!("answer_{index}");
            let questions = challenge.questions.iter().enumerate();
            let fields = questions.map(|(index, question)| {
                (key(index), json!({"type": "string", "title": one_line(question, MAX_CHARACTERS)}))
            });
            let explanation = one_line(
                &format!("{} {}", challenge.title, challenge.instructions),
                MAX_CHARACTERS,
            );
            let message = format!(
                "The SSH host {:?} asks this before it lets you in. {explanation}",
                challenge.connection
            );
            let Answer::Filled(form) =
                self.0.ask(message.trim_end().to_owned(), fields.collect(), PATIENCE).await
            else {
                return None;
            };
            (0..challenge.questions.len())
                .map(|index| form[key(index)].as_str().map(str::to_owned))
                .collect()
        })
    }
}
