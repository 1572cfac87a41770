//! What earlier releases stored opens whole. Each folder in `stored/` was written by the release of that format version.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{User, bash, with};

fn user_of(version: &str) -> User {
    let user = User::default();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/control/stored").join(version);
    for file in walkdir::WalkDir::new(&stored).into_iter().map(Result::unwrap) {
        if file.path().is_file() {
            // Requests expire after an hour, so their times are moved to 2249.
            let text = fs::read_to_string(file.path())
                .unwrap()
                .replace(r#""expires":1"#, r#""expires":8"#);
            let name = file.path().strip_prefix(&stored).unwrap();
            user.sandbox.write(user.path("").join(name), text);
        }
    }
    user
}

#[test]
fn version_1_opens_whole() {
    let user = user_of("v1");
    let ignored =
        "These have no effect: rule `greeting` (moment turn_start), `builtins.task-frame`.";
    assert!(user.output(&["config", "check"]).ends_with(ignored));

    let status: Value = user.output(&["status", "--json"]).parse().unwrap();
    let session = &status["session"];
    assert_eq!(
        json!([session["id"], session["callsUsed"], session["blocks"], status["pendingApprovals"]]),
        json!(["s1", 4, 2, 2])
    );
    let trace = user.output(&["trace"]);
    assert!(trace.contains("editor") && trace.contains("release"), "{trace}");

    user.approve("FH7RGX");
    let call = |command| user.hook("PreToolUse", with(bash(command), "cwd", "/srv/project"));
    assert_eq!(call("echo release").mark(), '.');
    assert!(call("ls").text().contains("The budget of 5 tool calls"));

    let mut server = Server::start(&user);
    let servers = server.call("list-servers", &json!({})).0;
    assert!(
        servers.contains("web | deploy@127.0.0.1:1 | aliases=www") && servers.contains("uptime"),
        "{servers}"
    );
    let reboot = json!({"cmdString": "reboot", "connectionName": "www"});
    assert!(server.call("execute-command", &reboot).reason().contains("commandBlacklist"));
    assert_eq!(user.output(&["audit", "verify"]), "The audit log is intact: 11 records.");
}
