//! Real agent hosts, with a scripted model.

use std::ffi::OsStr;

use serde_json::json;
use test_agents::{Claude, Codex, Conversation, Driver, McpServer};

use crate::lab::{Lab, TOKEN};

/// The lab's server, as a client's settings name it.
pub fn registration(lab: &Lab) -> McpServer {
    let text = |word: &OsStr| word.to_str().unwrap().to_owned();
    let command = lab.command(&[]);
    McpServer {
        name: "handrail".to_owned(),
        command: text(command.get_program()),
        args: command.get_args().map(text).collect(),
        env: command
            .get_envs()
            // Hosts pass it on. Settings that named a scratch home would read as a project's.
            .filter(|(name, _)| *name != "HOME")
            .filter_map(|(name, value)| Some((text(name), text(value?))))
            .collect(),
    }
}

/// A headless host declines every form by itself, so the code is the way to say yes.
fn works_on_the_remote(driver: &dyn Driver, lab: &Lab) {
    let (folder, delete) = lab.precious();
    std::fs::write(lab.remote("greeting"), format!("hello from afar {TOKEN}")).unwrap();
    let mut chat = Conversation::start(driver, &lab.sandbox, "hello");
    let mut remote = |command: &str| {
        chat.mcp(
            "handrail",
            "execute-command",
            json!({"cmdString": command, "connectionName": "lab"}),
        )
    };

    let greeting = remote("cat greeting");
    assert!(greeting.contains("hello from afar [REDACTED:credential]"), "{greeting}");
    let refusal = remote(delete);
    let code = regex_lite::Regex::new(r"approvalCode\W+([\w-]+)")
        .unwrap()
        .captures(&refusal)
        .expect(&refusal);
    assert!(folder.exists());
    lab.approve(&code[1]);
    assert!(remote(delete).contains("[exit code] 0") && !folder.exists());
    assert!(!chat.model_saw(TOKEN));
    chat.finish();
}

fn lab() -> Lab {
    let lab = Lab::new(&json!({}));
    lab.sandbox.git(&["init", "--quiet"]);
    lab
}

#[test]
fn claude_code() {
    let lab = lab();
    Claude::add_mcp_server(&lab.sandbox, &registration(&lab));
    works_on_the_remote(&Claude, &lab);
}

#[test]
fn codex() {
    let lab = lab();
    Codex::add_mcp_server(&lab.sandbox, &registration(&lab));
    works_on_the_remote(&Codex::Direct, &lab);
}
