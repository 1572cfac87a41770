//! A target's settings, completed from OpenSSH's configuration.

use std::path::PathBuf;
use std::sync::Arc;

use handrail_core::Destination;
use tokio::sync::OnceCell;

use super::algorithms::{self, OnRecord};
use super::proxy::Proxy;
use super::ssh_config::{Options, Tokens};
use super::trust::Trust;
use super::wire::LastAddress;
use crate::pool::Pool;
use crate::{Algorithms, Error, Result, SshConfig, Target};

const MAX_JUMPS: usize = 8;
/// Windows sets no `SSH_AUTH_SOCK`, and its `ssh` turns to this pipe.
const WINDOWS_AGENT: &str = r"\\.\pipe\openssh-ssh-agent";
const DEFAULT_KEYS: [&str; 3] = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];

/// How bytes get to a host.
#[derive(Clone)]
pub(super) enum Path {
    Direct,
    Proxy(Proxy),
    Command(String),
    Jump(Arc<Pool>),
}

/// Everything a dial needs to know.
pub(super) struct Resolved {
    pub address: Destination,
    pub path: Path,
    pub trust: Trust,
    pub algorithms: Algorithms,
    pub identities: Identities,
    pub last_address: LastAddress,
}

/// What OpenSSH would log in with.
#[derive(Default)]
pub(super) struct Identities {
    pub keys: Vec<PathBuf>,
    pub certificates: Vec<PathBuf>,
    pub agent: Option<String>,
    /// Whether the agent may offer only those of its keys that are listed.
    pub listed_only: bool,
}

/// A target whose settings were checked. OpenSSH's configuration is read once, on first use.
pub(crate) struct Route {
    pub target: Target,
    path: Option<Path>,
    /// How many ProxyJump settings led here.
    depth: usize,
    resolved: OnceCell<Resolved>,
}

impl Route {
    pub fn new(target: Target, via: Option<Arc<Pool>>) -> Result<Self> {
        if target.host.is_empty()
            || target.host.contains(|it: char| it.is_whitespace() || it.is_control())
        {
            return Err(Error::Settings(format!("{:?} is not a host name", target.host)));
        }
        algorithms::preferred(&target.algorithms, &OnRecord::default())?;
        let path = match (via, &target.proxy) {
            (Some(_), Some(_)) => {
                return Err(Error::Settings(
                    "via and proxy exclude each other; give the proxy to the jump host".into(),
                ));
            }
            (Some(jump), None) => Some(Path::Jump(jump)),
            (None, Some(url)) => Some(Path::Proxy(Proxy::parse(url.expose())?)),
            (None, None) => None,
        };
        Ok(Self { target, path, depth: 0, resolved: OnceCell::new() })
    }

    pub async fn address(&self) -> Result<&Destination> {
        Ok(&self.resolve().await?.address)
    }

    pub(super) async fn resolve(&self) -> Result<&Resolved> {
        self.resolved
            .get_or_try_init(|| async { self.complete(&Options::evaluate(&self.target).await?) })
            .await
    }

    fn complete(&self, options: &Options) -> Result<Resolved> {
        let target = &self.target;
        let local_user = std::env::var("USER").or_else(|_| std::env::var("USERNAME")).ok();
        let username = target.username.as_deref().or(options.get("user")).or(local_user.as_deref());
        let address = Destination {
            host: options
                .get("hostname")
                .unwrap_or(&target.host)
                .trim_matches(['[', ']'])
                .to_owned(),
            port: target.port.or_else(|| options.get("port")?.parse().ok()).unwrap_or(22),
            user: username
                .ok_or_else(|| Error::Settings(format!("{} needs a username", target.name)))?
                .to_owned(),
        };
        let mut tokens = Tokens::new(options);
        tokens.set('h', &address.host);
        tokens.set('p', address.port.to_string());
        tokens.set('r', &address.user);
        tokens.set('n', &target.host);
        tokens.set('k', options.get("hostkeyalias").unwrap_or(&target.host));
        tokens.set('u', local_user.unwrap_or_default());
        let path = match (
            &self.path,
            options.unless_none("proxyjump"),
            options.unless_none("proxycommand"),
        ) {
            (Some(path), ..) => path.clone(),
            (None, Some(hops), _) => self.jumps(&tokens.expand(hops))?,
            (None, _, Some(command)) => Path::Command(tokens.expand(command)),
            (None, ..) => Path::Direct,
        };
        let trust = Trust::new(target, options, &address, &tokens);
        Ok(Resolved {
            address,
            path,
            trust,
            algorithms: algorithms::complete(&target.algorithms, options)?,
            identities: identities(target, options, &tokens),
            last_address: LastAddress::default(),
        })
    }

