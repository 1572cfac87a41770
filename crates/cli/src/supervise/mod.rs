//! Supervised commands, and the jobs that they become.

mod jobs;
mod run;

pub use jobs::Jobs;
pub use run::Run;
