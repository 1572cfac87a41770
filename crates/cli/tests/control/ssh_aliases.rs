//! Installing the SSH server offers the aliases in `~/.ssh/config`.

use crate::support::User;

#[test]
fn only_the_aliases_that_a_person_picks_become_hosts() {
    let user = User::with_config("version = 1\n# Mine\n[ssh.hosts.shop]\nhost = \"web\"\n");
    let aliases = "Host web db.example staging production\nHost *\n";
    user.sandbox.write(user.sandbox.home().join(".ssh/config"), aliases);
    let before = user.config();
    assert!(user.output(&["install", "claude", "--mcp"]).contains("in a terminal and pick them"));
    assert!(!user.output(&["install", "claude"]).contains(".ssh/config"));
    user.in_terminal("install claude --mcp", &[("for none: ", "\n")]);
    assert_eq!(user.config(), before);

    let answers = [("for none: ", "1 stagin\n"), ("for none: ", "1, staging\n")];
    let screen = user.in_terminal("install claude --mcp", &answers).stdout;
    assert!(screen.contains("   1  db.example\n   2  staging\n   3  production\n"), "{screen}");
    let config = user.config();
    let has = |alias: &str| config.contains(&format!("host = \"{alias}\""));
    assert_eq!(["web", "db.example", "staging", "production"].map(has), [true, true, true, false]);
    assert!(config.contains("# Mine\n"), "{config}");
}

#[test]
fn the_config_that_is_made_for_them_can_be_added_to() {
    let user = User::default();
    user.sandbox.write(user.sandbox.home().join(".ssh/config"), "Host web\n");
    user.in_terminal("install claude --mcp", &[("for none: ", "web\n")]);
    user.configure(&(user.config() + "[ssh.hosts.db]\nhost = 'db'\n"));
    user.output(&["config", "check"]);
}
