//! What a report's totals were summed over.

use std::fmt;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use ts_rs::TS;

use crate::kernels::site_table::RiscRun;
use crate::text::plural;
use crate::track::{LaunchId, Place};

/// A launch of `ttlc`, which may span chips, or else tt-metal's launch on one chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum LaunchKey {
    Record(usize),
    Logged(LaunchId, u32),
}

impl LaunchKey {
    pub fn of(run: &RiscRun<'_>) -> Self {
        run.record.map_or(Self::Logged(run.launch, run.track.place.chip), Self::Record)
    }

    /// The first of the 64 launches that this is one of, and which one it is.
    fn among_neighbours(self) -> (Self, u64) {
        // A run host ID has the chip in its low ten bits.
        const PROGRAM_SHIFT: u32 = 10;
        match self {
            Self::Record(record) => (Self::Record(record & !63), record as u64 & 63),
            Self::Logged(id, chip) if id.repeat < 64 => {
                let run_host_id = id.run_host_id & !(63 << PROGRAM_SHIFT);
                (
                    Self::Logged(LaunchId { run_host_id, ..id }, chip),
                    id.run_host_id >> PROGRAM_SHIFT & 63,
                )
            }
            Self::Logged(id, chip) => (
                Self::Logged(LaunchId { repeat: id.repeat & !63, ..id }, chip),
                u64::from(id.repeat & 63),
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct Coverage {
    pub launches: u64,
    pub chips: u64,
    pub nodes: u64,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", plural(self.launches, "launch"), plural(self.nodes, "node"))?;
        if self.chips > 1 { write!(f, " of {} chips", self.chips) } else { Ok(()) }
    }
}

#[derive(Debug, Default)]
pub(super) struct CoverageCounter {
    /// Launches are numbered consecutively, so 64 share an entry, with a bit for each.
    launches: HashMap<LaunchKey, u64>,
    places: HashSet<Place>,
}

impl CoverageCounter {
    pub fn add(&mut self, run: &RiscRun<'_>) {
        let (neighbours, bit) = LaunchKey::of(run).among_neighbours();
        *self.launches.entry(neighbours).or_default() |= 1 << bit;
        self.places.insert(run.track.place);
    }

    pub fn finish(&self) -> Coverage {
        let chips: HashSet<u32> = self.places.iter().map(|place| place.chip).collect();
        Coverage {
            launches: self.launches.values().map(|bits| u64::from(bits.count_ones())).sum(),
            chips: chips.len() as u64,
            nodes: self.places.len() as u64,
        }
    }
}
