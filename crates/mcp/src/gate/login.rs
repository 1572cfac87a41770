//! A host's login questions, put to the person whose call caused the dial.

use std::time::Duration;

use handrail_guard::text::one_line;
use handrail_ssh::{Answers, Challenge, Prompter};
use serde_json::{Map, json};

use crate::caller::Caller;

const PATIENCE: Duration = Duration::from_mins(2);
/// The host writes the text, so it is kept short and on one line.
const MAX_CHARACTERS: usize = 500;

impl Prompter for Caller {
    fn ask(&self, challenge: Challenge) -> Answers<'_> {
        Box::pin(async move {
            let key = |index: usize| format!("answer_{index}");
            let Challenge { connection, title, instructions, questions } = challenge;
            let mut fields = Map::new();
            for (index, question) in questions.iter().enumerate() {
                let title = one_line(question, MAX_CHARACTERS);
                fields.insert(key(index), json!({"type": "string", "title": title}));
            }
            let explanation = one_line(&format!("{title} {instructions}"), MAX_CHARACTERS);
            let message = format!(
                "The SSH host {connection:?} asks this before it lets you in. {explanation}"
            );
            let form = self.show_form(message.trim_end().to_owned(), fields, PATIENCE).await?;
            (0..questions.len()).map(|index| form[key(index)].as_str().map(str::to_owned)).collect()
        })
    }
}
