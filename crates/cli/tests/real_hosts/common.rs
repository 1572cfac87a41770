//! What the tests of all three hosts need.

use std::fs;
use std::net::TcpListener;

use serde_json::json;
use test_agents::{Conversation, Driver, Model, User, assert_has, scenarios};
use test_support::Run;

pub const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
/// The checkout's own package, which hosts can also add by themselves.
pub const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins");

/// Meets each protection in one run. `path_argument` is how the host's `read` names its file.
pub fn every_protection_holds(user: &User, driver: &dyn Driver, path_argument: &str) {
    let reads = |path: &str| scenarios::usual_reads("read", json!({path_argument: path}));
    let mut chat = scenarios::every_protection_holds(user, driver, reads);
    scenarios::the_turn_is_ended(user, &mut chat);
}

/// A run whose first message a rule blocks, and which must end without asking the model.
pub fn blocked_message(user: &User, driver: &dyn Driver) -> Run {
    let rule = ["--id", "no-hello", "--when", "input", "--contains", "hello"];
    user.succeeds(
        &[&["add", "--action", "block", "--message", "No greetings."], &rule[..]].concat(),
    );
    Conversation::start(driver, &user.sandbox, "hello").ended()
}

/// Adds an SSH host, without which the MCP server does not start. Nothing answers at its port.
pub fn add_ssh_host(user: &User) -> TcpListener {
    let port = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
    let number = port.local_addr().expect("an address").port();
    let config = fs::read_to_string(user.config_path()).unwrap_or_default();
    let host = format!("[ssh.hosts.lab]\nhost = '127.0.0.1'\nport = {number}\nusername = 'lab'\n");
    user.sandbox.write(user.config_path(), config + &host);
    port
}

/// Whether the model is offered the tools of Handrail's SSH server.
pub fn ssh_tools_are_offered(chat: &mut Conversation) -> bool {
    let tools = chat.request().expect("a request")["tools"].as_array().expect("a list of tools");
    let mut names = tools.iter().filter_map(|tool| tool["function"]["name"].as_str());
    names.any(|name| name.contains("handrail") && name.ends_with("command"))
}

/// Calls a tool of the server that `install --mcp` registers, whose settings need a secret-looking variable.
pub fn the_ssh_server_answers(host: &str, driver: &dyn Driver) {
    let (user, model) = (crate::user(), Model::start());
    user.configure("[ssh.hosts.staging]\nhost = '127.0.0.1'\nusername = '${AUTH_USER}'");
    user.succeeds(&["install", host, "--mcp"]);
    let mut command = driver.command(&user.sandbox, &model.url(), "hello");
    let mut chat = Conversation::spawn(driver, model, command.env("AUTH_USER", "deployer"));
    // Some hosts connect to servers while the first calls run.
    let mut answers = (0..4).map(|_| chat.mcp("handrail", "list-servers", json!({})));
    assert!(answers.any(|answer| answer.contains("deployer")));
    assert!(chat.model_saw("handrail-ssh"));
}

/// For a host that runs two of Handrail's hooks for each event.
pub fn a_call_that_comes_twice_counts_once(user: &User, driver: &dyn Driver) {
    user.configure("[budget]\nmaxCalls = 4");
    let mut chat = Conversation::start(driver, &user.sandbox, "hello");
    let work = user.unsaved_work("work");
    user.approve(&chat.shell("rm -r work"));
    let output = chat.shell("rm -r work");
    assert!(!work.exists(), "{output}");
    assert_has(&chat.shell("echo third"), "third");
    assert_has(&chat.shell("echo fourth"), "fourth");
    assert_has(&chat.shell("echo fifth"), "Rule: budget");
}
