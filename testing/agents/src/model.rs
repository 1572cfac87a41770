use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use serde_json::Value;

/// A model server on loopback, whose answers a [`crate::Conversation`] gives.
#[derive(Debug)]
pub struct Model {
    address: SocketAddr,
    requests: Receiver<(Value, Pending)>,
    /// The only strong reference, so that the server ends with this value.
    sender: Option<Arc<Sender<(Value, Pending)>>>,
}

/// A request that waits for its answer.
#[derive(Debug)]
pub(crate) struct Pending(TcpStream);

impl Model {
    /// Starts listening on a free port.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().expect("a bound address");
        let (sender, requests) = mpsc::channel();
        let sender = Arc::new(sender);
        let weak = Arc::downgrade(&sender);
        thread::spawn(move || accept(&listener, &weak));
        Self { address, requests, sender: Some(sender) }
    }

    /// Its address, as `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(crate) fn receive(&self, wait: Duration) -> Option<(Value, Pending)> {
        self.requests.recv_timeout(wait).ok()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.sender = None;
        // Wakes the thread that accepts, so that it sees that it is done.
        TcpStream::connect(self.address).ok();
    }
}

impl Pending {
    /// Sends `events`. A host may rightly have hung up by now.
    pub(crate) fn answer(self, events: &str) {
        self.respond("200 OK", events).ok();
    }

    fn respond(mut self, status: &str, body: &str) -> io::Result<()> {
        let head = "content-type: text/event-stream\r\nconnection: close\r\ncontent-length";
        let response = format!("HTTP/1.1 {status}\r\n{head}: {}\r\n\r\n{body}", body.len());
        self.0.write_all(response.as_bytes())
    }
}

fn accept(listener: &TcpListener, sender: &Weak<Sender<(Value, Pending)>>) {
    for stream in listener.incoming().flatten() {
        let Some(sender) = sender.upgrade().as_deref().cloned() else { return };
        thread::spawn(move || match read_body(&stream) {
            Ok(body) => sender.send((body, Pending(stream))).ok(),
            Err(_) => Pending(stream).respond("404 Not Found", "").ok(),
        });
    }
}

fn read_body(stream: &TcpStream) -> io::Result<Value> {
    let mut reader = BufReader::new(stream);
    let mut length = 0;
    for line in reader.by_ref().lines() {
        let line = line?.to_ascii_lowercase();
        if line.is_empty() {
            break;
        }
        if let Some(value) = line.strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        }
    }
    Ok(serde_json::from_reader(reader.take(length))?)
}
