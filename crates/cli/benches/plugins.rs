//! The time that each JavaScript plugin adds to a call, inside its real host.
//!
//! Two copies of a host, one with Handrail and one without, run `echo` in turn. A round trip, from
//! the model's answer to its next request, holds both checks: the call's and the result's.

use test_agents::plugin::{Dsh, OpenCode, Pi};
use test_agents::{Conversation, Driver, User};
use test_support::timing::{interleave, report, selected};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
const WARM_UP: usize = 20;
const ROUNDS: usize = 150;

fn main() {
    let hosts: [(&str, &dyn Driver); 3] = [("dsh", &Dsh), ("pi", &Pi), ("opencode", &OpenCode)];
    for (host, driver) in hosts.into_iter().filter(|(host, _)| selected(host)) {
        for (what, supervise) in [("the plugin adds", false), ("with supervision", true)] {
            let user = User::new(HANDRAIL);
            user.configure(&format!("budget.maxCalls = 1000\nbuiltins.supervise = {supervise}"));
            let users = [user.of(host), User::new(HANDRAIL)];
            let [mut guarded, mut bare] = users.each_ref().map(|user| caller(driver, user));
            interleave(WARM_UP, &mut guarded, &mut bare);
            let (ours, theirs) = interleave(ROUNDS, guarded, bare);
            let case = format!("a call in {host} ({what} {:.2?})", ours.saturating_sub(theirs));
            report(&case, "without Handrail", (ours, theirs));
        }
    }
}

/// Starts a host, and returns a function that has it make one more call.
fn caller<'a>(driver: &'a dyn Driver, user: &User) -> impl FnMut() + use<'a> {
    let mut chat = Conversation::start(driver, &user.sandbox, "hello");
    let mut count = 0;
    move || {
        count += 1;
        assert_eq!(chat.shell(&format!("echo {count}")).trim_end(), count.to_string());
    }
}
