//! A blocking client for the Jev judge, which answers yes/no questions about a state with probabilities.
//!
//! The client makes one attempt under one deadline and trusts nothing in the reply. It keeps no
//! connection, cache or policy, and sets nothing up before a request. The caller redacts the state.
//!
//! ```no_run
//! use handrail_judge::{ApiKey, Client, Questions};
//!
//! let client = Client {
//!     base_url: "https://api.typesafe.ai".into(),
//!     model: "jev-latest".into(),
//!     key: Some(ApiKey::new("my-key")?),
//!     timeout: std::time::Duration::from_secs(2),
//! };
//! let questions = Questions::from([("loss".into(), "Would this destroy data?".into())]);
//! let answers = client.ask(&serde_json::json!({ "command": "make clean" }), &questions)?;
//! println!("{}", answers["loss"]);
//! # Ok::<(), handrail_judge::Error>(())
//! ```

mod client;
mod error;
mod key;
pub mod relay;
mod wire;

pub use client::{Client, DEFAULT_BASE_URL};
pub use error::Error;
pub use key::ApiKey;
pub use wire::{Answers, Questions};
