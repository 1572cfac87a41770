//! The owner of every connection. Nothing reaches a host but through [`Gate::admit`].

mod approval;
mod audit;
mod files;
mod login;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use handrail_core::Explanation;
use handrail_redact::Redactor;
use handrail_runtime::Runtime;
use handrail_ssh::{Address, Host, Hosts, Probe, Secret, SessionInfo, Sessions};
use handrail_transfer::Transfers;
use tokio::task::block_in_place;

use self::approval::Approval;
pub use self::approval::HookView;
pub use self::audit::{Ending, Recent};
use self::audit::{Entry, Journal};
use crate::config::{Config, Connection, DEFAULT_CONNECTION, Format};
use crate::failure::{Code, Failure, Stop};
use crate::policy::{Lint, Proposal, Review, Reviewer, Typing};
use crate::protocol::Caller;
use crate::tools::Tool;

/// Masking a shorter password would mask ordinary words.
const MIN_PASSWORD_LENGTH: usize = 8;

/// The hosts, and the guard before them.
pub struct Gate {
    runtime: Runtime,
    hosts: Hosts,
    remotes: Vec<Remote>,
    /// Also knows the passwords of the hosts.
    redactor: Redactor,
    journal: Journal,
    server_file: Option<PathBuf>,
    /// The form of results that concern no single connection.
    pub format: Format,
}

/// A configured host. Its methods never connect.
pub struct Remote {
    pub config: Connection,
    host: Host,
    transfers: Transfers,
}

/// What a call wants of a host.
pub struct Request<'a, 'b> {
    pub tool: Tool,
    pub remote: &'a Remote,
    pub session: Option<&'a str>,
    pub intent: Intent<'b>,
}

/// What would happen on the host.
pub enum Intent<'a> {
    /// A command runs. `script` is the local file that its text came from.
    Run { proposal: &'a Proposal, script: Option<&'a Path>, hook_view: Option<HookView<'a>> },
    /// Text is typed into a session.
    Type(&'a Typing),
    /// Something that runs nothing of the agent's, described for the audit: opening or closing a session, or a
    /// transfer, whose files are reviewed by [`Pass::review_files`] once they are known.
    Manage(String),
    /// A log is read.
    Look,
}

/// Leave to do what was asked, and the only holder of the means.
pub struct Pass<'a> {
    pub host: Host,
    pub sessions: &'a Sessions,
    pub ssh_caller: handrail_ssh::Caller,
    pub transfers: &'a Transfers,
    pub lint: Vec<Lint>,
    pub warnings: Vec<Explanation>,
    gate: &'a Gate,
    caller: &'a Caller,
    entry: Entry,
}

impl Gate {
    /// Checks the hosts' settings. Connects nowhere.
    pub fn new(
        runtime: Runtime,
        config: Config,
        state: &Path,
    ) -> Result<Self, handrail_ssh::Error> {
        let targets =
            config.connections.iter().map(|connection| connection.target.clone()).collect();
        let hosts = Hosts::new(targets, Some(state.join("jobs")))?;
        let redactor =
            runtime.redactor().clone().with_secrets(config.connections.iter().flat_map(secrets));
        let remote = |config: Connection| {
            let host = hosts.get(config.name()).expect("a host for each target");
            Remote {
                transfers: Transfers::new(host.clone(), config.transfer.clone()),
                host,
                config,
            }
        };
        let remotes = config.connections.into_iter().map(remote).collect();
        let journal = Journal::default();
        Ok(Self {
            runtime,
            hosts,
            remotes,
            redactor,
            journal,
            server_file: config.file,
            format: config.format,
        })
    }

