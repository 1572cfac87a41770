//! The HTTP transport and its daemon.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;
use test_support::run;

use crate::client::{HttpSession, Listening, PATIENCE, initialize_params};
use crate::lab::{Lab, Reply, call_params, eventually};

/// The status of the response to a POST with these headers.
fn status(server: &Listening, path: &str, headers: &[&str], body: &str) -> u16 {
    let mut stream = TcpStream::connect(server.origin.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let head = format!(
        "POST {path} HTTP/1.1\r\n{}\r\nContent-Length: {}",
        headers.join("\r\n"),
        body.len()
    );
    // A server may rightly refuse before it has read everything.
    let _ = stream.write_all(
        format!("{head}\r\nAccept: application/json, text/event-stream\r\n\r\n{body}").as_bytes(),
    );
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

fn says(lab: &Lab, words: &[&str]) -> String {
    let result = run(&mut lab.command(words), "");
    assert_eq!(result.code, Some(0), "{}", result.stderr);
    result.stdout.trim_end().to_owned()
}

#[test]
fn only_token_holders_on_this_machines_names_get_in() {
    let lab = Lab::new(&json!({}));
    let server = Listening::spawn(&mut lab.command(&["start"]));
    let token = format!("Authorization: Bearer {}", says(&lab, &["token"]));
    let (host, json) = ("Host: localhost", "Content-Type: application/json");
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize_params(&json!({}))}).to_string();
    let padding = format!("X-Padding: {}", "a".repeat(17 << 10));
    let statuses = [
        status(&server, "/mcp", &[host, json, &token], &hello),
        status(&server, "/mcp", &[host, json], &hello),
        status(&server, "/mcp", &[host, json, "Authorization: Bearer wrong"], &hello),
        status(&server, "/mcp", &["Host: site.example", json, &token], &hello),
        status(&server, "/mcp", &[host, json, &token, "Origin: https://site.example"], &hello),
        status(&server, "/mcp", &[host, json, &token, &padding], &hello),
        status(&server, "/mcp", &[host, json, &token], &" ".repeat((4 << 20) + 1)),
        status(&server, "/__admin/shutdown", &[host, json], "{}"),
        status(&server, "/__admin/refcount", &[host, &token], r#"{"delta":-1}"#),
        status(&server, "/", &[host, json, &token], &hello),
    ];
    assert_eq!(statuses, [200, 401, 401, 403, 403, 431, 413, 401, 405, 404]);
}

#[test]
fn clients_share_connections_and_sessions() {
    let lab = Lab::new(&json!({}));
    let server =
        Listening::spawn(lab.command(&["--transport", "http"]).env("SSH_MCP_HTTP_TOKEN", "chosen"));
    let call = |tool, arguments| {
        Reply::from(
            &HttpSession::open(&server, "chosen")
                .request("tools/call", &call_params(tool, &arguments)),
        )
    };
    call("session", json!({"action": "open", "sessionName": "s"})).ok();
    assert_eq!(
        call("execute-command", json!({"cmdString": "echo hi", "sessionName": "s"})).ok(),
        "hi\n[exit code] 0"
    );
    assert_eq!(lab.sshd.logins(), 1);
    assert_eq!(
        status(
            &server,
            "/__admin/status",
            &["Host: localhost", "Authorization: Bearer chosen"],
            ""
        ),
        404
    );
}

#[test]
fn the_daemon_exits_with_its_last_user() {
    let lab = Lab::new(&json!({}));
    assert_eq!(says(&lab, &["status"]), "server status: stopped");
    let mut server = Listening::spawn(&mut lab.command(&["start"]));
    let address = server.origin.trim_start_matches("http://");
    let running = |users| {
        format!(
            "server status: running (port {}, refcount {users})",
            address.rsplit(':').next().unwrap()
        )
    };
    assert_eq!(says(&lab, &["start", "--http-addr", address]), running(2));
    assert_eq!(says(&lab, &["stop"]), running(1));
    assert_eq!(says(&lab, &["status"]), running(1));
    assert_eq!(says(&lab, &["stop"]), "server status: stopped");
    eventually(|| server.process.0.try_wait().unwrap().is_some_and(|status| status.success()));
}

#[test]
fn kill_ends_even_a_frozen_daemon() {
    let lab = Lab::new(&json!({}));
    let mut server = Listening::spawn(&mut lab.command(&["start"]));
    let freeze = format!("kill -STOP {}", server.process.0.id());
    assert_eq!(run(lab.sandbox.command("sh").args(["-c", &freeze]), "").code, Some(0));
    assert_eq!(says(&lab, &["kill"]), "server status: stopped");
    eventually(|| server.process.0.try_wait().unwrap().is_some());
}

#[test]
fn an_open_address_needs_a_token_of_the_users_own() {
    let lab = Lab::new(&json!({}));
    let refused = run(&mut lab.command(&["--transport", "http", "--http-addr", ":0"]), "");
    assert_eq!(refused.code, Some(1));
    assert!(refused.stderr.contains("SSH_MCP_HTTP_TOKEN"), "{}", refused.stderr);
}
