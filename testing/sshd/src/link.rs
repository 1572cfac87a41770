//! A TCP proxy that delays, stalls, resets and black-holes.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

const CHUNK: usize = 256 << 10;
const CHUNKS_IN_FLIGHT: usize = 8192;
const NEVER: u64 = u64::MAX;

/// A way to a loopback port that can be made slow or faulty. Faults hit the connections that are
/// open at the time; new ones work.
#[derive(Debug)]
pub struct Link {
    port: u16,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    connections: Mutex<Vec<Weak<Connection>>>,
    accepted: AtomicUsize,
    bytes: AtomicU64,
    reset_at: AtomicU64,
    stall_at: AtomicU64,
    stopped: AtomicBool,
}

#[derive(Debug)]
struct Connection {
    ends: [TcpStream; 2],
    reset: AtomicBool,
    stalled: AtomicBool,
    /// Whether bytes are swallowed on their way to the client, and to the server.
    black_hole: [AtomicBool; 2],
}

impl Link {
    /// A link to `port` of 127.0.0.1 without delay.
    pub fn to(port: u16) -> Self {
        Self::with_round_trip(port, Duration::ZERO)
    }

    /// A link to `port` of 127.0.0.1 that holds bytes for half of `round_trip` each way.
    pub fn with_round_trip(port: u16, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared {
            reset_at: NEVER.into(),
            stall_at: NEVER.into(),
            ..Shared::default()
        });
        let link =
            Self { port: listener.local_addr().unwrap().port(), shared: Arc::clone(&shared) };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !shared.stopped.load(SeqCst))
            {
                if let Ok(server) = TcpStream::connect(("127.0.0.1", port)) {
                    shared.join([client, server], round_trip / 2);
                }
            }
        });
        link
    }

    /// The port to connect to.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Resets every open connection.
    pub fn reset(&self) {
        self.shared.reset();
    }

    /// Resets every open connection, once, after `bytes` more have passed in either direction.
    pub fn reset_after(&self, bytes: u64) {
        self.shared.reset_at.store(self.bytes() + bytes, SeqCst);
    }

    /// Makes every open connection hold what is sent, once `bytes` more have passed.
    pub fn stall_after(&self, bytes: u64) {
        self.shared.stall_at.store(self.bytes() + bytes, SeqCst);
    }

    /// Lets stalled connections deliver what they hold.
    pub fn end_stall(&self) {
        for connection in self.shared.open() {
            connection.stalled.store(false, SeqCst);
        }
    }

    /// Makes every open connection swallow what is sent, and tell neither end.
    pub fn black_hole(&self) {
        for connection in self.shared.open() {
            connection.black_hole[1].store(true, SeqCst);
        }
        self.black_hole_replies();
    }

    /// Makes every open connection swallow only what the server sends.
    pub fn black_hole_replies(&self) {
        for connection in self.shared.open() {
            connection.black_hole[0].store(true, SeqCst);
        }
    }

    /// How many bytes have passed, both directions together.
    pub fn bytes(&self) -> u64 {
        self.shared.bytes.load(SeqCst)
    }

    /// How many connections were ever made.
    pub fn accepted(&self) -> usize {
        self.shared.accepted.load(SeqCst)
    }

    /// How many connections are open.
    pub fn open_connections(&self) -> usize {
        self.shared.open().len()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shared.stopped.store(true, SeqCst);
        self.reset();
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Shared {
    fn open(&self) -> Vec<Arc<Connection>> {
        let mut connections = self.connections.lock().unwrap();
        connections.retain(|connection| connection.strong_count() > 0);
        connections.iter().filter_map(Weak::upgrade).collect()
    }

    fn reset(&self) {
        for connection in self.open() {
            connection.reset();
        }
    }

    fn join(self: &Arc<Self>, ends: [TcpStream; 2], delay: Duration) {
        for end in &ends {
            let _ = end.set_nodelay(true);
            let _ = end.set_write_timeout(Some(Duration::from_millis(100)));
        }
        let connection = Arc::new(Connection {
            ends,
            reset: false.into(),
            stalled: false.into(),
            black_hole: Default::default(),
        });
        self.connections.lock().unwrap().push(Arc::downgrade(&connection));
        self.accepted.fetch_add(1, SeqCst);
        for from in 0..2 {
            let (sender, receiver) = sync_channel(CHUNKS_IN_FLIGHT);
            let (reader, writer, shared) =
                (Arc::clone(&connection), Arc::clone(&connection), Arc::clone(self));
            thread::spawn(move || reader.receive(from, delay, &sender));
            thread::spawn(move || writer.deliver(1 - from, &receiver, &shared));
        }
    }
}

impl Connection {
    /// Wakes the readers. The last thread to leave closes the sockets, which then sends the reset.
    fn reset(&self) {
        self.reset.store(true, SeqCst);
        for end in &self.ends {
            let _ = socket2::SockRef::from(end).set_linger(Some(Duration::ZERO));
            let _ = end.shutdown(Shutdown::Read);
        }
    }

    fn receive(&self, end: usize, delay: Duration, queue: &SyncSender<(Instant, Vec<u8>)>) {
        let mut buffer = vec![0; CHUNK];
        while let Ok(count @ 1..) = (&self.ends[end]).read(&mut buffer) {
            if queue.send((Instant::now() + delay, buffer[..count].to_vec())).is_err() {
                break;
            }
        }
    }

    fn deliver(&self, end: usize, queue: &Receiver<(Instant, Vec<u8>)>, shared: &Shared) {
        for (due, chunk) in queue {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            while self.stalled.load(SeqCst) && !self.reset.load(SeqCst) {
                thread::sleep(Duration::from_millis(5));
            }
            if self.reset.load(SeqCst) {
                return;
            }
            if self.black_hole[end].load(SeqCst) {
                continue;
            }
            let passed = shared.bytes.fetch_add(chunk.len() as u64, SeqCst) + chunk.len() as u64;
            let is_reached = |mark: &AtomicU64| {
                mark.fetch_update(SeqCst, SeqCst, |at| (passed > at).then_some(NEVER)).is_ok()
            };
            if is_reached(&shared.reset_at) {
                return shared.reset();
            }
            if is_reached(&shared.stall_at) {
                for connection in shared.open() {
                    connection.stalled.store(true, SeqCst);
                }
            }
            if !self.write(end, &chunk) {
                return self.reset();
            }
        }
        if !self.reset.load(SeqCst) && !self.black_hole[end].load(SeqCst) {
            let _ = self.ends[end].shutdown(Shutdown::Write);
        }
    }

    fn write(&self, end: usize, mut bytes: &[u8]) -> bool {
        while !bytes.is_empty() && !self.reset.load(SeqCst) {
            match (&self.ends[end]).write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(_) => break,
            }
        }
        bytes.is_empty()
    }
}
