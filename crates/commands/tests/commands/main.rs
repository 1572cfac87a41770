//! Commands judged by their text. None of them is ever run.

mod examples;
mod kills;
#[cfg(unix)]
mod platforms;
mod properties;
mod rules_page;
mod unlisted_options;

use handrail_commands::{CommandLine, Machine, hangs, risks};
use handrail_core::{Finding, ShellCall};

/// A machine of which nothing is known.
struct Unseen;

impl Machine for Unseen {}

/// Every finding about a call.
fn findings(call: &ShellCall) -> Vec<Finding> {
    match CommandLine::new(call, &Unseen) {
        Ok(line) => [hangs(&line), risks(&line)].concat(),
        Err(limit) => vec![*limit],
    }
}
