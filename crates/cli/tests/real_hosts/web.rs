//! dsh's web UI in real Chromium: the settings card and the approval prompt.

use serde_json::{Value, json};
use test_agents::plugin::Dsh;
use test_agents::{Conversation, Model, Step, User, assert_has};
use test_support::tool;

use crate::common::HANDRAIL;
use crate::server::Server;

/// Chromium, driven through `browser.js`.
struct Browser(Server);

impl Browser {
    fn start(user: &User, url: &str) -> Self {
        let mut node = user.sandbox.command(tool("node/env/bin/node"));
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_hosts/browser.js"));
        Self(Server::start(node.arg(tool("playwright/node_modules/playwright-core")).arg(url)))
    }

    #[track_caller]
    fn does(&mut self, action: &[&str]) -> String {
        self.0.write_line(&json!(action).to_string());
        let reply: Value = self.0.line_with("{").parse().expect("JSON");
        assert!(
            reply["error"].is_null(),
            "{action:?}: {}",
            reply["error"].as_str().unwrap_or_default()
        );
        reply["value"].as_str().unwrap_or_default().to_owned()
    }
}

fn save(browser: &mut Browser) {
    browser.does(&["click", "Save"]);
    browser.does(&["waitFor", "It applies from the next call."]);
}

#[test]
fn the_card_changes_the_next_call_and_the_person_is_asked() {
    let (user, model) = (User::new(HANDRAIL).of("dsh"), Model::start());
    user.configure("[repeat]\nthreshold = 4");
    user.write(
        ".dsh/profiles/web/cordis.patch.yml",
        "- id: handrail\n  config: {budget: {maxCalls: 33}}\n",
    );
    let mut dsh = Server::start(Dsh::program(&user.sandbox, &model.url()).args([
        "web",
        "--no-open",
        "--port",
        "0",
    ]));
    let mut browser = Browser::start(&user, &dsh.address());
    let mut chat = Conversation::attach(&Dsh, model);
    browser.does(&["addWorkspace", &user.sandbox.project().display().to_string()]);
    browser.does(&["open", "en-US"]);
    browser.does(&["click", "Continue"]);
    browser.does(&["say", "hello"]);

    only_a_yes_runs_the_call(&user, &mut chat, &mut browser);
    browser.does(&["openCard", "Settings", "Plugins"]);
    insta::assert_snapshot!("card_in_english", browser.does(&["describeCard"]));
    saving_changes_the_next_call(&mut chat, &mut browser);

    browser.does(&["open", "zh-CN"]);
    browser.does(&["openCard", "设置", "插件"]);
    insta::assert_snapshot!("card_in_chinese", browser.does(&["describeCard"]));
}

fn only_a_yes_runs_the_call(user: &User, chat: &mut Conversation, browser: &mut Browser) {
    for (name, answer, runs) in [("one", "Reject", false), ("two", "Allow once", true)] {
        let work = user.unsaved_work(name);
        let call = chat.send(&Step::Shell(format!("rm -rf {name}")));
        browser.does(&["waitFor", &format!("allow this call? — rm -rf {name} — ")]);
        browser.does(&["click", answer]);
        let result = chat.result(&call);
        assert_eq!((work.exists(), result.contains("user's approval")), (!runs, !runs), "{result}");
    }
}

fn saving_changes_the_next_call(chat: &mut Conversation, browser: &mut Browser) {
    // With its rule off, this is merely a program that is not there.
    let editor = "/absent/nano notes.txt";
    assert_has(&chat.shell(editor), "Rule: editor");
    browser.does(&["toggle", "Text editors editor"]);
    save(browser);
    assert_has(&chat.shell(editor), "No such file");

    browser.does(&["click", "Reset"]);
    browser.does(&["fill", "Allow patterns", "(unclosed"]);
    browser.does(&["click", "Save"]);
    browser.does(&["waitFor", "Not saved: "]);
    assert_has(&chat.shell(editor), "No such file");

    browser.does(&["fill", "Allow patterns", "todo\\.txt$"]);
    save(browser);
    assert_has(&chat.shell(editor), "Rule: editor");
    assert_has(&chat.shell("/absent/nano todo.txt"), "No such file");

    browser.does(&["fill", "Calls allowed", "0"]);
    browser.does(&["waitFor", "Enter a whole number of 1 or more."]);
    browser.does(&["fill", "Calls allowed", "5"]);
    save(browser);
    assert_has(&chat.shell("echo hi"), "The budget of 5 tool calls");
}
