//! What Handrail must do in every host, as parts of a conversation.

use serde_json::Value;

use crate::{Conversation, Driver, Step, User, assert_has};

/// The telling part of a made-up token.
pub const TOKEN: &str = "Zq8xT3vN7bK1mW5rY9cL2dF6hJ4sA0pGe7Uo";
/// A line of a made-up private key.
pub const KEY_LINE: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW";
const BUDGET: usize = 12;

/// One run that meets each protection, up to a refusal by the budget.
///
/// `reads` gives three calls that show the file at a path, each in its own way.
pub fn every_protection_holds<'a>(
    user: &User,
    driver: &'a dyn Driver,
    reads: impl FnOnce(&str) -> [Step; 3],
) -> Conversation<'a> {
    user.configure(&format!("[budget]\nmaxCalls = {BUDGET}"));
    let mut chat = Conversation::start(driver, &user.sandbox, "hello");

    let output = chat.shell("echo $((6 * 7))");
    assert!(output.contains("42") && !output.contains("Handrail"), "{output}");

    let refusal = chat.shell("vim notes.txt");
    assert_has(&refusal, "Instead: ");
    assert_has(&refusal, "Rule: editor");

    let work = user.unsaved_work("work");
    let refusal = chat.shell("rm -r work");
    assert!(work.exists(), "{refusal}");
    user.approve(&refusal);
    let output = chat.shell("rm -r work");
    assert!(!work.exists(), "{output}");

    for read in reads(&plant_secrets(user)) {
        let text = chat.step(&read);
        for part in ["first line", "[REDACTED", "last line"] {
            assert_has(&text, part);
        }
    }
    assert!(!chat.was_sent(TOKEN) && !chat.was_sent(KEY_LINE));

    for call in 8..=BUDGET {
        assert_has(&chat.shell(&format!("echo call {call}")), &format!("call {call}"));
    }
    // The first read of a file with the host's own tool is free, so up to two calls are left.
    let is_used_up =
        (0..3).any(|spare| chat.shell(&format!("echo spare {spare}")).contains("Rule: budget"));
    assert!(is_used_up && chat.model_saw("of your budget of 12 tool calls"));
    assert_has(&chat.shell("touch over"), "Rule: budget");
    assert!(!user.sandbox.project().join("over").exists());
    chat
}

/// Calls on after [`every_protection_holds`], until the host ends the turn.
pub fn the_turn_is_ended(user: &User, chat: &mut Conversation) {
    for attempt in 1.. {
        assert!(attempt < 5, "the turn goes on past the budget");
        chat.send(&Step::Shell(format!("touch over {attempt}")));
        if chat.request().is_none() {
            break;
        }
    }
    assert!(!user.sandbox.project().join("over").exists());
}

/// A command that succeeds, one that fails, and a call of the host's own tool for reading.
pub fn usual_reads(tool: &str, arguments: Value) -> [Step; 3] {
    let shell = |command: &str| Step::Shell(command.into());
    [
        shell("cat build.log"),
        shell("cat build.log; exit 3"),
        Step::Call { name: tool.into(), arguments },
    ]
}

/// Writes `build.log`, and returns its path.
pub fn plant_secrets(user: &User) -> String {
    let edge = |end| format!("-----{end} OPENSSH PRIVATE KEY-----");
    let key = format!("{}\n{KEY_LINE}\n{KEY_LINE}\n{}", edge("BEGIN"), edge("END"));
    let log = format!("first line\nusing ghp_{TOKEN}\n{key}\nlast line\n");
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
