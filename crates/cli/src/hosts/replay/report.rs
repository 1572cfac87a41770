//! The sums of a replay, for a person and as JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use handrail_core::{Action, Decision, Event, Explanation, Kind, Stage, Tool};
use handrail_hosts::Host;
use serde::Serialize;
use serde_json::{Value, json};

const MAX_EXAMPLE_CHARS: usize = 60;
const FOOTNOTE: &str = "
A request is the work between two of your messages: `budget.maxCalls` limits that.
Commands were judged by their text alone. Live, Handrail also looks at the files.
";

#[derive(Default)]
pub struct Report {
    pub sessions: Vec<Session>,
    rules: BTreeMap<(String, Action), Rule>,
    masked_results: usize,
}

/// The sums of one file.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub file: String,
    pub host: Option<Host>,
    pub id: String,
    calls: usize,
    stopped: usize,
    longest_request: usize,
    /// The counted calls of each run between two messages of the user.
    #[serde(skip)]
    requests: Vec<usize>,
    #[serde(skip)]
    pub unreadable_lines: usize,
}

#[derive(Serialize)]
struct Rule {
    #[serde(rename = "rule")]
    id: String,
    kind: Kind,
    action: Action,
    count: usize,
    example: String,
}

#[derive(Serialize)]
struct Spread {
    median: usize,
    p90: usize,
    p99: usize,
    most: usize,
}

impl Report {
    pub fn count(&mut self, session: &mut Session, event: &Event, decision: &Decision) {
        session.count(event, decision);
        self.masked_results += usize::from(decision.replacement.is_some());
        for (index, finding) in decision.findings.iter().enumerate() {
            if decision.findings[..index].iter().all(|earlier| earlier.rule != finding.rule) {
                let key = (finding.rule.to_string(), finding.action);
                self.rules.entry(key).or_insert_with(|| Rule::new(finding)).count += 1;
            }
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "version": 1,
            "calls": self.total(|session| session.calls),
            "stopped": self.total(|session| session.stopped),
            "maskedResults": self.masked_results,
            "unreadableLines": self.total(|session| session.unreadable_lines),
            "rules": self.rules(),
            "callsPerSession": self.per_session(),
            "callsPerRequest": self.per_request(),
            "sessions": self.sessions,
        })
    }

    fn total(&self, field: fn(&Session) -> usize) -> usize {
        self.sessions.iter().map(field).sum()
    }

    fn rules(&self) -> Vec<&Rule> {
        let mut rules: Vec<_> = self.rules.values().collect();
        rules.sort_by_key(|rule| Reverse((rule.action, rule.count)));
        rules
    }

    fn per_session(&self) -> Spread {
        Spread::of(self.sessions.iter().map(|session| session.calls).collect())
    }

    fn per_request(&self) -> Spread {
        let requests = self.sessions.iter().flat_map(|session| &session.requests);
        Spread::of(requests.copied().filter(|&calls| calls > 0).collect())
    }
}

impl Session {
    fn count(&mut self, event: &Event, decision: &Decision) {
        match &event.stage {
            Stage::Input { from_person: true, .. } => self.requests.push(0),
            Stage::Call(call) => {
                self.calls += 1;
                self.stopped += usize::from(decision.action >= Some(Action::Confirm));
                let calls = self.requests.pop().unwrap_or(0) + usize::from(call.tool != Tool::Job);
                self.requests.push(calls);
                self.longest_request = self.longest_request.max(calls);
            }
            Stage::Start | Stage::Input { .. } | Stage::Result(..) | Stage::TurnEnd { .. } => {}
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Sessions            {}", self.sessions.len())?;
        writeln!(out, "Calls               {}", self.total(|session| session.calls))?;
        writeln!(out, "Refused or held     {}", self.total(|session| session.stopped))?;
        writeln!(out, "Results masked      {}\n", self.masked_results)?;

        let rules = self.rules();
        if let Some(width) = rules.iter().map(|rule| rule.id.len().max("Rule".len())).max() {
            writeln!(out, "{:width$}  Action   Times  First seen", "Rule")?;
            for Rule { id, action, count, example, .. } in rules {
                let action = format!("{action:?}").to_lowercase();
                let row = format!("{id:width$}  {action:7} {count:6}  {example}");
                writeln!(out, "{}", row.trim_end())?;
            }
            writeln!(out)?;
        }

        writeln!(out, "Calls        Median     90%     99%    Most")?;
        writeln!(out, "per session{}", self.per_session())?;
        writeln!(out, "per request{}", self.per_request())?;
        out.write_str(FOOTNOTE)
    }
}

impl Rule {
    fn new(finding: &Explanation) -> Self {
        let Explanation { kind, action, .. } = *finding;
        let printable = finding.command.chars().map(|c| if c.is_control() { ' ' } else { c });
        let example = printable.take(MAX_EXAMPLE_CHARS).collect();
        Self { id: finding.rule.to_string(), kind, action, count: 0, example }
    }
}

impl Spread {
    /// Percentiles by nearest rank.
    fn of(mut counts: Vec<usize>) -> Self {
        counts.sort_unstable();
        let at = |percent: usize| {
            let rank = (counts.len() * percent).div_ceil(100);
            rank.checked_sub(1).map_or(0, |index| counts[index])
        };
        Self { median: at(50), p90: at(90), p99: at(99), most: at(100) }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:8}{:8}{:8}{:8}", self.median, self.p90, self.p99, self.most)
    }
}
