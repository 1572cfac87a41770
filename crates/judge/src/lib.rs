//! A client for the Jev judge.
