//! Finds hangs, losses and leaks in commands and file operations.
