//! Reads bytes as an event of each host.
#![no_main]

use handrail_hosts::Host;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for host in Host::ALL {
        host.decode(bytes).ok();
    }
});
