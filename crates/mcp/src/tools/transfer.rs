//! The `file-transfer` tool.

use std::sync::OnceLock;

use handrail_core::Operation;
use handrail_runtime::Ending;
use handrail_transfer::{Direction, Error, Report, Transfer, Verification};
use serde_json::{Map, Value, json};

use super::transfer_review::Reviewer;
use super::{Call, Reply};
use crate::error_code::Code;
use crate::json::{fields, non_default, non_empty};
use crate::tool_error::{Result, ToolError};

/// How many failures of a tree are listed.
const LISTED_FAILURES: usize = 100;

impl Call<'_> {
    pub(super) async fn file_transfer(self) -> Result<Reply> {
        let transfer = self.transfer()?;
        let permit =
            self.admit(self.route()?, None, Operation::Manage(describe(&transfer))).await?;
        let reviewer = Reviewer {
            permit: &permit,
            transfer: &transfer,
            saved: OnceLock::new(),
            noticed: OnceLock::new(),
            unapproved: OnceLock::new(),
        };
        let result = permit.transfers.run(&transfer, &permit.ssh_caller, &reviewer).await;
        match (result, reviewer.unapproved.into_inner()) {
            (Err(Error::Refused(_)), Some(unapproved)) => Err(unapproved),
            (Err(error), _) => Err(permit.fail(error)),
            (Ok(report), unapproved) => {
                let is_error = !report.failed.is_empty() && !transfer.dry_run;
                permit.finish(Ending { success: !is_error, ..Ending::default() });
                let mut summary = summary(&report);
                summary.extend(unapproved.map(approval_fields).unwrap_or_default());
                let report = permit.with_advice(report.to_string());
                let text = format!("{report}\n\nJSON:\n{}", Value::Object(summary));
                Ok(Reply { is_error, ..Reply::text(self.gate.redact(&text)) })
            }
        }
    }

    fn transfer(self) -> Result<Transfer> {
        let arguments = self.arguments;
        let direction =
            match arguments.required_text("action")?.trim().to_ascii_lowercase().as_str() {
                "upload" => Direction::Upload,
                "download" => Direction::Download,
                other => {
                    let message = format!("`action` must be upload or download, not {other:?}");
                    return Err(ToolError::new(Code::UnknownError, message));
                }
            };
        Ok(Transfer {
            direction,
            local: crate::config::expand_home(arguments.required_text("localPath")?),
            remote: arguments.required_text("remotePath")?.to_owned(),
            force: arguments.switch("force")?,
            exclude: arguments.texts("exclude")?.into_iter().map(str::to_owned).collect(),
            delete: arguments.switch("delete")?,
            dry_run: arguments.switch("dryRun")?,
        })
    }
}

/// The transfer as the audit shows it.
fn describe(transfer: &Transfer) -> String {
    let (action, local) = (transfer.direction.name(), transfer.local.display());
    let delete = if transfer.delete { ", delete" } else { "" };
    let dry_run = if transfer.dry_run { ", dry run" } else { "" };
    format!("{action} {} (local: {local}){delete}{dry_run}", transfer.remote)
}

/// Part of the tree has arrived, so nothing here may say that nothing was done.
fn approval_fields(error: ToolError) -> Map<String, Value> {
    let message = error.message.replacen("this call; nothing was run", "the files in `failed`", 1);
    let mut fields = ToolError { message, ..error }.fields();
    fields.shift_remove("executed");
    fields
}

fn summary(report: &Report) -> Map<String, Value> {
    let failed: Vec<String> =
        report.failed.iter().take(LISTED_FAILURES).map(ToString::to_string).collect();
    let in_tree = |count| if report.is_tree { non_default(count) } else { None };
    let checksum_status = match report.verification {
        Verification::Verified => Some("verified"),
        Verification::Unverified(_) => Some("unverified"),
        Verification::Off => None,
    };
    let mut summary = fields(json!({
        "action": report.direction.name(),
        "localPath": report.local.to_string_lossy(),
        "remotePath": report.remote,
    }));
    if report.planned.is_some() {
        summary.extend(fields(json!({"dryRun": true, "wouldFail": non_empty(&failed)})));
        return summary;
    }
    summary.extend(fields(json!({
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
        "deletedFiles": non_default(report.deleted.len()),
        "leftOutFiles": non_default(report.left_out.len()),
        "failed": non_empty(&failed),
        "failedFiles": non_default(report.failed.len()),
    })));
    summary
}
