//! OpenCode, which loads every file in its `plugins` folder.

use std::env;

use handrail_core::{
    Decision, Dialect, Event, HostFiles, ShellTraits, Stage, Tool, ToolCall, ToolResult,
};
use serde_json::json;

use crate::host::Adapter;
use crate::install::{
    CALL_LIMIT, Diagnosis, Error, Format, Package, Parts, Route, Servers, Setting, Setup, Syntax,
    Wrapping, sources,
};
use crate::profile::{Fields, PLAIN_SHELL};
use crate::wire::{Occasion, Payload, json, plugin};
use crate::{DecodeError, Host, Mechanism, Moment, Profile, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &OpenCode };

const CALL: &str = "tool.execute.before";

const PROFILE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    mechanism: Mechanism::Plugin,
    events: &[
        ("session.created", Moment::Start),
        ("chat.message", Moment::Input),
        (CALL, Moment::Call),
        ("tool.execute.after", Moment::Result),
        ("session.idle", Moment::TurnEnd),
    ],
    // The plugin forwards a hook's two arguments as `input` and `output`.
    fields: Fields {
        session: "input.sessionID",
        cwd: "directory",
        prompt: "output.parts",
        tool: "input.tool",
        arguments: "output.args",
        call_id: "input.callID",
        reply: "output.text",
    },
    ends_turn: true,
    forces_continuation: false,
    shell: ShellTraits { job_holds_output: true, timeout_argument: Some("timeout"), ..PLAIN_SHELL },
    tools: &[
        ("bash", ToolKind::BASH),
        ("read", ToolKind::Read),
        ("grep", ToolKind::Grep),
        ("glob", ToolKind::List),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("task", ToolKind::Agent),
    ],
    split_mcp_name: |name| if NOT_MCP.contains(&name) { None } else { name.split_once('_') },
    files: HostFiles {
        folder: ".config/opencode",
        moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
        installed: &["handrail", "plugins/handrail*"],
        settings: &["opencode.json*"],
        hook_variables: &[".env.local", ".env.development", ".env.production"],
        other_variables: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// OpenCode's own tools whose names look like an MCP tool's `<server>_<tool>`.
const NOT_MCP: &[&str] = &[
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "plan_enter",
    "plan_exit",
    "read_mcp_resource",
];

/// OpenCode reads both files, and allows comments in either.
const SETTINGS: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const LOADER: &str = "export { Handrail } from '../handrail/opencode/index.js'\n";

const ROUTE: Route = Route::new(Wrapping::Shell { follows_login: true }, |setup| {
    let format = Format::Nested(Syntax::TrailingCommas, &[]);
    SETTINGS.map(|name| Setting { file: HOST.path(setup, name), format, key: "shell" }).into()
});

struct OpenCode;

impl Adapter for OpenCode {
    fn parts(&self, setup: &Setup) -> Parts {
        let package = Package {
            host: HOST,
            root: HOST.path(setup, "handrail"),
            sources: sources!["opencode/index.js"],
            loader: Some((HOST.path(setup, "plugins/handrail.js"), LOADER.into())),
        };
        let [mut json, mut jsonc] = SETTINGS.map(|name| Servers {
            key: "mcp",
            entry: json!({"type": "local", "command": [setup.binary, "mcp"], "timeout": CALL_LIMIT.as_millis()}),
            ..Servers::new(setup, HOST.path(setup, name), Syntax::TrailingCommas, &json!({}))
        });
        // A new entry goes into the file that the person uses.
        let uses_jsonc = jsonc.file.exists() && !json.mentions_handrail().unwrap_or(false);
        json.is_wanted &= !uses_jsonc;
        jsonc.is_wanted &= uses_jsonc;
        Parts::new(package).and(json).and(jsonc)
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        Ok(Vec::from_iter(Diagnosis::of_variable("OPENCODE_PURE", setup)))
    }

    fn input(&self, payload: &Payload) -> Result<Stage, DecodeError> {
        let is_typed = json::items(&payload["output.parts"]).any(|part| part["synthetic"] != true);
        let from_person = is_typed && payload["parentID"].is_null();
        Ok(Stage::Input { text: payload.prompt()?, from_person })
    }

    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        // Once a call has run, its arguments are in the hook's input.
        let has_run = payload.event_name() != Some(CALL);
        let mut call = if has_run { payload.call_with("input.args")? } else { payload.call()? };
        if cfg!(windows)
            && let Tool::Shell(shell) = &mut call.tool
        {
            shell.dialect = windows_dialect(env::var("SHELL").ok().as_deref());
        }
        Ok(call)
    }

    /// A built-in tool gives `output`, an MCP tool `content`, and a failed call of either `error`.
    fn result(&self, _call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let output = payload.take("output");
        let text = output["output"].as_str().or(output["error"].as_str());
        let text = text.map_or_else(|| json::spoken(&output["content"]), str::to_owned);
        let failed = output["error"].is_string()
            || output["isError"] == true
            || output["metadata"].get("exit").is_some_and(|code| *code != 0);
        Ok(ToolResult { content: output, text, failed })
    }

    fn amend(&self, event: &mut Event, payload: &Payload) {
        event.session.parent = payload.text("parentID");
    }

    fn encode(&self, _occasion: Occasion<'_>, decision: Decision) -> Reply {
        plugin::reply(decision)
    }
}

/// On Windows the `bash` tool runs the program that `SHELL` names, and without one PowerShell.
fn windows_dialect(shell: Option<&str>) -> Dialect {
    let name = shell.and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
    let named = Dialect::of_shell(name.to_ascii_lowercase().trim_end_matches(".exe"));
    named.unwrap_or(Dialect::PowerShell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_the_shell_is_powershell_unless_another_is_named() {
        for (shell, dialect) in [
            (None, Dialect::PowerShell),
            (Some(r"C:\Program Files\PowerShell\7\pwsh.exe"), Dialect::PowerShell),
            (Some(r"C:\Program Files\Git\bin\Bash.EXE"), Dialect::Bash),
            (Some("/usr/bin/bash"), Dialect::Bash),
            (Some("cmd.exe"), Dialect::Cmd),
        ] {
            assert_eq!(windows_dialect(shell), dialect, "{shell:?}");
        }
    }
}
