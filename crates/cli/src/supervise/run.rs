//! `handrail run`.

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Context;
use handrail_redact::Redactor;
use handrail_runtime::{Paths, Runtime};
use handrail_supervise::{Jobs, Supervision};

#[derive(Debug, clap::Parser)]
#[command(name = "run", bin_name = "handrail run")]
pub struct Run {
    /// The shell that runs the text
    #[arg(long, value_name = "PROGRAM", default_value = "bash")]
    shell: OsString,
    /// Make it a login shell
    #[arg(short, long)]
    login: bool,
    /// Only mask the output, and never give the call back
    #[arg(long)]
    mask_only: bool,
    /// The shell text
    #[arg(short = 'c', value_name = "TEXT", allow_hyphen_values = true)]
    text: OsString,
    /// The text's `$0`, `$1` and so on
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Run {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut shell = Command::new(&self.shell);
        if self.login {
            shell.arg("-l");
        }
        shell.arg("-c").arg(&self.text).args(&self.arguments);

        // A broken config must not break the shell. The hook reports it; here the defaults apply.
        let runtime = Runtime::open().ok();
        let runtime = runtime.as_ref();
        let ending = if runtime.is_none_or(|runtime| runtime.config().builtins.supervise) {
            let supervision = Supervision {
                text: &self.text.to_string_lossy(),
                redactor: &|| redactor(runtime, &self.text.to_string_lossy()),
                gives_back: &|| !self.mask_only && !runtime.is_some_and(Runtime::is_observing),
                jobs: Paths::from_env().ok().map(|paths| Jobs::in_state(&paths.state)),
                ends_with_caller: false,
                program: &own_name,
            };
            handrail_supervise::run(shell, &supervision)
        } else {
            handrail_supervise::run_plainly(shell)
        };
        ending.with_context(|| format!("cannot start the shell {}", self.shell.display()))
    }
}

fn redactor(runtime: Option<&Runtime>, command: &str) -> Option<Redactor> {
    match runtime {
        Some(runtime) if !runtime.config().builtins.redact_output => None,
        Some(runtime) => {
            Some(runtime.redactor_for(&env::current_dir().unwrap_or_default(), command))
        }
        None => Some(Redactor::new().with_env(env::vars_os())),
    }
}

/// `handrail` if that finds this program, and otherwise its path.
fn own_name() -> String {
    let Ok(program) = env::current_exe().and_then(|path| path.canonicalize()) else {
        return "handrail".into();
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let found =
        env::split_paths(&path).find_map(|folder| folder.join("handrail").canonicalize().ok());
    if found.as_ref() == Some(&program) {
        "handrail".into()
    } else {
        shell_words::quote(&program.to_string_lossy()).into_owned()
    }
}
