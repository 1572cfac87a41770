//! The table of hosts, and the events and replies of those with command hooks.

mod docs;
mod events;
mod replies;
