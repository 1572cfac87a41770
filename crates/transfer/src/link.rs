//! The channels that one host's transfers share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use handrail_ssh::{Caller, Channel, Host};
use tokio::sync::OnceCell;

use crate::Error;
use crate::digest::Unhashed;
use crate::hasher::Hasher;
use crate::sftp::{Lane, Role};
use crate::task::lock;
use crate::window::Window;

/// OpenSSH takes 2 MiB per channel and round trip, and allows 10 channels on a connection.
const MOST_LANES: usize = 4;
/// From this size a file's pieces are spread over every lane.
const SPREAD_FROM: u64 = 4 << 20;
/// How long a channel for the hashing shell, and then its first answer, may each take.
const SHELL_PATIENCE: Duration = Duration::from_secs(15);

/// SFTP channels, a shell for digests, and what has been learnt about the way between.
pub(crate) struct Link {
    host: Host,
    /// The lane for everything but file content.
    pub main: Arc<Lane>,
    spare: Mutex<Vec<Arc<Lane>>>,
    widening: tokio::sync::Mutex<()>,
    turn: AtomicUsize,
    hasher: OnceCell<Result<Arc<Hasher>, Unhashed>>,
    /// Whether the server was seen to have a channel to spare besides these.
    roomy: AtomicBool,
    /// Whether a shell has been refused a channel.
    tight: AtomicBool,
    pub upward: Arc<Window>,
    pub downward: Arc<Window>,
    /// Whether the server takes a symlink's destination before its path, as OpenSSH does.
    pub destination_first: OnceCell<bool>,
}

impl Link {
    pub async fn open(host: Host, caller: &Caller) -> Result<Self, Error> {
        let main =
            Lane::start(host.with_caller(caller.clone()).subsystem("sftp").await?, Role::Main);
        Ok(Self {
            host,
            main: Arc::new(main),
            spare: Mutex::default(),
            widening: tokio::sync::Mutex::default(),
            turn: AtomicUsize::new(0),
            hasher: OnceCell::new(),
            roomy: AtomicBool::new(false),
            tight: AtomicBool::new(false),
            upward: Arc::default(),
            downward: Arc::default(),
            destination_first: OnceCell::new(),
        })
    }

    /// Whether every channel is still open.
    pub fn is_whole(&self) -> bool {
        let shell_ended = matches!(self.hasher.get(), Some(Ok(hasher)) if hasher.is_closed());
        !shell_ended && self.lanes().iter().all(|lane| lane.fault().is_none())
    }

    /// Whether holding these channels while idle leaves others for commands.
    pub async fn is_roomy(&self) -> bool {
        if !self.roomy.load(Relaxed) {
            self.roomy.store(self.spare_channel().await.is_some(), Relaxed);
        }
        self.roomy.load(Relaxed)
    }

    /// Every lane, the main one first.
    fn lanes(&self) -> Vec<Arc<Lane>> {
        [&self.main].into_iter().chain(&*lock(&self.spare)).cloned().collect()
    }

    /// The lanes for a file of `size` bytes: all of them if it is large, or else each in turn.
    pub fn lanes_for(&self, size: u64) -> Vec<Arc<Lane>> {
        let mut lanes = self.lanes();
        if size >= SPREAD_FROM {
            return lanes;
        }
        vec![lanes.swap_remove(self.turn.fetch_add(1, Relaxed) % lanes.len())]
    }

    /// Opens as many more lanes as the server can spare.
    pub async fn widen(&self) {
        let _alone = self.widening.lock().await;
        let wanted = MOST_LANES - self.lanes().len();
        let opened = join_all((0..wanted).map(|_| self.spare_channel())).await;
        let mut opened: Vec<_> = opened.into_iter().flatten().collect();
        if opened.len() < wanted || self.tight.load(Relaxed) {
            // One goes back for the shell, which matters more.
            opened.pop();
        }
        self.roomy.fetch_and(opened.is_empty(), Relaxed);
        let lanes: Vec<_> = opened.into_iter().map(|it| Lane::start(it, Role::Spare)).collect();
        for lane in lanes {
            if lane.abilities().await.is_ok() {
                lock(&self.spare).push(Arc::new(lane));
            }
        }
    }

    async fn spare_channel(&self) -> Option<Channel> {
        self.host.try_subsystem("sftp").await.ok()?
    }

    async fn spare_shell(&self) -> Option<Channel> {
        if let Some(channel) = self.host.try_helper("sh").await.ok()? {
            return Some(channel);
        }
        // New lanes may have competed for the last channel.
        self.tight.store(true, Relaxed);
        let _settled = self.widening.lock().await;
        self.host.try_helper("sh").await.ok()?
    }

    /// The shared hashing shell, started on first use.
    pub async fn hasher(&self) -> Result<Arc<Hasher>, Unhashed> {
        let no_channel = || Unhashed("the server has no channel to spare".into());
        let start = async {
            if let Some(channel) = self.spare_shell().await {
                return start_hasher(channel).await;
            }
            // Another connection may be had, but commands must be left one of their own.
            if self.host.target().max_connections < 3 {
                return Err(no_channel());
            }
            match tokio::time::timeout(SHELL_PATIENCE, self.host.helper("sh")).await {
                Ok(Ok(channel)) => start_hasher(channel).await,
                Ok(Err(error)) => Err(Unhashed(format!("cannot start a remote shell: {error}"))),
                Err(_) => Err(no_channel()),
            }
        };
        self.hasher.get_or_init(|| start).await.clone()
    }

    /// A shell of its own for a long job, which would hold up the shared one; failing that, that one.
    pub async fn private_hasher(&self) -> Result<Arc<Hasher>, Unhashed> {
        let shared = self.hasher().await?;
        let Some(channel) = self.spare_shell().await else { return Ok(shared) };
        Ok(start_hasher(channel).await.unwrap_or(shared))
    }
}

async fn start_hasher(channel: Channel) -> Result<Arc<Hasher>, Unhashed> {
    let started = tokio::time::timeout(SHELL_PATIENCE, Hasher::start(channel)).await;
    started.map_err(|_| Unhashed("the remote shell does not answer".into()))?.map(Arc::new)
}