    /// The chain for a ProxyJump value: `[USER@]HOST[:PORT]`, separated by commas.
    fn jumps(&self, hops: &str) -> Result<Path> {
        if self.depth == MAX_JUMPS {
            return Err(Error::Settings(format!("ProxyJump {hops} leads in a circle")));
        }
        let mut previous = None;
        for hop in hops.split(',') {
            let route = Self { depth: self.depth + 1, ..Self::new(self.hop(hop)?, previous)? };
            previous = Some(Pool::new(Arc::new(route)));
        }
        Ok(previous.map_or(Path::Direct, Path::Jump))
    }

    /// A jump host shares the target's timing and trust, but never its password.
    fn hop(&self, hop: &str) -> Result<Target> {
        let place = hop.trim_start_matches("ssh://");
        let (username, place) = place
            .rsplit_once('@')
            .map_or((None, place), |(user, place)| (Some(user.into()), place));
        let (host, port) = split_host_port(place)
            .ok_or_else(|| Error::Settings(format!("ProxyJump {hop:?} is not a host")))?;
        let target = &self.target;
        Ok(Target {
            port,
            username,
            ssh_config: target.ssh_config.clone(),
            passphrase: target.passphrase.clone(),
            default_agent: target.agent.clone().or_else(|| target.default_agent.clone()),
            try_keyboard: target.try_keyboard,
            host_key_check: target.host_key_check,
            known_hosts_file: target.known_hosts_file.clone(),
            connect_timeout: target.connect_timeout,
            idle_timeout: target.idle_timeout,
            keepalive_interval: target.keepalive_interval,
            keepalive_count_max: target.keepalive_count_max,
            ..Target::new(hop, host)
        })
    }
}

fn identities(target: &Target, options: &Options, tokens: &Tokens) -> Identities {
    if options.is_off("pubkeyauthentication") {
        return Identities::default();
    }
    let mut keys: Vec<_> = options.all("identityfile").collect();
    if keys.is_empty() && target.ssh_config != SshConfig::Ignore {
        keys.extend(DEFAULT_KEYS);
    }
    let agent = match options.get("identityagent") {
        None | Some("SSH_AUTH_SOCK") => {
            let system_agent = cfg!(windows) && target.ssh_config != SshConfig::Ignore;
            target.default_agent.clone().or_else(|| system_agent.then(|| WINDOWS_AGENT.into()))
        }
        Some("none") => None,
        Some(socket) => match socket.strip_prefix('$') {
            Some(variable) => std::env::var(variable).ok(),
            None => Some(tokens.expand_path(socket).display().to_string()),
        },
    };
    Identities {
        keys: keys.into_iter().map(|key| tokens.expand_path(key)).collect(),
        certificates: options.all("certificatefile").map(|file| tokens.expand_path(file)).collect(),
        agent,
        listed_only: options.is_on("identitiesonly"),
    }
}

/// Reads `HOST[:PORT]`, with an IPv6 address in brackets.
pub(super) fn split_host_port(text: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
        _ => (text, None),
    };
    (!host.is_empty() && !host.contains('/')).then_some((host.trim_matches(['[', ']']), port))
}
