//! The `file-transfer` tool.

use std::sync::OnceLock;

use handrail_core::{Operation, TransferredFile};
use handrail_runtime::Ending;
use handrail_transfer::{Direction, Entry, Error, Refusal, Report, Supervisor, Verification};
use serde_json::{Value, json};

use super::{Body, Call, non_default, non_empty};
use crate::caller::{Caller, Progress};
use crate::failure::{Code, Failure, Stop, fields};
use crate::gate::Permit;

/// How many failures of a tree the JSON lists.
const LISTED_FAILURES: usize = 100;

/// Stands for the guard and the client while a transfer runs.
struct Reviewer<'a> {
    permit: &'a Permit<'a>,
    caller: &'a Caller,
    asked: TransferredFile,
    unapproved: OnceLock<Stop>,
}

impl Supervisor for Reviewer<'_> {
    async fn review(&self, direction: Direction, entries: Vec<Entry>) -> Vec<Refusal> {
        let files: Vec<_> = entries.into_iter().map(|entry| for_guard(direction, entry)).collect();
        let review = self.permit.review_files(&self.asked, &files).await;
        if let Some(stop) = review.unapproved {
            self.unapproved.get_or_init(|| stop);
        }
        review.refusals
    }

    fn progress(&self, handrail_transfer::Progress { done, total }: handrail_transfer::Progress) {
        let percent = (done.saturating_mul(100)).checked_div(total).unwrap_or(100);
        self.caller.report(Progress {
            done,
            total: Some(total),
            message: format!("{percent}% of {total} bytes"),
        });
    }
}

impl Call<'_> {
    pub(super) async fn file_transfer(self) -> Result<Body, Stop> {
        let request = self.transfer_request()?;
        let operation = Operation::Manage(format!(
            "{} {} (local: {})",
            request.direction.name(),
            request.remote,
            request.local.display()
        ));
        let permit = self.admit(self.route()?, None, operation).await?;
        let asked = Entry {
            local: request.local.clone(),
            remote: request.remote.clone(),
            target_exists: false,
        };
        let asked = for_guard(request.direction, asked);
        let reviewer =
            Reviewer { permit: &permit, caller: self.caller, asked, unapproved: OnceLock::new() };
        let result = permit.transfers.run(&request, &permit.ssh_caller, &reviewer).await;
        match (result, reviewer.unapproved.into_inner()) {
            (Err(Error::Refused(_)), Some(unapproved)) => Err(unapproved),
            (Err(error), _) => Ok(permit.conclude(Err(error))?),
            (Ok(report), unapproved) => {
                let is_error = !report.failed.is_empty();
                permit.finish(Ending { success: !is_error, ..Ending::default() });
                Ok(Body {
                    is_error,
                    ..Body::text(self.gate.redact(&report_text(&report, unapproved)))
                })
            }
        }
    }

    fn transfer_request(self) -> Result<handrail_transfer::Request, Failure> {
        let direction =
            match self.arguments.required_text("action")?.trim().to_ascii_lowercase().as_str() {
                "upload" => Direction::Upload,
                "download" => Direction::Download,
                other => {
                    return Err(Failure::new(
                        Code::Unknown,
                        format!("`action` must be upload or download, not {other:?}"),
                    ));
                }
            };
        Ok(handrail_transfer::Request {
            direction,
            local: crate::config::expand_home(self.arguments.required_text("localPath")?),
            remote: self.arguments.required_text("remotePath")?.to_owned(),
            force: self.arguments.switch("force")?,
        })
    }
}

fn for_guard(direction: Direction, entry: Entry) -> TransferredFile {
    let direction = match direction {
        Direction::Upload => handrail_core::Direction::Upload,
        Direction::Download => handrail_core::Direction::Download,
    };
    TransferredFile {
        direction,
        local: entry.local,
        remote: entry.remote,
        target_exists: entry.target_exists,
    }
}

fn report_text(report: &Report, unapproved: Option<Stop>) -> String {
    let failed: Vec<String> =
        report.failed.iter().take(LISTED_FAILURES).map(ToString::to_string).collect();
    let in_tree = |count| non_default(count).filter(|_| report.is_tree);
    let checksum_status = match report.verification {
        Verification::Verified => Some("verified"),
        Verification::Unverified(_) => Some("unverified"),
        Verification::Off => None,
    };
    let mut summary = fields(json!({
        "action": report.direction.name(),
        "localPath": report.local.to_string_lossy(),
        "remotePath": report.remote,
        "bytes": report.bytes,
        "speedBps": report.speed(),
        "percent": report.percent(),
        "elapsedS": (report.elapsed.as_secs_f64() * 1000.0).round() / 1000.0,
        "skipped": non_default(report.skipped()),
        "resumed": non_default(report.resumed_from > 0),
        "resumedFrom": non_default(report.resumed_from),
        "checksum": report.checksum,
        "checksumStatus": checksum_status,
        "files": in_tree(report.files),
        "skippedFiles": in_tree(report.skipped_files),
        "resumedFiles": in_tree(report.resumed_files),
        "failed": non_empty(&failed),
        "failedFiles": non_default(report.failed.len()),
    }));
    // Part of the tree has arrived, so `executed: false` would be untrue.
    summary.extend(
        unapproved
            .map(Stop::into_fields)
            .unwrap_or_default()
            .into_iter()
            .filter(|(key, _)| key != "executed"),
    );
    format!("{}\n\nJSON:\n{:#}", report.to_string().trim_end(), Value::Object(summary))
}
