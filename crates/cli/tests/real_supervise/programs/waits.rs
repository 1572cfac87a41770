//! Waits in the way that its argument names.

use std::net::{TcpListener, UdpSocket};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, thread};

fn main() {
    let serve = || drop(TcpListener::bind("127.0.0.1:0").unwrap().accept());
    let (_sender, receiver) = mpsc::channel::<()>();
    match env::args().nth(1).unwrap().as_str() {
        "server" => serve(),
        "prompt" => drop(io::stdin().read_line(&mut String::new())),
        "deadlock" => drop(receiver.recv()),
        mode @ ("counts" | "ticks") => {
            let listener = (21000..).find_map(|port| TcpListener::bind(("127.0.0.1", port)).ok());
            thread::spawn(|| drop(listener.unwrap().accept()));
            let tick = || thread::sleep(Duration::from_secs(1));
            while mode == "ticks" {
                tick();
            }
            (0..18).for_each(|_| tick());
        }
        "receive" => {
            let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
            socket.set_read_timeout(Some(Duration::from_secs(18))).unwrap();
            socket.recv(&mut [0]).ok();
        }
        _ => {
            thread::spawn(serve);
            receiver.recv_timeout(Duration::from_secs(18)).ok();
        }
    }
}
