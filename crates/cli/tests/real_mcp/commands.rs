//! The forms of `execute-command`, and of its results.

use serde_json::json;
use test_sshd::{ONE_TIME_CODES, PASSWORD, Sshd};

use crate::lab::{Lab, call_params, pick};

#[test]
fn any_exit_code_is_a_result() {
    let lab = Lab::new(&json!({}));
    lab.configure(&json!({"lab": lab.connection(&json!({})), "json": lab.connection(&json!({"resultFormat": "json"}))}));
    let mut client = lab.client();
    let command = "echo '<out>'; echo err >&2; exit 3";
    assert_eq!(client.shell(command).ok(), "<out>\n[stderr]\nerr\n[exit code] 3");
    assert_eq!(
        client.execute(&json!({"cmdString": command, "connectionName": "json", "pty": true, "timeout": 1e30})).json(),
        json!({"stdout": "<out>\n", "stderr": "err\n", "exitCode": 3, "status": "exited", "replaySafe": true})
    );
}

#[test]
fn arguments_input_and_directory_stay_text() {
    let lab = Lab::new(&json!({}));
    let folder = lab.remote("it's $here");
    std::fs::create_dir(&folder).unwrap();
    let mut client = lab.client();
    let argv = json!({"cmdString": "printf", "args": ["%s|", "a b", "$(id)", "it's", "", "; rm -rf /nowhere"]});
    assert_eq!(client.execute(&argv).ok(), "a b|$(id)|it's||; rm -rf /nowhere|\n[exit code] 0");
    assert_eq!(
        client.execute(&json!({"cmdString": "cat", "stdin": "EOF\n$x 中"})).ok(),
        "EOF\n$x 中\n[exit code] 0"
    );
    let pwd = client.execute(&json!({"cmdString": "pwd # note", "directory": folder})).ok();
    assert_eq!(pwd, format!("{}\n[exit code] 0", folder.display()));
    let missing =
        client.execute(&json!({"cmdString": "true; touch ~/ran", "directory": "nowhere"}));
    assert!(
        !missing.text.contains("[exit code] 0") && !lab.remote("ran").exists(),
        "{}",
        missing.text
    );
}

#[test]
fn a_script_saved_on_windows_runs_and_is_cleaned_up() {
    let lab = Lab::new(&json!({"resultFormat": "json"}));
    lab.sandbox.write("job.sh", "\u{feff}#!/bin/bash\r\n[[ a == a ]] && echo yes\r\nexit 7\r\n");
    let result = lab.client().execute(&json!({"scriptFile": "job.sh"})).json();
    assert_eq!(pick(&result, &["stdout", "exitCode"]), json!(["yes\n", 7]));
    let script = &result["scriptFile"];
    assert_eq!(
        pick(script, &["interpreter", "bytes", "cleanup", "shebang"]),
        json!(["/bin/bash", 44, true, "#!/bin/bash"])
    );
    let listing = lab
        .client()
        .execute(&json!({"cmdString": "test", "args": ["-e", script["remotePath"]]}))
        .json();
    assert_eq!(listing["exitCode"], 1);
}

#[test]
fn bad_calls_name_their_cause_and_never_connect() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.write("blank.sh", " \n");
    lab.sandbox.write("../outside.sh", "true");
    let mut client = lab.client();
    let calls = [
        json!({}),
        json!({"cmdString": "true", "scriptFile": "a.sh"}),
        json!({"cmdString": "echo", "args": [1]}),
        json!({"cmdString": "echo \u{0}"}),
        json!({"cmdString": "true", "directory": 5}),
        json!({"cmdString": "true", "connectionName": null}),
        json!({"cmdString": "true", "connectionName": "127.0.0.1"}),
        json!({"cmdString": "true", "sessionName": "none"}),
        json!({"scriptFile": "blank.sh"}),
        json!({"scriptFile": "missing.sh"}),
        json!({"scriptFile": "."}),
    ];
    let replies = calls.map(|arguments| client.execute(&arguments));
    assert!(replies.iter().all(|reply| reply.is_error));
    insta::assert_snapshot!(lab.steady(&replies.map(|reply| reply.text).join("\n")));
    client.execute(&json!({"scriptFile": "../outside.sh"})).error("LOCAL_PATH_NOT_ALLOWED");
    assert_eq!(lab.sshd.logins(), 0);
}

