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
    Inbound(Option<LocalPorts>),
    /// A connection that the process opened.
    Outbound(Option<LocalPorts>),
    /// A Unix socket without a name: half of a pair, or a connection that the process opened.
    Unnamed,
}

/// The ports of a TCP connection that has both ends on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct LocalPorts {
    pub server: u16,
    client: u16,
}

/// The sockets of a command. The TCP table is slow to read, so it is read only for a new socket.
#[derive(Debug, Default)]
pub(super) struct Sockets {
    inodes: HashSet<u64>,
    /// The Unix and UDP sockets.
    others: HashMap<u64, Socket>,
    tcp: HashMap<u64, Socket>,
    /// For each of the command's ports, the ports of the connections to it that the table last listed.
    clients: HashMap<u16, HashSet<u16>>,
    has_new_client: bool,
    /// The sockets that the TCP table did not list, with how often it was asked.
    unlisted: HashMap<u64, u32>,
}

impl Sockets {
    pub fn update(&mut self, inodes: HashSet<u64>) {
        self.inodes = inodes;
        self.tcp.retain(|inode, _| self.inodes.contains(inode));
        self.unlisted.retain(|inode, _| self.inodes.contains(inode));
        self.others.clear();
        for table in [unix, udp] {
            if self.tcp.len() + self.others.len() < self.inodes.len() {
                let rows = table().into_iter();
                self.others.extend(rows.filter(|(inode, _)| self.inodes.contains(inode)));
            }
        }
        // A socket is listed only once it is used, and some kinds never are.
        let mut is_worth_reading = false;
        for &inode in &self.inodes {
            if self.get(inode).is_none() {
                let looks = self.unlisted.entry(inode).or_default();
                *looks += 1;
                is_worth_reading |= looks.is_power_of_two();
            }
        }
        if is_worth_reading {
            self.read_tcp();
        }
    }

    pub fn get(&self, inode: u64) -> Option<&Socket> {
        self.tcp.get(&inode).or_else(|| self.others.get(&inode))
    }

    /// Whether the command holds the other end too, or the port at which that has yet to be accepted.
    pub fn leads_inside(&self, inode: u64) -> bool {
        match self.get(inode) {
            Some(&Socket::Inbound(Some(ports))) => self.has(&Socket::Outbound(Some(ports))),
            Some(&Socket::Outbound(Some(ports))) => {
                self.has(&Socket::Inbound(Some(ports)))
                    || self.has(&Socket::Listener(Address::Tcp(ports.server)))
            }
            _ => self.pair(inode).is_some(),
        }
    }

    /// Whether the command's ports have had a new client since the last call.
    pub fn had_clients(&mut self) -> bool {
        if self.clients.is_empty() {
            return false;
        }
        self.read_tcp();
        std::mem::take(&mut self.has_new_client)
    }

    fn has(&self, socket: &Socket) -> bool {
        self.tcp.values().any(|other| other == socket)
    }

    fn read_tcp(&mut self) {
        let table = read("/proc/net/tcp") + &read("/proc/net/tcp6");
        let rows: Vec<Row<'_>> = table.lines().filter_map(Row::parse).collect();
        let listening: HashSet<u16> =
            rows.iter().filter(|row| row.state == TCP_LISTEN).map(|row| row.port).collect();
        let own = || rows.iter().filter(|row| self.inodes.contains(&row.inode));
        self.tcp = own().map(|row| (row.inode, row.tcp_socket(&listening))).collect();

        let earlier = std::mem::take(&mut self.clients);
        for listener in own().filter(|row| row.state == TCP_LISTEN) {
            // A closed connection stays in the table for a minute.
            let clients: HashSet<u16> =
                rows.iter().filter_map(|row| row.client_of(listener.port)).collect();
            self.has_new_client |=
                earlier.get(&listener.port).is_some_and(|known| !clients.is_subset(known));
            self.clients.insert(listener.port, clients);
        }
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
            Socket::Inbound(None)
        };
        Some((inode.parse().ok()?, socket))
    };
    read("/proc/net/unix").lines().filter_map(row).collect()
}

fn udp() -> Vec<(u64, Socket)> {
    let table = read("/proc/net/udp") + &read("/proc/net/udp6");
    let socket = |row: &Row<'_>| match row.state {
        UDP_CONNECTED => Socket::Outbound(None),
        _ => Socket::Listener(Address::Udp(row.port)),
    };
    table.lines().filter_map(Row::parse).map(|row| (row.inode, socket(&row))).collect()
}

/// A row of the TCP or UDP table.
struct Row<'a> {
    port: u16,
    remote_port: u16,
    /// Both ends have the same address.
    is_local: bool,
    state: &'a str,
    inode: u64,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, local, remote, state, _, _, _, _, _, inode, ..] = words[..] else { return None };
        let (address, port) = local.rsplit_once(':')?;
        let (remote_address, remote_port) = remote.rsplit_once(':')?;
        Some(Self {
            port: u16::from_str_radix(port, 16).ok()?,
            remote_port: u16::from_str_radix(remote_port, 16).ok()?,
            is_local: address == remote_address,
            state,
            inode: inode.parse().ok()?,
        })
    }

    fn tcp_socket(&self, listening: &HashSet<u16>) -> Socket {
        let ports = |server, client| self.is_local.then_some(LocalPorts { server, client });
        if self.state == TCP_LISTEN {
            Socket::Listener(Address::Tcp(self.port))
        } else if listening.contains(&self.port) {
            Socket::Inbound(ports(self.port, self.remote_port))
        } else {
            Socket::Outbound(ports(self.remote_port, self.port))
        }
    }

    /// The client's port, if this is either end of a connection to `port` from this machine.
    fn client_of(&self, port: u16) -> Option<u16> {
        if !self.is_local || self.state == TCP_LISTEN {
            None
        } else if self.port == port {
            Some(self.remote_port)
        } else {
            (self.remote_port == port).then_some(self.port)
        }
    }
}
