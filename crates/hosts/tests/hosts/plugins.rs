//! The hosts that load a JavaScript plugin.

use handrail_core::{
    Action, Consent, Decision, Dialect, Explanation, Kind, Session, ShellCall, Stage, Stdin, Tool,
    ToolResult,
};
use handrail_hosts::{Host, HostEvent, Reply};
use serde_json::{Value, json};

use crate::{decode, host};

fn dsh_exec(name: &str, arguments: &Value, header: &Value) -> Value {
    let agent = json!({"id": "s", "session": {"header": header}});
    json!({"callId": "c", "name": name, "arguments": arguments, "agent": agent})
}

fn dsh_call(exec: &Value) -> HostEvent {
    decode(host("dsh"), &json!({"event": "tools/pre-execute", "payload": exec}))
}

fn dsh_result(tool: &str, result: &Value) -> HostEvent {
    let payload = json!({"exec": dsh_exec(tool, &json!({}), &json!({})), "result": result});
    decode(host("dsh"), &json!({"event": "tools/post-execute", "payload": payload}))
}

fn tool(request: HostEvent) -> Tool {
    let Stage::Call(call) = request.event.stage else { panic!("not a call: {request:?}") };
    call.tool
}

fn result(request: &HostEvent) -> &ToolResult {
    let Stage::Result(_, result) = &request.event.stage else { panic!("not a result") };
    result
}

/// What dsh's plugin is told to put in the result's place, when the guard masks `secret`.
fn dsh_masked(request: &HostEvent, secret: &str) -> Value {
    let masked = result(request).content.to_string().replace(secret, "MASK");
    let decision = Decision { replacement: masked.parse().ok(), ..Decision::default() };
    let Reply::Json(mut reply) = request.reply(decision) else { panic!() };
    reply["replacement"].take()
}

#[test]
fn dsh_persistent_shell_is_a_terminal_whatever_arguments_it_is_given() {
    let arguments = json!({"command": "ls", "description": "d", "run_in_background": true});
    let mut exec = dsh_exec("bash", &arguments, &json!({"cwd": "/p"}));
    let shell = |exec: &Value| match tool(dsh_call(exec)) {
        Tool::Shell(ShellCall { traits, background, cwd, .. }) => (traits.stdin, background, cwd),
        other => panic!("not a shell: {other:?}"),
    };
    exec["parameters"] = json!(["command", "description", "run_in_background"]);
    assert_eq!(shell(&exec), (Stdin::Null, true, Some("/p".into())));
    exec["parameters"] = json!(["command"]);
    assert_eq!(shell(&exec), (Stdin::Pty, false, None));
}

#[test]
fn dsh_asks_only_for_a_main_agent_whose_policy_allows_it() {
    let seen = |header: Value, policy: Value| {
        let mut exec = dsh_exec("read", &json!({}), &header);
        exec["policy"] = policy;
        let event = dsh_call(&exec).event;
        (event.abilities.consent, event.session.parent)
    };
    let subagent = json!({"parentSession": "p", "origin": "subagent"});
    assert_eq!(seen(json!({}), json!("ask")), (Consent::Askable, None));
    assert_eq!(seen(json!({"parentSession": "p"}), json!("ask")), (Consent::Askable, None));
    assert_eq!(seen(json!({}), json!("never")), (Consent::Unreachable, None));
    assert_eq!(seen(json!({}), Value::Null), (Consent::Unreachable, None));
    assert_eq!(seen(subagent, json!("ask")), (Consent::Unreachable, Some("p".into())));
}

#[test]
fn dsh_settings_are_the_layers_that_are_not_empty() {
    let settings = |layers: Value| {
        let event =
            json!({"event": "agent/session-start", "payload": {"agent": {}}, "settings": layers});
        decode(host("dsh"), &event).settings
    };
    let profile = json!({"hanging": {"pty": true, "tools": ["a"]}, "budget": {"maxCalls": 3}});
    let layers = [profile, json!({"hanging": {"tools": ["b"]}})];
    assert_eq!(settings(json!(layers)), layers);
    assert!(settings(json!([{}, {}])).is_empty());
}

#[test]
fn dsh_lines_are_masked_as_one_text_and_keep_their_numbers() {
    let rows = |rows: &[(u32, &str)]| -> Value {
        rows.iter().map(|(number, text)| json!({"number": number, "text": text})).collect()
    };
    let lines = rows(&[(4, "a"), (5, "k1"), (6, "k2"), (7, ""), (8, "k1"), (9, "k2"), (10, "b")]);
    let read =
        dsh_result("read", &json!({"isError": false, "content": [], "value": {"lines": lines}}));
    let masked = rows(&[(4, "a"), (5, "MASK"), (7, ""), (8, "MASK"), (10, "b")]);
    assert_eq!(dsh_masked(&read, r"k1\nk2"), json!({"kind": "accept", "value": {"lines": masked}}));
}

