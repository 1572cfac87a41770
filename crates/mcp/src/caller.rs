//! What a running tool can do with the client that called it.

use std::time::Duration;

use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

/// The client of one call.
#[derive(Clone)]
pub struct Caller {
    /// Whether the client says that it can ask a person.
    pub shows_forms: bool,
    /// Fires when the client cancels the call or the server stops.
    pub cancel: CancellationToken,
    /// Fires before `cancel` if the client only stopped waiting.
    pub gave_up: CancellationToken,
    pub questions: mpsc::UnboundedSender<Question>,
    /// How far the call has come. Setting it is cheap: only the latest value is ever sent.
    pub progress: watch::Sender<Progress>,
}

/// A form on its way to a person.
pub struct Question {
    pub form: ElicitRequestParams,
    pub patience: Duration,
    /// Dropping it leaves the question unanswered.
    pub answer: oneshot::Sender<ElicitResult>,
}

/// How far a call has come.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub message: String,
}

impl Caller {
    /// Shows a form of required `fields`, each a JSON schema of a string or a boolean.
    ///
    /// Gives the filled form, which is null if it was refused or dismissed. `None` is silence, a
    /// cancelled call, or a client that shows no forms.
    pub async fn show_form(
        &self,
        message: String,
        fields: Map<String, Value>,
        patience: Duration,
    ) -> Option<Value> {
        if !self.shows_forms {
            return None;
        }
        let schema = json!({"type": "object", "required": fields.keys().collect::<Vec<_>>(), "properties": fields});
        let requested_schema =
            serde_json::from_value(schema).expect("our forms hold only strings and booleans");
        let form =
            ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema };
        let (answer, answered) = oneshot::channel();
        // If nobody listens the question is dropped, and that ends the wait below.
        let _ = self.questions.send(Question { form, patience, answer });
        let result = self.cancel.run_until_cancelled(answered).await?.ok()?;
        match result.action {
            ElicitationAction::Accept => Some(result.content.unwrap_or_default()),
            _ => Some(Value::Null),
        }
    }
}