    /// Judges a request, gets a person's approval if it needs one, and records it. Any doubt is a refusal.
    pub async fn admit<'a>(
        &'a self,
        request: Request<'a, '_>,
        caller: &'a Caller,
    ) -> Result<Pass<'a>, Stop> {
        let mut entry = Entry::new(&request);
        let review = block_in_place(|| self.review(&request))
            .inspect_err(|failure| self.record_refusal(&entry, failure))?;
        if review.input_runs {
            entry.show_input(&request.intent);
        }
        if self.hook_has_asked(&request.intent, &review.held)? {
            entry.approval = Approval::Redeemed;
        } else if !review.held.is_empty() {
            self.approve(&mut entry, &review.subject, &review.held, caller).await?;
        }
        if !matches!(request.intent, Intent::Look) {
            self.record_start(&entry)?;
        }
        let ssh_caller = handrail_ssh::Caller {
            prompter: Some(Arc::new(login::Form(caller.clone()))),
            cancel: caller.cancellation().clone(),
            ..handrail_ssh::Caller::default()
        };
        Ok(Pass {
            host: request.remote.host.with_caller(ssh_caller.clone()),
            sessions: self.hosts.sessions(),
            ssh_caller,
            transfers: &request.remote.transfers,
            lint: review.lint,
            warnings: review.warnings,
            gate: self,
            caller,
            entry,
        })
    }

    fn review(&self, request: &Request<'_, '_>) -> Result<Review, Failure> {
        let Connection { policy, target, .. } = &request.remote.config;
        let reviewer = Reviewer { runtime: &self.runtime, policy, target };
        match &request.intent {
            Intent::Run { proposal, script, .. } => {
                let mut review = reviewer.command(proposal)?;
                if let Some(script) = script {
                    self.review_script_source(script, &mut review)?;
                }
                Ok(review)
            }
            Intent::Type(typing) => reviewer.typing(typing),
            Intent::Manage(_) | Intent::Look => Ok(Review::default()),
        }
    }

    /// The host with this name or alias, or the default one.
    pub fn route(&self, name: Option<&str>) -> Result<&Remote, Failure> {
        let is_meant = |remote: &&Remote| match name {
            Some(name) => remote.config.names().any(|own| own == name),
            None => remote.config.name() == DEFAULT_CONNECTION,
        };
        self.remotes.iter().find(is_meant).ok_or_else(|| {
            let names = self
                .remotes
                .iter()
                .map(|remote| remote.config.name())
                .collect::<Vec<_>>()
                .join(", ");
            match name {
                Some(name) => Failure::new(
                    Code::Unknown,
                    format!("no connection is called {name:?}; there are: {names}"),
                ),
                None => Failure::invalid(format!(
                    "`connectionName` is required, since none is called \"default\": {names}"
                )),
            }
        })
    }

    pub fn remotes(&self) -> &[Remote] {
        &self.remotes
    }

    /// The session of this name as it was last seen.
    pub fn session(&self, name: &str) -> Option<SessionInfo> {
        self.hosts.sessions().info(name)
    }

    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.hosts.sessions().list()
    }

    /// Masks the secrets in text that is not a host's output.
    pub fn redact(&self, text: &str) -> String {
        self.redactor.text(text).value.into_owned()
    }

    /// What masks the hosts' output, unless the user has turned that off.
    pub fn output_redactor(&self) -> Option<&Redactor> {
        self.runtime.redacts_output().then_some(&self.redactor)
    }

    /// Logs in everywhere, for `--pre-connect`.
    pub async fn connect_all(&self) -> Result<(), crate::Error> {
        let dial = |remote: &Remote| {
            let host = remote.host.clone();
            tokio::spawn(async move { host.connect().await })
        };
        let dials: Vec<_> = self.remotes.iter().map(dial).collect();
        for (remote, dial) in self.remotes.iter().zip(dials) {
            dial.await.map_err(std::io::Error::from)?.map_err(|error| {
                crate::Error::PreConnect {
                    connection: remote.config.name().to_owned(),
                    cause: self.redact(&error.to_string()),
                }
            })?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.hosts.shut_down().await;
    }
}

impl Remote {
    /// Where the host is. If OpenSSH's configuration cannot be read, what our own says.
    pub async fn address(&self) -> Address {
        let target = &self.config.target;
        self.host.address().await.unwrap_or_else(|_| Address {
            host: target.host.clone(),
            port: target.port.unwrap_or(22),
            username: target.username.clone().unwrap_or_default(),
        })
    }

    pub fn is_connected(&self) -> bool {
        self.host.is_connected()
    }

    pub fn probe(&self) -> Probe {
        self.host.probe()
    }
}

/// The passwords of a connection that are worth masking.
fn secrets(connection: &Connection) -> impl Iterator<Item = &str> {
    let target = &connection.target;
    let logins = [&target.password, &target.passphrase].into_iter().flatten().map(Secret::expose);
    let secrets = logins
        .filter(|text| text.len() >= MIN_PASSWORD_LENGTH)
        .chain(target.sudo_password.iter().map(Secret::expose));
    // The account's name is shown anyway, and is part of most paths.
    secrets.filter(|text| Some(*text) != target.username.as_deref())
}
