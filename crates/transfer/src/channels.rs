//! The channels that one host's transfers share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use handrail_ssh::{Channel, Host, lock};
use tokio::sync::OnceCell;

use crate::Direction;
use crate::digest::Unhashed;
use crate::sftp::{Role, Session};
use crate::shell::Shell;
use crate::window::Window;

/// A tree's size is not known when its sessions are opened, so it is taken to be large.
pub(crate) const SESSIONS_FOR_TREE: usize = 4;
/// From this size a file's pieces are spread over every session.
const SPREAD_FROM: u64 = 4 << 20;
/// How long the hashing shell waits for a channel on another connection.
const SHELL_PATIENCE: Duration = Duration::from_secs(15);

/// SFTP channels, a shell for digests, and what has been learnt about the link and the server.
pub(crate) struct Channels {
    host: Host,
    /// The session for everything but file content.
    pub main: Arc<Session>,
    spare: Mutex<Vec<Arc<Session>>>,
    /// Held while sessions are being added.
    adding: tokio::sync::Mutex<()>,
    /// Counts small files, which take the sessions in turn.
    turn: AtomicUsize,
    shell: OnceCell<Result<Arc<Shell>, Unhashed>>,
    /// Whether the server was seen to have a channel to spare besides these.
    has_room: AtomicBool,
    /// Whether a shell has been refused a channel.
    shell_was_refused: AtomicBool,
    pub upward: Arc<Window>,
    pub downward: Arc<Window>,
    /// Whether the server takes a symlink's destination before its path, as OpenSSH does.
    pub destination_first: OnceCell<bool>,
}

impl Channels {
    /// Starts the main session on `channel`. The others are opened on `host` when they are needed.
    pub fn new(host: Host, channel: Channel) -> Self {
        Self {
            host,
            main: Arc::new(Session::start(channel, Role::Main)),
            spare: Mutex::default(),
            adding: tokio::sync::Mutex::default(),
            turn: AtomicUsize::new(0),
            shell: OnceCell::new(),
            has_room: AtomicBool::new(false),
            shell_was_refused: AtomicBool::new(false),
            upward: Arc::default(),
            downward: Arc::default(),
            destination_first: OnceCell::new(),
        }
    }

    /// Whether every channel is still open.
    pub fn are_open(&self) -> bool {
        let shell_ended = matches!(self.shell.get(), Some(Ok(shell)) if shell.has_ended());
        !shell_ended && self.sessions().iter().all(|session| session.error().is_none())
    }

    /// Whether holding these channels while idle leaves others for commands.
    pub async fn leaves_room(&self) -> bool {
        if !self.has_room.load(Relaxed) {
            self.has_room.store(self.spare_channel().await.is_some(), Relaxed);
        }
        self.has_room.load(Relaxed)
    }

    /// Every session, the main one first.
    fn sessions(&self) -> Vec<Arc<Session>> {
        [&self.main].into_iter().chain(&*lock(&self.spare)).cloned().collect()
    }

    /// The sessions for a file of `size` bytes: all of them if it is large, or else each in turn.
    pub fn sessions_for(&self, size: u64) -> Vec<Arc<Session>> {
        let mut sessions = self.sessions();
        if size >= SPREAD_FROM {
            return sessions;
        }
        vec![sessions.swap_remove(self.turn.fetch_add(1, Relaxed) % sessions.len())]
    }

    /// The same, but the main session is the first, so that its other requests keep their order.
    pub fn main_first_for(&self, size: u64) -> Vec<Arc<Session>> {
        if size >= SPREAD_FROM { self.sessions() } else { vec![Arc::clone(&self.main)] }
    }

    /// Opens sessions until there are `count`, or the server can spare no more.
    pub async fn add_sessions(&self, count: usize) {
        if self.sessions().len() >= count {
            return;
        }
        let _alone = self.adding.lock().await;
        let wanted = count.saturating_sub(self.sessions().len());
        let opened = join_all((0..wanted).map(|_| self.spare_channel())).await;
        let mut opened: Vec<_> = opened.into_iter().flatten().collect();
        if opened.len() < wanted || self.shell_was_refused.load(Relaxed) {
            // The server is short of channels, and the shell needs one more urgently.
            opened.pop();
        }
        self.has_room.fetch_and(opened.is_empty(), Relaxed);
        let sessions: Vec<_> =
            opened.into_iter().map(|it| Session::start(it, Role::Spare)).collect();
        for session in sessions {
            if session.longest_piece().await.is_ok() {
                lock(&self.spare).push(Arc::new(session));
            }
        }
    }

    async fn spare_channel(&self) -> Option<Channel> {
        self.host.try_subsystem("sftp").await.ok()?
    }

    async fn spare_shell_channel(&self) -> Option<Channel> {
        if let Some(channel) = self.host.try_helper("sh").await.ok()? {
            return Some(channel);
        }
        // New sessions may have competed for the last channel.
        self.shell_was_refused.store(true, Relaxed);
        let _settled = self.adding.lock().await;
        self.host.try_helper("sh").await.ok()?
    }

    /// The shared shell, once it is known to work.
    pub async fn shell(&self) -> Result<Arc<Shell>, Unhashed> {
        self.started_shell().await?.ready().await
    }

    /// The shared shell, which is started on first use and may not have answered yet.
    pub async fn started_shell(&self) -> Result<Arc<Shell>, Unhashed> {
        let start = || async { Ok(Arc::new(Shell::start(self.shell_channel().await?))) };
        self.shell.get_or_init(start).await.clone()
    }

    async fn shell_channel(&self) -> Result<Channel, Unhashed> {
        if let Some(channel) = self.spare_shell_channel().await {
            return Ok(channel);
        }
        // Another connection may be had, but commands must be left one of their own.
        if self.host.target().max_connections >= 3
            && let Ok(opened) = tokio::time::timeout(SHELL_PATIENCE, self.host.helper("sh")).await
        {
            return opened
                .map_err(|error| Unhashed(format!("cannot start a remote shell: {error}")));
        }
        Err(Unhashed("the server has no channel to spare".into()))
    }

    /// A separate shell for a long job, which would hold up others. Falls back to the shared one.
    pub async fn private_shell(&self) -> Result<Arc<Shell>, Unhashed> {
        let shared = self.shell().await?;
        let Some(channel) = self.spare_shell_channel().await else { return Ok(shared) };
        Ok(Arc::new(Shell::start(channel)).ready().await.unwrap_or(shared))
    }
}

/// How many sessions `bytes` of content are worth.
///
/// OpenSSH takes 2 MiB per channel and round trip, so more channels are faster. But opening them
/// takes round trips too, and a connection has only 10.
pub(crate) fn sessions_wanted(direction: Direction, bytes: u64) -> usize {
    match (direction, bytes >> 20) {
        (Direction::Upload, 128..) => 5,
        (Direction::Upload, 2..) | (Direction::Download, 16..) => SESSIONS_FOR_TREE,
        _ => 1,
    }
}
