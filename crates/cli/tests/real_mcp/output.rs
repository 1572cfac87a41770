//! Output is masked and bounded, and says when it is shortened.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::lab::{Lab, TOKEN, pick};

#[test]
fn large_output_previews_both_streams() {
    let lab = Lab::new(&json!({}));
    let text = lab.client().shell("seq 100000; echo failed >&2; exit 1").ok();
    insta::assert_snapshot!(lab.steady(&text));
}

#[test]
fn the_spill_file_is_whole_private_masked_and_can_be_paged() {
    let lab = Lab::new(&json!({"resultFormat": "json"}));
    fs::write(lab.remote("log"), "中文 line\n".repeat(50_000) + TOKEN).unwrap();
    let mut client = lab.client();
    let result = client.shell("cat log; cat log >&2").json();
    let stream = "中文 line\n".repeat(50_000) + "[REDACTED:credential]\n";
    let file = result["outputFile"].as_str().unwrap();
    let saved = fs::read_to_string(file).unwrap();
    assert!(saved == format!("[stdout]\n{stream}[stderr]\n{stream}"));
    assert_eq!(fs::metadata(file).unwrap().mode() & 0o777, 0o600);
    assert_eq!(pick(&result, &["truncated", "outputFileLines"]), json!([true, 100_002]));
    assert_eq!(
        fs::read_to_string(lab.sandbox.project().join(".ssh-mcp-out/.gitignore")).unwrap(),
        "*\n"
    );

    let mut paged = String::new();
    while paged.len() < saved.len() {
        let page = client
            .session("read", result["outputName"].as_str().unwrap(), &json!({"maxBytes": 100_001}))
            .json();
        paged += page["output"].as_str().filter(|text| !text.is_empty()).unwrap();
    }
    assert!(paged == saved);
}

#[test]
fn compressed_output_keeps_a_full_copy() {
    let lab = Lab::new(&json!({"resultFormat": "json"}));
    let result = lab.client().shell("seq 1200").json();
    assert!(
        result["stdout"].as_str().unwrap().contains("60\n... [1120 lines omitted] ...\n1181\n"),
        "{result}"
    );
    assert_eq!(pick(&result, &["truncated", "outputFileLines"]), json!([true, 1200]));
}

#[test]
fn bytes_become_plain_text() {
    let lab = Lab::new(&json!({"resultFormat": "json"}));
    let result = lab.client().shell(r"printf '\033[31mred\033[0m\r\n\326\320'").json();
    assert_eq!(pick(&result, &["stdout", "nonUtf8"]), json!(["red\n\\xd6\\xd0", true]));
}

#[test]
fn the_output_limit_is_an_error_with_the_start_of_the_output() {
    let lab = Lab::new(&json!({"maxOutputBytes": 1000, "onTimeout": "kill"}));
    let error = lab.client().shell("seq 100000000").error("OUTPUT_LIMIT_EXCEEDED");
    assert_eq!(pick(&error, &["status", "partial"]), json!(["output_limit", true]));
    assert!(error["stdout"].as_str().unwrap().starts_with("1\n2\n"));
}

#[test]
fn memory_does_not_grow_with_output() {
    let lab = Lab::new(
        &json!({"maxOutputBytes": 1_000_000_000, "redactSecrets": false, "resultFormat": "json"}),
    );
    let mut client = lab.client();
    client.shell("true").ok();
    let before = client.0.process.memory_mib("VmHWM");
    let result = client
        .execute(&json!({"cmdString": "head -c 64000000 /dev/zero", "timeout": 600_000}))
        .json();
    assert_eq!(result["outputFileBytes"], 64_000_000);
    let growth = client.0.process.memory_mib("VmHWM") - before;
    assert!(growth < 32.0, "{growth} MiB");
}

#[test]
fn errors_listings_and_job_logs_are_masked_too() {
    let lab = Lab::new(&json!({"commandBlacklist": ["^curl"]}));
    let mut client = lab.client();
    let mut seen = client.shell(&format!("curl {TOKEN}")).refused();
    seen += &client
        .execute(
            &json!({"cmdString": format!("echo {TOKEN}"), "background": true, "sessionName": "j"}),
        )
        .ok();
    seen += &client.read_until("j", "exitCode=0");
    seen += &client.session("read", "j", &json!({"offset": 10})).ok();
    seen += &client.session("read", "j", &json!({"offset": 0, "maxBytes": 30})).ok();
    seen += &client.call("list-servers", &json!({})).ok();
    seen += &json!(lab.audit()).to_string();
    assert!(seen.contains("[REDACTED:credential]") && !seen.contains(&TOKEN[12..24]), "{seen}");
}
