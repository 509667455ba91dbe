//! The words that `counters` probes keep in a node's L1.
//!
//! Each RISC owns its slice and uses it at every probe. Holding the words here until the launch
//! ends spares those accesses from waiting for their turn and for the tile arithmetic's thread.

use ttl_formats::site_map::ProbeKind;

use crate::plan::Thread;

#[derive(Default)]
pub(super) struct Scratch {
    base: u32,
    /// They begin at `base`; a word that no probe has stored is `None`.
    words: Vec<Option<u32>>,
}

impl Scratch {
    /// The scratch tensor's address is a probed kernel's last common run-time argument.
    pub fn of(thread: &Thread) -> Option<Self> {
        let probed = thread.source.probes() == Some(ProbeKind::Counters);
        let base = *thread.kernel.common_runtime_args.last().filter(|_| probed)?;
        Some(Self { base, words: Vec::new() })
    }

    #[inline]
    pub fn load(&self, address: u32) -> Option<u32> {
        *self.words.get(address.checked_sub(self.base)? as usize / 4)?
    }

    /// Returns whether the word is one of ours.
    #[inline]
    pub fn store(&mut self, address: u32, value: u32) -> bool {
        let Some(index) = address.checked_sub(self.base).map(|offset| offset as usize / 4) else {
            return false;
        };
        if self.words.len() <= index {
            self.words.resize(index + 1, None);
        }
        self.words[index] = Some(value);
        true
    }

    pub fn write_back(&self, l1: &mut [u8]) {
        let tensor = l1.get_mut(self.base as usize..).unwrap_or_default();
        for (bytes, word) in tensor.as_chunks_mut().0.iter_mut().zip(&self.words) {
            *bytes = word.map_or(*bytes, u32::to_le_bytes);
        }
    }
}
