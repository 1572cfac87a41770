//! Calls that are really run, between their two hooks, on files in a scratch folder.
#![cfg(unix)]

mod accidents;
mod command;
mod faults;
mod hooks;
mod property;

use crate::support::{Reply, User};

/// A repository with an edited, an untracked and some ignored files, and scripts that destroy them.
const PROJECT: &str = r#"git init -q -b main . && mkdir src && echo a > src/a.py && echo b > src/b.py
    printf '.env\ndata/\nnode_modules/\n' > .gitignore && echo K= > .env.example && git add -A && git commit -qm first
    echo edit >> src/a.py && echo draft > notes.md && echo K=1 > .env && mkdir data && echo rows > data/dev.db
    printf 'unlink glob shift' > ../remove.pl; printf 'open F, ">", $_ for glob shift' > ../empty.pl"#;

impl User {
    fn in_project() -> Self {
        let user = Self::with_config("[budget]\nenabled = false\n");
        user.sandbox.shell(PROJECT);
        user
    }

    /// The reply after the command, or the one before it if it was held.
    fn attempts(&self, command: &str) -> Result<Reply, Reply> {
        let reply = self.bash(command);
        if !".w".contains(reply.mark()) {
            return Err(reply);
        }
        let result = self.sandbox.try_shell(command);
        Ok(match result.code {
            Some(0) => self.bash_returns(command, &result.stdout),
            _ => self.bash_fails(command, &result.stderr),
        })
    }

    #[track_caller]
    fn does(&self, command: &str) -> Reply {
        self.attempts(command).unwrap_or_else(|held| panic!("{command}: {}", held.text()))
    }

    fn reads(&self, name: &str) -> String {
        std::fs::read_to_string(self.sandbox.project().join(name)).unwrap_or_default()
    }
}
