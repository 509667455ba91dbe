//! What goes into the model and what comes out.

use super::route::{Link, multicast_receivers, multicast_tree};
use crate::{Bytes, Chip, Cycles, Noc, NocCoord};

/// One NoC command. All positions are physical NoC 0 positions, on either NoC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub noc: Noc,
    pub issuer: NocCoord,
    pub operation: NocOperation,
    pub bytes: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NocOperation {
    Read {
        from: NocCoord,
    },
    /// A posted write is not acknowledged.
    Write {
        to: NocCoord,
        posted: bool,
    },
    /// An atomic or an inline write: the header carries all its data.
    Atomic {
        to: NocCoord,
        posted: bool,
    },
    /// A write to the Tensix nodes from `start` to `end` in the NoC's direction of travel, so on
    /// NoC 1 `start` is the larger corner. `loopback` includes the issuer, if it lies there.
    /// `linked` keeps the path for the issuer's next multicast.
    Multicast {
        start: NocCoord,
        end: NocCoord,
        loopback: bool,
        linked: bool,
    },
}

impl Transfer {
    /// Where the data comes from.
    pub fn source(&self) -> NocCoord {
        match self.operation {
            NocOperation::Read { from } => from,
            _ => self.issuer,
        }
    }

    /// Where the data goes.
    pub fn destinations(&self, chip: &Chip) -> Vec<NocCoord> {
        match self.operation {
            NocOperation::Read { .. } => vec![self.issuer],
            NocOperation::Write { to, .. } | NocOperation::Atomic { to, .. } => vec![to],
            NocOperation::Multicast { start, end, loopback, .. } => {
                multicast_receivers(chip, self.noc, self.issuer, (start, end), loopback)
            }
        }
    }

    /// The links that the data crosses. Requests and acknowledgements take others.
    pub fn data_links(&self, chip: &Chip) -> Vec<Link> {
        multicast_tree(chip, self.noc, self.source(), &self.destinations(chip))
    }
}

/// A point in a transfer's life, in the order in which they come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Milestone {
    /// The issuer's interface has taken the command, so its command buffer is free again.
    Accepted,
    /// The last byte has been read from the source. A write flush waits for this.
    Departed,
    /// The last byte is in the destination's memory; a multicast gives one for each receiver.
    Arrived,
    /// The issuer knows that it is complete. Barriers wait for this; posted transfers lack it.
    Acknowledged,
}

/// The milestones of which a caller wants notice. Each costs a little time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Milestones(u8);

impl Milestones {
    pub const ALL: Milestones = Milestones(0b1111);

    pub const fn of(milestones: &[Milestone]) -> Milestones {
        match milestones {
            [] => Milestones(0),
            [first, rest @ ..] => Milestones(1 << *first as u8 | Milestones::of(rest).0),
        }
    }

    pub fn contains(self, milestone: Milestone) -> bool {
        self.0 & 1 << milestone as u8 != 0
    }
}

/// A transfer has reached a milestone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notice {
    pub time: Cycles,
    /// This is the tag that [`Network::submit`](super::Network::submit) was given.
    pub tag: u64,
    pub milestone: Milestone,
    /// Where it happened: the issuer, the data's source or its destination.
    pub node: NocCoord,
}
