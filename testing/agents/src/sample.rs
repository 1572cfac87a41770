use std::path::Path;

use serde_json::{Value, json};

use crate::plugin;

/// The makings of hook events about a shell call, for any host and without running one.
#[derive(Debug, Clone, Copy)]
pub struct Sample<'a> {
    /// The host, by its name on the command line.
    pub host: &'a str,
    /// The session's id.
    pub session: &'a str,
    /// The working folder.
    pub cwd: &'a Path,
    /// The call's id.
    pub call_id: &'a str,
    /// The call's command line.
    pub command: &'a str,
    /// The prompt, the output or the reply.
    pub text: &'a str,
}

impl Sample<'_> {
    /// The moments that there are events for.
    pub const MOMENTS: [&'static str; 5] = ["start", "input", "call", "result", "turn_end"];

    /// The event at one of [`Self::MOMENTS`].
    pub fn event(&self, moment: &str) -> Value {
        let Self { host, session, cwd, call_id, command, text } = *self;
        let claude_names =
            ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];
        let (names, tool, reply_key, response) = match host {
            "claude" => (
                claude_names,
                "Bash",
                "last_assistant_message",
                json!({"stdout": text, "stderr": ""}),
            ),
            "codex" => (claude_names, "Bash", "last_assistant_message", json!(text)),
            "gemini" => (
                ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"],
                "run_shell_command",
                "prompt_response",
                json!({"llmContent": format!("Output: {text}"), "returnDisplay": text}),
            ),
            "copilot" => (
                claude_names,
                "Bash",
                "last_assistant_message",
                json!({"result_type": "success", "text_result_for_llm": text}),
            ),
            "grok" => (
                claude_names,
                "run_terminal_command",
                "lastAssistantMessage",
                json!({"type": "Bash", "output": text.as_bytes(), "output_for_prompt": text, "exit_code": 0}),
            ),
            "qwen" => (
                claude_names,
                "run_shell_command",
                "last_assistant_message",
                json!({"llmContent": text}),
            ),
            "kimi" => (claude_names, "Bash", "response_text", json!(text)),
            "cursor" => (
                ["sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"],
                "Shell",
                "text",
                json!(json!({"output": text}).to_string()),
            ),
            _ => return plugin::sample_event(host, moment, session, cwd, call_id, command, text),
        };
        let index = Self::MOMENTS.iter().position(|known| *known == moment).expect("a moment");
        let mut event = json!({"session_id": session, "cwd": cwd, "hook_event_name": names[index]});
        if matches!(moment, "call" | "result") {
            event["tool_name"] = tool.into();
            event["tool_input"] = json!({"command": command});
            if !matches!(host, "gemini" | "copilot") {
                event["tool_use_id"] = call_id.into();
            }
        }
        let result_key = match host {
            "copilot" => "tool_result",
            "kimi" | "cursor" => "tool_output",
            _ => "tool_response",
        };
        match moment {
            "input" => event["prompt"] = text.into(),
            "result" => event[result_key] = response,
            "turn_end" => event[reply_key] = text.into(),
            _ => {}
        }
        event
    }
}
