//! Decides on an event, given the configuration and the session.
