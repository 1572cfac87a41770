//! What an operator does all day: long builds, daemons, logs and ports.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::lab::{Lab, Reply, TOKEN, eventually, pick};

const GATE: &str = "until [ -e go ]; do sleep 0.05; done";

fn json_lab(settings: &Value) -> Lab {
    Lab::new(&crate::lab::merged(&json!({"resultFormat": "json"}), settings))
}

/// A server on loopback that greets each client, and its port.
pub fn greeter() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client.write_all(b"hello");
        }
    });
    port
}

#[test]
fn an_unknown_parameter_runs_nothing() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let message = client.execute(&json!({"cmdString": "touch ran", "cwd": "/tmp"})).refused();
    assert!(message.contains("`cwd` (use `directory`)"), "{message}");
    assert_eq!(lab.sshd.logins(), 0);
    let legacy =
        json!({"cmdString": "echo hi", "pty": false, "lintMode": "off", "keepAlive": true});
    assert_eq!(client.execute(&legacy).ok(), "hi\n[exit code] 0");
}

#[test]
fn a_session_whose_shell_died_refuses_one_command() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    client.session("open", "s", &json!({})).ok();
    let mut run = |text: &str| client.execute(&json!({"sessionName": "s", "cmdString": text}));
    run("set -e; export TARGET=staging").ok();
    assert_eq!(run("false").ok(), "[exit code] 1");
    let deploy = "echo ${TARGET:-production}";
    assert_eq!(run(deploy).error("SESSION_STATE_LOST")["retriable"], false);
    assert_eq!(run(deploy).ok(), "production\n[exit code] 0");
}

#[test]
fn a_slow_command_is_handed_over_whatever_its_timeout_and_shows_no_part_of_a_secret() {
    let lab = json_lab(&json!({"handOverMs": 2000}));
    let mut client = lab.client();
    eventually(|| client.shell("true").json()["status"] == "ok");
    let (start, end) = TOKEN.split_at(20);
    let text = format!("printf 'got {start}'; {GATE}; echo {end}; exit 4");
    let result = client.execute(&json!({"cmdString": text, "timeout": 600_000})).json();
    assert_eq!(result["status"], "running");
    assert!(!result["stdout"].as_str().unwrap().contains(start), "{result}");

    std::fs::write(lab.remote("go"), "").unwrap();
    let name = result["sessionName"].as_str().unwrap();
    eventually(|| {
        client.session("read", name, &json!({"waitFor": "exit"})).json()["exitCode"] == 4
    });
}

#[test]
fn a_call_that_the_client_timed_out_leaves_a_session() {
    let lab = json_lab(&json!({}));
    let mut client = lab.client();
    let text = format!("echo step1; touch begun; {GATE}; echo step2");
    let id = client.start("execute-command", &json!({"cmdString": text}));
    eventually(|| lab.remote("begun").exists());
    let params =
        json!({"requestId": id, "reason": "McpError: MCP error -32001: Request timed out"});
    client
        .0
        .send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));

    let mut sessions = Value::Null;
    eventually(|| {
        sessions = client.call("session", &json!({"action": "list"})).json();
        sessions[0]["running"] == true
    });
    std::fs::write(lab.remote("go"), "").unwrap();
    let name = sessions[0]["name"].as_str().unwrap();
    let page = client.session("read", name, &json!({"waitFor": "exit"})).json();
    assert_eq!(pick(&page, &["output", "exitCode"]), json!(["step1\nstep2\n", 0]));
}

#[test]
fn a_daemon_is_named_and_outlives_the_client() {
    let lab = json_lab(&json!({}));
    let mut client = lab.client();
    let script = format!("nohup sh -c '{GATE}; echo log; touch survived' &\necho started");
    std::fs::write(lab.remote("start"), script).unwrap();
    let result = client.shell("sh start").json();
    assert_eq!(pick(&result, &["status", "stdout"]), json!(["ok", "started\n"]));
    assert!(result["guidance"].as_str().unwrap().contains("runs on"), "{result}");

    let server = &mut client.0.process.0;
    drop(server.stdin.take());
    eventually(|| server.try_wait().unwrap().is_some());
    std::fs::write(lab.remote("go"), "").unwrap();
    eventually(|| lab.remote("survived").exists());
}

