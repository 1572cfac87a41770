//! In the real Claude Code.

use serde_json::json;
use test_agents::scenarios::{self, TOKEN};
use test_agents::{Claude, Conversation, Model, Step, Terminal, assert_has, wait_until};

use crate::{user, user_with_awkward_path};

/// As with a version of the host that has no mods, for output that the supervisor does not see.
fn without_mod() -> test_agents::User {
    let user = user().of("claude");
    std::fs::remove_dir_all(user.home(".claude/skills/handrail")).unwrap();
    user.configure("[builtins]\nsupervise = false");
    user
}

#[test]
fn the_terminal_ui_masks_mentioned_and_changed_files_and_the_persons_own_commands() {
    let user = user().of("claude");
    let model = Model::start();
    let log = scenarios::plant_secrets(&user);
    let terminal =
        Terminal::start(&Claude::interactive(&user.sandbox, &model.url(), "see @build.log"));
    let mut chat = Conversation::attach(&Claude, model);

    chat.call("Read", json!({"file_path": log}));
    chat.call("Edit", json!({"file_path": log, "old_string": "first", "new_string": "top"}));
    chat.shell("echo more >> build.log");
    chat.send(&Step::Say("All finished".into()));
    terminal.wait_for("All finished");
    terminal.write("!");
    terminal.write("sed s/using/shown/ build.log");
    terminal.press_until("Enter", "shown ");
    terminal.write("hello");
    terminal.press("Enter");
    chat.send(&Step::Say("The end".into()));
    assert!(chat.model_saw("shown [REDACTED") && !chat.was_sent(TOKEN));
    assert!(!terminal.wait_for("The end").contains("unmasked"));
}

#[test]
fn every_protection_holds() {
    let user = user_with_awkward_path().of("claude");
    let reads = |log: &str| {
        let read = Step::Call { name: "Read".into(), arguments: json!({"file_path": log}) };
        [Step::Shell("cat build.log".into()), Step::Shell("cat build.log >&2".into()), read]
    };
    let mut chat = scenarios::every_protection_holds(&user, &Claude, reads);
    scenarios::the_turn_is_ended(&user, &mut chat);
    assert_has(&chat.ended().stderr, "Handrail ended the turn");
}

#[test]
fn a_headless_run_shows_the_approval_code() {
    let user = user().of("claude");
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");
    chat.shell("psql -c 'DROP TABLE users'");
    let run = chat.finish();
    assert_has(&run.stderr, "To allow it once, run: handrail approve ");
    assert_eq!(run.code, Some(0));
}

#[test]
fn a_server_gets_advice_in_the_hosts_terms_and_a_loop_is_stopped() {
    let user = user().of("claude");
    user.sandbox.write("package.json", r#"{"scripts": {"dev": "touch started; vite"}}"#);
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");

    assert_has(&chat.shell("npm run dev"), "run_in_background: true");
    assert!(!user.sandbox.project().join("started").exists());

    for _ in 1..=6 {
        assert_has(&chat.shell("echo same"), "same");
    }
    assert_has(&chat.shell("echo same"), "Rule: repeat");
    assert_eq!(chat.shell("echo different"), "different");
    assert_eq!(chat.finish().code, Some(0));
}

#[test]
fn a_rule_works_at_each_moment() {
    let user = user().of("claude");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);

    let plan = user.sandbox.project().join("plan.txt");
    assert_has(&chat.call("Read", json!({"file_path": plan})), "Said at tool_result.");
    assert_has(&chat.shell("cat plan.txt; exit 3"), "Said at tool_result.");
    assert!(!chat.model_saw("moon base"));
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn long_output_and_edits_keep_their_secrets() {
    let user = user().of("claude");
    let log = scenarios::plant_secrets(&user);
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");

    assert_has(&chat.shell("cat build.log; seq 20000; cat build.log"), "[REDACTED");
    chat.call("Read", json!({"file_path": log}));
    chat.call("Edit", json!({"file_path": log, "old_string": "first", "new_string": "top"}));
    assert!(user.read("project/build.log").starts_with(&format!("top line\nusing ghp_{TOKEN}")));
    assert!(!chat.was_sent(TOKEN));
}

#[test]
fn a_blocked_message_never_reaches_the_model() {
    let user = user().of("claude");
    user.configure("[[rules]]\nid = 'no'\nwhen = 'input'\nmatch.contains = 'hello'\naction = 'block'\nmessage = 'Not that.'");
    let ended = Conversation::start(&Claude, &user.sandbox, "hello").ended();
    assert_has(&(ended.stdout + &ended.stderr), "Not that.");
}

#[test]
fn without_the_mod_a_secret_in_a_failed_call_ends_the_turn_before_the_model_reads_it() {
    let user = without_mod();
    scenarios::plant_secrets(&user);
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");
    assert_has(&chat.shell("echo harmless; exit 3"), "harmless");
    chat.send(&Step::Shell("cat build.log; exit 3".into()));
    chat.ended();
    assert!(!chat.was_sent(TOKEN));
}

#[test]
fn the_terminal_ui_asks_the_person_and_tells_them_of_a_leak() {
    let (user, model) = (without_mod(), Model::start());
    let work = user.unsaved_work("work");
    let terminal = Terminal::start(&Claude::interactive(&user.sandbox, &model.url(), "hello"));
    let mut chat = Conversation::attach(&Claude, model);
    let delete = Step::Shell("rm -rf work".into());

    let declined = chat.send(&delete);
    assert_has(&terminal.wait_for("Do you want to proceed?"), "Handrail: allow this call?");
    terminal.press_until("Escape", "Interrupted");
    terminal.write("try again");
    terminal.press_until("Enter", "esc to interrupt");
    assert_has(&chat.result(&declined), "rejected");
    assert!(work.exists());

    let approved = chat.send(&delete);
    terminal.wait_for("Do you want to proceed?");
    terminal.press_until("Enter", "esc to interrupt");
    chat.result(&approved);
    assert!(!work.exists());

    scenarios::plant_secrets(&user);
    chat.send(&Step::Shell("cat build.log; exit 3".into()));
    assert_has(&terminal.wait_for("/rewind"), "could not mask");
}

#[test]
fn without_the_mod_the_person_is_told_of_secrets_in_files_that_the_host_attaches() {
    let (user, model) = (without_mod(), Model::start());
    let log = scenarios::plant_secrets(&user);
    let terminal =
        Terminal::start(&Claude::interactive(&user.sandbox, &model.url(), "see @build.log"));
    let mut chat = Conversation::attach(&Claude, model);

    chat.call("Read", json!({"file_path": log}));
    chat.call("Edit", json!({"file_path": log, "old_string": "first", "new_string": "top"}));
    chat.shell("echo more >> build.log");
    // A line that the host has yet to write would be reported only at the end of the next turn.
    let is_saved =
        || user.files(".claude/projects").iter().any(|(_, text)| text.contains("edited_text_file"));
    wait_until(is_saved);
    chat.send(&Step::Say("done".into()));
    assert_has(&terminal.wait_for("a secret reached the model unmasked"), "in 2 places");
}

#[test]
fn the_ssh_server_and_its_skill_are_installed() {
    let user = user();
    user.configure("[ssh.hosts.staging]\nhost = '127.0.0.1'\nusername = 'nobody'");
    user.succeeds(&["install", "claude", "--mcp"]);
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");
    assert_has(&chat.mcp("handrail", "list-servers", json!({})), "staging");
    assert!(chat.model_saw("handrail-ssh"));
}
