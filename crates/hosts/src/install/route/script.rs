//! The script that a route's setting names.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shell_words::quote;

use super::{Route, Wrapping};
use crate::Host;
use crate::install::Setup;

/// Hosts tell the kind of a shell by its name.
pub const NAMES: [&str; 2] = ["bash", "zsh"];
const POSIX_SHELLS: [&str; 5] = ["bash", "dash", "ksh", "sh", "zsh"];
const RECORD_PREFIX: &str = "# installed: ";

/// What the user had set before Handrail.
#[derive(Debug)]
pub struct Earlier {
    /// The value in the settings, which `uninstall` puts back.
    pub setting: Option<String>,
    /// The value that the host would use without Handrail.
    pub in_effect: Option<String>,
    /// The [`Record::marker`] of the script that is installed.
    pub marker: Option<u64>,
}

/// What a later `install` or `uninstall` needs, kept in a comment of the script.
#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The setting's value before Handrail.
    pub replaced: Option<String>,
    /// The value of `HANDRAIL_SUPERVISED` below `handrail run`. It is random, so no project can set it.
    pub marker: Option<u64>,
}

impl Record {
    pub fn of_script(text: &str) -> Option<Self> {
        serde_json::from_str(text.lines().find_map(|line| line.strip_prefix(RECORD_PREFIX))?).ok()
    }
}

#[derive(Debug)]
pub struct Script {
    pub path: PathBuf,
    pub text: String,
}

/// The bash that runs the script.
pub fn bash(setup: &Setup) -> Option<PathBuf> {
    let usual = PathBuf::from("/bin/bash");
    if usual.is_file() { Some(usual) } else { setup.find_program("bash") }
}

impl Script {
    /// An error is a clause that says why there can be no script.
    pub fn new(
        host: Host,
        route: &Route,
        setup: &Setup,
        earlier: &Earlier,
        folder: &Path,
    ) -> Result<Self, String> {
        let bash = bash(setup).ok_or("bash is not installed")?;
        // Hosts and bash expand or split the setting's value.
        let location = folder.to_string_lossy();
        if location.contains(['$', '`', '\\', '\'', '\n']) || location.contains(" -") {
            return Err(format!("the path {location} would be misread"));
        }
        let in_effect = earlier.in_effect.as_deref().map(|value| with_home(value, &setup.home));
        let marker = earlier.marker.unwrap_or_else(|| RandomState::new().hash_one(()));
        let mut name = "bash";
        let body = match route.wrapping {
            Wrapping::Prefix => prefix(in_effect.as_deref(), route.is_call),
            Wrapping::BashEnv => bash_env(in_effect.as_deref(), route.call_variable, marker),
            Wrapping::BashEnvWithPreamble => {
                Body { head: preamble_head(marker), ..bash_env(in_effect.as_deref(), None, marker) }
            }
            Wrapping::Shell { follows_login } => {
                let login = setup.variable("SHELL").and_then(|shell| shell.to_str());
                let chosen = if follows_login { in_effect.as_deref().or(login) } else { None };
                if chosen.is_some_and(|shell| shell.ends_with("zsh")) {
                    name = "zsh";
                }
                shell(in_effect.as_deref(), follows_login)?
            }
        };
        let program = quote(&setup.binary);
        let supervise = format!(
            "if [[ -x {program} ]] && {}; then\n    \
                 {}exec {program} run --host {host} -c \"$handrail_text\" -- \"${{handrail_start[@]}}\"\n  \
             fi",
            route.is_call, body.before_supervising,
        );
        let record = Record { version: 1, replaced: earlier.setting.clone(), marker: Some(marker) };
        // `-p` keeps this bash from reading `BASH_ENV`; it passes the environment on as it is.
        let text = format!(
            "#!{} -p\n\
             # Sends the commands of {} through `handrail run`. Written by `handrail install`.\n\
             {RECORD_PREFIX}{}\n\
             {}\n  {supervise}\n{}\n",
            bash.display(),
            host.title(),
            serde_json::json!(record),
            body.head,
            body.foot,
        );
        Ok(Self { path: folder.join(name), text })
    }
}

/// A script's own lines. `head` opens a block, and sets `handrail_text` to the text and
/// `handrail_start` to the words that run it. `foot` does what the host would have done.
struct Body {
    head: String,
    before_supervising: String,
    foot: String,
}