#[test]
fn one_read_waits_for_a_coloured_line_and_one_for_the_end() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let text = format!(r"seq 9; printf 'port \033[1m80\033[0m\r\n'; {GATE}; seq 5000; exit 2");
    client.execute(&json!({"cmdString": text, "background": true, "sessionName": "j"})).ok();
    let ready = client.session("read", "j", &json!({"waitFor": r"^port \d+$"})).ok();
    assert!(ready.contains("running=true") && ready.contains(" matched=true\n"), "{ready}");

    std::fs::write(lab.remote("go"), "").unwrap();
    assert_eq!(
        client.session("read", "j", &json!({"waitFor": "exit", "maxBytes": 12})).ok(),
        "session=j running=false totalBytes=23928 offset=23928 exitCode=2\n\n\
         [23883 earlier bytes skipped; offset=35 reads them]\n4999\n5000\n"
    );
    assert!(client.session("read", "j", &json!({"waitFor": "("})).refused().contains("`waitFor`"));
}

#[test]
fn a_call_can_ask_for_more_output() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let log = "seq -f '%070g' 125";
    assert!(client.shell(log).ok().contains("maxBytes shows more"));
    let whole = client.execute(&json!({"cmdString": log, "maxBytes": 10_000})).ok();
    assert_eq!(whole.lines().count(), 126);
}

#[test]
fn a_short_sudo_password_is_not_given_away_by_masking() {
    let lab = Lab::new(&json!({"sudoPassword": "deploy"}));
    assert_eq!(lab.client().shell("echo /srv/deploy/app").ok(), "/srv/deploy/app\n[exit code] 0");
}

#[test]
fn a_port_is_forwarded_listed_audited_and_closed() {
    let lab = Lab::new(&json!({}));
    let mut client = lab.client();
    let port = greeter();
    let opened = client.call("session", &json!({"action": "forward", "remotePort": port})).ok();
    let info: Value = serde_json::from_str(opened.lines().last().unwrap()).unwrap();
    let local = format!("127.0.0.1:{}", info["localPort"]);
    let mut greeting = String::new();
    TcpStream::connect(&local).unwrap().read_to_string(&mut greeting).unwrap();
    assert_eq!(greeting, "hello");

    let listed = client.call("list-servers", &json!({})).ok();
    assert!(listed.contains(&format!("forward={local} to localhost:{port}")), "{listed}");
    assert_eq!(lab.audit()[0]["subject"], format!("forward a local port to localhost:{port}"));
    client.session("close", info["name"].as_str().unwrap(), &json!({})).ok();
    TcpListener::bind(&local).unwrap();
}

#[test]
fn a_port_closes_when_the_settings_no_longer_allow_it() {
    for (name, settings) in
        [("other", json!({})), ("default", json!({"commandWhitelist": ["^ls"]}))]
    {
        let lab = Lab::new(&json!({}));
        let mut client = lab.client();
        let opened =
            client.call("session", &json!({"action": "forward", "remotePort": greeter()})).ok();
        let info: Value = serde_json::from_str(opened.lines().last().unwrap()).unwrap();
        let local = format!("127.0.0.1:{}", info["localPort"]);

        lab.configure(&json!({name: lab.connection(&settings)}));
        client.call("list-servers", &json!({})).ok();
        eventually(|| TcpStream::connect(&local).is_err());
    }
}

#[test]
fn a_hosts_settings_limit_where_a_port_leads() {
    let port = greeter();
    // It leads to the same listener, but is not a name that the guard knows for loopback.
    let by_name = json!({"action": "forward", "remoteHost": "127.1", "remotePort": port});
    let forward =
        |settings: Value| -> Reply { Lab::new(&settings).client().call("session", &by_name) };
    assert!(forward(json!({})).refused().contains("allowedForwards"));
    assert!(
        forward(json!({"allowedForwards": [format!("127.1:{port}")]}))
            .ok()
            .starts_with("Forwarding")
    );
    let listed = json!({"allowedForwards": ["127.1"], "commandWhitelist": ["^ls "]});
    assert!(forward(listed).refused().contains("commandWhitelist"));
}
