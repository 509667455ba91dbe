//! What the calls of the compute library cost the RISC that makes them.
//!
//! All are counted in ttnn 0.79.0, by `python -m silicon.counting calls`. A loop keeps a call's
//! constants in registers, so a figure lies between that of a lone call and that of one in a loop.

/// What a compute RISC spends on a call, and the places that the call takes in its queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Issue {
    pub cycles: u64,
    pub slots: u32,
}

impl Issue {
    /// Gives the cost of a block, whose tiles the RISC issues one by one.
    pub fn times(self, tiles: u32) -> Self {
        Self { cycles: self.cycles * u64::from(tiles), ..self }
    }
}

#[derive(Debug)]
pub(crate) struct Calls {
    /// Instructions that wait between each compute RISC and its unit (ISA).
    pub queue_slots: [u32; 3],
    /// A push or a pop.
    pub advance: Issue,

    pub unpack_start: Issue,
    pub unpack_init: Issue,
    /// Each source register costs this much.
    pub unpack_format: Issue,
    /// The unpacker has two sets of address registers, so two of these fill its queue.
    pub unpack: Issue,

    pub math_start: Issue,
    pub math_init: Issue,
    pub math: Issue,
    /// The wait for a section of DST, by math or by pack.
    pub take_dst: Issue,
    pub commit: Issue,

    pub pack_start: Issue,
    pub pack_format: Issue,
    pub pack_accumulate: Issue,
    pub pack_mask: Issue,
    pub pack: Issue,
    pub release: Issue,
}

const fn issue(cycles: u64, slots: u32) -> Issue {
    Issue { cycles, slots }
}

pub(super) const WORMHOLE: Calls = Calls {
    queue_slots: [42, 26, 26],
    advance: issue(12, 3),
    unpack_start: issue(98, 13),
    unpack_init: issue(26, 3),
    unpack_format: issue(20, 8),
    unpack: issue(20, 16),
    math_start: issue(50, 11),
    math_init: issue(45, 14),
    math: issue(7, 3),
    take_dst: issue(1, 1),
    commit: issue(10, 4),
    pack_start: issue(171, 26),
    pack_format: issue(93, 26),
    pack_accumulate: issue(12, 5),
    pack_mask: issue(21, 14),
    pack: issue(22, 7),
    release: issue(16, 6),
};

/// It has one packer to set up where Wormhole has four, and pushes several instructions at once.
pub(super) const BLACKHOLE: Calls = Calls {
    unpack_start: issue(107, 15),
    unpack_format: issue(22, 9),
    math_init: issue(38, 14),
    pack_start: issue(127, 26),
    pack_format: issue(63, 19),
    pack_accumulate: issue(6, 2),
    pack_mask: issue(9, 11),
    pack: issue(22, 9),
    ..WORMHOLE
};
