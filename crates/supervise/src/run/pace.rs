//! Spaces the looks at a command, so that watching it costs little.

use std::time::{Duration, Instant};

/// Each look earns a pause of this many times its cost, which bounds watching to 0.3% of a core.
const PAUSE_PER_COST: u32 = 300;
/// How far the pauses may fall behind that. The first looks cost the most, and must not delay the next.
const CREDIT: Duration = Duration::from_secs(12);

#[derive(Debug)]
pub(super) struct Pace {
    start: Instant,
    /// The time from the start at which the pauses for the looks so far would be over.
    paid_at: Duration,
}

impl Pace {
    pub const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

    pub fn new(start: Instant) -> Self {
        Self { start, paid_at: Duration::ZERO }
    }

    /// When to look again after a look of this `cost`. A look at `deadline` may settle the matter,
    /// so it is not put off.
    pub fn next_look(
        &mut self,
        now: Instant,
        cost: Duration,
        deadline: Option<Instant>,
    ) -> Instant {
        let elapsed = now - self.start;
        let pause = cost * PAUSE_PER_COST;
        // The clamp keeps looks at deadlines from holding back later ones.
        self.paid_at = self.paid_at.clamp(elapsed, elapsed + CREDIT) + pause;
        let affordable = self.start + self.paid_at.saturating_sub(CREDIT);
        let next = deadline.filter(|&at| at > now).map_or(affordable, |at| at.min(affordable));
        next.max(now + Self::SHORTEST_PAUSE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Duration = Duration::from_millis(1);

    #[test]
    fn one_costly_look_delays_nothing_and_many_stay_within_the_budget() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        let cost = MILLISECOND * 30;
        assert_eq!(pace.next_look(start, cost, None), start + Pace::SHORTEST_PAUSE);
        let end = (0..100).fold(start, |now, _| pace.next_look(now, cost, None));
        assert!((cost * 100).div_duration_f64(end - start) < 0.004);
    }

    #[test]
    fn a_look_that_may_settle_the_matter_is_not_put_off() {
        let start = Instant::now();
        let deadline = start + Duration::from_secs(8);
        assert_eq!(Pace::new(start).next_look(start, MILLISECOND * 500, Some(deadline)), deadline);
    }
}
