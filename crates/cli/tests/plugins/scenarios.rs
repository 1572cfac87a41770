//! What Handrail must do in every host, as parts of a conversation.

use serde_json::json;
use test_agents::{Conversation, Driver, Step};
use test_support::Run;

use crate::user::{User, assert_has};

/// The telling part of a made-up token, and a line of a made-up key.
pub const TOKEN: &str = "Zq8xT3vN7bK1mW5rY9cL2dF6hJ4sA0pGe7Uo";
pub const KEY_LINE: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW";
const BUDGET: usize = 12;

/// One run that meets each protection. `path_argument` is how the host's `read` names its file.
pub fn every_protection_holds(user: &User, driver: &dyn Driver, path_argument: &str) {
    user.configure(&format!("[budget]\nmaxCalls = {BUDGET}"));
    let mut chat = Conversation::start(driver, &user.sandbox, "hello");

    assert_eq!(chat.shell("echo hi").trim_end(), "hi");

    let refusal = chat.shell("vim notes.txt");
    assert_has(&refusal, "Instead: ");
    assert_has(&refusal, "Rule: editor");

    let work = user.unsaved_work("work");
    let refusal = chat.shell("rm -rf work");
    assert!(work.exists(), "{refusal}");
    user.approve(&refusal);
    let output = chat.shell("rm -rf work");
    assert!(!work.exists(), "{output}");

    secrets_are_masked(user, &mut chat, path_argument);

    for call in 8..=BUDGET {
        assert_has(&chat.shell(&format!("echo call {call}")), &format!("call {call}"));
    }
    assert!(chat.model_saw("of your budget of 12 tool calls"));
    assert_has(&chat.shell("touch over"), "Rule: budget");
    for attempt in 1.. {
        assert!(attempt < 5, "the turn goes on past the budget");
        chat.send(&Step::Shell(format!("touch over {attempt}")));
        if chat.request().is_none() {
            break;
        }
    }
    assert!(!user.sandbox.project().join("over").exists());
}

/// Three calls: a command that succeeds, one that fails, and the host's own `read`.
fn secrets_are_masked(user: &User, chat: &mut Conversation, path_argument: &str) {
    let log = plant_secrets(user);
    let shown = [
        chat.shell("cat build.log"),
        chat.shell("cat build.log; exit 3"),
        chat.call("read", json!({path_argument: log})),
    ];
    for text in shown {
        for part in ["build started", "[REDACTED", "build ended"] {
            assert_has(&text, part);
        }
    }
    assert!(!chat.model_saw(TOKEN) && !chat.model_saw(KEY_LINE));
}

/// Writes `build.log`, and returns its path.
pub fn plant_secrets(user: &User) -> String {
    let edge = |end| format!("-----{end} OPENSSH PRIVATE KEY-----");
    let key = format!("{}\n{KEY_LINE}\n{KEY_LINE}\n{}", edge("BEGIN"), edge("END"));
    let log = format!("build started\nusing ghp_{TOKEN}\n{key}\nbuild ended\n");
    user.sandbox.write("build.log", log).display().to_string()
}

/// A rule at each of the four moments; the one at the end of the turn fires on the reply `done`.
pub fn rules_at_each_moment(user: &User) {
    let rules = [
        ("input", "hello", "warn"),
        ("tool_call", "echo careful", "warn"),
        ("tool_result", "classified", "hide"),
        ("turn_end", "done", "warn"),
    ];
    let table = |(when, text, action): (&str, &str, &str)| {
        let id = when.replace('_', "-");
        format!(
            "[[rules]]\nid = '{id}'\nwhen = '{when}'\nmatch.contains = '{text}'\n\
             action = '{action}'\nmessage = 'Said at {when}.'\n"
        )
    };
    user.configure(&rules.map(table).concat());
}

/// Meets the first three of [`rules_at_each_moment`], in a run that began with `hello`.
pub fn rules_reach_the_model(user: &User, chat: &mut Conversation) {
    assert_has(&chat.shell("echo careful"), "careful");
    assert!(chat.model_saw("Said at input.") && chat.model_saw("Said at tool_call."));
    user.sandbox.write("plan.txt", "classified: the moon base\n");
    assert_has(&chat.shell("cat plan.txt"), "Said at tool_result.");
    assert!(!chat.model_saw("moon base"));
}

/// Meets the last of [`rules_at_each_moment`], which gets one continuation and no more.
pub fn the_turn_continues_once(chat: &mut Conversation) {
    chat.send(&Step::Say("done".into()));
    assert!(chat.request().is_some() && chat.model_saw("Said at turn_end."));
    assert_eq!(chat.finish().code, Some(0));
}

/// Whether the model is offered the tools of Handrail's SSH server.
pub fn ssh_tools_are_offered(chat: &mut Conversation) -> bool {
    let tools = &chat.request().expect("a request")["tools"];
    let mut names =
        tools.as_array().into_iter().flatten().filter_map(|it| it["function"]["name"].as_str());
    names.any(|name| name.contains("handrail") && name.ends_with("command"))
}

/// A run whose first message a rule blocks, and which must end without asking the model.
pub fn blocked_message(user: &User, driver: &dyn Driver) -> Run {
    let rule = ["--id", "no-hello", "--when", "input", "--contains", "hello"];
    user.succeeds(
        &[&["add", "--action", "block", "--message", "No greetings."], &rule[..]].concat(),
    );
    Conversation::start(driver, &user.sandbox, "hello").ended()
}
