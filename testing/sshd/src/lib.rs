//! Real OpenSSH servers and faulty links on loopback.
