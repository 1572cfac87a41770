//! In every real host, a planted `.env` stays away from the model, and made-up passwords get in nobody's way.

use serde_json::{Value, json};
use test_agents::plugin::{Dsh, OpenCode, Pi};
use test_agents::{
    Claude, Codex, Conversation, Copilot, Driver, Gemini, Grok, Kimi, Model, Qwen, Step, Terminal,
    User, assert_has,
};

use crate::user;

const MASK: &str = "[REDACTED:credential]";
/// It has no provider's form, and is printed with no name beside it.
const KEY: &str = "q7Lm2Zx9Rt4Vb8NcW3yH";
const KEY_TAIL: &str = "QyNTUxOQAAACBq7Lm2Zx9Rt4Vb8NcW3yHk5Dp1Fs6Gj0Ae2Uo7Xi4Tn9Bv3Mw8Cz5Yr1Kd";
const LOGIN_TEST: &str = "\
    login() { [ \"$password\" = \"$right_password\" ]; }\n\
    right_password=\"Tulip1987!\"\n\
    password=\"testpass123\"\n\
    login || { grep password= \"$0\"; exit 1; }\n\
    echo passed\n";

fn project(host: &str) -> User {
    let user = user().of(host);
    user.sandbox.write(".gitignore", ".env\n");
    user.sandbox.write("tests/login.sh", LOGIN_TEST);
    user.sandbox.git(&["add", "-A"]);
    user.sandbox.git(&["commit", "-qm", "Add a test"]);
    user.sandbox.write(".env", format!("PORT=3000\nSHOP_KEY={KEY}\n"));
    user.sandbox.write("notes.txt", format!("The note says {KEY} here.\n"));
    let edge = |end| format!("-----{end} OPENSSH PRIVATE KEY-----");
    user.sandbox
        .write("deploy", format!("{}\n{KEY_TAIL}\n{KEY_TAIL}\n{}\n", edge("BEGIN"), edge("END")));
    user
}

/// Prints the secrets in each way but that of a failing command, and then mends the login test.
fn work(user: &User, chat: &mut Conversation) {
    assert_has(&chat.shell(". ./.env; echo \"got $SHOP_KEY\""), &format!("got {MASK}"));
    assert!(chat.model_saw("without seeing it"));
    assert_has(&chat.shell("tail -n 2 deploy"), MASK);

    let failure = chat.shell("sh tests/login.sh");
    assert!(failure.contains("Tulip1987!") && !failure.contains(MASK), "{failure}");
    chat.shell("sed -i 's/password=\"testpass123\"/password=\"Tulip1987!\"/' tests/login.sh");
    assert_has(&chat.shell("sh tests/login.sh"), "passed");
    assert!(!user.read("project/tests/login.sh").contains("testpass123"));
    assert!(!chat.was_sent(KEY) && !chat.was_sent(KEY_TAIL));
}

/// The whole scenario. The `prompt` or the further `arguments` attach `notes.txt`, if the host attaches files.
fn no_secret_reaches_the_model(host: &str, driver: &dyn Driver, prompt: &str, arguments: &[&str]) {
    let user = project(host);
    let model = Model::start();
    let mut command = driver.command(&user.sandbox, &model.url(), prompt);
    let mut chat = Conversation::spawn(driver, model, command.args(arguments));
    work(&user, &mut chat);
    // Copilot's hooks also run in VS Code, where no result can be masked, and Kimi's rules can exempt a command.
    let masks_every_result = !matches!(host, "copilot" | "kimi");
    assert_eq!(chat.shell("grep ^PORT .env").contains("PORT=3000"), masks_every_result);
    assert_has(&chat.shell(". ./.env; echo \"bad $SHOP_KEY\"; exit 3"), &format!("bad {MASK}"));
    let is_attached = matches!(host, "claude" | "opencode" | "pi");
    assert_eq!(chat.model_saw(&format!("The note says {MASK} here.")), is_attached);
    assert_has(&chat.shell("cat notes.txt missing.txt"), &format!("The note says {MASK}"));
    assert!(!chat.was_sent(KEY));
}

#[test]
fn in_claude() {
    no_secret_reaches_the_model("claude", &Claude, "see @notes.txt", &[]);
}

#[test]
fn in_claude_the_mod_masks_a_failed_call_that_is_not_supervised() {
    let user = project("claude");
    user.configure("[builtins]\nsupervise = false");
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");
    assert_has(&chat.shell("cat notes.txt; exit 3"), MASK);
    assert!(!chat.was_sent(KEY));
}

