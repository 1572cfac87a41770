//! The model-labelled commands in `cases/`, judged by their text.

use std::fs;

use serde_json::Value;
use test_support::Sandbox;

use crate::{fields, verdicts};

#[test]
fn every_labelled_command_gets_its_label() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/check/cases")).unwrap();
    let text: String =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let mut rows: Vec<Value> =
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    if cfg!(windows) {
        // Git Bash starts the `ping` of Windows, which has other options and ends by itself.
        rows.retain(|row| {
            !row["command"].as_str().unwrap().starts_with("ping ") || row["shell"] == "pwsh"
        });
    }
    assert!(rows.len() >= 300);

    let is_wrong = |(row, verdict): &(&Value, Value)| match row["expect"].as_str().unwrap() {
        "pass" => verdict["decision"] != "pass",
        kind => !fields(verdict, "kind").contains(&kind),
    };
    let wrong = rows.iter().zip(verdicts(&Sandbox::default(), &rows)).filter(is_wrong);
    let wrong: Vec<String> =
        wrong.map(|(row, verdict)| format!("{row} got {:?}", fields(&verdict, "rule"))).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
