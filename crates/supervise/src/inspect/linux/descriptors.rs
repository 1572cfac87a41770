//! What the descriptors of a command's processes lead to.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::UdpSocket;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::Duration;

use rustix::process::{PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::sockets::{Socket, Sockets};
use super::{field, read};
use crate::numbered_entries;
use crate::sample::{Address, Sources};
use crate::tree::to_pid;

/// The target of a link under `/proc/PID/fd`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Pipe(u64),
    Socket(u64),
    Terminal,
    /// The controlling side of a pseudo-terminal.
    TerminalMaster,
    FileChanges,
    Timer,
    /// A descriptor through which a process wakes itself.
    Internal,
    Other,
}

impl Link {
    pub fn read(pid: u32, fd: u32) -> Self {
        let target = fs::read_link(format!("/proc/{pid}/fd/{fd}")).unwrap_or_default();
        let target = target.to_str().unwrap_or_default();
        let inode = |kind| target.strip_prefix(kind)?.strip_suffix(']')?.parse().ok();
        match target {
            "/dev/ptmx" | "/dev/pts/ptmx" => Self::TerminalMaster,
            "anon_inode:inotify" => Self::FileChanges,
            "anon_inode:[timerfd]" => Self::Timer,
            "anon_inode:[eventfd]" | "anon_inode:[signalfd]" | "anon_inode:[io_uring]" => {
                Self::Internal
            }
            _ if target == "/dev/tty" || target.starts_with("/dev/pts/") => Self::Terminal,
            _ => inode("pipe:[")
                .map(Self::Pipe)
                .or_else(|| inode("socket:[").map(Self::Socket))
                .unwrap_or(Self::Other),
        }
    }
}

pub(super) struct Descriptors<'a> {
    links: HashMap<u32, HashMap<u32, Link>>,
    /// What this process holds: the command's input and output, and all else that the caller passed.
    own: HashMap<u32, Link>,
    sockets: &'a Sockets,
    /// One of the processes drives a terminal of its own, so a read of one may well be answered.
    drives_terminal: bool,
}

impl<'a> Descriptors<'a> {
    pub fn read(pids: &[u32], sockets: &'a mut Sockets) -> Self {
        let links: HashMap<_, _> = pids.iter().map(|&pid| (pid, links_of(pid))).collect();
        let all = || links.values().flat_map(HashMap::values);
        let inodes: HashSet<u64> = all()
            .filter_map(|link| if let Link::Socket(inode) = link { Some(*inode) } else { None })
            .collect();
        sockets.update(inodes);
        let drives_terminal = all().any(|link| *link == Link::TerminalMaster);
        Self { own: links_of(std::process::id()), links, sockets, drives_terminal }
    }

    pub fn addresses(&self, pid: u32) -> Vec<Address> {
        let address = |link: &Link| match self.socket(*link)? {
            Socket::Listener(address) => Some(address.clone()),
            _ => None,
        };
        let mut addresses: Vec<Address> = self.links[&pid].values().filter_map(address).collect();
        addresses.sort();
        addresses
    }

    pub fn is_own_client(&self, pid: u32) -> bool {
        let addresses = self.addresses(pid);
        self.links[&pid].values().any(|link| match self.socket(*link) {
            Some(Socket::Outbound(Some(ports))) => addresses.contains(&Address::Tcp(ports.server)),
            _ => false,
        })
    }

    pub fn pipes(&self, pid: u32) -> Vec<u64> {
        let inner = self.links[&pid].values().filter(|link| !self.is_own(**link));
        let pipe = |link: &Link| match *link {
            Link::Pipe(inode) => Some(inode),
            Link::Socket(inode) => self.sockets.pair(inode),
            _ => None,
        };
        inner.filter_map(pipe).collect()
    }

    /// What a wait on `fds` is a wait for, and when the first timer among them is due.
    pub fn sources(&self, pid: u32, fds: &[u32]) -> (Sources, Option<Duration>) {
        let mut sources = Sources { is_inside: true, ..Sources::default() };
        let mut timers = Vec::new();
        for &fd in fds {
            let link = self.link(pid, fd);
            sources.is_inside &= self.leads_inside(link);
            match link {
                Link::Pipe(_) | Link::Socket(_) if self.own.get(&0) == Some(&link) => {
                    sources.input = true;
                }
                Link::Pipe(_) | Link::Socket(_) if self.is_own(link) => sources.other = true,
                Link::Terminal => sources.input |= !self.drives_terminal,
                Link::Socket(inode) => match self.sockets.get(inode) {
                    Some(Socket::Listener(_)) => sources.listener = true,
                    Some(Socket::Inbound(_)) => sources.other = true,
                    Some(Socket::Unnamed) if self.sockets.pair(inode).is_some() => {}
                    // One that no table lists may be in another network namespace.
                    Some(Socket::Outbound(_) | Socket::Unnamed) | None => sources.peer = true,
                },
                Link::FileChanges => sources.files = true,
                Link::Timer => timers.extend(time_left(pid, fd)),
                Link::Pipe(_) | Link::TerminalMaster | Link::Internal => {}
                Link::Other => sources.other |= !self.holds_both_ends_of_fifo(pid, fd),
            }
        }
        (sources, timers.into_iter().min())
    }

