//! What a report's totals were summed over.

use std::fmt;

use foldhash::HashSet;
use serde::Serialize;

use crate::site_table::RiscRun;
use crate::text::plural;
use crate::track::{LaunchId, Place};

/// A launch of `ttlc`, which may span chips, or else tt-metal's launch on one chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum LaunchKey {
    Record(usize),
    Logged(LaunchId, u32),
}

impl LaunchKey {
    pub fn of(run: &RiscRun<'_>) -> Self {
        run.record.map_or(Self::Logged(run.launch, run.track.place.chip), Self::Record)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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
    launches: HashSet<LaunchKey>,
    places: HashSet<Place>,
}

impl CoverageCounter {
    pub fn add(&mut self, run: &RiscRun<'_>) {
        self.launches.insert(LaunchKey::of(run));
        self.places.insert(run.track.place);
    }

    pub fn finish(&self) -> Coverage {
        let chips: HashSet<u32> = self.places.iter().map(|place| place.chip).collect();
        Coverage {
            launches: self.launches.len() as u64,
            chips: chips.len() as u64,
            nodes: self.places.len() as u64,
        }
    }
}
