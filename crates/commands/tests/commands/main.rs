//! Commands judged by their text. None of them is ever run.

mod examples;
mod properties;
mod rules_page;
mod unlisted_options;

use handrail_commands::{Reading, Unseen};
use handrail_core::{Finding, ShellCall};

/// Every finding about a call.
fn findings(call: &ShellCall) -> Vec<Finding> {
    match Reading::new(call, &Unseen) {
        Ok(reading) => [reading.hangs(), reading.risks()].concat(),
        Err(limit) => vec![*limit],
    }
}
