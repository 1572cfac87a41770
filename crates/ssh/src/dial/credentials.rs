//! Keys, certificates and agents.

use std::path::Path;
use std::sync::Arc;

use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::{AgentClient, AgentStream};
use russh::keys::{self, Certificate, PrivateKey, PublicKey};

use super::route::Resolved;
use crate::{Error, Result, Secret, SshConfig, Target};

/// Windows sets no `SSH_AUTH_SOCK`, and its `ssh` turns to this pipe.
const WINDOWS_AGENT: &str = r"\\.\pipe\openssh-ssh-agent";
const DEFAULT_KEYS: [&str; 3] = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];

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
        let Resolved { options, tokens, .. } = resolved;
        let uses_options = !options.is_off("pubkeyauthentication");
        let mut credentials = Self::default();
        if let Some(file) = &target.certificate {
            credentials.certificates.push(load_certificate(file)?);
        } else if uses_options {
            for file in options.all("certificatefile") {
                credentials.add_certificate(&tokens.expand_path(file));
            }
        }
        if let Some(key) = &target.private_key {
            credentials.add_certificate_beside(key);
            credentials.add_key(key, target).await?;
        }
        if let Some(agent) = &target.agent {
            credentials.add_agent(agent, target, |_| true).await;
        }
        let has_own =
            target.private_key.is_some() || target.agent.is_some() || target.password.is_some();
        if uses_options && !has_own {
            credentials.add_identities(target, resolved).await;
        }
        credentials.note_unused_certificates();
        credentials.attempts.extend(target.password.clone().map(Attempt::Password));
        // Many servers take a password only as a keyboard-interactive answer.
        if target.try_keyboard || target.password.is_some() {
            credentials.attempts.push(Attempt::Keyboard);
        }
        if credentials.attempts.is_empty() {
            let fault = format!("{} has no key, agent or password to log in with", target.name);
            return Err(Error::NoCredentials(fault + &credentials.notes()));
        }
        Ok(credentials)
    }

    /// What could not be used, in brackets.
    pub fn notes(&self) -> String {
        let notes = self.skipped.join("; ");
        if notes.is_empty() { notes } else { format!(" ({notes})") }
    }

    /// Adds what `ssh` would log in with.
    async fn add_identities(&mut self, target: &Target, resolved: &Resolved) {
        let mut files: Vec<_> = resolved.options.all("identityfile").collect();
        if files.is_empty() && target.ssh_config != SshConfig::Ignore {
            files.extend(DEFAULT_KEYS);
        }
        let files: Vec<_> = files.iter().map(|file| resolved.tokens.expand_path(file)).collect();
        let public_halves =
            files.iter().flat_map(|key| [key.with_added_extension("pub"), key.clone()]);
        let listed: Vec<_> =
            public_halves.filter_map(|file| keys::load_public_key(file).ok()).collect();
        let is_listed = |key: &PublicKey| listed.iter().any(|it| it.key_data() == key.key_data());
        // Listed keys go before the agent's others, as a server allows only a few tries.
        for key in &files {
            self.add_certificate_beside(key);
            if key.exists() {
                if let Err(error) = self.add_key(key, target).await {
                    self.skipped.push(error.to_string());
                }
            } else if !is_default_key(key) {
                self.skipped.push(format!("{} does not exist", key.display()));
            }
        }
        if let Some(agent) = identity_agent(target, resolved) {
            let listed_only = resolved.options.is_on("identitiesonly");
            self.add_agent(&agent, target, |key| !listed_only || is_listed(key)).await;
            self.attempts.sort_by_key(
                |attempt| matches!(attempt, Attempt::Agent(it, _) if !is_listed(&it.public_key())),
            );
        }
    }

    /// As for `ssh`, a certificate that cannot be read does not keep its key from being tried.
    fn add_certificate(&mut self, file: &Path) {
        match load_certificate(file) {
            Ok(certificate) => self.certificates.push(certificate),
            Err(error) => self.skipped.push(error.to_string()),
        }
    }

    fn add_certificate_beside(&mut self, key: &Path) {
        let mut beside = key.to_owned();
        beside.as_mut_os_string().push("-cert.pub");
        if beside.exists() {
            self.add_certificate(&beside);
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
        let fault = match tokio::time::timeout(target.connect_timeout, listing).await {
            Ok(Ok((identities, _))) if identities.is_empty() => "holds no key".into(),
            Ok(Ok((identities, agent))) => {
                self.agent = Some(agent);
                return self.add_agent_keys(identities, wanted);
            }
            Ok(Err(error)) => format!("cannot be used: {error}"),
            Err(_) => "does not answer".into(),
        };
        self.skipped.push(format!("the agent at {place} {fault}"));
    }

    fn add_agent_keys(&mut self, held: Vec<AgentIdentity>, wanted: impl Fn(&PublicKey) -> bool) {
        for identity in held.into_iter().map(Box::new) {
            let key = identity.public_key().into_owned();
            // A certificate that was named is tried even if its key was not.
            for certificate in self.certificates_of(&key) {
                self.attempts.push(Attempt::Agent(identity.clone(), Some(Box::new(certificate))));
            }
            if wanted(&key) {
                self.attempts.push(Attempt::Agent(identity, None));
            }
        }
    }
}

/// The agent that `ssh` would turn to.
fn identity_agent(target: &Target, resolved: &Resolved) -> Option<String> {
    match resolved.options.get("identityagent") {
        None | Some("SSH_AUTH_SOCK") => {
            let system_agent = cfg!(windows) && target.ssh_config != SshConfig::Ignore;
            target.default_agent.clone().or_else(|| system_agent.then(|| WINDOWS_AGENT.into()))
        }
        Some("none") => None,
        Some(socket) => match socket.strip_prefix('$') {
            Some(variable) => std::env::var(variable).ok(),
            None => Some(resolved.tokens.expand_path(socket).display().to_string()),
        },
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
    let error = match keys::decode_secret_key(text, None) {
        Ok(key) => return Ok(key),
        Err(error) => error,
    };
    let is_encrypted = matches!(error, keys::Error::KeyIsEncrypted)
        || text.contains("ENCRYPTED")
        || text.contains("Encryption: aes");
    match passphrase {
        _ if !is_encrypted => {
            Err(Error::reading(path, format!("it is not a private key ({error})")))
        }
        None => Err(Error::reading(path, "the key is encrypted and no passphrase is set")),
        Some(passphrase) => keys::decode_secret_key(text, Some(passphrase.expose()))
            .map_err(|_| Error::reading(path, "the passphrase does not decrypt the key")),
    }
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
