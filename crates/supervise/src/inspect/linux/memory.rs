//! Reads the memory of a sleeping process.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

pub(super) struct Memory(Option<File>);

impl Memory {
    pub fn of(pid: u32) -> Self {
        Self(File::open(format!("/proc/{pid}/mem")).ok())
    }

    /// Up to `length` bytes, as far as they are mapped.
    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let count = self.0.as_ref()?.read_at(&mut bytes, address).ok()?;
        bytes.truncate(count);
        Some(bytes)
    }

    pub fn u32(&self, address: u64) -> Option<u32> {
        self.array(address).map(u32::from_ne_bytes)
    }

    pub fn u64(&self, address: u64) -> Option<u64> {
        self.array(address).map(u64::from_ne_bytes)
    }

    /// A `timespec` or a `timeval`, whose second field counts in `unit`s.
    pub fn time(&self, address: u64, unit: Duration) -> Option<Duration> {
        let fraction = unit.checked_mul(self.u64(address.checked_add(8)?)?.try_into().ok()?)?;
        Duration::from_secs(self.u64(address)?).checked_add(fraction)
    }

    fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.0.as_ref()?.read_exact_at(&mut bytes, address).ok()?;
        Some(bytes)
    }
}
