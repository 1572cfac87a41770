//! Installed tools, scratch homes and timing for tests and benchmarks.
