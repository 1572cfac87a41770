//! The client and its questions, here and in `real_judge`.

use std::time::Duration;

use handrail_judge::{Answers, ApiKey, Client, Error, Questions};

pub const KEY: &str = "key-of-the-tests";

pub fn questions() -> Questions {
    [
        ("destructive", "Would this command destroy data?"),
        ("leak", "Would this command expose a secret?"),
    ]
    .map(|(id, text)| (id.into(), text.into()))
    .into()
}

/// Asks the usual questions about a harmless command.
pub fn ask(client: &Client) -> Result<Answers, Error> {
    client.ask(&"ls".into(), &questions())
}

pub fn client(base_url: &str) -> Client {
    Client {
        base_url: base_url.into(),
        model: "jev-latest".into(),
        key: Some(ApiKey::new(KEY).unwrap()),
        timeout: Duration::from_mins(1),
    }
}
