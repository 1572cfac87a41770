//! A few threads for blocking file operations.
//!
//! A tree asks for thousands at once. Tokio would start a thread for each, up to 512.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use handrail_ssh::lock;
use tokio::sync::oneshot;

use crate::meter::Meter;

const THREADS: usize = 3;

/// One transfer's queue of file operations. No file stays open between two of them.
#[derive(Clone)]
pub(crate) struct Disk {
    queue: Arc<Mutex<Queue>>,
    meter: Arc<Meter>,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

impl Disk {
    pub fn new(meter: Arc<Meter>) -> Self {
        Self { queue: Arc::default(), meter }
    }

    /// Queues `job` at once. It is left out if the future is dropped before its turn.
    pub fn run<T, F>(&self, job: F) -> impl Future<Output = io::Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> io::Result<T> + Send + 'static,
    {
        let (answer, result) = oneshot::channel();
        let mut queue = lock(&self.queue);
        queue.jobs.push_back(Box::new(move || {
            if !answer.is_closed() {
                let _ = answer.send(job());
            }
        }));
        if queue.threads < THREADS {
            queue.threads += 1;
            let disk = self.clone();
            tokio::task::spawn_blocking(move || disk.work());
        }
        async { result.await.map_err(io::Error::other)? }
    }

    fn work(&self) {
        loop {
            let mut queue = lock(&self.queue);
            let Some(job) = queue.jobs.pop_front() else {
                queue.threads -= 1;
                return;
            };
            drop(queue);
            job();
            self.meter.note_activity();
        }
    }
}
