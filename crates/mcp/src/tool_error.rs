//! How a call that did not succeed is reported.

use handrail_runtime::Ending;
use serde_json::{Map, Value, json};

use crate::error_code::Code;
use crate::json::fields;

pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// Why a call has no ordinary result.
#[derive(Debug, PartialEq, Eq)]
pub struct ToolError {
    pub code: Code,
    pub message: String,
    /// The same call is safe to make again, and may then succeed.
    pub retriable: bool,
    /// What the person passes to `handrail approve`, if the call lacks only their yes.
    pub approval_code: Option<String>,
}

impl ToolError {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), retriable: false, approval_code: None }
    }

    /// A call that is refused as it stands.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::CommandValidationFailed, message)
    }

    /// How the audit records it.
    pub fn ending(&self) -> Ending {
        Ending { error_code: Some(self.code.to_string()), ..Ending::default() }
    }

    /// The fields of the JSON object that the client gets.
    pub fn fields(&self) -> Map<String, Value> {
        fields(match &self.approval_code {
            Some(code) => json!({"executed": false, "reason": self.message, "approvalCode": code}),
            None => {
                json!({"code": self.code, "message": self.message, "retriable": self.retriable})
            }
        })
    }
}

impl From<handrail_ssh::Error> for ToolError {
    fn from(error: handrail_ssh::Error) -> Self {
        Self { retriable: error.retriable(), ..Self::new(Code::of_ssh(&error), error.to_string()) }
    }
}

impl From<handrail_transfer::Error> for ToolError {
    fn from(error: handrail_transfer::Error) -> Self {
        let code = Code::of_transfer(&error);
        Self { retriable: error.retriable(), ..Self::new(code, error.to_string()) }
    }
}
