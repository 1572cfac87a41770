//! `handrail report`: what the guard has done, from the audit log.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use handrail_core::Approval;
use handrail_guard::text::escaped;
use handrail_runtime::{Audit, AuditRecord, Paths, Verdict};
use serde::Serialize;

use super::table;

const DAY: Duration = Duration::from_hours(24);
const BAR_WIDTH: u64 = 30;
/// A longer report leaves out the days on which nothing happened.
const MAX_LISTED_DAYS: u32 = 31;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// How far back: a time such as 24h or 30d, or a date such as 2027-01-31
    #[arg(long, default_value = "7d", value_parser = parse_start)]
    since: SystemTime,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    since: String,
    #[serde(flatten)]
    total: Counts,
    /// What would have been stopped, in observe mode or a pause.
    observed: u64,
    answers: Answers,
    files_saved: usize,
    files_restored: usize,
    results_masked: u64,
    /// By date, in UTC.
    days: BTreeMap<String, Counts>,
    /// The stops of each rule.
    rules: BTreeMap<String, u64>,
}

#[derive(Default, Serialize)]
struct Counts {
    calls: u64,
    stops: u64,
}

#[derive(Default, Serialize)]
struct Answers {
    yes: u64,
    no: u64,
    /// Calls that `handrail allow` let through.
    standing: u64,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        let mut report = Report { since: timestamp(self.since), ..Report::default() };
        let days = (0..MAX_LISTED_DAYS).map(|back| SystemTime::now() - DAY * back);
        for day in days.take_while(|day| *day > self.since + Duration::from_mins(1)) {
            report.days.insert(date_of(&timestamp(day)).to_owned(), Counts::default());
        }
        Audit::new(&Paths::from_env()?).each_since(self.since, |record| report.add(&record))?;
        Ok(if self.json { serde_json::to_string_pretty(&report)? } else { report.describe() })
    }
}

impl Report {
    fn add(&mut self, record: &AuditRecord) {
        let day = self.days.entry(date_of(&record.time).to_owned()).or_default();
        for counts in [&mut self.total, day] {
            counts.calls += u64::from(record.is_call());
            counts.stops += u64::from(record.is_stop());
        }
        let rules: BTreeSet<_> = record.stopping_rules().map(|fired| &fired.rule).collect();
        if record.is_stop() {
            for rule in rules {
                *self.rules.entry(rule.clone()).or_default() += 1;
            }
        } else if record.observed && !rules.is_empty() {
            self.observed += 1;
        }
        // The record of a remote command's end repeats its approval.
        if record.decision.is_some() || record.question.is_some() {
            match record.approval {
                Approval::Accepted | Approval::Redeemed => self.answers.yes += 1,
                Approval::Declined => self.answers.no += 1,
                Approval::Allowed => self.answers.standing += 1,
                Approval::None | Approval::Asked | Approval::Timeout | Approval::CannotAsk => {}
            }
        }
        self.files_saved += record.saved;
        self.files_restored += record.restored;
        self.results_masked +=
            u64::from(record.findings.iter().any(|fired| fired.action == Verdict::Mask));
    }

    fn describe(&self) -> String {
        let Answers { yes, no, standing } = self.answers;
        let mut stopped = format!("{} of {} calls", self.total.stops, self.total.calls);
        if self.observed > 0 {
            stopped = format!("{stopped}, and {} more were only observed", self.observed);
        }
        let answers = format!("{yes} yes, {no} no; {standing} let through by `handrail allow`");
        let summary = table([
            ["Stopped".into(), stopped],
            ["Your answers".into(), answers],
            [
                "Files".into(),
                format!("{} saved, {} restored", self.files_saved, self.files_restored),
            ],
            ["Secrets".into(), format!("masked in {} results", self.results_masked)],
        ]);

        let most = self.days.values().map(|day| day.stops).max().unwrap_or(0);
        let days = table(self.days.iter().map(|(date, Counts { calls, stops })| {
            [format!("  {date}"), bar(*stops, most), format!("{stops} of {calls} calls")]
        }));
        let text =
            format!("Since {}\n\n{summary}\n\nStops by day (UTC)\n{days}", date_of(&self.since));

        let Some(&most) = self.rules.values().max() else { return text };
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, stops)| Reverse(**stops));
        let rules = table(rules.into_iter().map(|(rule, stops)| {
            [format!("  {}", escaped(rule)), bar(*stops, most), stops.to_string()]
        }));
        format!("{text}\n\nStops by rule\n{rules}")
    }
}

fn bar(count: u64, most: u64) -> String {
    (0..(count * BAR_WIDTH).div_ceil(most.max(BAR_WIDTH))).map(|_| '█').collect()
}

fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

fn date_of(timestamp: &str) -> &str {
    timestamp.split('T').next().unwrap_or_default()
}

fn parse_start(text: &str) -> Result<SystemTime, &'static str> {
    if let Ok(duration) = humantime::parse_duration(text) {
        let start = SystemTime::now().checked_sub(duration).unwrap_or(SystemTime::UNIX_EPOCH);
        return Ok(start.max(SystemTime::UNIX_EPOCH));
    }
    humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")))
        .map_err(|_| "expected a time such as 24h or 30d, or a date such as 2027-01-31")
}
