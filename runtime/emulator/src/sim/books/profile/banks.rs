//! How unevenly DRAM's banks are used from moment to moment.
//!
//! Nodes that walk through a tensor in step can crowd one bank after the other, and still use all
//! of them equally in the end.

use ttl_chip::Bytes;

/// Long enough for a bank to serve some dozens of tiles, so that chance evens out.
const WINDOW: u64 = 4096;

#[derive(Default)]
pub(super) struct Banks {
    window: u64,
    /// Each bank has read and written so many in this window.
    bytes: Vec<[u64; 2]>,
    busiest: [Bytes; 2],
}

impl Banks {
    /// Transfers come in the order in which they end.
    pub fn served(&mut self, bank: usize, is_write: bool, bytes: u64, time: u64) {
        if time / WINDOW != self.window {
            self.busiest = self.busiest();
            self.bytes.clear();
            self.window = time / WINDOW;
        }
        self.bytes.resize(self.bytes.len().max(bank + 1), [0; 2]);
        self.bytes[bank][usize::from(is_write)] += bytes;
    }

    /// What each window's busiest bank read and wrote, summed over the windows.
    pub fn busiest(&self) -> [Bytes; 2] {
        let now = self.bytes.iter().max_by_key(|[read, written]| read + written).unwrap_or(&[0; 2]);
        [0, 1].map(|access| self.busiest[access] + Bytes(now[access]))
    }
}
