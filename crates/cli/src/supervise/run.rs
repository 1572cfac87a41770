//! `handrail run`.

use std::cell::LazyCell;
use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Context;
use handrail_hosts::Host;
use handrail_hosts::install::Route;
use handrail_redact::Redactor;
use handrail_runtime::Runtime;
use handrail_supervise::Supervision;

const DEFAULT_SHELL: &str = "bash";

#[derive(Debug, clap::Parser)]
#[command(name = "run", bin_name = "handrail run")]
pub struct Run {
    /// The shell that runs the text
    #[arg(long, value_name = "PROGRAM", default_value = DEFAULT_SHELL)]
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
    /// Reads the words after `handrail`. The usual forms need no parser, which takes time to build.
    pub fn from_words(words: &[OsString]) -> Self {
        let usual = |host, text: &OsString, arguments: &[OsString]| Self {
            shell: DEFAULT_SHELL.into(),
            mask_only: false,
            host,
            text: text.clone(),
            arguments: arguments.to_vec(),
        };
        match words {
            [_, option, text] if option == "-c" => usual(None, text, &[]),
            [_, flag, host, option, text, dashes, arguments @ ..]
                if [flag, option, dashes] == ["--host", "-c", "--"]
                    && !arguments.is_empty()
                    && let Ok(host) = host.to_string_lossy().parse() =>
            {
                usual(Some(host), text, arguments)
            }
            _ => clap::Parser::parse_from(words),
        }
    }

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
        let runtime = LazyCell::new(Runtime::open_or_defaults);
        let is_on = || runtime.as_ref().is_none_or(|runtime| runtime.config().builtins.supervise);
        // Someone who turns supervision off gets the host's plain shell back.
        if route.is_some_and(|route| !is_on() || !is_called_by_host(route)) {
            return handrail_supervise::run_plainly(shell);
        }

        let text = self.text.to_string_lossy();
        let command = route.map_or_else(|| text.to_string(), |route| route.command(&text));
        let jobs = || runtime.as_ref().map(Runtime::jobs);
        let is_left_alone = self.mask_only
            || self.host.is_some_and(|host| host.shell_traits().returns_while_running)
            || (route.is_some() && jobs().is_some_and(|jobs| jobs.take_left_alone(&command)));
        let is_observing = || runtime.as_ref().is_some_and(Runtime::is_observing);
        let supervision = Supervision {
            text: &command,
            redactor: &|| if is_on() { redactor(runtime.as_ref(), &command) } else { None },
            gives_back: &|| !is_left_alone && is_on() && !is_observing(),
            jobs: &jobs,
            ends_with_caller: route.is_some(),
            program: &own_name,
            record: &|what| {
                if let Some(runtime) = &*runtime {
                    runtime.record_intervention(self.host, &command, what);
                }
            },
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
