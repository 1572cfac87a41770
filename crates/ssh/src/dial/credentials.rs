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
    /// What the agent signs with, and a certificate from a file to present in its place.
    Agent(Box<AgentIdentity>, Option<Box<Certificate>>),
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
    /// Each is presented with whichever key it certifies.
    certificates: Vec<Certificate>,
}

impl Credentials {
    pub async fn gather(target: &Target, resolved: &Resolved) -> Result<Self> {
        let mut credentials = Self::default();
        if let Some(file) = &target.certificate {
            credentials.certificates.push(load_certificate(file)?);
        } else {
            credentials.add_certificates(&resolved.identities.certificates);
        }
        if let Some(key) = &target.private_key {
            credentials.add_certificate_beside(key);
            credentials.add_key(key, target).await?;
        }
        if let Some(agent) = &target.agent {
            credentials.add_agent(agent, target, |_| true).await;
        }
        if target.private_key.is_none() && target.agent.is_none() && target.password.is_none() {
            credentials.add_identities(&resolved.identities, target).await;
        }
        credentials.note_unused_certificates();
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
        for key in &identities.keys {
            self.add_certificate_beside(key);
            if key.exists() {
                if let Err(error) = self.add_key(key, target).await {
                    self.skipped.push(error.to_string());
                }
            } else if !is_default_key(key) {
                self.skipped.push(format!("{} does not exist", key.display()));
            }
        }
        if let Some(agent) = &identities.agent {
            self.add_agent(agent, target, |key| !identities.listed_only || is_listed(key)).await;
            self.attempts.sort_by_key(
                |attempt| matches!(attempt, Attempt::Agent(it, _) if !is_listed(&it.public_key())),
            );
        }
    }

    /// As for `ssh`, a certificate that cannot be read does not keep its key from being tried.
    fn add_certificates(&mut self, files: &[PathBuf]) {
        for file in files {
            match load_certificate(file) {
                Ok(certificate) => self.certificates.push(certificate),
                Err(error) => self.skipped.push(error.to_string()),
            }
        }
    }

    fn add_certificate_beside(&mut self, key: &Path) {
        let mut beside = key.to_owned();
        beside.as_mut_os_string().push("-cert.pub");
        if beside.exists() {
            self.add_certificates(&[beside]);
        }
    }

    fn certificates_of(&self, key: &PublicKey) -> Vec<Certificate> {
        self.certificates.iter().filter(|it| it.public_key() == key.key_data()).cloned().collect()
    }

    fn note_unused_certificates(&mut self) {
        for certificate in &self.certificates {
            let is_used = self.attempts.iter().any(|attempt| {
                matches!(attempt, Attempt::Key(_, Some(used)) | Attempt::Agent(_, Some(used)) if **used == *certificate)
            });
            if !is_used {
                let id = certificate.key_id();
                self.skipped.push(format!("the certificate {id:?} is for none of the keys"));
            }
        }
    }

    async fn add_key(&mut self, file: &Path, target: &Target) -> Result<()> {
        let path = file.to_owned();
        let passphrase = target.passphrase.clone();
        // Deriving the key from a passphrase is slow on purpose.
        let loading = tokio::task::spawn_blocking(move || load_key(&path, passphrase.as_ref()));
        let key = Arc::new(loading.await.map_err(|error| Error::reading(file, error))??);
        for certificate in self.certificates_of(key.public_key()) {
            self.attempts.push(Attempt::Key(Arc::clone(&key), Some(Box::new(certificate))));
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
                for identity in identities.into_iter().map(Box::new) {
                    let key = identity.public_key().into_owned();
                    // Naming a certificate names its key too.
                    for certificate in self.certificates_of(&key) {
                        self.attempts
                            .push(Attempt::Agent(identity.clone(), Some(Box::new(certificate))));
                    }
                    if wanted(&key) {
                        self.attempts.push(Attempt::Agent(identity, None));
                    }
                }
                self.agent = Some(agent);
            }
            Ok(Err(error)) => {
                self.skipped.push(format!("the agent at {place} cannot be used: {error}"));
            }
            Err(_) => self.skipped.push(format!("the agent at {place} does not answer")),
        }
    }
}

/// Whether it is one of the files that `ssh` tries unasked, most of which nobody has.
fn is_default_key(file: &Path) -> bool {
    let has_default_name =
        file.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"id_"));
    has_default_name && file.parent().is_some_and(|folder| folder.ends_with(".ssh"))
}

fn load_certificate(file: &Path) -> Result<Certificate> {
    keys::load_openssh_certificate(file).map_err(|error| Error::reading(file, error))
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
