//! The events, findings and decisions that Handrail's crates exchange.
