//! The client against servers that misbehave.

mod faults;
mod key;
mod support;
