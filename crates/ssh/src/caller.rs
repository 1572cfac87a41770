//! The party on whose behalf an operation runs.

use std::pin::Pin;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

/// Who waits for an operation. The default cannot be asked anything and never cancels.
#[derive(Clone, Default)]
pub struct Caller {
    /// Answers the host's login questions, if this operation causes a dial.
    pub prompter: Option<Arc<dyn Prompter>>,
    /// Stops the operation, and the command that it runs.
    pub cancel: CancellationToken,
    /// Set before `cancel` if the caller only ran out of patience. A command that has started then
    /// runs on as a session.
    pub gave_up: CancellationToken,
}

/// One answer for each question, or `None` if nobody answered.
pub type Answers<'a> = Pin<Box<dyn Future<Output = Option<Vec<String>>> + Send + 'a>>;

/// Puts a host's login questions to a person, who has two minutes to answer.
pub trait Prompter: Send + Sync {
    /// Asks all of the challenge's questions at once.
    fn ask(&self, challenge: Challenge) -> Answers<'_>;
}

/// One round of a keyboard-interactive login. All text but `connection` comes from the host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Challenge {
    /// The connection that is logging in.
    pub connection: String,
    /// A title, often empty.
    pub title: String,
    /// An explanation, often empty.
    pub instructions: String,
    /// What the configured password does not answer.
    pub questions: Vec<String>,
}
