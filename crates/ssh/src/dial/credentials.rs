//! Keys, certificates and agents.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::{AgentClient, AgentStream};
use russh::keys::{self, Certificate, PrivateKey, PublicKey};

use super::route::{Identities, Resolved};
use crate::{Error, Result, Secret, Target};

pub(super) type Agent = AgentClient<Box<dyn AgentStream + Send + Unpin>>;

/// One way to log in.
#[derive(Clone)]
pub(super) enum Attempt {
    Key(Arc<PrivateKey>, Option<Box<Certificate>>),
    Agent(Box<AgentIdentity>),
    Password(Secret),
    Keyboard,
}

/// The ways to log in, in the order to try them.
#[derive(Default)]
pub(super) struct Credentials {
    pub attempts: Vec<Attempt>,
    pub agent: Option<Agent>,
    /// What could not be used, for the message if the login fails.
    pub skipped: Vec<String>,
}

impl Credentials {
    pub async fn gather(target: &Target, resolved: &Resolved) -> Result<Self> {
        let mut credentials = Self::default();
        if let Some(key) = &target.private_key {
            let certificates = target.certificate.as_ref().map(std::slice::from_ref);
            credentials
                .add_key(key, certificates.unwrap_or(&resolved.identities.certificates), target)
                .await?;
        }
        if let Some(agent) = &target.agent {
            credentials.add_agent(agent, target, |_| true).await;
        }
        if target.private_key.is_none() && target.agent.is_none() && target.password.is_none() {
            credentials.add_identities(&resolved.identities, target).await;
        }
        credentials.attempts.extend(target.password.clone().map(Attempt::Password));
        // Many servers take a password only as a keyboard-interactive answer.
        if target.try_keyboard || target.password.is_some() {
            credentials.attempts.push(Attempt::Keyboard);
        }
        if credentials.attempts.is_empty() {
            return Err(Error::NoCredentials(format!(
                "{} has no key, agent or password to log in with{}",
                target.name,
                credentials.notes()
            )));
        }
        Ok(credentials)
    }

    pub fn notes(&self) -> String {
        if self.skipped.is_empty() {
            String::new()
        } else {
            format!(" ({})", self.skipped.join("; "))
        }
    }

    async fn add_identities(&mut self, identities: &Identities, target: &Target) {
        let public_halves =
            identities.keys.iter().flat_map(|key| [key.with_added_extension("pub"), key.clone()]);
        let listed: Vec<_> =
            public_halves.filter_map(|file| keys::load_public_key(file).ok()).collect();
        let is_listed = |key: &PublicKey| listed.iter().any(|it| it.key_data() == key.key_data());
        // Listed keys go before the agent's others, as a server allows only a few tries.
        for key in identities.keys.iter().filter(|key| key.exists()) {
            if let Err(error) = self.add_key(key, &identities.certificates, target).await {
                self.skipped.push(error.to_string());
            }
        }
        if let Some(agent) = &identities.agent {
            self.add_agent(agent, target, |key| !identities.listed_only || is_listed(key)).await;
            self.attempts.sort_by_key(
                |attempt| matches!(attempt, Attempt::Agent(it) if !is_listed(&it.public_key())),
            );
        }
    }

    async fn add_key(
        &mut self,
        file: &Path,
        certificates: &[PathBuf],
        target: &Target,
    ) -> Result<()> {
        let (path, passphrase) = (file.to_owned(), target.passphrase.clone());
        // Deriving the key from a passphrase is slow on purpose.
        let loading = tokio::task::spawn_blocking(move || load_key(&path, passphrase.as_ref()));
        let key = Arc::new(loading.await.map_err(|error| Error::reading(file, error))??);

        let mut beside = file.to_owned();
        beside.as_mut_os_string().push("-cert.pub");
        for path in certificates.iter().chain(beside.exists().then_some(&beside)) {
            let certificate = keys::load_openssh_certificate(path)
                .map_err(|error| Error::reading(path, error))?;
            if certificate.public_key() == key.public_key().key_data() {
                self.attempts.push(Attempt::Key(Arc::clone(&key), Some(Box::new(certificate))));
            } else {
                self.skipped.push(format!(
                    "{} certifies another key than {}",
                    path.display(),
                    file.display()
                ));
            }
        }
        self.attempts.push(Attempt::Key(key, None));
        Ok(())
    }

    async fn add_agent(
        &mut self,
        place: &str,
        target: &Target,
        wanted: impl Fn(&PublicKey) -> bool,
    ) {
        let listing = async {
            let mut agent = connect_agent(place).await?;
            Ok::<_, keys::Error>((agent.request_identities().await?, agent))
        };
        match tokio::time::timeout(target.connect_timeout, listing).await {
            Ok(Ok((identities, _))) if identities.is_empty() => {
                self.skipped.push(format!("the agent at {place} holds no key"));
            }
            Ok(Ok((identities, agent))) => {
                let identities =
                    identities.into_iter().filter(|identity| wanted(&identity.public_key()));
                self.attempts.extend(identities.map(Box::new).map(Attempt::Agent));
                self.agent = Some(agent);
            }
            Ok(Err(error)) => {
                self.skipped.push(format!("the agent at {place} cannot be used: {error}"));
            }
            Err(_) => self.skipped.push(format!("the agent at {place} does not answer")),
        }
    }
}

fn load_key(path: &Path, passphrase: Option<&Secret>) -> Result<PrivateKey> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::reading(path, error))?;
    let text = text.trim_start_matches('\u{feff}');
    // One passphrase may be set for all keys, also those that have none.
    keys::decode_secret_key(text, None).or_else(|error| {
        let encrypted = matches!(error, keys::Error::KeyIsEncrypted)
            || text.contains("ENCRYPTED")
            || text.contains("Encryption: aes");
        match passphrase {
            _ if !encrypted => {
                Err(Error::reading(path, format!("it is not a private key ({error})")))
            }
            None => Err(Error::reading(path, "the key is encrypted and no passphrase is set")),
            Some(passphrase) => keys::decode_secret_key(text, Some(passphrase.expose()))
                .map_err(|_| Error::reading(path, "the passphrase does not decrypt the key")),
        }
    })
}

#[cfg(unix)]
async fn connect_agent(socket: &str) -> Result<Agent, keys::Error> {
    Ok(AgentClient::connect_uds(socket).await?.dynamic())
}

#[cfg(windows)]
async fn connect_agent(pipe: &str) -> Result<Agent, keys::Error> {
    if pipe.eq_ignore_ascii_case("pageant") {
        Ok(AgentClient::connect_pageant().await?.dynamic())
    } else {
        Ok(AgentClient::connect_named_pipe(pipe).await?.dynamic())
    }
}
