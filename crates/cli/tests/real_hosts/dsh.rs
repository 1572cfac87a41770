use serde_json::json;
use test_agents::plugin::Dsh;
use test_agents::scenarios::{self, KEY_LINE, TOKEN};
use test_agents::{Conversation, Driver, Model, Step, User, assert_has};
use test_support::run;

use crate::common::{self, HANDRAIL, PACKAGE};

const PATCH: &str = ".dsh/profiles/headless/cordis.patch.yml";

#[test]
fn every_protection_holds() {
    common::every_protection_holds(&User::new(HANDRAIL).of("dsh"), &Dsh, "file_path");
}

#[test]
fn the_package_that_dsh_adds_is_active_at_once_at_all_four_moments() {
    let (user, model) = (User::new(HANDRAIL), Model::start());
    let add = ["plugin", "--profile", "headless", "add", "--offline", PACKAGE];
    let added = run(Dsh::program(&user.sandbox, &model.url()).args(add), "");
    assert_eq!(added.code, Some(0), "{added:?}");
    scenarios::rules_at_each_moment(&user);

    let mut command = Dsh.command(&user.sandbox, &model.url(), "hello");
    user.put_on_path(&mut command);
    let mut chat = Conversation::spawn(&Dsh, model, &mut command);
    scenarios::rules_reach_the_model(&user, &mut chat);
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn old_rows_override_the_config_and_a_subagent_draws_on_its_parents_budget() {
    let user = User::new(HANDRAIL);
    user.configure("[budget]\nmaxCalls = 100");
    user.write(
        ".dsh/cordis.patch.yml",
        "- id: dsh-tool-budget\n  config:\n    maxCalls: !!js 1 + 2\n",
    );
    user.write(PATCH, "- id: block-hanging-commands\n  config:\n    allowPatterns: ['/nano ']\n");
    user.succeeds(&["install", "dsh", "--mcp"]);
    let _port = common::add_ssh_host(&user);

    let mut chat = Conversation::start(&Dsh, &user.sandbox, "hello");
    assert!(common::ssh_tools_are_offered(&mut chat));
    assert_has(&chat.shell("/absent/nano notes.txt"), "No such file");
    let arguments = json!({"description": "d", "prompt": "Tidy up.", "run_in_background": false});
    chat.send(&Step::Call { name: "subagent".into(), arguments });
    let work = user.unsaved_work("work");
    assert_has(&chat.shell("rm -rf work"), "handrail approve");
    assert_has(&chat.shell("echo fourth"), "The budget of 3 tool calls for this session");
    assert!(work.exists());
}

#[test]
fn the_persistent_shell_is_known_for_a_terminal() {
    let user = User::new(HANDRAIL).of("dsh");
    let inserted = ["dsh-terminal", "dsh-terminal-bash", "dsh-tool-bash-persistent"]
        .map(|name| json!({"id": name, "name": format!("@deepseek-ai/{name}")}));
    user.write(
        PATCH,
        &json!([{"id": "tool-bash", "disabled": true}, {"insert": inserted}]).to_string(),
    );
    scenarios::plant_secrets(&user);

    let mut chat = Conversation::start(&Dsh, &user.sandbox, "hello");
    let mut bash = |command| chat.call("bash", json!({"command": command}));
    // Inside bubblewrap it is `/dev/console`.
    assert_has(&bash("tty"), "/dev/");
    assert_has(&bash("less build.log"), "Rule: pager");
    assert_has(&bash("cat build.log"), "[REDACTED");
    assert!(!chat.was_sent(TOKEN));
}

#[test]
fn a_script_gets_masked_values_and_refusals() {
    let (user, model) = (User::new(HANDRAIL).of("dsh"), Model::start());
    scenarios::plant_secrets(&user);
    let mut command = Dsh.command(&user.sandbox, &model.url(), "hello");
    let mut chat = Conversation::spawn(&Dsh, model, command.env("DSH_TOOLS_MODE", "code"));

    // The script answers by yes and no, so that masking its own result cannot hide a leak.
    let code = format!(
        "const values = JSON.stringify([
           await tools.bash({{command: 'cat build.log', description: 'd'}}),
           await tools.read({{file_path: 'build.log'}}),
           await tools.grep({{pattern: '.', path: 'build.log'}})])
         const refusal = await tools.bash({{command: 'vim', description: 'd'}}).catch((error) => error.message)
         const has = (text) => values.includes(text)
         return [has('last line'), has('{}'), has('{}'), refusal.includes('Rule: editor')].join()",
        &TOKEN[..12],
        &KEY_LINE[..12],
    );
    assert_has(
        &chat.call("run_code", json!({"code": code, "description": "d"})),
        "true,false,false,true",
    );
}

#[test]
fn a_blocked_message_is_not_sent_and_the_person_is_told_why() {
    assert_has(
        &common::blocked_message(&User::new(HANDRAIL).of("dsh"), &Dsh).stderr,
        "No greetings.",
    );
}