#[test]
fn a_call_that_names_no_host_is_told_which_it_reached() {
    let lab = Lab::new(&json!({}));
    lab.configure(&json!({"default": lab.connection(&json!({"aliases": "a,b"}))}));
    let mut client = lab.client();
    let text = client.execute(&json!({"cmdString": "echo hi", "connectionName": null})).ok();
    assert_eq!(
        lab.steady(&text),
        "connection=default host=127.0.0.1 port=PORT aliases=a,b\n\nhi\n[exit code] 0"
    );
    let error = client.execute(&json!({"connectionName": null})).error("COMMAND_VALIDATION_FAILED");
    assert_eq!(
        pick(&error, &["connection", "port", "aliases"]),
        json!(["default", lab.sshd.port(), ["a", "b"]])
    );
}

#[test]
fn a_hundred_parallel_commands_all_succeed() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let mut expected: Vec<String> =
        (0..100).map(|number| format!("{number}\n[exit code] 0")).collect();
    for number in 0..100 {
        client.start("execute-command", &json!({"cmdString": format!("sleep 0.3; echo {number}")}));
    }
    let mut replies: Vec<String> = (0..100).map(|_| client.reply().ok()).collect();
    replies.sort();
    expected.sort();
    assert_eq!(replies, expected);
}

#[test]
fn a_running_command_reports_progress() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let mut params = call_params(
        "execute-command",
        &json!({"cmdString": "until [ -e go ]; do sleep 0.1; done"}),
    );
    params["_meta"] = json!({"progressToken": "p"});
    client.0.start("tools/call", &params);
    let notes = [client.0.receive(), client.0.receive()].map(|note| note["params"].clone());
    assert!(notes.iter().all(|note| note["progressToken"] == "p"), "{notes:?}");
    assert!(notes[0]["progress"].as_f64() < notes[1]["progress"].as_f64());
    std::fs::write(lab.remote("go"), "").unwrap();
}

#[test]
fn a_gateway_shell_runs_commands_through_its_template() {
    let lab = Lab::new(
        &json!({"transportMode": "shell", "commandTemplate": "env ROLE=app sh -c <quotedCommand>"}),
    );
    let mut client = lab.client();
    assert_eq!(client.shell("echo \"$ROLE's\"; exit 2").ok(), "app's\n[exit code] 2");
    client.session("open", "s", &json!({})).error("UNSUPPORTED_IN_SHELL_MODE");
}

#[test]
fn a_one_time_code_is_asked_of_the_person() {
    let settings = json!({"privateKey": null, "password": PASSWORD, "tryKeyboard": true});
    let lab = Lab::with(Sshd::builder().one_time_code().start(), &settings);
    let mut client = lab.attended_client();
    client.start("execute-command", &json!({"cmdString": "echo in"}));
    let form =
        client.answer(&json!({"action": "accept", "content": {"answer_0": ONE_TIME_CODES[0]}}));
    assert!(
        form["requestedSchema"]["properties"]["answer_0"]["title"]
            .as_str()
            .unwrap()
            .contains("One-time"),
        "{form}"
    );
    assert_eq!(client.reply().ok(), "in\n[exit code] 0");
}

#[test]
fn the_sudo_password_is_used_and_never_shown() {
    let lab = Lab::with(Sshd::builder().unprivileged().start(), &json!({"sudoPassword": PASSWORD}));
    std::fs::write(lab.remote("note"), PASSWORD).unwrap();
    let mut client = lab.client();
    assert_eq!(client.shell("sudo id -un").ok(), "root\n[exit code] 0");
    assert_eq!(client.shell("cat note").ok(), "*".repeat(PASSWORD.len()) + "\n[exit code] 0");
    client.shell(&format!("true \"{PASSWORD}\"")).ok();
    assert!(!json!(lab.audit()).to_string().contains("battery"));
}
