//! What each host was seen to do. `docs/hosts.md` is generated from these rows.

use handrail_core::{Dialect, ShellTraits, Stdin};

use crate::ToolKind::{
    self, Agent, BackgroundShell, Edit, Editor, Grep, Job, List, Patch, Read, Shell, Write,
};
use crate::{Mechanism, Profile, Replacing};

const BASH: ToolKind = Shell(Dialect::Bash);
const POWERSHELL: ToolKind = Shell(Dialect::PowerShell);
/// A tool that keeps its name on every platform, and runs that platform's shell.
const NATIVE_SHELL: ToolKind = if cfg!(windows) { POWERSHELL } else { BASH };

const PLAIN_SHELL: ShellTraits = ShellTraits {
    stdin: Stdin::Null,
    redirect_opens_stdin: false,
    git_editor_disabled: false,
    pager_disabled: false,
    returns_while_running: false,
    job_holds_output: false,
    background_argument: None,
    timeout_argument: None,
};

pub const CLAUDE: Profile = Profile {
    name: "claude",
    title: "Claude Code",
    mechanism: Mechanism::Command,
    asks: Some("in the terminal UI"),
    replaces: Replacing::Successes,
    ends_turn: true,
    forces_continuation: true,
    shell: ShellTraits {
        redirect_opens_stdin: true,
        git_editor_disabled: true,
        background_argument: Some("run_in_background: true"),
        timeout_argument: Some("timeout"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("Bash", BASH),
        ("PowerShell", POWERSHELL),
        ("Monitor", BackgroundShell),
        ("Read", Read),
        ("Grep", Grep),
        ("Glob", List),
        ("Write", Write),
        ("Edit", Edit),
        ("MultiEdit", Edit),
        ("NotebookEdit", Edit),
        ("Agent", Agent),
        ("Task", Agent),
        ("TaskOutput", Job),
        ("TaskStop", Job),
        ("BashOutput", Job),
        ("KillShell", Job),
    ],
};

pub const CODEX: Profile = Profile {
    name: "codex",
    title: "Codex",
    mechanism: Mechanism::Command,
    asks: None,
    replaces: Replacing::AsError,
    ends_turn: false,
    forces_continuation: true,
    shell: ShellTraits { pager_disabled: true, returns_while_running: true, ..PLAIN_SHELL },
    tools: &[
        ("Bash", NATIVE_SHELL),
        ("view_image", Read),
        ("apply_patch", Patch),
        ("spawn_agent", Agent),
        ("wait_agent", Job),
        ("list_agents", Job),
        ("close_agent", Job),
    ],
};

pub const GEMINI: Profile = Profile {
    name: "gemini",
    title: "Gemini CLI",
    mechanism: Mechanism::Command,
    // Its terminal UI can ask, but no event tells that from a headless run, which would wait for ever.
    asks: None,
    replaces: Replacing::AsError,
    ends_turn: true,
    forces_continuation: true,
    shell: ShellTraits {
        git_editor_disabled: true,
        pager_disabled: true,
        background_argument: Some("is_background: true"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("run_shell_command", NATIVE_SHELL),
        ("read_file", Read),
        ("grep_search", Grep),
        ("glob", List),
        ("list_directory", List),
        ("write_file", Write),
        ("replace", Edit),
        ("invoke_agent", Agent),
        ("read_background_output", Job),
        ("list_background_processes", Job),
    ],
};

pub const DSH: Profile = Profile {
    name: "dsh",
    title: "DeepSeek Harness",
    mechanism: Mechanism::Plugin,
    asks: Some("in the web app"),
    replaces: Replacing::Always,
    ends_turn: true,
    forces_continuation: true,
    shell: ShellTraits {
        pager_disabled: true,
        background_argument: Some("run_in_background: true"),
        timeout_argument: Some("timeoutMs"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("bash", BASH),
        ("pwsh", POWERSHELL),
        ("read", Read),
        ("read_image", Read),
        ("grep", Grep),
        ("glob", List),
        ("write", Write),
        ("edit", Edit),
        ("str_replace_editor", Editor),
        ("subagent", Agent),
        ("subagent_fork", Agent),
        ("job_output", Job),
        ("job_list", Job),
        ("job_kill", Job),
    ],
};

pub const PI: Profile = Profile {
    name: "pi",
    title: "Pi",
    mechanism: Mechanism::Plugin,
    asks: Some("in the terminal UI and over RPC"),
    replaces: Replacing::Always,
    ends_turn: true,
    forces_continuation: true,
    shell: ShellTraits { job_holds_output: true, timeout_argument: Some("timeout"), ..PLAIN_SHELL },
    tools: &[
        ("bash", BASH),
        ("powershell", POWERSHELL),
        ("read", Read),
        ("grep", Grep),
        ("find", List),
        ("ls", List),
        ("write", Write),
        ("edit", Edit),
    ],
};

pub const OPENCODE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    mechanism: Mechanism::Plugin,
    asks: None,
    replaces: Replacing::Always,
    ends_turn: true,
    forces_continuation: false,
    shell: ShellTraits { job_holds_output: true, timeout_argument: Some("timeout"), ..PLAIN_SHELL },
    tools: &[
        ("bash", BASH),
        ("read", Read),
        ("grep", Grep),
        ("glob", List),
        ("write", Write),
        ("edit", Edit),
        ("apply_patch", Patch),
        ("task", Agent),
    ],
};
