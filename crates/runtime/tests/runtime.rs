//! What no single host's protocol shows: lines of sub-agents, replay, and the SSH server's approvals.

use std::fs;

use handrail_core::{Abilities, Action, Consent, Event, Session, ShellCall, Stage, Tool, ToolCall};
use handrail_runtime::{Approvals, Audit, Paths, Runtime};
use serde_json::json;
use tempfile::TempDir;

const CONFIRM_SHIP: &str = "[[rules]]\nid = 'ship'\nwhen = 'tool_call'\naction = 'confirm'\nmessage = 'Sure?'\nmatch.contains = 'ship'";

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
    assert_eq!(actions, [None, None, Some(Action::Warn), Some(Action::Block), None]);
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

#[test]
fn a_remote_approval_is_bound_to_its_connection_and_command_and_works_once() {
    let (_home, runtime) = runtime(CONFIRM_SHIP);
    let decision = runtime.check_remote(&ShellCall {
        command: "ship".into(),
        remote: Some("web".into()),
        ..ShellCall::default()
    });
    let held = runtime.hold("web", "ship", &decision.findings).unwrap();
    assert!(!runtime.redeem("web", "ship").unwrap());

    let approvals = Approvals::new(runtime.paths());
    let pending = approvals.pending().unwrap().remove(0);
    assert_eq!(
        (pending.code, pending.request.reasons),
        (held.code, vec!["Sure? (rule: ship)".to_owned()])
    );
    approvals.approve(pending.request.key).unwrap();
    let tries = [("db", "ship"), ("web", "ship it"), ("web", "ship"), ("web", "ship")];
    assert_eq!(
        tries.map(|(connection, command)| runtime.redeem(connection, command).unwrap()),
        [false, false, true, false]
    );
}

#[test]
fn the_server_does_not_ask_again_what_a_hook_has_just_asked() {
    let (_home, runtime) = runtime(CONFIRM_SHIP);
    let event = remote_call("a", None, "ship");
    assert_eq!(runtime.decide(&remote_call("a", None, "rm -rf /srv")).action, None);
    assert_eq!(runtime.decide(&event).action, Some(Action::Confirm));
    assert_eq!([(); 2].map(|()| runtime.redeem_vouched("web", "ship").unwrap()), [true, false]);

    // The person declines, and the hook later lets the same command by without asking.
    runtime.decide(&event);
    fs::write(&runtime.paths().config, "").unwrap();
    assert_eq!(Runtime::at(runtime.paths().clone()).unwrap().decide(&event).action, None);
    assert!(!runtime.redeem_vouched("web", "ship").unwrap());
}

#[test]
fn ssh_records_are_redacted_and_share_the_chain() {
    let (_home, runtime) = runtime("");
    runtime.decide(&remote_call("a", None, "ls"));
    runtime
        .record("ssh", json!({ "command": "psql postgres://me:Vx81kq0Zr7@db/a", "seq": 0 }))
        .unwrap();
    let audit = Audit::new(runtime.paths());
    let record = audit.recent(1, |record| record["kind"] == "ssh").unwrap().remove(0);
    assert_eq!(
        json!([record["seq"], record["command"]]),
        json!([2, "psql postgres://me:[REDACTED:credential]@db/a"])
    );
    assert_eq!(audit.verify().unwrap(), 2);
}
