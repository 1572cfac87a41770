//! A script deletes an untracked file, the model is told, and `handrail undo` brings it back.

use std::process::Command;

use test_agents::plugin::{Dsh, OpenCode, Pi};
use test_agents::{
    Claude, Codex, Conversation, Copilot, Driver, Gemini, Grok, Kimi, Qwen, assert_has,
};
use test_support::Sandbox;

use crate::user;

fn a_loss_is_told_and_undone(host: &str, driver: &dyn Driver) {
    let user = user().of(host);
    let draft = user.unsaved_work("work").join("draft.md");
    user.sandbox.write("tidy.pl", "unlink glob 'work/*.md'; print qq(tidied\\n)");
    let mut chat = Conversation::start(driver, &user.sandbox, "hello");

    assert_has(&chat.shell("perl tidy.pl"), "tidied");
    assert!(!draft.exists());
    assert!(chat.model_saw("work that no commit holds: work/draft.md"));
    assert!(chat.model_saw("`handrail undo 1` puts it back"));

    let undo = format!("'{}' undo", user.binary.display());
    assert_has(&chat.shell(&undo), "restored work/draft.md");
    assert_eq!(user.read("project/work/draft.md"), "An afternoon's work.\n");

    // What a program of the agent's made, the agent may delete.
    chat.shell("perl -e 'open F, q(>report.md); print F 1'");
    chat.shell("rm report.md && touch removed");
    assert!(user.sandbox.project().join("removed").exists());
}

#[test]
fn in_claude_code() {
    a_loss_is_told_and_undone("claude", &Claude);
}

#[test]
fn in_pi() {
    a_loss_is_told_and_undone("pi", &Pi);
}

#[test]
fn in_codex() {
    a_loss_is_told_and_undone("codex", &Codex::Direct);
}

#[test]
fn in_gemini_cli() {
    a_loss_is_told_and_undone("gemini", &Gemini);
}

#[test]
fn in_opencode() {
    a_loss_is_told_and_undone("opencode", &OpenCode);
}

/// Its sandbox keeps a command from the store.
struct DshWithoutSandbox;

impl Driver for DshWithoutSandbox {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let mut command = Dsh.command(sandbox, url, prompt);
        command.env("DSH_PERMISSION_MODE", "danger-full-access");
        command
    }
}

#[test]
fn in_deepseek_harness() {
    a_loss_is_told_and_undone("dsh", &DshWithoutSandbox);
}

#[test]
fn in_copilot() {
    a_loss_is_told_and_undone("copilot", &Copilot);
}

#[test]
fn in_grok() {
    a_loss_is_told_and_undone("grok", &Grok);
}

#[test]
fn in_kimi() {
    a_loss_is_told_and_undone("kimi", &Kimi);
}

#[test]
fn in_qwen() {
    a_loss_is_told_and_undone("qwen", &Qwen);
}
