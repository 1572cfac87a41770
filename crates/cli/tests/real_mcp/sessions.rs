//! Interactive sessions and background jobs.

use std::fs;

use serde_json::json;

use crate::lab::{Lab, pick};

#[test]
fn a_session_keeps_its_folder_and_variables() {
    let lab = Lab::new(&json!({}));
    fs::create_dir(lab.remote("app")).unwrap();
    let mut client = lab.client();
    let mut transcript = vec![client.session("open", "s", &json!({"directory": "app"})).ok()];
    client.execute(&json!({"cmdString": "NAME=kept", "sessionName": "s"})).ok();
    transcript.push(client.execute(&json!({"cmdString": "echo $NAME; pwd", "sessionName": "s", "connectionName": null})).ok());
    transcript.push(client.call("session", &json!({"action": "list"})).ok());
    transcript.push(client.session("close", "s", &json!({})).ok());
    transcript.push(client.session("close", "s", &json!({})).ok());
    transcript.push(client.call("session", &json!({"action": "list"})).ok());
    insta::assert_snapshot!(lab.steady(&transcript.join("\n=====\n")));
}

#[test]
fn a_job_is_described_truly_and_without_any_part_of_a_secret() {
    let token = concat!("ghp_", "R7mK2pQ9xL4vT8nB3cY6wZ1sD5fG0hJaE2uI");
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let command = format!("sleep 30; : {} {token}", "x".repeat(175));
    let job = json!({"cmdString": command, "background": true, "sessionName": "web", "timeout": 9});
    let started = client.execute(&job).ok();
    assert!(started.contains("`timeout` does not apply") && !started.contains("ghp_"), "{started}");
    assert!(client.session("close", "Web", &json!({})).ok().ends_with("Still open: web"));
    client.session("close", "web", &json!({})).ok();
}

#[test]
fn a_prompt_in_a_session_can_be_answered() {
    let lab = Lab::new(&json!({"resultFormat": "json"}));
    let mut client = lab.client();
    client.session("open", "s", &json!({})).ok();
    let asked = client.execute(&json!({"cmdString": "read -p 'Go on? ' reply; echo \"got $reply\"", "sessionName": "s"})).json();
    assert_eq!(pick(&asked, &["status", "sessionName"]), json!(["running", "s"]));
    client.session("write", "s", &json!({"input": "yes\n"})).ok();
    assert!(client.read_until("s", "\"exitCode\": 0").contains("got yes"));
}

#[test]
fn a_job_is_read_in_pages_and_shows_its_exit_code() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let job = json!({"cmdString": "until [ -e go ]; do sleep 0.1; done; echo hello world; exit 3", "background": true, "sessionName": "j"});
    let mut transcript = vec![
        client.execute(&job).ok(),
        client.session("write", "j", &json!({"input": "world\n"})).refused(),
    ];
    fs::write(lab.remote("go"), "").unwrap();
    client.read_until("j", "exitCode=3");
    transcript.push(client.session("read", "j", &json!({"offset": 0, "maxBytes": 5})).ok());
    transcript.push(client.session("read", "j", &json!({})).ok());
    insta::assert_snapshot!(lab.steady(&transcript.join("\n=====\n")));
    client.session("close", "j", &json!({})).ok();
}

#[test]
fn a_job_outlives_the_server_and_is_read_again_by_name() {
    let lab = Lab::new(&json!({}));
    let job = json!({"cmdString": "until [ -e go ]; do sleep 0.1; done; echo done; exit 6", "background": true});
    lab.client().session("open", "build", &job).ok();
    fs::write(lab.remote("go"), "").unwrap();
    let mut client = lab.client();
    client.session("read", "build", &json!({"connectionName": null})).ok();
    client.read_until("build", "exitCode=6");
    assert!(
        client
            .session("read", "build", &json!({"offset": 0}))
            .ok()
            .ends_with("exitCode=6\n\ndone\n")
    );
    client.session("close", "build", &json!({})).ok();
}

#[test]
fn a_long_log_keeps_its_head_and_tail_and_says_so() {
    let lab = Lab::new(&json!({"backgroundLogMaxBytes": 200_000, "resultFormat": "json"}));
    let mut client = lab.client();
    client.session("open", "j", &json!({"cmdString": "seq 300000", "background": true})).ok();
    client.read_until("j", "\"exitCode\": 0");
    let page = client.session("read", "j", &json!({"offset": 0, "maxBytes": 2_000_000})).json();
    let output = page["output"].as_str().unwrap();
    assert!(
        output.starts_with("1\n2\n")
            && output.contains("dropped")
            && output.ends_with("\n300000\n")
    );
    assert_eq!(
        pick(&page, &["totalBytes", "offset", "logMaxBytes"]),
        json!([1_988_895, 1_988_895, 200_000])
    );
    client.session("close", "j", &json!({})).ok();
}

#[test]
fn a_name_in_use_is_never_silently_reused() {
    let lab = Lab::new(&json!({}));
    lab.configure(&json!({"lab": lab.connection(&json!({})), "twin": lab.connection(&json!({}))}));
    let mut client = lab.client();
    client.session("open", "j", &json!({"cmdString": "sleep 600", "background": true})).ok();
    client.session("open", "j", &json!({"cmdString": "sleep 601", "background": true})).refused();
    client.session("open", "j", &json!({})).refused();
    let refusal = client.session("close", "j", &json!({"connectionName": "twin"})).refused();
    assert_eq!(refusal, "session \"j\" is on \"lab\", not on \"twin\"");
    client.session("open", "../j", &json!({})).refused();
    client.session("read", "unknown", &json!({})).refused();
    client.session("close", "j", &json!({})).ok();
}
