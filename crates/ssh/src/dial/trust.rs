//! The sources that vouch for a host's key, or revoke it.

use std::env::home_dir;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use russh::keys::ssh_key::public::KeyData;
use russh::keys::{Certificate, HashAlg, PublicKey};
use tokio::process::Command;

use super::route::Resolved;
use super::ssh_config::{Options, Tokens, in_ssh_folder};
use crate::{Error, HostKeyCheck, Result, Target};

/// Starts one of OpenSSH's binary key revocation lists.
const REVOCATION_LIST_MAGIC: &[u8] = b"SSHKRL\n\0";

/// Where a host's keys are on record, and under which name.
#[derive(Debug)]
pub(super) struct Trust {
    pub check: HostKeyCheck,
    /// New keys go into the first.
    pub user_files: Vec<PathBuf>,
    pub global_files: Vec<PathBuf>,
    pub host: String,
    pub port: u16,
    pub hash_new_names: bool,
    /// `RevokedHostKeys`.
    revocations: Option<PathBuf>,
    /// `KnownHostsCommand`.
    command: Option<String>,
    tokens: Tokens,
}

impl Trust {
    pub fn new(target: &Target, Resolved { address, options, tokens, .. }: &Resolved) -> Self {
        let alias = options.get("hostkeyalias");
        let unset = if options.is_on("stricthostkeychecking") {
            HostKeyCheck::Strict
        } else {
            HostKeyCheck::AcceptNew
        };
        let (user_files, global_files) = match &target.known_hosts_file {
            Some(file) => (vec![file.clone()], Vec::new()),
            None => (user_files(options), global_files(options)),
        };
        Self {
            check: target.host_key_check.unwrap_or(unset),
            user_files,
            global_files,
            host: alias.unwrap_or(&address.host).to_ascii_lowercase(),
            port: if alias.is_some() { 22 } else { address.port },
            hash_new_names: options.is_on("hashknownhosts"),
            revocations: options.unless_none("revokedhostkeys").map(|it| tokens.expand_path(it)),
            command: options.unless_none("knownhostscommand").map(String::from),
            tokens: tokens.clone(),
        }
    }

    /// The host's name in a `known_hosts` file.
    pub fn name(&self) -> String {
        if self.port == 22 { self.host.clone() } else { format!("[{}]:{}", self.host, self.port) }
    }

