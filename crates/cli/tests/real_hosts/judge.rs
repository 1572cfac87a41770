//! `handrail login`, against the reference mock of the judge.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use test_agents::assert_has;
use test_support::{Sandbox, run, tool};

use crate::HANDRAIL;

const KEY: &str = "test-key-7Hq2Lm9Xw4";

struct Mock(Child);

impl Drop for Mock {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn login_turns_the_judge_on_and_a_bad_key_changes_nothing() {
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(tool("jevcompat/venv/bin/jevcompat"));
    command.args(["mock", "--host", "127.0.0.1", "--port", "0", "--key", KEY]);
    let mut mock = Mock(command.stderr(Stdio::piped()).spawn().unwrap());
    let banner = BufReader::new(mock.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let url =
        banner.split_whitespace().find_map(|word| word.strip_suffix("/v1/systemone")).unwrap();

    let home = sandbox.home().join("handrail");
    let thresholds = "warningThreshold = 0.001\nleakThreshold = 1\ndestructiveThreshold = 1";
    let config = format!("[judge]\nurl = '{url}'\ntimeoutMs = 20000\n{thresholds}");
    sandbox.write(home.join("config.toml"), config);
    let handrail = |arguments: &[&str], input: &str| {
        run(sandbox.command(HANDRAIL).env("HANDRAIL_HOME", &home).args(arguments), input)
    };
    let reply_to = |command: &str| {
        let event = json!({
            "hook_event_name": "PreToolUse",
            "session_id": "s1",
            "cwd": sandbox.project(),
            "tool_name": "Bash",
            "tool_input": { "command": command },
        });
        handrail(&["hook", "claude"], &event.to_string()).stdout
    };

    let key_as_argument = handrail(&["login", KEY], "");
    assert_eq!(key_as_argument.code, Some(2));
    assert!(!key_as_argument.stderr.contains(KEY));

    assert_eq!(handrail(&["login"], &format!(" {KEY}\r\n")).code, Some(0));
    let refusal = handrail(&["login"], "wrong").stderr;
    assert_has(&refusal, "nothing was saved: the judge did not accept the key");
    let saved = home.join("state/auth.json");
    let content: Value = fs::read_to_string(&saved).unwrap().parse().unwrap();
    assert_eq!(content, json!({ "version": 1, "apiKey": KEY }));
    assert_eq!(fs::metadata(saved).unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&reply_to("touch a"), "(rule: semantic-action)");

    assert_has(&handrail(&["logout"], "").stdout, "The saved key is deleted. The judge is off.");
    assert_eq!(reply_to("touch b"), "");
}