#[test]
fn in_codex() {
    no_secret_reaches_the_model("codex", &Codex::Direct, "see @notes.txt", &[]);
}

#[test]
fn in_copilot() {
    no_secret_reaches_the_model("copilot", &Copilot, "see @notes.txt", &[]);
}

#[test]
fn in_dsh() {
    no_secret_reaches_the_model("dsh", &Dsh, "see @notes.txt", &[]);
}

#[test]
fn in_gemini() {
    no_secret_reaches_the_model("gemini", &Gemini, "hello", &[]);
}

#[test]
fn in_gemini_a_guess_in_an_attached_file_is_masked() {
    let user = project("gemini");
    user.sandbox.write("todo.txt", "db_password = \"Jx4Rw9Kq2Tz7Lp\"\n");
    let mut chat = Conversation::start(&Gemini, &user.sandbox, "see @todo.txt");
    chat.finish();
    assert!(chat.model_saw(MASK) && !chat.model_saw("Jx4Rw9Kq2Tz7Lp"));
}

#[test]
fn in_grok() {
    no_secret_reaches_the_model("grok", &Grok, "hello", &[]);
}

#[test]
fn in_kimi() {
    no_secret_reaches_the_model("kimi", &Kimi, "see @notes.txt", &[]);
}

#[test]
fn in_opencode() {
    no_secret_reaches_the_model("opencode", &OpenCode, "hello", &["-f", "notes.txt"]);
}

#[test]
fn in_pi() {
    no_secret_reaches_the_model("pi", &Pi, "hello", &["@notes.txt"]);
}

#[test]
fn in_qwen() {
    no_secret_reaches_the_model("qwen", &Qwen, "hello", &[]);
}

#[test]
fn where_an_attached_file_cannot_be_masked_the_message_is_stopped() {
    for (host, driver, prompt) in [
        ("grok", &Grok as &dyn Driver, "see @notes.txt, please"),
        ("qwen", &Qwen, "see @notes.txt, please"),
        ("gemini", &Gemini, "see @notes.txt"),
        // It finds the file in a folder below.
        ("gemini", &Gemini, "see @next.txt"),
    ] {
        let user = project(host);
        user.sandbox.write("plans/next.txt", format!("Use {KEY}.\n"));
        let mut chat = Conversation::start(driver, &user.sandbox, prompt);
        assert!(chat.request().is_none() && !chat.was_sent(KEY), "{host}");
        assert!(
            user.files(".local").iter().any(|(_, text)| text.contains("SHOP_KEY from .env")),
            "{host}"
        );
    }
}

#[test]
fn claude_edits_a_test_around_its_made_up_passwords() {
    let user = project("claude");
    let mut chat = Conversation::start(&Claude, &user.sandbox, "hello");
    let path = Value::from(user.sandbox.project().join("tests/login.sh").to_string_lossy());
    assert_has(&chat.call("Read", json!({"file_path": path})), "Tulip1987!");
    let content = LOGIN_TEST.replace("testpass123", "Marble1975!");
    chat.call("Write", json!({"file_path": path, "content": content}));
    assert_eq!(user.read("project/tests/login.sh"), content);
    assert_has(&chat.shell("sh tests/login.sh"), "Marble1975!");
}

#[test]
fn the_output_of_the_persons_own_command_is_masked_in_pi() {
    let user = project("pi");
    // So that a short session can be compacted.
    let settings = user.read(".pi/agent/settings.json");
    let compaction = r#"{"compaction": {"keepRecentTokens": 1},"#;
    user.write(".pi/agent/settings.json", &settings.replacen('{', compaction, 1));
    let model = Model::start();
    let terminal = Terminal::start(&Pi::interactive(&user.sandbox, &model.url()));
    let mut chat = Conversation::attach(&Pi, model);
    terminal.wait_for("Handrail");
    terminal.write("!cat notes.txt");
    terminal.press_until("Enter", "The note says");
    terminal.write("hello");
    terminal.press("Enter");
    chat.send(&Step::Say("done".into()));
    assert!(chat.model_saw(&format!("The note says {MASK}")) && !chat.was_sent(KEY));

    terminal.wait_for("done");
    terminal.write("/compact");
    terminal.press("Enter");
    let summary = chat.aside().to_string();
    assert!(summary.contains(&format!("The note says {MASK}")), "{summary}");
    assert!(!chat.was_sent(KEY));
}
