//! How much sooner a moment would have come, had one line been free: for all lines at once.
//!
//! Each line has a lane. Time that a line spends adds to its lane, and a wait takes, lane by lane,
//! the later of its two sides. At the launch's end a lane so holds the longest chain of dependences
//! less the longest one without that line.

/// Lanes count in 32 bits, which only a launch of several seconds outgrows.
pub(super) const LONGEST_LAUNCH: u64 = u32::MAX as u64;

/// As many lanes as most operations have lines.
type Block = [u32; BLOCK];
const BLOCK: usize = 32;
/// A window on this masks any one lane.
static ONE_LANE: [u32; 2 * BLOCK] = {
    let mut masks = [0; 2 * BLOCK];
    masks[BLOCK] = u32::MAX;
    masks
};

#[derive(Clone, Default)]
pub(super) struct Lead {
    /// Kept in place, since a launch joins and copies leads tens of times for each tile.
    first: Block,
    rest: Vec<Block>,
    /// The last hand-over between threads on the chain that ends here.
    pub link: u64,
}

impl Lead {
    pub fn lane(&self, lane: usize) -> u32 {
        lane.checked_sub(BLOCK).map_or_else(|| self.first[lane], |at| self.rest.as_flattened()[at])
    }

    /// `cycles` may be a negative number that has wrapped.
    #[inline(always)]
    pub fn credit(&mut self, lane: usize, cycles: u64) {
        let block = match lane / BLOCK {
            0 => &mut self.first,
            block => &mut self.rest[block - 1],
        };
        // The whole block is written, since loading a vector would wait for a narrower store.
        let mask = *ONE_LANE[BLOCK - lane % BLOCK..].first_chunk::<BLOCK>().unwrap_or(&[0; BLOCK]);
        for (ours, mask) in block.iter_mut().zip(mask) {
            *ours = ours.wrapping_add(cycles as u32 & mask);
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, other: &Self) {
        (self.first, self.link) = (other.first, other.link);
        if !other.rest.is_empty() {
            self.rest.clone_from(&other.rest);
        }
    }

    /// Makes this, which is of `time`, the lead of the later of the two moments.
    #[inline(always)]
    pub fn join(&mut self, time: u64, other: &Lead, other_time: u64) {
        let later = time.max(other_time);
        let (our_slack, their_slack) = ((later - time) as u32, (later - other_time) as u32);
        least_of(&mut self.first, &other.first, our_slack, their_slack);
        for (ours, theirs) in self.rest.iter_mut().zip(&other.rest) {
            least_of(ours, theirs, our_slack, their_slack);
        }
        self.link = std::hint::select_unpredictable(other_time > time, other.link, self.link);
    }
}

/// Inlined, it would be left without vectors in some of its callers.
#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
#[inline(never)]
fn least_of(ours: &mut Block, theirs: &Block, our_slack: u32, their_slack: u32) {
    for (ours, theirs) in ours.iter_mut().zip(theirs) {
        *ours = ours.wrapping_add(our_slack).min(theirs.wrapping_add(their_slack));
    }
}

/// A lead with its moment: how far a RISC, a unit or a stream of transfers has got.
#[derive(Clone, Default)]
pub(super) struct Front {
    pub time: u64,
    pub lead: Lead,
}

impl Front {
    pub fn new(time: u64, lanes: usize) -> Self {
        let rest = vec![[0; BLOCK]; lanes.saturating_sub(1) / BLOCK];
        Self { time, lead: Lead { rest, ..Lead::default() } }
    }

    /// The time up to `until` is the cost of the line of `lane`.
    #[inline(always)]
    pub fn spend(&mut self, lane: usize, until: u64) {
        if until != self.time {
            self.lead.credit(lane, until.wrapping_sub(self.time));
        }
        self.time = until;
    }

    #[inline(always)]
    pub fn join(&mut self, other: &Lead, time: u64) {
        self.lead.join(self.time, other, time);
        self.time = self.time.max(time);
    }
}
