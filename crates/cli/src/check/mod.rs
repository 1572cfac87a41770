//! `handrail check`: judges commands without running them or touching any session.

mod diagnostic;
mod lines;
mod query;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use handrail_core::{Action, Dialect, Kind, Stdin};
use handrail_hosts::Host;
use handrail_runtime::Runtime;
use serde::de::{DeserializeOwned, IntoDeserializer};

use query::{Query, Verdict};

#[derive(Debug, clap::Args)]
pub struct Check {
    /// The command line, quoted as one argument
    #[arg(required_unless_present = "jsonl", trailing_var_arg = true)]
    command: Vec<String>,
    /// The language of the command [default: bash]
    #[arg(long, value_parser = choice::<Dialect>(&["bash", "pwsh", "cmd"]))]
    shell: Option<Dialect>,
    /// The standard input that it would get [default: the host's, or null]
    #[arg(long, value_parser = choice::<Stdin>(&["null", "open", "pty"]))]
    stdin: Option<Stdin>,
    /// Judge it as this host would run it
    #[arg(long, value_parser = crate::hosts::host_parser(), ignore_case = true)]
    host: Option<Host>,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
    /// Read one JSON query from each line of standard input, and print one verdict for each
    #[arg(long, conflicts_with_all = ["command", "shell", "stdin", "host", "json"])]
    jsonl: bool,
}

impl Check {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let runtime = Runtime::open()?;
        if self.jsonl {
            let all_readable = lines::answer(runtime, io::stdin().lock(), io::stdout().lock())?;
            return Ok(ExitCode::from(if all_readable { 0 } else { 2 }));
        }
        let command = self.command.join(" ");
        let query = Query {
            command: command.clone(),
            shell: self.shell,
            stdin: self.stdin,
            host: self.host,
            cwd: Some(std::env::current_dir()?),
            ..Query::default()
        };
        let verdict = query.judge(&runtime);
        let text = if self.json {
            serde_json::to_string(&verdict)?
        } else {
            diagnostic::render(&command, &verdict.findings)
        };
        writeln!(anstream::stdout(), "{text}")?;
        Ok(exit_code(&verdict))
    }
}

fn exit_code(verdict: &Verdict) -> ExitCode {
    let codes = verdict.findings.iter().map(|finding| match (finding.kind, finding.action) {
        (Kind::Error, _) => 2,
        (_, Action::Confirm | Action::Block) => 1,
        (_, Action::Warn) => 0,
    });
    ExitCode::from(codes.max().unwrap_or(0))
}

/// Reads one of `names` the way that a JSON query's field is read.
fn choice<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| {
        T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(name))
    })
}
