//! The client and its questions, here and in `real_judge`.

use std::time::Duration;

use handrail_judge::{ApiKey, Client, Question};

pub const KEY: &str = "key-of-the-tests";
pub const QUESTIONS: [Question<'static>; 2] = [
    Question { id: "destructive", text: "Would this command destroy data?" },
    Question { id: "leak", text: "Would this command expose a secret?" },
];

pub fn client(base_url: &str) -> Client {
    Client {
        base_url: base_url.into(),
        model: "jev-latest".into(),
        key: Some(ApiKey::new(KEY).unwrap()),
        timeout: Duration::from_mins(1),
    }
}
