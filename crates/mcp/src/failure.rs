//! How a call that did not succeed is reported.

use handrail_runtime::Ending;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error_code::Code;

/// A call's error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    /// The same call is safe to make again, and may then succeed.
    pub retriable: bool,
}

/// Why a call has no ordinary result.
#[derive(Debug)]
pub enum Stop {
    Failed(Failure),
    /// The command started and did not finish. `result` holds what it printed.
    Interrupted {
        failure: Failure,
        result: Map<String, Value>,
    },
    /// The call needs a person's yes and did not get it. By the tools' contract this is no error.
    Unapproved {
        reason: String,
        /// What the person passes to `handrail approve`.
        code: String,
    },
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), retriable: false }
    }

    /// A call that is refused as it stands.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::CommandValidationFailed, message)
    }

    /// How the audit records it.
    pub fn ending(&self) -> Ending {
        Ending { error_code: Some(self.code.to_string()), ..Ending::default() }
    }
}

impl Stop {
    /// A call that is refused as it stands.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Failed(Failure::invalid(message))
    }

    pub fn is_error(&self) -> bool {
        !matches!(self, Self::Unapproved { .. })
    }

    /// The fields of the JSON object that the client gets.
    pub fn into_fields(self) -> Map<String, Value> {
        match self {
            Self::Failed(failure) => fields(failure),
            Self::Interrupted { failure, result } => {
                fields(failure).into_iter().chain(result).collect()
            }
            Self::Unapproved { reason, code } => {
                fields(json!({"executed": false, "reason": reason, "approvalCode": code}))
            }
        }
    }
}

/// The fields of a struct or a JSON object, without those that are null.
pub fn fields(object: impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(object) else {
        unreachable!("only objects are passed")
    };
    fields.retain(|_, value| !value.is_null());
    fields
}

impl<E: Into<Failure>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl From<handrail_ssh::Error> for Failure {
    fn from(error: handrail_ssh::Error) -> Self {
        Self {
            code: Code::of_ssh(&error),
            message: error.to_string(),
            retriable: error.retriable(),
        }
    }
}

impl From<handrail_transfer::Error> for Failure {
    fn from(error: handrail_transfer::Error) -> Self {
        Self {
            code: Code::of_transfer(&error),
            message: error.to_string(),
            retriable: error.retriable(),
        }
    }
}