#[test]
fn dsh_results_without_known_rows_keep_their_shape() {
    for value in [json!({"lines": [], "path": "k"}), json!({"lines": [1], "path": "k"}), json!("k")]
    {
        let read = dsh_result("read", &json!({"isError": false, "content": [], "value": value}));
        let masked: Value = value.to_string().replace(r#""k""#, r#""MASK""#).parse().unwrap();
        assert_eq!(dsh_masked(&read, "k"), json!({"kind": "accept", "value": masked}));
    }
}

#[test]
fn a_masked_dsh_failure_stays_a_failure() {
    let content = |text: &str| json!([{"type": "text", "text": text}]);
    let failure = dsh_result("bash", &json!({"isError": true, "content": content("bad k1")}));
    assert_eq!(
        dsh_masked(&failure, "k1"),
        json!({"kind": "block", "feedback": content("bad MASK")})
    );
}

#[test]
fn a_command_fails_by_its_exit_code_or_by_having_none() {
    for (code, failed) in [(json!(0), false), (json!(3), true), (Value::Null, true)] {
        let value = json!({"exitCode": code});
        let dsh = dsh_result("bash", &json!({"isError": false, "content": [], "value": value}));
        let opencode = json!({
            "hook": "tool.execute.after",
            "input": {"tool": "bash", "sessionID": "s"},
            "output": {"output": "", "metadata": {"exit": code}},
        });
        assert_eq!(result(&dsh).failed, failed);
        assert_eq!(result(&decode(host("opencode"), &opencode)).failed, failed);
    }
}

#[test]
fn machine_made_messages_are_not_a_persons() {
    let stage = |host, event: Value| decode(host, &event).event.stage;
    let input = |from_person| Stage::Input { text: "hi".into(), from_person };
    let pi = |source| json!({"event": "input", "payload": {"text": "hi", "source": source}, "ctx": {"sessionId": "s"}});
    let dsh = |origin: Option<&str>| {
        let message = |kind, text| json!({"source": {"kind": kind}, "content": [{"type": "text", "text": text}]});
        let agent = json!({"session": {"header": {"origin": origin}}});
        let messages = [message("plugin", "note"), message("user", "hi")];
        json!({"event": "agent/pre-step", "payload": {"agent": agent, "messages": messages}})
    };
    let opencode = |synthetic, parent: Option<&str>| {
        let output = json!({"parts": [{"type": "text", "text": "hi", "synthetic": synthetic}]});
        json!({"hook": "chat.message", "input": {"sessionID": "s"}, "output": output, "parentID": parent})
    };
    assert_eq!(stage(host("pi"), pi("interactive")), input(true));
    assert_eq!(stage(host("pi"), pi("extension")), input(false));
    assert_eq!(stage(host("dsh"), dsh(None)), input(true));
    assert_eq!(stage(host("dsh"), dsh(Some("subagent"))), input(false));
    assert_eq!(stage(host("opencode"), opencode(false, None)), input(true));
    assert_eq!(stage(host("opencode"), opencode(true, None)), input(false));
    assert_eq!(stage(host("opencode"), opencode(false, Some("p"))), input(false));
}

#[test]
fn opencode_mcp_tools_are_told_from_its_own() {
    let call = |name: &str| {
        let input = json!({"tool": name, "sessionID": "s"});
        let event = json!({"hook": "tool.execute.before", "input": input, "output": {"args": {}}, "parentID": "p"});
        decode(host("opencode"), &event)
    };
    let session = Session { id: "s".into(), parent: Some("p".into()), agent: None };
    assert_eq!(call("read").event.session, session);
    assert_eq!(tool(call("plan_exit")), Tool::Other);
    assert_eq!(tool(call("lab_run_it")), Tool::Mcp { server: "lab".into(), tool: "run_it".into() });
}

#[test]
fn a_reply_has_a_version_and_only_the_fields_that_apply() {
    let request = dsh_call(&dsh_exec("read", &json!({}), &json!({})));
    assert_eq!(request.reply(Decision::default()), Reply::Json(json!({"version": 1})));
    let stop = Decision {
        action: Some(Action::Block),
        findings: vec![explanation(Kind::Budget)],
        to_agent: Some("Stop.".into()),
        end_turn: true,
        ..Decision::default()
    };
    let reply = json!({"version": 1, "action": "block", "rule": "rule", "toAgent": "Stop.", "endTurn": true});
    assert_eq!(request.reply(stop), Reply::Json(reply));
}

#[test]
fn an_event_that_is_not_understood_is_an_error() {
    let error = |host: Host, event: Value| host.decode(event.to_string().as_bytes()).unwrap_err();
    let nameless = json!({"event": "tool_call", "payload": {}, "ctx": {"sessionId": "s"}});
    assert_eq!(
        error(host("dsh"), nameless.clone()).to_string(),
        "`tool_call` is an event of another host"
    );
    assert_eq!(error(host("pi"), nameless).to_string(), "the event has no `toolName`");
}

#[test]
fn a_guard_that_has_failed_never_makes_the_agent_continue() {
    let event = json!({"event": "agent_before_settle", "payload": {}, "ctx": {"sessionId": "s"}});
    let failure = Decision {
        action: Some(Action::Block),
        findings: vec![explanation(Kind::Error)],
        to_agent: Some("Bad config.".into()),
        ..Decision::default()
    };
    let reply = decode(host("pi"), &event).reply(failure);
    assert_eq!(reply, Reply::Json(json!({"version": 1, "toUser": "Bad config."})));
}

#[test]
fn dsh_pwsh_is_powershell_in_both_variants() {
    for (preset, stdin) in [("standard", Stdin::Null), ("minimal", Stdin::Pty)] {
        let exec = dsh_exec("pwsh", &json!({"command": "dir"}), &json!({"agentPreset": preset}));
        let Tool::Shell(shell) = tool(dsh_call(&exec)) else { panic!("not a shell") };
        assert_eq!((shell.dialect, shell.traits.stdin), (Dialect::PowerShell, stdin));
    }
}

fn explanation(kind: Kind) -> Explanation {
    Explanation {
        rule: "rule".into(),
        kind,
        action: Action::Block,
        command: String::new(),
        span: None,
        why: String::new(),
        instead: String::new(),
    }
}
