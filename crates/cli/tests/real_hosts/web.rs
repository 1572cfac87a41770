//! dsh's web UI in real Chromium: the settings card and the approval prompt.
//!
//! `HANDRAIL_SCREENSHOTS` names a folder for pictures of them.

use serde_json::{Value, json};
use test_agents::plugin::Dsh;
use test_agents::{Conversation, Model, Step, User, assert_has, wait_until};
use test_support::tool;

use crate::common::HANDRAIL;
use crate::server::Server;

/// Chromium, driven through `browser.js`.
struct Browser(Server);

impl Browser {
    fn start(user: &User, url: &str) -> Self {
        let mut node = user.sandbox.command(tool("node/env/bin/node"));
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_hosts/browser.js"));
        node.arg(tool("playwright/node_modules/playwright-core")).arg(url);
        Self(Server::start(node.args(std::env::var_os("HANDRAIL_SCREENSHOTS"))))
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

fn setting(user: &User, pointer: &str) -> Value {
    let config: Value = user.handrail(&["config", "--json"]).stdout.parse().unwrap();
    config.pointer(pointer).cloned().unwrap_or_default()
}

/// Starts the web app, and opens it in English on a wide screen.
fn start(user: &User, model: &Model, variables: &[(&str, &str)]) -> (Server, Browser) {
    let mut command = Dsh::program(&user.sandbox, &model.url());
    command.envs(variables.iter().copied());
    let mut dsh = Server::start(command.args(["web", "--no-open", "--port", "0"]));
    let mut browser = Browser::start(user, &dsh.address());
    browser.does(&["addWorkspace", &user.sandbox.project().display().to_string()]);
    browser.does(&["open", "en-US", "1100"]);
    browser.does(&["click", "Continue"]);
    (dsh, browser)
}

#[test]
fn the_person_is_asked_and_the_card_changes_the_next_call() {
    let user = User::new(HANDRAIL).of("dsh");
    let model = Model::start();
    let (_dsh, mut browser) = start(&user, &model, &[]);
    let mut chat = Conversation::attach(&Dsh, model);
    browser.does(&["say", "hello"]);
    only_a_yes_runs_the_call(&user, &mut chat, &mut browser);

    // With its rule off, this is merely a program that is not there.
    let editor = "/absent/nano notes.txt";
    assert_has(&chat.shell(editor), "Rule: editor");
    browser.does(&["openCard", "Plugins"]);
    browser.does(&["toggle", "Text editors editor"]);
    save(&mut browser);
    assert_has(&chat.shell(editor), "No such file");
    assert_eq!(setting(&user, "/hanging/disabledRules"), json!(["editor"]));

    browser.does(&["toggle", "Text editors editor"]);
    assert_has(&browser.does(&["closeSettings", "accept"]), "not saved");
    wait_until(|| setting(&user, "/hanging/disabledRules") == json!([]));
    assert_has(&chat.shell(editor), "Rule: editor");
}

#[test]
fn a_turn_that_the_budget_ends_says_why() {
    let user = User::new(HANDRAIL).of("dsh");
    user.configure("[budget]\nmaxCalls = 1");
    let model = Model::start();
    // With full access, dsh asks the person nothing.
    let (_dsh, mut browser) =
        start(&user, &model, &[("DSH_PERMISSION_MODE", "danger-full-access")]);
    let mut chat = Conversation::attach(&Dsh, model);
    browser.does(&["say", "hello"]);
    chat.shell("echo first");
    for attempt in 0..3 {
        assert_has(&chat.shell(&format!("echo {attempt}")), "Rule: budget");
    }
    chat.send(&Step::Shell("echo last".into()));
    browser.does(&["waitFor", "Handrail ended the turn"]);
    browser.does(&["screenshot", "turn-ended"]);
}

fn only_a_yes_runs_the_call(user: &User, chat: &mut Conversation, browser: &mut Browser) {
    for (name, answer, runs) in [("one", "Reject", false), ("two", "Allow once", true)] {
        let work = user.unsaved_work(name);
        let call = chat.send(&Step::Shell(format!("rm -rf {name}")));
        // The loss comes before the command, which may be long.
        browser.does(&["waitFor", "allow this call? — It deletes"]);
        browser.does(&["waitFor", &format!(" — rm -rf {name}")]);
        browser.does(&["screenshot", "approval"]);
        browser.does(&["click", answer]);
        let result = chat.result(&call);
        assert_eq!((work.exists(), result.contains("declined")), (!runs, !runs), "{result}");
    }
}

#[test]
fn the_card_is_a_live_view_of_the_config() {
    let user = User::new(HANDRAIL).of("dsh");
    user.configure("# Mine\n[hanging]\ndisabledRules = ['pager']\n[repeat]\nthreshold = 4");
    let row = "- id: handrail\n  config: {budget: {renew: never}}\n";
    user.write(".dsh/profiles/web/cordis.patch.yml", row);
    let stored =
        "handrail:\n  hanging: {disabledRules: [watch], tools: []}\n  budget: {maxCalls: 33}\n";
    user.write(".dsh/settings.yaml", stored);
    let model = Model::start();
    let (_dsh, mut browser) = start(&user, &model, &[]);
    browser.does(&["openCard", "Plugins"]);

    // What an earlier card stored is now in the config, but for the list that turned every check off.
    assert_eq!(setting(&user, "/hanging/disabledRules"), json!(["pager", "watch"]));
    assert_eq!(setting(&user, "/budget/maxCalls"), 33);
    assert_eq!(setting(&user, "/hanging/tools"), Value::Null);
    assert!(!user.read(".dsh/settings.yaml").contains("maxCalls"));
    insta::assert_snapshot!("card_in_english", browser.does(&["describeCard"]));
    assert_eq!(browser.does(&["layoutFaults"]), "");

    user.succeeds(&["pause", "10m"]);
    browser.does(&["waitFor", "A pause, the project’s .handrail.toml or a variable overrides"]);
    user.succeeds(&["resume"]);
    user.succeeds(&["disable", "repl"]);
    user.succeeds(&["mode", "observe"]);
    browser.does(&["waitUntilOff", "Interactive interpreters repl"]);
    browser.does(&["waitFor", "Handrail is only observing"]);
    browser.does(&["screenshot", "wide"]);

    a_bad_value_is_named_beside_its_field(&user, &mut browser);
    no_edit_is_lost(&user, &mut browser);
    assert_has(&user.succeeds(&["config", "show"]), "# Mine");
    it_works_on_a_phone_in_chinese(&user, &mut browser);
}

fn a_bad_value_is_named_beside_its_field(user: &User, browser: &mut Browser) {
    browser.does(&["fill", "Calls allowed", "0"]);
    assert_has(&browser.does(&["faultOf", "Calls allowed"]), "1 or more");
    browser.does(&["fill", "Calls allowed", "50"]);
    browser.does(&["fill", "Allow patterns", "fine$\n(unclosed"]);
    browser.does(&["fill", "Shell tools to check", "bsah"]);
    assert_eq!(browser.does(&["focusRing"]), "solid");
    browser.does(&["click", "Save"]);
    assert_has(&browser.does(&["faultOf", "Allow patterns"]), "expression: (unclosed");
    assert_has(&browser.does(&["faultOf", "Shell tools to check"]), "no command is checked");
    browser.does(&["screenshot", "faults"]);
    assert_eq!(setting(user, "/budget/maxCalls"), 33);

    browser.does(&["fill", "Allow patterns", "fine$"]);
    browser.does(&["fill", "Shell tools to check", "bash"]);
    save(browser);
    assert_eq!(setting(user, "/hanging/tools"), json!(["bash"]));
    browser.does(&["fill", "Shell tools to check", ""]);
    browser.does(&["click", "Reset Identical calls allowed in a row"]);
    save(browser);
    assert_eq!(setting(user, "/hanging/tools"), Value::Null);
    assert!(!user.succeeds(&["config", "show"]).contains("threshold"));
}

fn no_edit_is_lost(user: &User, browser: &mut Browser) {
    // Typed while a save is on its way.
    browser.does(&["holdNextSave"]);
    browser.does(&["fill", "Calls allowed", "60"]);
    browser.does(&["click", "Save"]);
    browser.does(&["fill", "Calls allowed", "61"]);
    browser.does(&["releaseSave"]);
    save(browser);
    assert_eq!(setting(user, "/budget/maxCalls"), 61);

    // Changed elsewhere meanwhile, as from a second tab.
    browser.does(&["fill", "Calls allowed", "70"]);
    let other = user.sandbox.write("other.toml", "budget.maxCalls = 71\nrepeat.threshold = 9");
    user.succeeds(&["config", "import", other.to_str().unwrap()]);
    browser.does(&["click", "Save"]);
    assert_has(&browser.does(&["faultOf", "Calls allowed"]), "changed elsewhere");
    assert_eq!(setting(user, "/budget/maxCalls"), 71);

    // Left unsaved when Settings is closed.
    assert_has(&browser.does(&["closeSettings", "dismiss"]), "not in force");
    browser.does(&["openCard", "Plugins"]);
    assert_eq!(browser.does(&["valueOf", "Calls allowed"]), "70");
    save(browser);
    assert_eq!(setting(user, "/budget/maxCalls"), 70);
    assert_eq!(setting(user, "/repeat/threshold"), 9);
}

fn it_works_on_a_phone_in_chinese(user: &User, browser: &mut Browser) {
    browser.does(&["open", "zh-CN", "390"]);
    browser.does(&["openCard", "插件"]);
    insta::assert_snapshot!("card_in_chinese", browser.does(&["describeCard"]));
    browser.does(&["screenshot", "phone"]);
    browser.does(&["fill", "放行模式", "(unclosed"]);
    browser.does(&["click", "保存"]);
    assert_has(&browser.does(&["faultOf", "放行模式"]), "不是有效的正则表达式");
    assert_eq!(browser.does(&["layoutFaults"]), "");
    browser.does(&["screenshot", "phone-fault"]);

    user.configure("budgte = 1");
    browser.does(&["waitFor", "无法读取设置"]);
    browser.does(&["screenshot", "phone-broken"]);
}
