//! What no single host's protocol shows: lines of sub-agents, and replay.

use std::fs;

use handrail_core::{Abilities, Action, Consent, Event, Session, Stage, Tool, ToolCall};
use handrail_runtime::{Paths, Runtime};
use serde_json::json;
use tempfile::TempDir;

fn runtime(config: &str) -> (TempDir, Runtime) {
    let home = tempfile::tempdir().unwrap();
    let paths = Paths::under(home.path());
    fs::write(&paths.config, config).unwrap();
    (home, Runtime::at(paths).unwrap())
}

fn remote_call(id: &str, parent: Option<&str>, command: &str) -> Event {
    let tool = Tool::Mcp { server: "ssh".into(), tool: "execute-command".into() };
    let arguments = json!({ "cmdString": command, "connectionName": "web" });
    Event {
        host: "test",
        session: Session { id: id.into(), parent: parent.map(Into::into), agent: None },
        cwd: None,
        abilities: Abilities { consent: Consent::Askable, ..Abilities::default() },
        stage: Stage::Call(ToolCall {
            id: None,
            name: "ssh_execute-command".into(),
            arguments,
            tool,
        }),
    }
}

#[test]
fn descendants_draw_on_the_first_sessions_budget() {
    let (_home, runtime) = runtime("budget.maxCalls = 3");
    let line = [
        ("root", None),
        ("child", Some("root")),
        ("grandchild", Some("child")),
        ("other-child", Some("root")),
        ("stranger", None),
    ];
    let actions = line.map(|(id, parent)| runtime.decide(&remote_call(id, parent, "ls")).action);
    assert_eq!(actions, [None, None, Some(Action::Warn), Some(Action::Confirm), None]);
}

#[test]
fn replay_shows_stops_and_writes_nothing() {
    let (_home, runtime) = runtime("mode = 'observe'\nrepeat.threshold = 2");
    let replay = runtime.replay();
    assert_eq!(
        [(); 3].map(|()| replay.decide(&remote_call("a", None, "ls")).action),
        [None, None, Some(Action::Block)]
    );
    assert!(!runtime.paths().state.exists());
}
