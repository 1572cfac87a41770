//! A target's settings, completed from OpenSSH's configuration.

use std::sync::Arc;

use handrail_core::Destination;
use tokio::sync::OnceCell;

use super::algorithms::{self, OnRecord};
use super::proxy::Proxy;
use super::ssh_config::{Options, Tokens};
use super::wire::LastAddress;
use crate::pool::Pool;
use crate::{Error, Result, Target};

const MAX_JUMPS: usize = 8;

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
    pub options: Options,
    pub tokens: Tokens,
    pub last_address: LastAddress,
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
        algorithms::preferred(&target.algorithms, &Options::default(), &OnRecord::default())?;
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
        self.resolved.get_or_try_init(|| self.complete()).await
    }

    async fn complete(&self) -> Result<Resolved> {
        let target = &self.target;
        let options = Options::evaluate(target).await?;
        let local_user = std::env::var("USER").or_else(|_| std::env::var("USERNAME")).ok();
        let user = target.username.as_deref().or(options.get("user")).or(local_user.as_deref());
        let user =
            user.ok_or_else(|| Error::Settings(format!("{} needs a username", target.name)))?;
        let host = options.get("hostname").unwrap_or(&target.host).trim_matches(['[', ']']);
        let port = target.port.or_else(|| options.get("port")?.parse().ok()).unwrap_or(22);
        let address = Destination { host: host.into(), port, user: user.into() };

        let mut tokens = Tokens::new(&options);
        tokens.set('h', &address.host);
        tokens.set('p', address.port.to_string());
        tokens.set('r', &address.user);
        tokens.set('n', &target.host);
        tokens.set('k', options.get("hostkeyalias").unwrap_or(&target.host));
        tokens.set('u', local_user.unwrap_or_default());

        let path = if let Some(path) = &self.path {
            path.clone()
        } else if let Some(hops) = options.unless_none("proxyjump") {
            self.jumps(&tokens.expand(hops))?
        } else if let Some(command) = options.unless_none("proxycommand") {
            Path::Command(tokens.expand(command))
        } else {
            Path::Direct
        };
        Ok(Resolved { address, path, options, tokens, last_address: LastAddress::default() })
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
        let (username, place) = split_login(hop.trim_start_matches("ssh://"));
        let (host, port) = split_host_port(place)
            .ok_or_else(|| Error::Settings(format!("ProxyJump {hop:?} is not a host")))?;
        let target = &self.target;
        Ok(Target {
            port,
            username: username.map(String::from),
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

/// Reads `[LOGIN@]REST`.
pub(super) fn split_login(text: &str) -> (Option<&str>, &str) {
    text.rsplit_once('@').map_or((None, text), |(login, rest)| (Some(login), rest))
}

/// Reads `HOST[:PORT]`, with an IPv6 address in brackets.
pub(super) fn split_host_port(text: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
        _ => (text, None),
    };
    (!host.is_empty() && !host.contains('/')).then_some((host.trim_matches(['[', ']']), port))
}
