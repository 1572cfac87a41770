//! The store on real files and repositories. Calls are shell scripts in a scratch folder.
#![cfg(unix)]

mod faults;
mod history;
mod large;
mod limits;
mod linked;
mod notices;
mod owners;
mod products;
mod restoring;
mod rig;
