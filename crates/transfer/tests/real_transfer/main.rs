//! Transfers against real OpenSSH servers on loopback.

mod copying;
mod deploying;
mod differences;
mod editing;
mod faults;
mod paths;
mod resuming;
mod rig;
mod servers;
mod tree;
