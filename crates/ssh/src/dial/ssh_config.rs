//! OpenSSH's client configuration, as `ssh -G` evaluates it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use crate::{Error, Result, SshConfig, Target};

/// `ssh -G` expands the tokens in this option, and so gives away the values that only it knows.
const TOKEN_PROBE: &str = "ControlPath=%l,%i,%C";
/// Unless the user chose these, our own defaults hold. `ssh` puts its default `known_hosts` under
/// the account's home, which need not be `$HOME`.
const OWN_DEFAULTS: [&str; 5] =
    ["kexalgorithms", "ciphers", "hostkeyalgorithms", "macs", "userknownhostsfile"];

/// The settings that apply to one host. Keys are in lower case.
#[derive(Debug, Default)]
pub(super) struct Options(Vec<(String, String)>);

impl Options {
    pub async fn evaluate(target: &Target) -> Result<Self> {
        let file = match &target.ssh_config {
            SshConfig::File(file) => Some(file.clone()),
            SshConfig::User => in_ssh_folder("config").filter(|file| file.exists()),
            SshConfig::Ignore => None,
        };
        let Some(file) = file else { return Ok(Self::default()) };
        let (options, defaults) =
            tokio::join!(Self::ask_ssh(&file, target), Self::ask_ssh("none".as_ref(), target));
        let mut options = options?;
        let defaults = defaults.unwrap_or_default();
        options.0.retain(|(key, value)| {
            !OWN_DEFAULTS.contains(&key.as_str()) || defaults.get(key) != Some(value)
        });
        Ok(options)
    }

    async fn ask_ssh(file: &Path, target: &Target) -> Result<Self> {
        let mut ssh = Command::new("ssh");
        ssh.args(["-G", "-o", TOKEN_PROBE, "-F"]).arg(file);
        ssh.args(target.username.iter().flat_map(|user| ["-l", user]));
        ssh.args(target.port.map(|port| format!("-p{port}")));
        ssh.arg("--").arg(&target.host).stdin(Stdio::null()).kill_on_drop(true);
        // `Match exec` runs the user's commands, which can hang.
        match tokio::time::timeout(target.connect_timeout, ssh.output()).await {
            Ok(Ok(output)) if output.status.success() => {
                Ok(Self::parse(&String::from_utf8_lossy(&output.stdout)))
            }
            Ok(Ok(output)) => {
                Err(Error::reading(file, String::from_utf8_lossy(&output.stderr).trim()))
            }
            Ok(Err(error))
                if error.kind() == ErrorKind::NotFound && !mentions(file, &target.host) =>
            {
                Ok(Self::default())
            }
            Ok(Err(error)) => Err(Error::reading(
                file,
                format!("OpenSSH's `ssh` evaluates this file, and cannot be run: {error}"),
            )),
            Err(_) => Err(Error::ConnectTimeout(format!(
                "`ssh -G` did not finish evaluating {}",
                file.display()
            ))),
        }
    }

    fn parse(text: &str) -> Self {
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Self(pairs.map(|(key, value)| (key.to_ascii_lowercase(), value.to_owned())).collect())
    }

    pub fn all<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.as_str())
    }

    pub fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).next()
    }

    /// The value of an option that `none` turns off.
    pub fn unless_none<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.get(key).filter(|value| *value != "none")
    }

    pub fn is_off(&self, key: &str) -> bool {
        matches!(self.get(key), Some("no" | "false"))
    }

    pub fn is_on(&self, key: &str) -> bool {
        matches!(self.get(key), Some("yes" | "true"))
    }
}

fn mentions(file: &Path, host: &str) -> bool {
    std::fs::read_to_string(file)
        .is_ok_and(|text| text.split_whitespace().any(|word| word.eq_ignore_ascii_case(host)))
}

/// A file in `~/.ssh`.
pub(super) fn in_ssh_folder(name: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".ssh").join(name))
}

/// The values of the `%` tokens that `ssh -G` leaves in place.
#[derive(Debug, Clone, Default)]
pub(super) struct Tokens(Vec<(char, String)>);

impl Tokens {
    /// The tokens that concern this machine and the route, but not the host itself.
    pub fn new(options: &Options) -> Self {
        let mut tokens = Self::default();
        let probed = options.get("controlpath").into_iter().flat_map(|path| path.split(','));
        for (token, value) in ['l', 'i', 'C'].into_iter().zip(probed) {
            tokens.set(token, value);
            if token == 'l' {
                tokens.set('L', value.split('.').next().unwrap_or(value));
            }
        }
        tokens.set('j', options.unless_none("proxyjump").unwrap_or_default());
        tokens.set('d', std::env::home_dir().unwrap_or_default().display().to_string());
        tokens
    }

    pub fn set(&mut self, token: char, value: impl Into<String>) {
        self.0.push((token, value.into()));
    }

    pub fn expand(&self, text: &str) -> String {
        let mut expanded = String::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            let token = if character == '%' { characters.next() } else { None };
            match (token, self.0.iter().find(|(name, _)| Some(*name) == token)) {
                (_, Some((_, value))) => expanded += value,
                (None | Some('%'), None) => expanded.push(character),
                (Some(unknown), None) => expanded.extend(['%', unknown]),
            }
        }
        expanded
    }

    /// Also replaces each `${NAME}`. One that is not set stays, so that an error shows it.
    pub fn expand_with_variables(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((name, after)) = rest.split_once('}')
        {
            expanded += &self.expand(before);
            expanded += &std::env::var(name).unwrap_or_else(|_| format!("${{{name}}}"));
            text = after;
        }
        expanded + &self.expand(text)
    }

    pub fn expand_path(&self, text: &str) -> PathBuf {
        match text.strip_prefix("~/") {
            Some(rest) => self.expand_with_variables(&format!("%d/{rest}")).into(),
            None => self.expand_with_variables(text).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens() {
        let tokens =
            Tokens(vec![('h', "db%p".into()), ('p', "22".into()), ('d', "/home/me".into())]);
        assert_eq!(tokens.expand("nc %h %p %%h %z 5%"), "nc db%p 22 %h %z 5%");
        assert_eq!(tokens.expand_path("~/keys/%p"), Path::new("/home/me/keys/22"));
    }
}
