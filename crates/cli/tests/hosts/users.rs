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
    let folder = if cfg!(windows) {
        "my tools (x86)/it's $HOME `id` é"
    } else {
        r#"my "tools"/it's $HOME `id` \é"#
    };
    user.move_program_to(&user.home(folder));
    user
}
