//! The JSON of a request and of its reply.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Error;

/// The service's name for a yes/no question, and for the field that answers one.
const YES_NO: &str = "noul";

/// Yes/no questions about a state, in plain words, by id.
pub type Questions = BTreeMap<String, String>;

/// The probability of "yes", from 0 to 1, by id: one for each question asked and no other.
pub type Answers = BTreeMap<String, f64>;

pub(crate) fn request(model: &str, state: &Value, questions: &Questions) -> String {
    let question = |(id, text)| (id, json!({ "type": YES_NO, "instructions": text }));
    let questions: Value = questions.iter().map(question).collect();
    json!({ "state": state, "questions": questions, "model": model }).to_string()
}

pub(crate) fn answers(reply: &[u8], questions: &Questions) -> Result<Answers, Error> {
    let reply: Value = serde_json::from_slice(reply).map_err(|_| Error::MalformedReply)?;
    let by_id = reply["answers"].as_object().ok_or(Error::MalformedReply)?;
    let mut answers = Answers::new();
    for id in questions.keys() {
        let answer = by_id.get(id).ok_or_else(|| Error::MissingAnswer(id.clone()))?;
        let yes = probability(answer).ok_or_else(|| Error::InvalidAnswer(id.clone()))?;
        answers.insert(id.clone(), yes);
    }
    Ok(answers)
}

fn probability(answer: &Value) -> Option<f64> {
    answer[YES_NO].as_f64().filter(|yes| answer["type"] == YES_NO && (0.0..=1.0).contains(yes))
}
