//! What each socket is, from the tables under `/proc/net`.

use std::collections::{HashMap, HashSet};

use super::read;
use crate::sample::Address;

const TCP_LISTEN: &str = "0A";
const UDP_CONNECTED: &str = "01";
const UNIX_ACCEPTS: &str = "00010000";
const UNIX_DATAGRAM: &str = "0002";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Socket {
    Listener(Address),
    /// A connection that the process accepted.
    Inbound,
    /// A connection that the process opened.
    Outbound,
    /// A Unix socket without a name: half of a pair, or a connection that the process opened.
    Unnamed,
}

/// The sockets of a command. The tables are slow to read, so what they said is kept.
#[derive(Debug, Default)]
pub(super) struct Sockets(HashMap<u64, Socket>);

impl Sockets {
    pub fn update(&mut self, inodes: &HashSet<u64>) {
        self.0.retain(|inode, _| inodes.contains(inode));
        for table in [unix, tcp, udp] {
            if self.0.len() < inodes.len() {
                self.0.extend(table().into_iter().filter(|(inode, _)| inodes.contains(inode)));
            }
        }
    }

    pub fn get(&self, inode: u64) -> Option<&Socket> {
        self.0.get(&inode)
    }

    /// The lower number of the pair that `inode` is half of, if the command holds both halves.
    ///
    /// `/proc` does not show a socket's peer, but `socketpair` numbers its two one after the other.
    pub fn pair(&self, inode: u64) -> Option<u64> {
        let is_unnamed = |inode| self.get(inode) == Some(&Socket::Unnamed);
        let other =
            [inode.checked_sub(1)?, inode + 1].into_iter().find(|&other| is_unnamed(other))?;
        is_unnamed(inode).then_some(inode.min(other))
    }
}

fn unix() -> Vec<(u64, Socket)> {
    let row = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, _, _, flags, kind, _, inode, path @ ..] = words.as_slice() else { return None };
        let socket = if path.is_empty() {
            Socket::Unnamed
        } else if *flags == UNIX_ACCEPTS || *kind == UNIX_DATAGRAM {
            Socket::Listener(Address::Unix(path.join(" ")))
        } else {
            Socket::Inbound
        };
        Some((inode.parse().ok()?, socket))
    };
    read("/proc/net/unix").lines().filter_map(row).collect()
}

fn tcp() -> Vec<(u64, Socket)> {
    let table = read("/proc/net/tcp") + &read("/proc/net/tcp6");
    let rows: Vec<Row<'_>> = table.lines().filter_map(Row::parse).collect();
    let listening: HashSet<u16> =
        rows.iter().filter(|row| row.state == TCP_LISTEN).map(|row| row.port).collect();
    let socket = |row: &Row<'_>| match row.state {
        TCP_LISTEN => Socket::Listener(Address::Tcp(row.port)),
        _ if listening.contains(&row.port) => Socket::Inbound,
        _ => Socket::Outbound,
    };
    rows.iter().map(|row| (row.inode, socket(row))).collect()
}

fn udp() -> Vec<(u64, Socket)> {
    let table = read("/proc/net/udp") + &read("/proc/net/udp6");
    let socket = |row: &Row<'_>| match row.state {
        UDP_CONNECTED => Socket::Outbound,
        _ => Socket::Listener(Address::Udp(row.port)),
    };
    table.lines().filter_map(Row::parse).map(|row| (row.inode, socket(&row))).collect()
}

/// A row of the TCP or UDP table.
struct Row<'a> {
    port: u16,
    state: &'a str,
    inode: u64,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, local, _, state, _, _, _, _, _, inode, ..] = words[..] else { return None };
        let port = u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?;
        Some(Self { port, state, inode: inode.parse().ok()? })
    }
}
