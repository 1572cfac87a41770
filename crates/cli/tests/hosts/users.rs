//! The people in the tests of hosts, here and in `real_hosts`.

use test_agents::User;

use crate::HANDRAIL;

/// One who has not installed anything yet. `HANDRAIL_UNDER_TEST` gives them a packaged copy.
pub fn user() -> User {
    User::new(std::env::var("HANDRAIL_UNDER_TEST").as_deref().unwrap_or(HANDRAIL))
}

/// One whose copy of Handrail has a path that a shell, JSON and Gemini CLI would each misread.
pub fn user_with_awkward_path() -> User {
    let mut user = user();
    let folder = user.home(r#"my "tools"/it's $HOME `id` \é"#);
    std::fs::create_dir_all(&folder).unwrap();
    user.binary = folder.join("handrail");
    // A process of its own, since a file that any thread here has open for writing cannot be run.
    let copied = test_support::run(user.sandbox.command("cp").arg(HANDRAIL).arg(&user.binary), "");
    assert_eq!(copied.code, Some(0), "{copied:?}");
    user
}
