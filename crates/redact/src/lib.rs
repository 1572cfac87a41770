//! Finds and masks secrets.
