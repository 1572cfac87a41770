//! `handrail doctor`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use handrail_core::Stage;
use handrail_hosts::install::{Diagnosis, Examination, LastingCopy, RouteState, Setup};
use handrail_hosts::{Host, Message};
use handrail_runtime::{Paths, Runtime, write_private};

use super::host_parser;

#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// The hosts; without one, all that Handrail is installed in
    #[arg(value_name = "HOST", value_parser = host_parser(), ignore_case = true)]
    hosts: Vec<Host>,
}

impl Doctor {
    /// Exits with 1 if anything is wrong, or if no host is guarded.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let setup = Setup::from_env(Paths::from_env()?.state)?;
        let runtime = Runtime::open();
        let mut is_well = report("Config", "ok", &config_problems(runtime.as_ref()))?;
        if let Some(problem) = state_problem(&setup.state) {
            is_well &= report("State", "ok", &[problem])?;
        }
        if let Some(problem) = setup.copy.as_ref().and_then(LastingCopy::diagnosis) {
            is_well &= report("Upgrade", "ok", &[problem])?;
        }
        let mut is_installed = false;
        for &host in if self.hosts.is_empty() { Host::ALL } else { &self.hosts } {
            let Some(examination) = host.examine(&setup).transpose() else {
                let is_named = !self.hosts.is_empty();
                if is_named || host.is_present(&setup) {
                    let state = format!("not guarded; run `handrail install {host}`");
                    report(host.title(), &state, &[])?;
                }
                is_well &= !is_named;
                continue;
            };
            is_installed = true;
            is_well &= match examination {
                Ok(examination) => report_host(host, examination, &setup, runtime.as_ref().ok())?,
                Err(error) => {
                    let problem =
                        Diagnosis::new(format!("Handrail {error}."), "Correct that file.");
                    report(host.title(), "", &[problem])?
                }
            };
        }
        if !is_installed && self.hosts.is_empty() {
            writeln!(io::stdout(), "Handrail is installed in no host. Run `handrail install`.")?;
        }
        Ok(if is_well && is_installed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Prints the state of `subject`, and returns whether it has no problems.
fn report(subject: &str, state: &str, problems: &[Diagnosis]) -> io::Result<bool> {
    let mut out = io::stdout().lock();
    writeln!(out, "{subject}: {}", if problems.is_empty() { state } else { "NOT WORKING" })?;
    for Diagnosis { problem, mend } in problems {
        writeln!(out, "  {problem}\n    {mend}")?;
    }
    Ok(problems.is_empty())
}

/// Prints the state of a host that Handrail is installed in, and returns whether it has no problems.
fn report_host(
    host: Host,
    mut examination: Examination,
    setup: &Setup,
    runtime: Option<&Runtime>,
) -> anyhow::Result<bool> {
    examination.problems.extend(probe(host, &examination, runtime));
    if !report(host.title(), "ok, its hook answered a probe", &examination.problems)? {
        return Ok(false);
    }
    if examination.is_outdated {
        let mut out = io::stdout();
        writeln!(out, "  Calls are guarded. `handrail install {host}` would bring it up to date.")?;
        examination.lacks.iter().try_for_each(|part| writeln!(out, "    It lacks {part}."))?;
    }
    runtime.map_or(Ok(true), |runtime| report_route(host, setup, runtime))
}

/// Prints whether the commands of `host` are supervised, and returns whether its route has no problems.
fn report_route(host: Host, setup: &Setup, runtime: &Runtime) -> anyhow::Result<bool> {
    let builtins = &runtime.config().builtins;
    let subject = "  Supervision";
    let state = match host.examine_route(setup, builtins.supervise && builtins.redact_output)? {
        RouteState::Unavailable => return Ok(true),
        RouteState::Broken(problem) => return Ok(report(subject, "", &[problem])?),
        _ if !builtins.supervise => "off".to_owned(),
        RouteState::Absent => format!("not set up; run `handrail install {host}`"),
        RouteState::NeedsCommand(command) => {
            format!("to have every command supervised, start it with `{command}`")
        }
        RouteState::Working { limit: Some(limit) } => format!("not in this folder. {limit}"),
        RouteState::Working { limit: None } => "ok, a command came through".to_owned(),
    };
    Ok(report(subject, &state, &[])?)
}

fn config_problems(runtime: Result<&Runtime, &handrail_runtime::Error>) -> Vec<Diagnosis> {
    match runtime {
        Err(error) => vec![Diagnosis::new(format!("Every call is refused: {error}"), error.mend())],
        Ok(runtime) if runtime.is_observing() => {
            let problem = "Observe mode is on, so nothing is stopped.";
            vec![Diagnosis::new(problem, "Run `handrail mode guard`.")]
        }
        Ok(_) => Vec::new(),
    }
}

fn state_problem(folder: &Path) -> Option<Diagnosis> {
    let probe = folder.join(format!("probe-{}", std::process::id()));
    let error = write_private(&probe, b"probe").err();
    let _ = fs::remove_file(probe);
    let problem = format!("Calls are judged, but not counted, saved or recorded: {}", error?);
    Some(Diagnosis::new(
        problem,
        format!("Make {} a folder that you can write to, on a disk with room.", folder.display()),
    ))
}

/// Sends a call through the installed hook, which must object to it as the config says.
fn probe(host: Host, examination: &Examination, runtime: Option<&Runtime>) -> Option<Diagnosis> {
    let hook = examination.hook.join(" ");
    let problem = match examination.send_probe() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            format!("The program of the hook `{hook}` has been moved or removed.")
        }
        Err(error) => format!("The hook `{hook}` does not work: {error}."),
        Ok(reply) => {
            let rule = expected_rule(host, &examination.probe, runtime?)
                .filter(|rule| !reply.contains(rule))?;
            format!(
                "The hook `{hook}` did not stop a probe by the rule `{rule}`. Its reply was {:?}.",
                reply.trim()
            )
        }
    };
    Some(Diagnosis::reinstall(host, problem))
}

fn expected_rule(host: Host, probe: &str, runtime: &Runtime) -> Option<String> {
    let Ok(Message::Guarded(sent)) = host.decode(probe.as_bytes()) else { return None };
    let Stage::Call(call) = sent.event.stage else { return None };
    Some(runtime.check(&call, None).findings.first()?.rule.to_string())
}
