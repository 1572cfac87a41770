//! Times a subject beside its peer, so that figures are ratios from one run.

use std::time::{Duration, Instant};

/// How long `work` takes.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

/// The middle sample.
pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

/// The median times of `subject` and `peer`, run in turn so that both meet the same load.
pub fn interleave<A, B>(
    rounds: usize,
    mut subject: impl FnMut() -> A,
    mut peer: impl FnMut() -> B,
) -> (Duration, Duration) {
    let (ours, theirs) = (0..rounds).map(|_| (time(&mut subject), time(&mut peer))).unzip();
    (median(ours), median(theirs))
}

/// Prints one row of a Markdown table: the case, our time, the peer, its time and the ratio.
pub fn report(case: &str, peer: &str, (ours, theirs): (Duration, Duration)) {
    println!(
        "| {case} | {ours:.2?} | {peer} | {theirs:.2?} | {:.2} |",
        ours.div_duration_f64(theirs)
    );
}

/// Whether the benchmark's command line selects `case`; with no filter, all are selected.
pub fn selected(case: &str) -> bool {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    filters.is_empty() || filters.iter().any(|filter| case.contains(filter))
}
