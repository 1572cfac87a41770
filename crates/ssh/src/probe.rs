//! What a host has installed, and how it is doing.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep, timeout};

use crate::remote::{Script, text};
use crate::run::launch::LoginShell;
use crate::sync::lock;
use crate::{Error, Host, Result, Transport};

const FRESH_FOR: Duration = Duration::from_mins(10);
const PROBE_TIME: Duration = Duration::from_secs(30);

/// What is known of a host's tools and state.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Probe {
    /// Probing is switched off.
    Off,
    /// The host has not been probed yet.
    #[default]
    Pending,
    /// The probe failed.
    Failed(Error),
    /// The probe's findings.
    Done(Box<Facts>),
}

/// What a probe found. What the host did not tell is `None` or empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Facts {
    /// When.
    pub probed_at: SystemTime,
    /// Whether `base64` is installed.
    pub base64: bool,
    /// Whether `jq` is installed.
    pub jq: bool,
    /// The host's own name.
    pub hostname: Option<String>,
    /// Its addresses, without loopback.
    pub ip_addresses: Vec<String>,
    /// The shell that runs commands, such as `bash`: the account's own, or `sh` in place of fish
    /// and csh.
    pub shell: Option<String>,
    /// Such as `Linux`.
    pub os_name: Option<String>,
    /// Such as `Debian GNU/Linux 12 (bookworm)`.
    pub os_version: Option<String>,
    /// The kernel's release.
    pub kernel_version: Option<String>,
    /// The time since it booted, in words.
    pub uptime: Option<String>,
    /// Free space on `/`, such as `12G`.
    pub disk_free: Option<String>,
    /// The size of `/`.
    pub disk_total: Option<String>,
    /// Available memory.
    pub memory_free: Option<String>,
    /// All memory.
    pub memory_total: Option<String>,
    /// The processor's model.
    pub cpu_name: Option<String>,
    /// The last minute's load, such as `load 0.42`.
    pub cpu_usage: Option<String>,
    /// The number of processes.
    pub processes: Option<u64>,
    /// The number of threads.
    pub threads: Option<u64>,
}

impl Facts {
    fn parse(output: &[u8]) -> Self {
        let output = String::from_utf8_lossy(output);
        let pairs = output.lines().filter_map(|line| line.split_once('='));
        let values: HashMap<_, _> = pairs.map(|(key, value)| (key, value.trim())).collect();
        let given = |key| values.get(key).copied().filter(|value| !value.is_empty());
        let value = |key| given(key).map(text::excerpt);
        let addresses = given("addresses").unwrap_or_default().split_whitespace();
        let number = |key| value(key)?.parse().ok();
        Self {
            probed_at: SystemTime::now(),
            base64: value("base64").is_some(),
            jq: value("jq").is_some(),
            hostname: value("hostname"),
            ip_addresses: addresses.take(16).map(text::excerpt).collect(),
            shell: value("shell").map(|name| match LoginShell::named(&name) {
                LoginShell::Foreign => format!("sh (in place of {name})"),
                LoginShell::Posix | LoginShell::Unknown => name,
            }),
            os_name: value("os"),
            os_version: value("version"),
            kernel_version: value("kernel"),
            uptime: value("uptime"),
            disk_free: value("disk_free"),
            disk_total: value("disk_total"),
            memory_free: value("memory_free"),
            memory_total: value("memory_total"),
            cpu_name: value("cpu_name"),
            cpu_usage: value("cpu_usage"),
            processes: number("processes"),
            threads: number("threads"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Prober {
    result: Mutex<Probe>,
    started: Mutex<Option<Instant>>,
}

impl Prober {
    pub fn result(&self) -> Probe {
        lock(&self.result).clone()
    }

    /// Probes a connected host in the background, unless that was done lately.
    pub fn refresh(host: &Host) {
        let mut started = lock(&host.shared.prober.started);
        if !host.target().auto_probe
            || started.is_some_and(|time| time.elapsed() < FRESH_FOR)
            || !host.is_connected()
        {
            return;
        }
        *started = Some(Instant::now());
        let hold = host.pool.hold();
        let host = host.unattended();
        tokio::spawn(async move {
            let result = match timeout(PROBE_TIME, Box::pin(ask(&host))).await {
                Ok(Ok(output)) => Probe::Done(Box::new(Facts::parse(&output))),
                Ok(Err(error)) => Probe::Failed(error),
                Err(_) => Probe::Failed(Error::ConnectTimeout("the probe did not finish".into())),
            };
            *lock(&host.shared.prober.result) = result;
            drop(hold);
        });
    }
}

async fn ask(host: &Host) -> Result<Vec<u8>> {
    if host.target().transport == Transport::Shell {
        return host.shared.terminal.output_of(host, &Script::PROBE.command(&[])).await;
    }
    text::require_posix(host.is_posix().await?, "probing")?;
    // A probe is not worth a connection of its own.
    loop {
        match host.try_helper(&Script::PROBE.replying(&[])).await? {
            Some(channel) => return Script::PROBE.exchange(channel, &[]).await,
            None => sleep(Duration::from_millis(500)).await,
        }
    }
}
