use serde_json::json;
use test_agents::plugin::Pi;
use test_agents::scenarios::{self, KEY_LINE, TOKEN};
use test_agents::{Conversation, Driver, Model, Step, Terminal, User, assert_has};
use test_support::{run, tool};

use crate::common::{self, HANDRAIL, PACKAGE};
use crate::server::Server;

#[test]
fn every_protection_holds_and_the_session_file_keeps_no_secret() {
    let user = User::new(HANDRAIL).of("pi");
    common::every_protection_holds(&user, &Pi, "path");
    let [(_, session)] = &user.files(".pi/agent/sessions")[..] else { panic!("not one session") };
    assert!(
        session.contains("last line") && !session.contains(TOKEN) && !session.contains(KEY_LINE)
    );
}

#[test]
fn the_package_that_pi_installs_is_active_at_all_four_moments() {
    let (user, model) = (User::new(HANDRAIL), Model::start());
    let installed = run(Pi::program(&user.sandbox).args(["install", PACKAGE]), "");
    assert_eq!(installed.code, Some(0), "{installed:?}");
    scenarios::rules_at_each_moment(&user);

    let mut command = Pi.command(&user.sandbox, &model.url(), "hello");
    user.put_on_path(&mut command);
    let mut chat = Conversation::spawn(&Pi, model, &mut command);
    scenarios::rules_reach_the_model(&user, &mut chat);
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn details_and_structured_content_are_masked() {
    let user = User::new(HANDRAIL);
    user.succeeds(&["install", "pi", "--mcp"]);
    let _port = common::add_ssh_host(&user);
    user.write(".pi/agent/settings.json", r#"{"defaultTools": ["bash", "edit", "codemode"]}"#);
    scenarios::plant_secrets(&user);
    let mut chat = Conversation::start(&Pi, &user.sandbox, "hello");

    let code = format!(
        "const result = await tools.bash({{command: 'cat build.log'}})
         text([result.exit_code, result.output.includes('last line'), result.output.includes('{}')].join())",
        &TOKEN[..12]
    );
    assert_has(&chat.call("codemode", json!({"code": code})), "0,true,false");
    // The diff, with the lines around the change, is only in the details.
    let edits = json!([{"oldText": "first line", "newText": "new line"}]);
    assert_has(&chat.call("edit", json!({"path": "build.log", "edits": edits})), "replaced");
    assert!(common::ssh_tools_are_offered(&mut chat));
    chat.finish();

    let [(_, session)] = &user.files(".pi/agent/sessions")[..] else { panic!("not one session") };
    assert!(session.contains("+new line") && !session.contains(TOKEN));
}

fn open(user: &User) -> (Terminal, Conversation<'static>) {
    let model = Model::start();
    let mut command = Pi::interactive(&user.sandbox, &model.url());
    let terminal = Terminal::start(command.env("EDITOR", "sed -i s/guard/observe/"));
    terminal.wait_for("Handrail: guard");
    (terminal, Conversation::attach(&Pi, model))
}

/// Types a line, and waits until `answer` shows.
fn enter(terminal: &Terminal, line: &str, answer: &str) -> String {
    terminal.write(line);
    terminal.press("Enter");
    terminal.wait_for(answer)
}

#[test]
fn the_terminal_ui_asks_and_only_a_yes_runs_the_call() {
    let user = User::new(HANDRAIL).of("pi");
    let (terminal, mut chat) = open(&user);
    enter(&terminal, "hello", "hello");
    for (name, keys, runs) in [
        ("one", &["Escape"][..], false),
        ("two", &["Down", "Enter"], false),
        ("three", &["Enter"], true),
    ] {
        let work = user.unsaved_work(name);
        let call = chat.send(&Step::Shell(format!("rm -rf {name}")));
        terminal.wait_for(&format!("{name}/draft.md"));
        terminal.wait_for("allow this call?");
        for key in keys {
            terminal.press(key);
        }
        let result = chat.result(&call);
        assert_eq!((work.exists(), result.contains("user declined")), (!runs, !runs), "{result}");
    }
    chat.shell("vim notes.txt");
    terminal.wait_for("block editor");
}

#[test]
fn the_slash_command_controls_the_guard() {
    let user = User::new(HANDRAIL).of("pi");
    user.configure("mode = 'guard'");
    let (terminal, _chat) = open(&user);
    let config = || std::fs::read_to_string(user.config_path()).expect("a config");

    enter(&terminal, "/handrail nonsense", "Usage: /handrail status | rules");
    enter(&terminal, "/handrail rules", "credential-read");
    let add = "/handrail add --id no-ship --when tool_call --contains 'npm publish' --action block --message \"Not today.\"";
    enter(&terminal, add, "Added");
    assert_has(&config(), "npm publish");
    enter(&terminal, "/handrail disable no-ship", "is off");
    assert_has(&config(), "enabled = false");
    enter(&terminal, "/handrail config", "Handrail: observe");
    enter(&terminal, "/handrail mode guard", "Handrail: guard");
    user.configure("mode = 'gaurd'");
    assert_has(&enter(&terminal, "/handrail reload", "not working"), "gaurd");
}

#[test]
fn login_hides_the_key() {
    const KEY: &str = "made-up-key-4f9a1c77";
    let user = User::new(HANDRAIL).of("pi");
    let mut mock = user.sandbox.command(tool("jevcompat/venv/bin/jevcompat"));
    let mut judge =
        Server::start(mock.args(["mock", "--host", "127.0.0.1", "--port", "0", "--key", KEY]));
    user.configure(&format!("[judge]\nurl = '{}'\ntimeoutMs = 20000", judge.address()));
    let (terminal, _chat) = open(&user);

    enter(&terminal, "/handrail login some-key", "by itself");
    enter(&terminal, "/handrail login", "API key");
    terminal.write(KEY);
    assert!(!terminal.screen().contains(KEY));
    terminal.press("Enter");
    assert!(!terminal.wait_for("judge on").contains(KEY));
    let files = || [".local", ".pi", ".config"].into_iter().flat_map(|folder| user.files(folder));
    let holders = || files().filter(|(_, text)| text.contains(KEY)).count();
    assert_eq!(holders(), 1);

    enter(&terminal, "/handrail logout", "local only");
    assert_eq!(holders(), 0);
}

#[test]
fn a_blocked_message_is_not_sent_and_the_person_is_told_why() {
    assert_has(
        &common::blocked_message(&User::new(HANDRAIL).of("pi"), &Pi).stderr,
        "No greetings.",
    );
}
