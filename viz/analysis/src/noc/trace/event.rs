//! The records of a NoC trace, with the differences between generations taken out.

use ttl_chip::{Arch, Bytes, Cycles, Noc, NocCoord, NodeKind};

use crate::track::Track;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    Zone(ZoneMarker<'a>),
    Event(Event<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ZoneMarker<'a> {
    /// The earliest traces give the profiler's own zones no processor: its name is then empty.
    pub track: Track,
    pub time: Cycles,
    pub name: &'a str,
    pub edge: Edge,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event<'a> {
    /// The issuer, also of a read.
    pub track: Track,
    /// When it was issued.
    pub time: Cycles,
    /// tt-metal's name for it, such as `WRITE_`.
    pub type_name: &'a str,
    pub noc: Option<Noc>,
    pub virtual_channel: Option<u8>,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Transfer(Transfer),
    /// `direction` is `None` for full and atomic barriers, `edge` for those recorded only once.
    Barrier {
        direction: Option<Direction>,
        edge: Option<Edge>,
    },
    /// Waits until writes have left; moves nothing.
    Flush,
    /// Sets, increments or waits for a semaphore, a remote one if there is a `target`.
    Semaphore {
        target: Option<NocCoord>,
    },
    /// Stores a target, size or transaction id for later transfers; moves nothing.
    SetState,
    /// Routing records, and types that we do not know.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub direction: Direction,
    pub target: Target,
    /// A multicast's bytes count once.
    pub bytes: Bytes,
    /// The size is the largest that the trace can hold, so it may have been more.
    pub saturated: bool,
    /// Set when the data goes to another chip, on which `target` then lies.
    pub fabric: Option<Fabric>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// The far end of a transfer, in NoC 0 coordinates on both NoCs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Node(NocCoord),
    /// A multicast rectangle, by its least and its greatest corner.
    Rectangle(NocCoord, NocCoord),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fabric {
    pub eth_channel: Option<u32>,
    /// The hops are counted to the farthest chip that receives it.
    pub hops: Option<u32>,
}

/// What lies at the far end of a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Dram,
    /// Any Tensix or Ethernet node has one, whether or not it runs a kernel.
    L1,
    Host,
    OtherChip,
    Unknown,
}

impl Memory {
    /// Looks `node` up in the chip's floor plan.
    pub fn at(node: NocCoord, arch: Option<Arch>) -> Self {
        match arch.and_then(|arch| arch.chip().node_kind(node)) {
            Some(NodeKind::Dram { .. }) => Self::Dram,
            Some(NodeKind::Tensix | NodeKind::Ethernet { .. }) => Self::L1,
            Some(NodeKind::Pcie) => Self::Host,
            _ => Self::Unknown,
        }
    }

    pub fn name(self) -> &'static str {
        ["dram", "l1", "host", "other_chip", "unknown"][self as usize]
    }
}

impl Transfer {
    pub fn memory(&self, arch: Option<Arch>) -> Memory {
        match self.target {
            _ if self.fabric.is_some() => Memory::OtherChip,
            Target::Node(node) => Memory::at(node, arch),
            // Only Tensix nodes receive a multicast.
            Target::Rectangle(..) => Memory::L1,
            Target::Unknown => Memory::Unknown,
        }
    }
}

impl Record<'_> {
    pub fn track(&self) -> Track {
        match self {
            Self::Zone(zone) => zone.track,
            Self::Event(event) => event.track,
        }
    }

    pub fn time(&self) -> Cycles {
        match self {
            Self::Zone(zone) => zone.time,
            Self::Event(event) => event.time,
        }
    }
}
