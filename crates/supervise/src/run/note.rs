//! What the caller reads at the end of a call that was given back.

use crate::{Job, Stuck, Supervision, ends_in_prompt};

const MAX_PROMPT_CHARS: usize = 120;

/// `output` is the masked end of what the command has printed.
pub(super) fn write(
    stuck: &Stuck,
    job: Option<&Job>,
    output: &[u8],
    supervision: &Supervision<'_>,
) -> String {
    let prompt = match (stuck, last_prompt(output)) {
        (Stuck::Input { .. }, Some(prompt)) => format!(" Its last prompt was {prompt:?}."),
        _ => String::new(),
    };
    let (name, advice) = if let Some(job) = job {
        let jobs = format!("{} jobs", (supervision.program)());
        (format!("job {}", job.id), stuck.advice(&jobs, job.id))
    } else {
        let keeper = std::process::id();
        let advice = format!(
            "Its further output is lost, because Handrail cannot write to its state folder. `kill {keeper}` stops it."
        );
        (format!("process {keeper}"), advice)
    };
    format!(
        "Handrail gave this call back; the command is still running. It {stuck}, and goes on as {name}.{prompt} {advice}"
    )
}

fn last_prompt(output: &[u8]) -> Option<String> {
    if !ends_in_prompt(output) {
        return None;
    }
    let line = output.rsplit(|byte| matches!(byte, b'\n' | b'\r')).next()?;
    Some(String::from_utf8_lossy(line).trim().chars().take(MAX_PROMPT_CHARS).collect())
}
