//! The JSON of a request and of its reply.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Error;

/// The service's name for a yes/no question, and for the field that answers one.
const YES_NO: &str = "noul";

/// A yes/no question about a state.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// The key of the answer.
    pub id: String,
    /// The question, in plain words.
    pub text: String,
}

/// The probability of "yes", from 0 to 1, by id: one for each question asked and no other.
pub type Answers = BTreeMap<String, f64>;

pub(crate) fn request(model: &str, state: &Value, questions: &[Question]) -> Result<String, Error> {
    let mut by_id = Map::new();
    for Question { id, text } in questions {
        if by_id.insert(id.clone(), json!({ "type": YES_NO, "instructions": text })).is_some() {
            return Err(Error::DuplicateQuestion(id.clone()));
        }
    }
    Ok(json!({ "state": state, "questions": by_id, "model": model }).to_string())
}

pub(crate) fn answers(reply: &[u8], questions: &[Question]) -> Result<Answers, Error> {
    let reply: Value = serde_json::from_slice(reply).map_err(|_| Error::MalformedReply)?;
    let by_id = reply["answers"].as_object().ok_or(Error::MalformedReply)?;
    questions
        .iter()
        .map(|Question { id, .. }| {
            let answer = by_id.get(id).ok_or_else(|| Error::MissingAnswer(id.clone()))?;
            let yes = probability(answer).ok_or_else(|| Error::InvalidAnswer(id.clone()))?;
            Ok((id.clone(), yes))
        })
        .collect()
}

fn probability(answer: &Value) -> Option<f64> {
    answer[YES_NO].as_f64().filter(|yes| answer["type"] == YES_NO && (0.0..=1.0).contains(yes))
}
