//! The guarded SSH server for the Model Context Protocol.
