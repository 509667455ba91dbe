//! What can be wrong with a question about a chip.

use crate::{Arch, Bytes, Cycles, NocCoord};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChipError {
    #[error("unknown chip '{0}': expected grayskull, wormhole or blackhole")]
    UnknownArch(String),
    #[error("{0} has no NoC timing model; Wormhole and Blackhole do")]
    NoTimingModel(Arch),
    #[error("{arch} has no node at {coord}")]
    OffChip { arch: Arch, coord: NocCoord },
    #[error("a transfer of {} bytes is larger than any L1", .0.0)]
    TransferTooLarge(Bytes),
    #[error("cycle {} is later than any clock counts", .0.0)]
    TimeTooLate(Cycles),
}
