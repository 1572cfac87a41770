//! Saves unsaved work before a call, knows whose it is, and puts back what the call took.
//!
//! For each project the [`Store`] keeps an index of every path that is no product, with the place
//! where its content can be had: in git, or in a copy of our own. [`Store::begin`] and
//! [`Store::finish`] each bring that index up to date. What the second finds changed is the call's
//! doing: what it deleted or replaced becomes a [`Record`], and what it wrote becomes the agent's.
//!
//! Only [`Project::restore`] writes to a project, and none of a project's code is ever run.

mod call;
mod commits;
mod error;
mod files;
mod git;
mod harm;
mod index;
mod key;
mod limits;
mod links;
mod node;
mod objects;
mod outward;
mod owner;
mod ownership;
mod parallel;
mod place;
mod prepare;
mod project;
mod record;
mod refs;
mod restore;
mod scan;
mod scope;
mod sqlite;
mod stat;
mod state;
mod store;
mod sweep;

pub use error::Error;
pub use limits::Limits;
pub use owner::Owner;
pub use ownership::Ownership;
pub use project::Project;
pub use record::{Origin, Record};
pub use restore::{Action, Plan, Restored, Step, latest};
pub use stat::Kind;
pub use store::Store;
