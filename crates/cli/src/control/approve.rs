//! `handrail approve`.

use std::process::ExitCode;

use anyhow::{Context, ensure};
use handrail_guard::text::escaped;
use handrail_runtime::{APPROVAL_LIFETIME, Approvals, Paths, Pending};

use super::{agrees, has_terminal};

pub fn list() -> anyhow::Result<String> {
    let pending = Approvals::new(&Paths::from_env()?).pending()?;
    if pending.is_empty() {
        return Ok("Nothing is waiting for approval.".into());
    }
    let entries: Vec<_> = pending.iter().map(describe).collect();
    Ok(format!("{}\n\nTo let one run: handrail approve CODE", entries.join("\n\n")))
}

pub fn approve(code: &str) -> anyhow::Result<ExitCode> {
    ensure!(has_terminal(), "only a person can approve a call: run this in a terminal of your own");
    let approvals = Approvals::new(&Paths::from_env()?);
    let pending = approvals
        .pending()?
        .into_iter()
        .find(|pending| pending.code.eq_ignore_ascii_case(code.trim()));
    let pending = pending.with_context(|| {
        format!("nothing is waiting under the code `{}`; it may have expired, and `handrail approve` lists what is", escaped(code))
    })?;
    eprintln!("{}\n", describe(&pending));
    if !agrees("Let this run once?")? {
        println!("Not approved.");
        return Ok(ExitCode::FAILURE);
    }
    approvals.approve(pending.request.key)?;
    println!("Approved. Tell the agent to try again within {} minutes.", APPROVAL_LIFETIME / 60);
    Ok(ExitCode::SUCCESS)
}

/// Each line of the call is marked as such, so that it cannot pose as our own words.
fn describe(Pending { code, request, .. }: &Pending) -> String {
    let call = request.subject.split('\n').map(|line| format!("  | {}", escaped(line)));
    let reasons = request.reasons.iter().map(|reason| format!("  {}", escaped(reason)));
    let lines: Vec<_> = call.chain(reasons).collect();
    format!("{code}  {}\n{}", escaped(&request.place), lines.join("\n"))
}
