//! SSH connections, commands, sessions and jobs.
