//! What only the emulator can tell of a launch on one chip: what each site kept busy, why it
//! stalled, what a line's removal would save, and who touched which pages of each tensor.

use serde::{Deserialize, Serialize};
use ttl_chip::{Bytes, Cycles, Risc};

use super::site_map::Role;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Insight {
    /// Summed over nodes.
    pub sites: Vec<SiteCost>,
    /// Empty for a launch that is too long to follow.
    pub savings: Vec<Saving>,
    /// How much sooner the launch would end if each buffer of one block had two.
    #[serde(default)]
    pub second_blocks: Option<Cycles>,
    pub tensors: Vec<TensorUse>,
    /// The bytes read and written by whichever DRAM bank was busiest at each moment.
    pub busiest_bank: [Bytes; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteCost {
    pub risc: Risc,
    /// Index into the thread's sites.
    pub site: usize,
    /// The index is the [`Unit`].
    pub busy: [Cycles; 4],
    pub stalls: Vec<(Cause, Cycles)>,
    /// The bytes read from and written to each tensor, by its index in the launch.
    pub moved: Vec<(usize, [Bytes; 2])>,
}

/// The parts of a node that work on tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Unpacker,
    Matrix,
    Vector,
    Packer,
}

/// What a RISC, or its unit, waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Data in the buffer of this index. Math and the packer inherit that wait from the unpacker.
    Input(u32),
    /// Room in a buffer. Math and the unpacker inherit that wait from the packer.
    Room(u32),
    /// Its own transfers, in a barrier.
    Transfers,
    /// The NoC, which has not yet taken the transfer before.
    BusyNoc,
    /// A semaphore, and so a pipe's other end.
    Signal,
    Unpacker,
    Math,
    Packer,
}

/// How much sooner the launch would end if one line took no time, and moved nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    pub role: Role,
    pub line: u32,
    pub cycles: Cycles,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TensorUse {
    /// Its index in the launch.
    pub tensor: usize,
    pub reads: Accesses,
    pub writes: Accesses,
    /// Written over what another node wrote, with nothing to order the two.
    pub overwritten: Bytes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accesses {
    pub bytes: Bytes,
    /// These count each page once, and once for each node.
    pub distinct: Bytes,
    pub distinct_by_node: Bytes,
    pub nodes: u32,
    /// Whether nodes that differ only in x touch the very same pages; then the same for y.
    pub same_along: [bool; 2],
}
