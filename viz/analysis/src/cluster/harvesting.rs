//! What a chip's harvesting masks say is fused off.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Arch;

use super::descriptor::Masks;
use super::yaml::Number;

/// Each list holds the bits of a mask; `None` where the descriptor has no such mask.
#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Harvesting {
    pub noc_translation: Option<bool>,
    pub tensix: Option<Vec<u32>>,
    /// The NoC 0 positions that `tensix` stands for: Blackhole loses columns, the others rows.
    pub rows: Vec<u16>,
    pub columns: Vec<u16>,
    /// The Tensix nodes that are left, and those of a whole chip. Dispatch takes some of them.
    pub tensix_nodes: Option<[usize; 2]>,
    pub dram: Option<Vec<u32>>,
    pub ethernet: Option<Vec<u32>>,
    pub pcie: Option<Vec<u32>>,
    pub l2cpu: Option<Vec<u32>>,
}

fn bits(mask: Option<Number>) -> Option<Vec<u32>> {
    mask.map(|mask| (0..u64::BITS).filter(|bit| mask.0 >> bit & 1 == 1).collect())
}

impl Harvesting {
    /// UMD numbers the bits by rising NoC 0 position. A mask that names more than the chip has
    /// gives no count.
    pub(super) fn new(masks: Masks, arch: Option<Arch>) -> Self {
        let mut harvesting = Self {
            noc_translation: masks.noc_translation,
            tensix: bits(masks.harvest_mask),
            dram: bits(masks.dram_harvesting_mask),
            ethernet: bits(masks.eth_harvesting_mask),
            pcie: bits(masks.pcie_harvesting_mask),
            l2cpu: bits(masks.l2cpu_harvesting_mask),
            ..Self::default()
        };
        let Some((chip, bits)) = arch.map(Arch::chip).zip(harvesting.tensix.as_ref()) else {
            return harvesting;
        };
        let (all, across, lost) = match chip.arch {
            Arch::Blackhole => (chip.tensix_columns, chip.tensix_rows, &mut harvesting.columns),
            _ => (chip.tensix_rows, chip.tensix_columns, &mut harvesting.rows),
        };
        lost.extend(bits.iter().filter_map(|&bit| all.get(bit as usize)));
        let nodes = [all.len() - lost.len(), all.len()].map(|lines| lines * across.len());
        harvesting.tensix_nodes = (lost.len() == bits.len()).then_some(nodes);
        harvesting
    }
}
