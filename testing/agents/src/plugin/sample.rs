use std::path::Path;

use serde_json::{Value, json};

/// An event as the plugin of `host` sends it, about a shell call of `command`.
///
/// `moment` is `start`, `input`, `call`, `result` or `turn_end`, and `text` is that moment's prompt,
/// output or reply.
pub fn sample_event(
    host: &str,
    moment: &str,
    session: &str,
    cwd: &Path,
    call_id: &str,
    command: &str,
    text: &str,
) -> Value {
    let sample = Sample { session, cwd, call_id, arguments: json!({"command": command}), text };
    match host {
        "dsh" => sample.dsh(moment),
        "pi" => sample.pi(moment),
        "opencode" => sample.opencode(moment),
        _ => panic!("{host} has no plugin"),
    }
}

struct Sample<'a> {
    session: &'a str,
    cwd: &'a Path,
    call_id: &'a str,
    arguments: Value,
    text: &'a str,
}

impl Sample<'_> {
    fn content(&self) -> Value {
        json!([{"type": "text", "text": self.text}])
    }

    fn dsh(&self, moment: &str) -> Value {
        let agent = json!({"id": self.session, "session": {"header": {"cwd": self.cwd}}});
        let exec = json!({"agent": agent, "callId": self.call_id, "name": "bash", "arguments": self.arguments});
        let message = json!({"source": {"kind": "user"}, "content": self.content()});
        let value = json!({"exitCode": 0, "stdout": {"text": self.text}, "stderr": {"text": ""}});
        let result = json!({"isError": false, "content": self.content(), "value": value});
        let (event, payload) = match moment {
            "start" => ("agent/session-start", json!({"agent": agent})),
            "input" => ("agent/pre-step", json!({"agent": agent, "messages": [message]})),
            "call" => ("tools/pre-execute", exec),
            "result" => ("tools/post-execute", json!({"exec": exec, "result": result})),
            "turn_end" => ("agent/turn-stopping", json!({"agent": agent, "message": message})),
            _ => panic!("{moment} is no moment"),
        };
        json!({"event": event, "payload": payload})
    }

    fn pi(&self, moment: &str) -> Value {
        let mut call =
            json!({"toolName": "bash", "toolCallId": self.call_id, "input": self.arguments});
        let (event, payload) = match moment {
            "start" => ("session_start", json!({})),
            "input" => ("input", json!({"text": self.text, "source": "interactive"})),
            "call" => ("tool_call", call),
            "result" => {
                call["content"] = self.content();
                call["structuredContent"] = json!({"output": self.text, "exit_code": 0});
                ("tool_result", call)
            }
            "turn_end" => ("agent_before_settle", json!({"message": {"content": self.content()}})),
            _ => panic!("{moment} is no moment"),
        };
        json!({"event": event, "payload": payload, "ctx": {"sessionId": self.session, "cwd": self.cwd}})
    }

    fn opencode(&self, moment: &str) -> Value {
        let metadata = json!({"output": self.text, "exit": 0});
        let (hook, output) = match moment {
            "start" => ("session.created", json!({})),
            "input" => ("chat.message", json!({"parts": self.content()})),
            "call" => ("tool.execute.before", json!({"args": self.arguments})),
            "result" => ("tool.execute.after", json!({"output": self.text, "metadata": metadata})),
            "turn_end" => ("session.idle", json!({"text": self.text})),
            _ => panic!("{moment} is no moment"),
        };
        let input = json!({"sessionID": self.session, "callID": self.call_id, "tool": "bash", "args": self.arguments});
        json!({"hook": hook, "input": input, "output": output, "directory": self.cwd})
    }
}
