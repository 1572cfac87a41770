//! `handrail run`.

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Context;
use handrail_hosts::Host;
use handrail_hosts::install::Route;
use handrail_redact::Redactor;
use handrail_runtime::Runtime;
use handrail_supervise::Supervision;

#[derive(Debug, clap::Parser)]
#[command(name = "run", bin_name = "handrail run")]
pub struct Run {
    /// The shell that runs the text
    #[arg(long, value_name = "PROGRAM", default_value = "bash")]
    shell: OsString,
    /// Only mask the output, and never give the call back
    #[arg(long)]
    mask_only: bool,
    /// The host whose call this is. The arguments are then the words that run the text
    #[arg(long, hide = true, requires = "arguments")]
    host: Option<Host>,
    /// The shell text
    #[arg(short = 'c', value_name = "TEXT", allow_hyphen_values = true)]
    text: OsString,
    /// The text's `$0`, `$1` and so on
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Run {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let shell = self.shell();
        let program = shell.get_program().to_owned();
        self.supervise(shell)
            .with_context(|| format!("cannot start the shell {}", program.display()))
    }

    fn shell(&self) -> Command {
        let mut shell = Command::new(&self.shell);
        if self.host.is_some()
            && let [program, options @ ..] = self.arguments.as_slice()
        {
            shell = Command::new(program);
            shell.args(options).arg(&self.text);
        } else {
            shell.arg("-c").arg(&self.text).args(&self.arguments);
        }
        shell
    }

    fn supervise(&self, shell: Command) -> std::io::Result<ExitCode> {
        let route = self.host.and_then(Host::route);
        let runtime = Runtime::open_or_defaults();
        let runtime = runtime.as_ref();
        let is_on = runtime.is_none_or(|runtime| runtime.config().builtins.supervise);
        if !is_on || !route.is_none_or(is_called_by_host) {
            return handrail_supervise::run_plainly(shell);
        }

        let text = self.text.to_string_lossy();
        let command = route.map_or_else(|| text.to_string(), |route| route.command(&text));
        let jobs = runtime.map(Runtime::jobs);
        let is_left_alone =
            route.is_some() && jobs.as_ref().is_some_and(|jobs| jobs.take_left_alone(&command));
        let host_gives_back =
            self.host.is_some_and(|host| host.shell_traits().returns_while_running);
        let is_observing = runtime.is_some_and(Runtime::is_observing);
        let supervision = Supervision {
            text: &command,
            redactor: &|| redactor(runtime, &command),
            gives_back: !(self.mask_only || is_left_alone || host_gives_back || is_observing),
            jobs,
            ends_with_caller: route.is_some(),
            program: &own_name,
        };
        handrail_supervise::run(shell, &supervision)
    }
}

/// A shell that a command has started may write to a pipe or a file, where nothing may be masked.
fn is_called_by_host(route: &Route) -> bool {
    if route.callers.is_empty() {
        return true;
    }
    let parent = handrail_processes::lineage(std::process::id()).nth(1).unwrap_or_default();
    // `handrail doctor` stands in for the host.
    route.callers.iter().chain(&["handrail"]).any(|caller| parent.name.starts_with(caller))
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
