//! The `handrail` command: arguments and wiring.

mod check;
mod control;
mod hosts;
mod server;
mod supervise;
mod undo;

use std::process::ExitCode;
use std::{env, io};

use clap::{CommandFactory, Parser};
use handrail_runtime::Runtime;

/// Keeps coding agents out of trouble, on this machine and over SSH.
#[derive(Debug, Parser)]
#[command(name = "handrail", version)]
enum Command {
    /// Judge a command without running it: exit 0 passes, 1 is stopped, 2 is an error
    Check(check::Check),
    /// Put back what an agent's call deleted or replaced
    Undo(undo::Undo),
    #[command(flatten)]
    Hosts(hosts::Command),
    #[command(flatten)]
    Control(control::Command),
    /// Run shell text with its output masked; a stuck call comes back with exit 75 and goes on as a job
    Run(supervise::Run),
    /// List, read, wait for and stop the commands that were given back
    Jobs(supervise::Jobs),
    /// Mask secrets, from standard input to standard output
    Redact,
    /// Serve guarded SSH commands and transfers to an agent; see `handrail mcp --help`
    Mcp(server::Mcp),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

fn main() -> ExitCode {
    hosts::hook::run_if_asked();
    run(parse()).unwrap_or_else(|error| {
        // A reader such as `head` has all that it wants.
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind != Some(io::ErrorKind::BrokenPipe) {
            eprintln!("handrail: {error:#}");
        }
        ExitCode::from(2)
    })
}

/// `handrail run` starts on every shell call, so it builds only its own part of the parser.
fn parse() -> Command {
    if env::args_os().nth(1).is_some_and(|word| word == "run") {
        Command::Run(supervise::Run::from_words(&env::args_os().skip(1).collect::<Vec<_>>()))
    } else {
        Command::parse()
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Check(command) => return command.run(),
        Command::Undo(command) => return command.run(),
        Command::Hosts(command) => return command.run(),
        Command::Control(command) => return command.run(),
        Command::Run(command) => return command.run(),
        Command::Jobs(command) => return command.run(),
        Command::Mcp(command) => return command.run(),
        Command::Redact => {
            let runtime = Runtime::open()?.knowing_secrets_in(&env::current_dir()?);
            runtime.redactor().copy(io::stdin().lock(), io::stdout().lock())?;
        }
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "handrail", &mut io::stdout())
        }
        Command::Man => clap_mangen::Man::new(Command::command()).render(&mut io::stdout())?,
    }
    Ok(ExitCode::SUCCESS)
}
