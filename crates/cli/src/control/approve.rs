//! `handrail approve`.

use std::process::ExitCode;

use anyhow::{Context, ensure};
use handrail_guard::text::escaped;
use handrail_runtime::{APPROVAL_LIFETIME, Approvals, Paths, Pending};

use super::{agrees, elapsed, has_terminal, marked};

/// Older requests are only counted.
const MAX_LISTED: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The code from the refusal
    code: Option<String>,
    /// Drop that request instead
    #[arg(long, requires = "code")]
    reject: bool,
    /// Drop every request
    #[arg(long, conflicts_with = "code")]
    clear: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let approvals = Approvals::new(&Paths::from_env()?);
        let report = match &self.code {
            None if self.clear => {
                approvals.reject(|_| true)?;
                list(&[])
            }
            None => list(&approvals.pending()?),
            Some(code) if self.reject => {
                let request = find(&approvals, code)?;
                approvals.reject(|pending| *pending == request)?;
                "Rejected.".to_owned()
            }
            Some(code) => return approve(&approvals, code),
        };
        super::print(&report)
    }
}

fn list(pending: &[Pending]) -> String {
    if pending.is_empty() {
        return "Nothing is waiting for approval.".into();
    }
    let mut parts: Vec<_> = pending.iter().rev().take(MAX_LISTED).map(describe).collect();
    if pending.len() > MAX_LISTED {
        parts.push(format!("And {} older ones.", pending.len() - MAX_LISTED));
    }
    parts.push("To let one run: handrail approve CODE\nTo drop one, add --reject; to drop all: handrail approve --clear".into());
    parts.join("\n\n")
}

fn find(approvals: &Approvals, code: &str) -> anyhow::Result<Pending> {
    let mut pending = approvals.pending()?.into_iter();
    pending.find(|it| it.code.eq_ignore_ascii_case(code.trim())).with_context(|| {
        format!("nothing is waiting under the code `{}`; it may have expired, and `handrail approve` lists what is", escaped(code))
    })
}

fn approve(approvals: &Approvals, code: &str) -> anyhow::Result<ExitCode> {
    ensure!(has_terminal(), "only a person can approve a call: run this in a terminal of your own");
    let pending = find(approvals, code)?;
    eprintln!("{}\n", describe(&pending));
    if !agrees("Let this run once?")? {
        println!("Not approved.");
        return Ok(ExitCode::FAILURE);
    }
    approvals.approve(pending.request.key)?;
    println!(
        "Approved. Tell the agent to try again within {} minutes, in the same session: resume a headless run rather than start a new one.",
        APPROVAL_LIFETIME / 60
    );
    Ok(ExitCode::SUCCESS)
}

fn describe(pending: &Pending) -> String {
    let Pending { code, request, .. } = pending;
    let call = request.subject.split('\n').map(marked);
    let reasons = request.reasons.iter().map(|reason| format!("  {}", escaped(reason)));
    let lines: Vec<_> = call.chain(reasons).collect();
    format!("{code}  {}  {}\n{}", elapsed(pending.age()), escaped(&request.place), lines.join("\n"))
}
