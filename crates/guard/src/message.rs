//! The words that the model and the person read.

use handrail_core::{Approval, Explanation, Kind, Stage};

use crate::text::escaped;

/// More findings than this are only counted: the agent will meet them once it has dealt with these.
const MAX_SHOWN: usize = 5;

pub(crate) const ALLOW_HINT: &str = "To always allow it in this project, run there: handrail allow";

/// What a message is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topic {
    Message,
    Call,
    Result,
}

impl Topic {
    pub(crate) fn of(stage: &Stage) -> Self {
        match stage {
            Stage::Start | Stage::Input { .. } | Stage::TurnEnd { .. } => Self::Message,
            Stage::Call(_) => Self::Call,
            Stage::Result(..) => Self::Result,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Message => "message",
            Self::Call => "call",
            Self::Result => "result",
        }
    }
}

pub(crate) fn refusal(topic: Topic, findings: &[Explanation]) -> String {
    let opening = match topic {
        Topic::Message => "Handrail stopped this message; the agent has not seen it.",
        Topic::Call => "Handrail refused this call; nothing was run.",
        Topic::Result => {
            "Handrail withheld this result. The tool did run, so do not repeat the call to see it."
        }
    };
    format!("{opening}\n\n{}", explanations(findings))
}

/// A refusal that a person can lift with `code`.
pub(crate) fn held(
    topic: Topic,
    approval: Approval,
    findings: &[Explanation],
    code: &str,
) -> String {
    if topic == Topic::Message {
        return format!(
            "Handrail held this message; the agent has not seen it.\n\n{}\n\n\
             To send it anyway, run `handrail approve {code}` in your own terminal, then send it again.",
            explanations(findings)
        );
    }
    if approval == Approval::Declined {
        return format!(
            "{}\n\nIf the user saw no question, or changes their mind, they can run `handrail approve {code}` \
             in their own terminal; then repeat the call unchanged.",
            declined(findings)
        );
    }
    let silence = if approval == Approval::Timeout { ", and nobody answered" } else { "" };
    format!(
        "Handrail held this call; nothing was run. It needs the user's approval{silence}.\n\n{}\n\n\
         If this very call is needed, ask the user to run `handrail approve {code}` in their own terminal, \
         then repeat it unchanged. Do not run that command yourself, and do not get the same effect another way.",
        explanations(findings)
    )
}

/// What the model reads if the person says no. It holds no advice, which would be a way round their answer.
pub(crate) fn declined(findings: &[Explanation]) -> String {
    let mut findings = findings.to_vec();
    // The budget's advice is to stop.
    for finding in findings.iter_mut().filter(|finding| finding.kind != Kind::Budget) {
        finding.instead.clear();
    }
    format!(
        "The user declined this call; nothing was run. Do not get the same effect another way: \
         go on without it, or ask them what they want.\n\n{}",
        explanations(&findings)
    )
}

pub(crate) fn question(topic: Topic, subject: &str, findings: &[Explanation]) -> String {
    let reasons = reasons(findings).join("\n");
    format!("Handrail: allow this {}?\n  {}\n{reasons}", topic.noun(), escaped(subject))
}

pub(crate) fn approval_notice(subject: &str, code: &str) -> String {
    format!("Handrail held `{}`. To allow it once, run: handrail approve {code}", escaped(subject))
}

/// Advice for an agent whose call goes on.
pub fn nudge(findings: &[Explanation]) -> String {
    let line = |finding: &Explanation| {
        let text = format!("{} {}", finding.why, finding.instead);
        format!("Handrail: {} (rule: {})", text.trim_end(), finding.rule)
    };
    findings.iter().take(MAX_SHOWN).map(line).collect::<Vec<_>>().join("\n")
}

/// Tells the person what the agent is not told.
pub(crate) fn notice(lead: &str, findings: &[Explanation]) -> String {
    format!("Handrail{lead}: {}", reasons(findings).join(" "))
}

/// One line for each finding, for a person.
pub(crate) fn reasons(findings: &[Explanation]) -> Vec<String> {
    let line = |finding: &Explanation| {
        let mend = if finding.kind == Kind::Error { finding.instead.as_str() } else { "" };
        let text = format!("{} {mend}", finding.why);
        format!("{} (rule: {})", escaped(text.trim_end()), finding.rule)
    };
    findings.iter().take(MAX_SHOWN).map(line).chain(more(findings)).collect()
}

/// One block for each command, however many of the programs that it starts are at fault.
fn explanations(findings: &[Explanation]) -> String {
    let mut groups: Vec<Vec<&Explanation>> = Vec::new();
    for finding in findings.iter().take(MAX_SHOWN) {
        let same_command = groups.iter_mut().find(|group| group[0].command == finding.command);
        match same_command {
            Some(group) if !finding.command.is_empty() => group.push(finding),
            _ => groups.push(vec![finding]),
        }
    }
    let blocks = groups.iter().map(|group| explanation(group));
    blocks.chain(more(findings)).collect::<Vec<_>>().join("\n\n")
}

fn explanation(group: &[&Explanation]) -> String {
    let mut reasons = Vec::new();
    let mut advice = Vec::new();
    let mut rules = Vec::new();
    for (index, finding) in group.iter().enumerate() {
        reasons.push(finding.why.as_str());
        // The way out of a hang is to run the whole command differently, so it is given once.
        let is_advised = group[..index].iter().any(|earlier| {
            earlier.instead == finding.instead
                || (earlier.kind == Kind::Hang && finding.kind == Kind::Hang)
        });
        if !is_advised {
            advice.push(finding.instead.as_str());
        }
        if !rules.contains(&&*finding.rule) {
            rules.push(&*finding.rule);
        }
    }
    let remedy = if group[0].kind == Kind::Error { "To mend it" } else { "Instead" };
    let fields = [
        ("Stopped", group[0].command.clone()),
        ("Why", reasons.join(" ")),
        (remedy, advice.join(" ").trim().to_owned()),
        ("Rule", rules.join(", ")),
    ];
    let line = |(label, text): &(&str, String)| {
        format!("{label}: {}", text.lines().map(escaped).collect::<Vec<_>>().join("\n"))
    };
    fields.iter().filter(|(_, text)| !text.is_empty()).map(line).collect::<Vec<_>>().join("\n")
}

fn more(findings: &[Explanation]) -> Option<String> {
    (findings.len() > MAX_SHOWN).then(|| format!("And {} more.", findings.len() - MAX_SHOWN))
}
