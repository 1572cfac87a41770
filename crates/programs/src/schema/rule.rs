//! The built-in rules, and the ways in which a program can wait.

use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($variant:ident $id:literal $summary:literal,)*) => {
        /// A built-in rule. Its id is public and stable.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Rule {
            $(#[doc = $summary] #[serde(rename = $id)] $variant,)*
        }

        impl Rule {
            /// Every rule: hangs, then losses, then secrets.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The id that refusals and settings use.
            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            /// What an offending command does, to follow the word "it".
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }
        }
    };
}

rules! {
    Editor "editor" "opens an editor and waits for a person to close it",
    Pager "pager" "shows its output in a pager, which waits for a key",
    Tui "tui" "opens a full-screen program that runs until a person quits it",
    Repl "repl" "opens an interactive prompt with nothing to run",
    RemoteShell "remote-shell" "opens a remote session with no command to run",
    ContainerTty "container-tty" "attaches a terminal to a container",
    GitEditor "git-editor" "makes git open an editor",
    GitInteractive "git-interactive" "makes git ask a person what to do",
    Watch "watch" "watches for changes and never exits",
    Server "server" "starts a server that runs until it is stopped",
    Follow "follow" "follows a stream that never ends",
    Prompt "prompt" "asks questions that nobody will answer",
    Login "login" "starts a login that a person has to complete",
    TtyPrompt "tty-prompt" "asks for a password or a confirmation",
    Stdin "stdin" "reads standard input, which nobody writes to",
    Endless "endless" "repeats without end",

    DeleteFiles "delete-files" "deletes files that cannot be got back",
    OverwriteFile "overwrite-file" "replaces content of which no copy would be kept",
    RecursivePermissions "recursive-permissions" "changes the owner or mode of a whole tree",
    GitDiscard "git-discard" "discards uncommitted changes",
    GitClean "git-clean" "deletes files that git does not track",
    GitStashDrop "git-stash-drop" "deletes stashed work",
    GitLoseCommits "git-lose-commits" "leaves commits on no branch or remote",
    GitForcePush "git-force-push" "overwrites or deletes history on a remote",
    GitHistory "git-history" "rewrites history or removes the means to recover it",
    SqlDestroy "sql-destroy" "drops, empties or overwrites database contents",
    StoreWipe "store-wipe" "deletes the contents of a data store, queue or index",
    FrameworkReset "framework-reset" "resets the application's database",
    ContainerData "container-data" "deletes volumes, machines or other container data",
    ClusterDelete "cluster-delete" "deletes resources from a cluster",
    InfrastructureDestroy "infrastructure-destroy" "destroys managed infrastructure or its state",
    CloudDelete "cloud-delete" "deletes cloud or hosted resources",
    ForgeDelete "forge-delete" "deletes something from a code host or a package registry",
    DiskWrite "disk-write" "formats, repartitions or overwrites a disk",
    SystemPower "system-power" "shuts down or restarts the machine",
    SystemChange "system-change" "removes system state that is hard to restore",
    Firewall "firewall" "drops firewall rules or cuts the network",
    UserAccounts "user-accounts" "deletes or locks an account",
    CrontabReplace "crontab-replace" "removes or replaces scheduled jobs",
    ServiceStop "service-stop" "stops or disables a service on a remote machine",
    BroadKill "broad-kill" "kills the agent's host, or processes that its session did not start",
    GuardTamper "guard-tamper" "changes Handrail's own settings, state or hooks",
    MaskWrite "mask-write" "writes or sends Handrail's mask in place of a real secret",

    CredentialRead "credential-read" "shows or copies a credential file",
    CredentialSend "credential-send" "sends a credential file elsewhere",
    CredentialCommit "credential-commit" "stages or commits a credential file or a known secret",
    SecretPrint "secret-print" "prints a stored secret",
}

impl Rule {
    /// How the programs under a hang rule wait, unless their case says otherwise.
    pub fn usual_wait(self) -> Option<Wait> {
        Some(match self {
            Self::Editor | Self::Tui | Self::ContainerTty | Self::Login => Wait::Person,
            Self::Repl | Self::RemoteShell | Self::GitInteractive | Self::Prompt => Wait::Dialogue,
            Self::Watch | Self::Server | Self::Follow | Self::Endless => Wait::Forever,
            Self::Pager => Wait::DefaultPager,
            Self::GitEditor => Wait::GitEditor,
            Self::TtyPrompt => Wait::Terminal,
            Self::Stdin => Wait::Input,
            _ => return None,
        })
    }
}

/// What a program waits for, which decides the hosts on which it is a hang.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    /// It never exits by itself.
    Forever,
    /// It needs a person, whatever its standard input is.
    Person,
    /// It needs lines on standard input, and does nothing useful without them.
    Dialogue,
    /// It reads standard input, and carries on at end of file.
    Input,
    /// It asks on the terminal, if there is one.
    Terminal,
    /// It is a pager.
    Pager,
    /// It starts `$PAGER` when it writes to a terminal.
    DefaultPager,
    /// It starts `$VISUAL` or `$EDITOR`.
    DefaultEditor,
    /// It starts git's editor.
    GitEditor,
}