    /// The `known_hosts` lines that `KnownHostsCommand` prints. As `ssh` does, ask before the
    /// handshake, to learn which key types to prefer, and again with the host's `key`.
    pub async fn lines_from_command(&self, key: Option<&KeyData>) -> Result<String> {
        let Some(command) = &self.command else { return Ok(String::new()) };
        let failed = |cause: &dyn std::fmt::Display| {
            Error::Settings(format!("KnownHostsCommand {command:?} failed: {cause}"))
        };
        let mut tokens = self.tokens.clone();
        tokens.set('H', self.name());
        tokens.set('I', if key.is_some() { "HOSTNAME" } else { "ORDER" });
        let public = match key {
            Some(key) => PublicKey::from(key.clone()).to_openssh().map_err(|it| failed(&it))?,
            None => "NONE NONE".into(),
        };
        for (token, value) in ['t', 'K'].into_iter().zip(public.split(' ')) {
            tokens.set(token, value);
        }
        let fingerprint = key.map(|key| key.fingerprint(HashAlg::Sha256).to_string());
        tokens.set('f', fingerprint.as_deref().unwrap_or("NONE"));

        let words = shell_words::split(command).unwrap_or_default();
        let (program, arguments) = words.split_first().ok_or_else(|| failed(&"a quote is open"))?;
        let mut process = Command::new(program);
        process.args(arguments.iter().map(|word| tokens.expand_with_variables(word)));
        let output = process.stdin(Stdio::null()).kill_on_drop(true).output().await;
        let output = output.map_err(|error| failed(&error))?;
        if !output.status.success() {
            return Err(failed(&output.status));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The `RevokedHostKeys` file, if it names the key, its certificate or that one's authority.
    /// A file that cannot be read is an error, as it is for `ssh`.
    pub async fn revoked_by(
        &self,
        key: &KeyData,
        certificate: Option<&Certificate>,
    ) -> Result<Option<&Path>> {
        let Some(file) = &self.revocations else { return Ok(None) };
        let unreadable = |cause: String| Error::reading(file, format!("RevokedHostKeys: {cause}"));
        let content = std::fs::read(file).map_err(|error| unreadable(error.to_string()))?;
        let is_revoked = if content.starts_with(REVOCATION_LIST_MAGIC) {
            let line = match certificate {
                Some(certificate) => certificate.to_openssh(),
                None => PublicKey::from(key.clone()).to_openssh(),
            };
            let line = line.map_err(|error| unreadable(error.to_string()))?;
            is_in_revocation_list(file, &line).await.map_err(|it| unreadable(it.to_string()))?
        } else {
            let listed = listed_keys(&String::from_utf8_lossy(&content)).map_err(unreadable)?;
            listed.contains(key)
                || certificate.is_some_and(|it| listed.contains(it.signature_key()))
        };
        Ok(is_revoked.then_some(file))
    }
}

/// Reads a file that has a public key or a certificate on each line.
fn listed_keys(text: &str) -> Result<Vec<KeyData>, String> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let parse = |(line, number): (&str, u32)| {
        let line = line.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
        match (PublicKey::from_openssh(&line), Certificate::from_openssh(&line)) {
            (_, Ok(certificate)) => Ok(certificate.public_key().clone()),
            (Ok(key), _) => Ok(key.key_data().clone()),
            _ => Err(format!("line {number} is not a public key")),
        }
    };
    lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
}

/// Asks `ssh-keygen`, which knows every way in which such a list can name a key.
async fn is_in_revocation_list(list: &Path, key: &str) -> std::io::Result<bool> {
    let mut file = tempfile::NamedTempFile::new()?;
    writeln!(file, "{key}")?;
    let file = file.into_temp_path();
    let mut keygen = Command::new("ssh-keygen");
    keygen.arg("-Qf").arg(list).arg(&file).stdin(Stdio::null()).kill_on_drop(true);
    let output = keygen.output().await?;
    match output.status.code() {
        Some(0) => Ok(false),
        Some(1) if output.stdout.trim_ascii_end().ends_with(b"REVOKED") => Ok(true),
        _ => Err(std::io::Error::other(String::from_utf8_lossy(output.stderr.trim_ascii()))),
    }
}

fn user_files(options: &Options) -> Vec<PathBuf> {
    match options.get("userknownhostsfile") {
        Some("none") => Vec::new(),
        Some(list) => split_paths(list),
        None => ["known_hosts", "known_hosts2"].into_iter().filter_map(in_ssh_folder).collect(),
    }
}

fn global_files(options: &Options) -> Vec<PathBuf> {
    match options.get("globalknownhostsfile") {
        Some("none") => Vec::new(),
        list => split_paths(list.unwrap_or("/etc/ssh/ssh_known_hosts")),
    }
}

/// `ssh -G` joins paths with spaces and quotes none, so only an absolute path starts a new one.
/// Its older versions leave `~/` as it is.
fn split_paths(list: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = Vec::new();
    for word in list.split(' ') {
        let in_home = word.strip_prefix("~/").and_then(|rest| Some(home_dir()?.join(rest)));
        let start = in_home.unwrap_or_else(|| word.into());
        match paths.last_mut() {
            Some(path) if !start.has_root() => path.as_mut_os_string().push(format!(" {word}")),
            _ => paths.push(start),
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_at_the_root_or_at_home() {
        let in_home = home_dir().unwrap().join("b");
        assert_eq!(split_paths("/my hosts/a ~/b /c"), ["/my hosts/a".into(), in_home, "/c".into()]);
    }
}
