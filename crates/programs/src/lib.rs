//! What programs do when given particular arguments.