    /// Whether nothing but the process itself writes to any of `fds`.
    pub fn are_internal(&self, pid: u32, fds: &[u32]) -> bool {
        fds.iter().all(|&fd| self.link(pid, fd) == Link::Internal)
    }

    /// The time-out that is set on a socket, which the arguments of a call do not show.
    pub fn receive_timeout(&self, pid: u32, fd: u32) -> Option<Duration> {
        let Link::Socket(_) = self.link(pid, fd) else { return None };
        let process = pidfd_open(to_pid(pid)?, PidfdFlags::empty()).ok()?;
        let copy = pidfd_getfd(process, fd.try_into().ok()?, PidfdGetfdFlags::empty()).ok()?;
        // The option is the same for every kind of socket.
        UdpSocket::from(copy).read_timeout().ok()?
    }

    /// Whether the command itself holds a lock on the file that `pid` has open as `fd`.
    pub fn holds_lock_awaited_by(&self, pid: u32, fd: u32) -> bool {
        let mut others = self.openings(pid, fd).into_iter().filter(|&other| other != (pid, fd));
        others.any(|(pid, fd)| field(&fd_info(pid, fd), "lock").is_some())
    }

    fn holds_both_ends_of_fifo(&self, pid: u32, fd: u32) -> bool {
        let file = fs::metadata(format!("/proc/{pid}/fd/{fd}"));
        if !file.is_ok_and(|file| file.file_type().is_fifo()) {
            return false;
        }
        let access = |(pid, fd)| {
            let flags = i32::from_str_radix(field(&fd_info(pid, fd), "flags")?, 8).ok()?;
            Some(flags & libc::O_ACCMODE)
        };
        let modes: Vec<i32> = self.openings(pid, fd).into_iter().filter_map(access).collect();
        let has_other_than = |only| modes.iter().any(|&mode| mode != only);
        has_other_than(libc::O_RDONLY) && has_other_than(libc::O_WRONLY)
    }

    /// Each process and descriptor of the command that has the same file open as this one.
    fn openings(&self, pid: u32, fd: u32) -> Vec<(u32, u32)> {
        let identity = |pid: u32, fd: u32| {
            let file = fs::metadata(format!("/proc/{pid}/fd/{fd}")).ok()?;
            Some((file.dev(), file.ino()))
        };
        let Some(wanted) = identity(pid, fd) else { return Vec::new() };
        let mut openings = Vec::new();
        for (&pid, links) in &self.links {
            for (&fd, &link) in links {
                if link == Link::Other && identity(pid, fd) == Some(wanted) {
                    openings.push((pid, fd));
                }
            }
        }
        openings
    }

    fn leads_inside(&self, link: Link) -> bool {
        match link {
            _ if self.is_own(link) => false,
            Link::Pipe(_) | Link::Internal => true,
            Link::Socket(inode) => self.sockets.leads_inside(inode),
            _ => false,
        }
    }

    fn link(&self, pid: u32, fd: u32) -> Link {
        self.links[&pid].get(&fd).copied().unwrap_or(Link::Other)
    }

    fn socket(&self, link: Link) -> Option<&Socket> {
        if let Link::Socket(inode) = link { self.sockets.get(inode) } else { None }
    }

    fn is_own(&self, link: Link) -> bool {
        self.own.values().any(|own| *own == link)
    }
}

/// The descriptors that the epoll instance `fd` waits on.
pub(super) fn epoll_targets(pid: u32, fd: u32) -> Vec<u32> {
    let target = |line: &str| line.strip_prefix("tfd:")?.split_whitespace().next()?.parse().ok();
    fd_info(pid, fd).lines().filter_map(target).collect()
}

fn fd_info(pid: u32, fd: u32) -> String {
    read(&format!("/proc/{pid}/fdinfo/{fd}"))
}

fn links_of(pid: u32) -> HashMap<u32, Link> {
    let fds = numbered_entries(format!("/proc/{pid}/fd"), "");
    fds.into_iter().map(|fd| (fd, Link::read(pid, fd))).collect()
}

/// The time until a timer descriptor fires, unless it is disarmed.
fn time_left(pid: u32, fd: u32) -> Option<Duration> {
    let info = fd_info(pid, fd);
    let (seconds, nanoseconds) =
        field(&info, "it_value")?.trim_matches(['(', ')']).split_once(", ")?;
    let left = Duration::new(seconds.parse().ok()?, nanoseconds.parse().ok()?);
    (!left.is_zero()).then_some(left)
}
