//! Reads shell text into the commands that it would run.
