//! All that needs the network: the SSH server, to which `handrail mcp` hands over, and requests to the judge.

use std::process::ExitCode;
use std::{env, io};

fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|word| word == handrail_runtime::JUDGE_RELAY) {
        let relayed = handrail_judge::relay::serve(io::stdin(), io::stdout());
        return if relayed.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    handrail_mcp::run(env::args_os().skip(1))
}
