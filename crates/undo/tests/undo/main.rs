//! The store on real files and repositories. Calls are shell scripts in a scratch folder.
#![cfg(unix)]

mod faults;
mod large;
mod limits;
mod notices;
mod owners;
mod restoring;
mod rig;