fn prefix(earlier: Option<&str>, is_call: &str) -> Body {
    let Some(earlier) = earlier else {
        return Body {
            head: "handrail_start=(\"${SHELL:-$BASH}\" -c)\n\
                   if (($# == 1)); then\n  handrail_text=$1"
                .into(),
            before_supervising: String::new(),
            // A call is written for the user's shell and a hook for `sh`. Only calls and hooks have
            // `CLAUDE_PID`; an MCP server may have variables that `sh` would drop.
            foot: format!(
                "  {is_call} && exec \"${{handrail_start[@]}}\" \"$1\"\nfi\n\
                 [[ -n ${{CLAUDE_PID-}} ]] && exec /bin/sh -c \"$@\"\n\
                 exec \"$BASH\" -p -c \"$@\""
            ),
        };
    };
    // The host takes what follows the last ` -` for options, and all before it for the program.
    let words = match earlier.rsplit_once(" -") {
        Some((program, options)) => format!("{} -{options}", quote(program)),
        None => quote(earlier).into_owned(),
    };
    Body {
        head: format!("handrail_start=({words})\nif (($# == 1)); then\n  handrail_text=$1"),
        before_supervising: String::new(),
        foot: "fi\nexec \"${handrail_start[@]}\" \"$@\"".into(),
    }
}

fn shell(earlier: Option<&str>, follows_login: bool) -> Result<Body, String> {
    let choice = match earlier {
        Some(shell) if follows_login && !POSIX_SHELLS.contains(&file_name(shell)) => {
            return Err(format!("its shell is {shell}, which takes other arguments than bash"));
        }
        Some(shell) => format!("handrail_shell={}", quote(shell)),
        None if follows_login => format!(
            "case ${{SHELL-}} in\n  */handrail/shell/*) handrail_shell=$BASH ;;\n  \
             {}) handrail_shell=$SHELL ;;\n  *) handrail_shell=$BASH ;;\nesac",
            POSIX_SHELLS.map(|name| format!("*/{name}")).join(" | ")
        ),
        None => "handrail_shell=$BASH".into(),
    };
    Ok(Body {
        head: format!(
            "{choice}\nif [[ $# == 2 && $1 == -c ]]; then\n  \
             handrail_text=$2 handrail_start=(\"$handrail_shell\" -c)"
        ),
        before_supervising: String::new(),
        foot: "fi\nexec \"$handrail_shell\" \"$@\"".into(),
    })
}

fn preamble_head(marker: u64) -> String {
    format!(
        r#"if [[ -n ${{BASH_EXECUTION_STRING-}} && $# == 1 && ${{HANDRAIL_SUPERVISED-}} != {marker} ]]; then
  handrail_text=$1 handrail_start=("$BASH" -O extglob -c "$BASH_EXECUTION_STRING" "$0")"#
    )
}

fn bash_env(earlier: Option<&str>, call_variable: Option<&str>, marker: u64) -> Body {
    let restore =
        earlier.map_or("unset BASH_ENV".into(), |file| format!("BASH_ENV={}", quote(file)));
    let chain = earlier.map(|file| format!("\nif [[ -r {0} ]]; then . {0}; fi", quote(file)));
    // Every bash below the host reads this file, and what those print may be bound for a file.
    let is_from_host =
        call_variable.map_or("! -f /dev/stdout".into(), |variable| format!("-n ${{{variable}-}}"));
    Body {
        head: format!(
            "if [[ -n ${{BASH_EXECUTION_STRING-}} && $# == 0 && ${{HANDRAIL_SUPERVISED-}} != {marker} && {is_from_host} ]]; then\n  \
             handrail_text=$BASH_EXECUTION_STRING handrail_start=(\"$BASH\" -c)\n  \
             if shopt -q login_shell; then handrail_start=(\"$BASH\" -lc); fi"
        ),
        before_supervising: format!("{restore}\n    HANDRAIL_SUPERVISED={marker} "),
        foot: format!("  unset handrail_text handrail_start\nfi{}", chain.unwrap_or_default()),
    }
}

fn with_home(value: &str, home: &Path) -> String {
    let rest = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| value.strip_prefix(start));
    rest.map_or_else(|| value.to_owned(), |rest| home.join(rest).display().to_string())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
