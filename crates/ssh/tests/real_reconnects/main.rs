//! A process of its own, so that its memory, descriptors and tasks can be counted.

use std::alloc::System;
use std::time::Duration;

use handrail_ssh::{Captured, Command, End, Host};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use test_sshd::{Link, Sshd};
use tokio::task::JoinSet;

const WORKERS: usize = 4;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn heap_bytes() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated.saturating_sub(stats.bytes_deallocated)
}

fn descriptors_and_tasks() -> (usize, usize) {
    (
        std::fs::read_dir("/proc/self/fd").unwrap().count(),
        tokio::runtime::Handle::current().metrics().num_alive_tasks(),
    )
}

async fn until(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), waiting).await.expect("something is left over");
}

/// Runs a command and loses the link: after the command, and every other time in the middle of another.
async fn reconnect(host: Host, link: Link, times: usize) -> (Host, Link) {
    for round in 0..times {
        let mut output = Captured::default();
        let end = host.run(&Command::shell("echo up"), &mut output).await.unwrap().end;
        assert_eq!((end, &output.stdout[..]), (End::Exited(0), &b"up\n"[..]));
        if round % 2 == 0 {
            link.reset();
        } else {
            link.reset_after(20_000);
            assert_eq!(
                host.run(&Command::shell("head -c 1000000 /dev/zero"), &mut output)
                    .await
                    .unwrap()
                    .end,
                End::Lost
            );
        }
        until(|| !host.is_connected()).await;
    }
    (host, link)
}

async fn each(workers: Vec<(Host, Link)>, times: usize) -> Vec<(Host, Link)> {
    workers
        .into_iter()
        .map(|(host, link)| reconnect(host, link, times))
        .collect::<JoinSet<_>>()
        .join_all()
        .await
}

#[tokio::test]
async fn a_thousand_reconnects_leak_nothing() {
    let sshd = Sshd::start();
    let worker = |_| {
        let link = Link::to(sshd.port());
        (Host::new(sshd.target(link.port())).unwrap(), link)
    };
    let workers = (0..WORKERS).map(worker).collect();
    let (descriptors, tasks) = descriptors_and_tasks();

    let at_rest = || descriptors_and_tasks() == (descriptors, tasks) && sshd.processes().is_empty();

    let workers = each(workers, 100 / WORKERS).await;
    until(at_rest).await;
    let warm = heap_bytes();
    let workers = each(workers, 900 / WORKERS).await;
    until(at_rest).await;

    assert_eq!(workers.iter().map(|(_, link)| link.accepted()).sum::<usize>(), 1000);
    assert_eq!(std::fs::read_dir(sshd.home()).unwrap().count(), 0);
    until(|| heap_bytes() < warm + 16 * 900).await;
    println!("the heap grew by {} bytes over 900 reconnects", heap_bytes().saturating_sub(warm));
}
