//! Each agent host's abilities and wire format.
