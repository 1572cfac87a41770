//! What a hook masks in a project, and what it leaves alone.

use serde_json::{Value, json};
use test_agents::{Sample, User, assert_has};
use test_support::run;

use crate::user;

const MASK: &str = "[REDACTED:credential]";
const KEY: &str = "q7Lm2Zx9Rt4Vb8NcW3yH";

fn hook(user: &User, event: &Value) -> Value {
    let reply = run(user.sandbox.command(&user.binary).args(["hook", "claude"]), event.to_string());
    assert_eq!(reply.code, Some(0), "{reply:?}");
    serde_json::from_str(&reply.stdout).unwrap_or_default()
}

fn event(user: &User, moment: &str, command: &str, text: &str) -> Value {
    let cwd = &user.sandbox.project();
    Sample { host: "claude", session: "s", cwd, call_id: "1", command, text }.event(moment)
}

/// What the model reads of a command's output.
fn shown(user: &User, command: &str, output: &str) -> String {
    let reply = hook(user, &event(user, "result", command, output));
    reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap_or(output).to_owned()
}

/// The reply that would end the turn after a command has failed with `output`.
fn after_failure(user: &User, output: &str) -> Value {
    let mut failure = event(user, "call", "make", "");
    failure["hook_event_name"] = json!("PostToolUseFailure");
    failure["error"] = json!(output);
    hook(user, &failure);
    hook(
        user,
        &json!({"hook_event_name": "PostToolBatch", "session_id": "s", "tool_calls": [{"tool_use_id": "1"}]}),
    )
}

#[test]
fn values_of_the_projects_and_the_users_credential_files_are_masked_and_never_stored() {
    for (file, command) in [
        (".env", "make"),
        (".env.production.local", "make"),
        ("backend/.env", "make"),
        ("apps/api/.env.local", "make"),
        ("deploy/eu/prod.env", "source deploy/eu/prod.env; make"),
        ("deploy/eu/.env", "cd deploy/eu && make"),
        ("../.aws/credentials", "make"),
    ] {
        let user = user();
        // The store of `undo` keeps the file itself, which is its job.
        user.succeeds(&["config", "set", "undo.enabled", "false"]);
        user.sandbox.write(file, format!("PORT=3000\nSERVICE_KEY={KEY}\n"));
        assert_eq!(shown(&user, command, &format!("3000 {KEY}")), format!("3000 {MASK}"), "{file}");
        hook(&user, &event(&user, "call", &format!("{command} {KEY}"), ""));
        assert!(
            user.files(test_support::Sandbox::STATE).iter().all(|(_, text)| !text.contains(KEY)),
            "{file}"
        );
    }
}

#[test]
fn the_first_masked_result_says_what_the_mask_is() {
    let user = user();
    let note = |output: &str| {
        hook(&user, &event(&user, "result", "env", output))["hookSpecificOutput"]["additionalContext"].take()
    };
    assert!(note("PORT=3000").is_null());
    assert_has(note("DB_PASSWORD=Tulip1987").as_str().unwrap(), "without seeing it");
    assert!(note("DB_PASSWORD=Tulip1988").is_null());
}

#[test]
fn a_guess_stays_if_a_committed_test_has_it_or_the_agent_wrote_it() {
    let user = user();
    let line = |password: &str| format!("login(password=\"{password}\")");
    let is_masked = |password: &str| shown(&user, "pytest", &line(password)).contains(MASK);
    for (file, password) in [
        ("app/test_auth.py", "Tulip1987"),
        ("app/settings.py", "Harbor2001"),
        ("tests/real.py", KEY),
    ] {
        user.sandbox.write(file, line(password));
    }
    assert!(is_masked("Tulip1987"));
    user.sandbox.git(&["add", "-A"]);
    user.sandbox.git(&["commit", "-qm", "Add tests"]);
    user.sandbox.write(".env", format!("DB_PASSWORD={KEY}"));
    assert!(
        !is_masked("Tulip1987")
            && is_masked("Tulip19")
            && is_masked("Harbor2001")
            && is_masked(KEY)
    );

    for (file, password, stays_masked) in
        [("seed.py", "Quartz1999", false), (".env.local", "Marble1975", true)]
    {
        let mut write = event(&user, "call", "", "");
        write["tool_name"] = json!("Write");
        write["tool_input"] = json!({"file_path": file, "content": line(password)});
        hook(&user, &write);
        assert_eq!(is_masked(password), stays_masked, "{file}");
    }
}

#[test]
fn allowed_values_and_paths_are_not_masked() {
    let user = user();
    user.configure("[secrets]\nallowValues = ['Tulip1987']\nallowPaths = ['demo/**']");
    let content = format!("API_KEY={KEY}\n");
    user.sandbox.write("demo/.env", &content);
    assert_eq!(shown(&user, "env", "DB_PASSWORD=Tulip1987"), "DB_PASSWORD=Tulip1987");
    assert!(hook(&user, &event(&user, "call", "cat demo/.env", "")).is_null());
    assert_eq!(shown(&user, "cat demo/.env", &content), content);
    assert_has(&shown(&user, "env", &content), MASK);
}

#[test]
fn only_a_known_secret_that_cannot_be_masked_ends_a_turn_and_never_while_observing() {
    let user = user();
    user.sandbox.write(".env", format!("API_KEY={KEY}\n"));
    assert!(after_failure(&user, "login(password=\"Tulip1987\") failed").is_null());

    let reply = after_failure(&user, &format!("bad {KEY}"));
    assert_eq!(reply["decision"], "block");
    assert_has(reply["reason"].as_str().unwrap(), "API_KEY from .env");

    user.configure("mode = 'observe'");
    assert!(after_failure(&user, &format!("bad {KEY}"))["decision"].is_null());
}

#[test]
fn the_mask_is_refused_in_an_edit_that_cannot_match_and_in_another_tools_arguments() {
    let user = user();
    user.sandbox.write("settings.py", format!("SECRET_KEY = '{KEY}'\n"));
    let edit = json!({"file_path": "settings.py", "old_string": format!("SECRET_KEY = '{MASK}'"), "new_string": "x"});
    for (tool, arguments, is_refused) in [
        ("Edit", edit, true),
        ("mcp__http__get", json!({"headers": {"Authorization": format!("Bearer {MASK}")}}), true),
        ("mcp__tracker__comment", json!({"body": format!("It logs TOKEN={MASK}")}), false),
    ] {
        let mut call = event(&user, "call", "", "");
        call["tool_name"] = json!(tool);
        call["tool_input"] = arguments;
        assert_eq!(hook(&user, &call).to_string().contains("mask-write"), is_refused, "{tool}");
    }
}

#[test]
fn the_short_last_line_of_a_key_is_masked_by_the_file_that_the_command_names() {
    let user = user();
    let edge = |end| format!("-----{end} PRIVATE KEY-----");
    let first_line = format!("MIIE{}", KEY.repeat(3));
    let last_line = "fV0hedzNA2E00ubxOKdy+/i4";
    user.sandbox.write(
        "deploy",
        format!("{}\n{first_line}\n{last_line}\n{}\n", edge("BEGIN"), edge("END")),
    );
    assert_eq!(shown(&user, "sed -n 3p deploy", last_line), MASK);
    assert_eq!(shown(&user, "make nonce", last_line), last_line);
}
