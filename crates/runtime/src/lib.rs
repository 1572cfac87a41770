//! The guard's files, processes and network.
