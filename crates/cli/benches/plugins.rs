//! The time that each JavaScript plugin adds to a call, inside its real host.
//!
//! Two copies of a host, one with Handrail and one without, run `echo` in turn. A round trip, from
//! the model's answer to its next request, holds both checks: the call's and the result's.

use test_agents::plugin::{Dsh, OpenCode, Pi};
use test_agents::{Conversation, Driver};
use test_support::timing::{interleave, report, selected};
use test_support::{Sandbox, run};

const WARM_UP: usize = 20;
const ROUNDS: usize = 150;

fn main() {
    let hosts: [(&str, &dyn Driver); 3] = [("dsh", &Dsh), ("pi", &Pi), ("opencode", &OpenCode)];
    for (host, driver) in hosts.into_iter().filter(|(host, _)| selected(host)) {
        let (guarded, bare) = (guarded_sandbox(host), Sandbox::default());
        let [mut guarded, mut bare] = [&guarded, &bare].map(|sandbox| caller(driver, sandbox));
        interleave(WARM_UP, &mut guarded, &mut bare);
        let (ours, theirs) = interleave(ROUNDS, guarded, bare);
        let case = format!("a call in {host} (adds {:.2?})", ours.saturating_sub(theirs));
        report(&case, "without Handrail", (ours, theirs));
    }
}

fn guarded_sandbox(host: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    let handrail = |arguments: [&str; 2]| {
        let result = run(sandbox.command(env!("CARGO_BIN_EXE_handrail")).args(arguments), "");
        assert_eq!(result.code, Some(0), "{result:?}");
        result.stdout
    };
    handrail(["install", host]);
    sandbox.write(handrail(["config", "path"]).trim(), "[budget]\nmaxCalls = 1000\n");
    sandbox
}

/// Starts a host, and returns a function that has it make one more call.
fn caller<'a>(driver: &'a dyn Driver, sandbox: &Sandbox) -> impl FnMut() + use<'a> {
    let mut chat = Conversation::start(driver, sandbox, "hello");
    let mut count = 0;
    move || {
        count += 1;
        assert_eq!(chat.shell(&format!("echo {count}")).trim_end(), count.to_string());
    }
}
