//! Wires Handrail into agent hosts and takes it out again.
