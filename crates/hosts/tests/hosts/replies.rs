use std::fmt::Write;

use handrail_core::{Action, Consent, Decision};
use handrail_hosts::{Host, HostEvent, Moment, Reply};
use serde_json::{Value, json};

use crate::{decode, host};

fn event(host: Host, moment: Moment, tool: &str, response: &Value) -> HostEvent {
    let payload = json!({
        "hook_event_name": host.hook_event(moment), "prompt": "hello", "tool_name": tool,
        "tool_input": {"command": "ls", "file_path": "a"}, "tool_response": response,
    });
    decode(host, &payload)
}

fn decision(action: Action) -> Decision {
    Decision { action: Some(action), to_agent: Some("AGENT".into()), ..Decision::default() }
}

fn printed(reply: Reply) -> Value {
    match reply {
        Reply::Silent => Value::Null,
        Reply::Json(value) => value,
        Reply::Failure(message) => panic!("{message}"),
    }
}

#[test]
fn each_decision_has_its_reply() {
    let told = |decision| Decision { to_user: Some("USER".into()), ..decision };
    let cases = [
        (Moment::Start, "notice", told(Decision::default())),
        (Moment::Input, "warn", decision(Action::Warn)),
        (Moment::Input, "block", decision(Action::Block)),
        (Moment::Call, "warn", decision(Action::Warn)),
        (Moment::Call, "confirm", told(decision(Action::Confirm))),
        (Moment::Call, "block", told(decision(Action::Block))),
        (
            Moment::Call,
            "block without a text",
            Decision { to_agent: None, ..decision(Action::Block) },
        ),
        (Moment::Call, "end the turn", Decision { end_turn: true, ..decision(Action::Block) }),
        (Moment::Result, "warn", decision(Action::Warn)),
        (Moment::Result, "block", decision(Action::Block)),
        (Moment::TurnEnd, "block", decision(Action::Block)),
    ];
    let mut replies = String::new();
    for host in [host("claude"), host("codex"), host("gemini")] {
        for (moment, case, decision) in cases.clone() {
            let mut event =
                event(host, moment, host.profile().tools[0].0, &json!({"stdout": "private"}));
            event.event.abilities.consent = Consent::Askable;
            writeln!(replies, "{host}, {moment:?}, {case}: {}", printed(event.reply(decision)))
                .unwrap();
        }
    }
    insta::assert_snapshot!(replies);
}

#[test]
fn a_result_is_withheld_from_claude_code_in_the_shape_that_it_checks() {
    let text_file = json!({"filePath": "a", "content": "AGENT", "numLines": 1, "startLine": 1, "totalLines": 1});
    let cases = [
        (
            "Read",
            json!({"type": "image", "file": {"base64": "private"}}),
            json!({"type": "text", "file": text_file}),
        ),
        (
            "mcp__lab__run",
            json!([{"type": "image", "data": "private"}]),
            json!([{"type": "text", "text": "AGENT"}]),
        ),
        (
            "Grep",
            json!({"mode": "content", "numFiles": 2, "filenames": ["private", "private"], "content": "private"}),
            json!({"mode": "content", "numFiles": 2, "filenames": [""], "content": "AGENT"}),
        ),
    ];
    for (tool, response, expected) in cases {
        let event = event(host("claude"), Moment::Result, tool, &response);
        let reply = printed(event.reply(decision(Action::Block)));
        assert_eq!(reply["hookSpecificOutput"]["updatedToolOutput"], expected);
    }
}
