//! How much sooner a moment would have come, had one line been free: for all lines at once.
//!
//! Each line has a lane. Time that a line spends adds to its lane, and a wait takes, lane by lane,
//! the later of its two sides. At the launch's end a lane so holds the longest chain of dependences
//! less the longest one without that line.

/// Lanes count in 32 bits, which only a launch of several seconds outgrows.
pub(super) const LONGEST_LAUNCH: u64 = u32::MAX as u64;

#[derive(Default)]
pub(super) struct Lead {
    pub lanes: Vec<u32>,
    /// The last hand-over between threads on the chain that ends here.
    pub link: u64,
}

impl Clone for Lead {
    fn clone(&self) -> Self {
        Self { lanes: self.lanes.clone(), link: self.link }
    }

    #[inline]
    fn clone_from(&mut self, other: &Self) {
        self.lanes.clone_from(&other.lanes);
        self.link = other.link;
    }
}

impl Lead {
    /// `cycles` may be a negative number that has wrapped.
    #[inline]
    pub fn credit(&mut self, lane: usize, cycles: u64) {
        self.lanes[lane] = self.lanes[lane].wrapping_add(cycles as u32);
    }

    /// Makes this, which is of `time`, the lead of the later of the two moments.
    #[inline]
    pub fn join(&mut self, time: u64, other: &Lead, other_time: u64) {
        let later = time.max(other_time);
        let slack = [time, other_time].map(|time| (later - time) as u32);
        least_of(&mut self.lanes, &other.lanes, slack);
        if other_time > time {
            self.link = other.link;
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn least_of(ours: &mut [u32], theirs: &[u32], [our_slack, their_slack]: [u32; 2]) {
    for (ours, theirs) in ours.as_chunks_mut::<8>().0.iter_mut().zip(theirs.as_chunks::<8>().0) {
        *ours = std::array::from_fn(|lane| {
            ours[lane].wrapping_add(our_slack).min(theirs[lane].wrapping_add(their_slack))
        });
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
        Self { time, lead: Lead { lanes: vec![0; lanes.next_multiple_of(8)], link: 0 } }
    }

    /// The time up to `until` is the cost of the line of `lane`.
    #[inline]
    pub fn spend(&mut self, lane: usize, until: u64) {
        self.lead.credit(lane, until.wrapping_sub(self.time));
        self.time = until;
    }

    #[inline]
    pub fn join(&mut self, other: &Lead, time: u64) {
        self.lead.join(self.time, other, time);
        self.time = self.time.max(time);
    }
}
