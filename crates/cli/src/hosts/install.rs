//! `handrail install` and `handrail uninstall`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use handrail_hosts::Host;
use handrail_hosts::install::{Diagnosis, Error, Plan, Setup};
use handrail_runtime::{KEY_VARIABLE, Paths, Runtime};

use super::{host_parser, import, ssh_aliases};
use crate::control::has_terminal;

/// What `handrail mcp` reads from its environment, besides what the config names.
const SERVER_VARIABLES: [&str; 7] = [
    "HANDRAIL_CONFIG",
    "HANDRAIL_HOME",
    "SSH_AUTH_SOCK",
    "SSH_MCP_2FA_CODE",
    "SSH_MCP_PASSPHRASE",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
];

#[derive(Debug, clap::Args)]
pub struct Install {
    #[command(flatten)]
    target: Target,
    /// Also register the SSH MCP server, and its skill
    #[arg(long)]
    mcp: bool,
}

#[derive(Debug, clap::Args)]
pub struct Target {
    /// The hosts; without one, all that are on this machine
    #[arg(value_name = "HOST", value_parser = host_parser(), ignore_case = true)]
    hosts: Vec<Host>,
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
}

impl Install {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let runtime =
            Runtime::open().context("nothing was installed, since every call would be refused")?;
        let mut setup = Setup::from_env(runtime.paths().state.clone())?;
        setup.supervises = runtime.config().builtins.supervise;
        setup.adds_server = self.mcp;
        setup.server_variables = server_variables(&runtime, &setup);
        let hosts = self.target.hosts(&setup)?;
        let dry_run = self.target.dry_run;
        let mut out = io::stdout();
        if let Some(copy) = &setup.copy {
            let path = copy.program().display().to_string();
            if !dry_run {
                copy.update()
                    .with_context(|| format!("nothing was installed: cannot write {path}"))?;
            }
            writeln!(
                out,
                "Hosts start a copy of Handrail, {path}. Run `handrail install` again after an upgrade."
            )?;
        }
        let done = self.target.for_each(&hosts, "installed", |host| host.install(&setup))?;
        if !done.is_empty() {
            let can_ask = !dry_run && has_terminal();
            if let Some(pi) = done.iter().find(|host| host.name() == "pi") {
                import::offer(&pi.folder(&setup), runtime.paths(), can_ask);
            }
            // The hosts are guarded all the same, so a failure here does not fail the command.
            if self.mcp
                && let Err(error) =
                    ssh_aliases::offer(&setup.home, &runtime.paths().config, can_ask)
            {
                eprintln!("handrail: no SSH host was added: {error:#}");
            }
            writeln!(out, "\n{}", runtime.describe_budget())?;
            if !dry_run {
                writeln!(out, "{}", outlook(&done, &setup))?;
            }
        }
        Ok(exit_code(&done, &hosts))
    }
}

impl Target {
    pub fn uninstall(self) -> anyhow::Result<ExitCode> {
        let setup = Setup::from_env(Paths::from_env()?.state)?;
        let hosts = self.hosts(&setup)?;
        let done = self.for_each(&hosts, "uninstalled", |host| host.uninstall(&setup))?;
        Ok(exit_code(&done, &hosts))
    }

    fn hosts(&self, setup: &Setup) -> anyhow::Result<Vec<Host>> {
        if !self.hosts.is_empty() {
            return Ok(self.hosts.clone());
        }
        let present: Vec<_> =
            Host::ALL.iter().copied().filter(|host| host.is_present(setup)).collect();
        ensure!(!present.is_empty(), "no agent host was found; name one of {}", Host::all_names());
        Ok(present)
    }

    /// Carries out each host's plan, and returns the hosts for which that worked.
    /// One host's broken settings do not keep the others unguarded.
    fn for_each(
        &self,
        hosts: &[Host],
        outcome: &str,
        plan: impl Fn(Host) -> Result<Plan, Error>,
    ) -> io::Result<Vec<Host>> {
        let apply = |host| {
            let plan = plan(host)?;
            if self.dry_run { Ok(plan) } else { plan.apply().map(|()| plan) }
        };
        let mut done = Vec::new();
        for &host in hosts {
            match apply(host) {
                Ok(plan) => {
                    self.report(host, &plan, outcome)?;
                    done.push(host);
                }
                Err(error) => eprintln!("handrail: {}: not {outcome}: {error}", host.title()),
            }
        }
        Ok(done)
    }

    fn report(&self, host: Host, plan: &Plan, outcome: &str) -> io::Result<()> {
        let (mut out, title) = (io::stdout().lock(), host.title());
        match (plan.changes().next(), self.dry_run) {
            (None, _) => return writeln!(out, "{title}: already {outcome}"),
            (Some(_), true) => writeln!(out, "{title}: would be {outcome}")?,
            (Some(_), false) => writeln!(out, "{title}: {outcome}")?,
        }
        for change in plan.changes() {
            let (verb, path) = (change.verb(), change.path.display());
            if self.dry_run {
                writeln!(out, "  {verb} {path}")?;
                change.diff().lines().try_for_each(|line| writeln!(out, "    {line}"))?;
            } else {
                writeln!(out, "  {verb}d {path}")?;
            }
        }
        plan.notes.iter().try_for_each(|note| writeln!(out, "  {note}"))
    }
}

/// Whether the `installed` hosts will run their hooks. Settings that cannot be read are left to `doctor`.
fn outlook(installed: &[Host], setup: &Setup) -> String {
    let mut lines = Vec::new();
    for host in installed {
        for Diagnosis { problem, mend } in host.obstacles(setup).unwrap_or_default() {
            lines.push(format!("{} is not guarded yet. {problem} {mend}", host.title()));
        }
    }
    if lines.is_empty() {
        return "New sessions are guarded. `handrail doctor` checks that.".into();
    }
    lines.join("\n")
}

fn exit_code(done: &[Host], wanted: &[Host]) -> ExitCode {
    if done == wanted { ExitCode::SUCCESS } else { ExitCode::from(2) }
}

/// The server's own variables, and each `${NAME}` in its part of the config. Those of the judge and of
/// pi-jev-guard are added if they are set, so that the server decides as the hooks do.
fn server_variables(runtime: &Runtime, setup: &Setup) -> Vec<String> {
    let mut names = runtime.config().ssh.variables();
    names.extend(SERVER_VARIABLES);
    let present = setup.variables.keys().filter_map(|name| name.to_str());
    names.extend(present.filter(|name| *name == KEY_VARIABLE || name.starts_with("JEV_GUARD_")));
    names.into_iter().map(str::to_owned).collect()
}
