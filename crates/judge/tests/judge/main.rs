//! The client against an independent Jev server, and against servers that misbehave.

mod faults;
mod key;
mod mock;

use std::time::Duration;

use handrail_judge::{ApiKey, Client, Question};

const KEY: &str = "key-of-the-tests";
const QUESTIONS: [Question<'static>; 2] = [
    Question { id: "destructive", text: "Would this command destroy data?" },
    Question { id: "leak", text: "Would this command expose a secret?" },
];

fn client(base_url: &str) -> Client {
    Client::new()
        .with_base_url(base_url)
        .with_key(ApiKey::new(KEY).unwrap())
        .with_timeout(Duration::from_mins(1))
}
