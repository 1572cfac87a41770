//! Commands judged by their text. None of them is ever run.

mod examples;
mod kills;
mod properties;
mod rules_page;
mod unlisted_options;

use handrail_commands::{CommandLine, Unseen, hangs, risks};
use handrail_core::{Finding, ShellCall};

/// Every finding about a call.
fn findings(call: &ShellCall) -> Vec<Finding> {
    match CommandLine::new(call, &Unseen) {
        Ok(line) => [hangs(&line), risks(&line)].concat(),
        Err(limit) => vec![*limit],
    }
}
