//! Sends a command through a route's script, as the host would.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use tempfile::{NamedTempFile, TempPath};

use super::script::{self, Script};
use super::{Route, Wrapping};
use crate::install::{Setup, file, trial};

/// Prints a made-up token, which it does not itself hold in one piece.
const COMMAND: &str = "echo probe ghp_Zq81mXw7Lp03Kd55''Rt62Vb90Nc47Hy13Js28; exit 7";
const TOKEN: &str = "ghp_Zq81mXw7Lp03Kd55Rt62Vb90Nc47Hy13Js28";
const EXIT_CODE: i32 = 7;

/// Tries a copy of `script` on the file system that it is meant for, which may forbid programs.
pub fn check_copy(route: &Route, setup: &Setup, script: &Script) -> Result<(), String> {
    let copy =
        write_copy(script).map_err(|error| format!("its script cannot be written: {error}"))?;
    check(route, setup, &copy, false)
}

fn write_copy(script: &Script) -> io::Result<TempPath> {
    let folder = script.path.ancestors().find(|folder| folder.is_dir());
    let mut copy = NamedTempFile::new_in(folder.ok_or(io::ErrorKind::NotFound)?)?;
    copy.write_all(script.text.as_bytes())?;
    file::make_executable(copy.as_file())?;
    Ok(copy.into_temp_path())
}

/// An error is a clause that says what went wrong.
pub fn check(
    route: &Route,
    setup: &Setup,
    script: &Path,
    expects_mask: bool,
) -> Result<(), String> {
    let (before, after) = route.frame;
    let bash = script::bash(setup).ok_or("bash is not installed")?;
    let mut command = Command::new(script);
    match route.wrapping {
        Wrapping::Prefix => command.env("SHELL", bash),
        Wrapping::Shell { .. } => command.arg("-c"),
        Wrapping::BashEnv | Wrapping::BashEnvWithPreamble => {
            command = Command::new(bash);
            command.env("BASH_ENV", script).env_remove("HANDRAIL_SUPERVISED").arg("-c")
        }
    };
    if let Some(variable) = route.call_variable {
        command.env(variable, "1");
    }
    if route.wrapping == Wrapping::BashEnvWithPreamble {
        command.args([&format!(r#"{before}eval "$1"{after}"#), "--", COMMAND]);
    } else {
        command.arg(format!("{before}{COMMAND}{after}"));
    }

    let (status, output) =
        trial::run(command, None).map_err(|error| format!("a test command failed: {error}"))?;
    if status.code() != Some(EXIT_CODE) || !output.contains("probe ") {
        return Err(format!("a test command failed, and printed {:?}", output.trim()));
    }
    if expects_mask && output.contains(TOKEN) {
        return Err("a test command's output came back unmasked".into());
    }
    Ok(())
}
