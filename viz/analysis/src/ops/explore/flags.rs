//! What is worth a second look in an op: a figure to doubt, or a likely waste.

use foldhash::HashSet;
use strum::{EnumIter, IntoEnumIterator};

use crate::ops::report::{AdviceKind, Bound, Category, Op, TimeFault};
use crate::ops::{Row, cache_hits};

/// Waste is not flagged in ops that, with those alike, take less of the device time.
const NOTABLE_PERCENT: f64 = 0.5;
const LOW_UTILISATION_PERCENT: f64 = 30.0;
const FEW_CORES_SHARE: f64 = 0.25;

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum Flag {
    Suspect,
    NoTime,
    AllocationFailed,
    DramFallback,
    Rebuilt,
    BeyondPeak,
    StaleSizes,
    DramBound,
    LowUtilisation,
    FewCores,
    LongGap,
}

impl Flag {
    /// Its name, which filters use too, and what it means.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Suspect => (
                "suspect",
                "Its time is negative, or it would have begun long before the previous op ended. \
                 It is kept out of totals and rankings.",
            ),
            Self::NoTime => ("no time", "The CSV has no device time for it."),
            Self::AllocationFailed => {
                ("failed", "It ran, but its operation then failed to allocate memory.")
            }
            Self::DramFallback => (
                "fallback?",
                "Inferred: its operation asked for L1, or retried one that failed there, but has \
                 an output in DRAM.",
            ),
            Self::Rebuilt => (
                "rebuilt",
                "The same program ran before, yet it missed the program cache. Is the cache off, \
                 or was it cleared?",
            ),
            Self::BeyondPeak => (
                "above peak",
                "It passes 100% of a peak: it ran on another chip, or moved or multiplied less \
                 than its tensors suggest.",
            ),
            Self::StaleSizes => (
                "stale sizes",
                "The CSV gives the sizes of an earlier launch of its program, so they are left out.",
            ),
            Self::DramBound => ("DRAM bound", "It uses 65% of DRAM's bandwidth or more."),
            Self::LowUtilisation => (
                "low use",
                "By tt-metal's model, its cores could do the work in under 30% of the time.",
            ),
            Self::FewCores => ("few cores", "It runs on under a quarter of the cores it may use."),
            Self::LongGap => ("long gap", "The chip stood idle for over 6.5 µs before it."),
        }
    }

    /// Whether something went wrong, rather than slowly.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Suspect | Self::NoTime | Self::AllocationFailed)
    }
}

/// The ids of the rows that missed the cache, though their chip had run their program before.
pub(super) fn rebuilt_programs(rows: &[Row]) -> HashSet<u64> {
    let repeats = cache_hits::launches(rows).into_iter().filter(|&(_, is_repeat)| is_repeat);
    repeats
        .map(|(at, _)| &rows[at])
        .filter(|row| row.cache_hit == Some(false))
        .map(|row| row.id)
        .collect()
}

pub(super) fn of(op: &Op, rebuilt: &HashSet<u64>) -> Vec<Flag> {
    let operation = op.operation.as_ref();
    let is_notable = op.alike.and_then(|alike| alike.kernel_percent) >= Some(NOTABLE_PERCENT);
    let is_narrow_by_design = op.category == Some(Category::Collective)
        || op.matmul.is_some_and(|config| config.dram_sharded);
    let applies = |flag: &Flag| match flag {
        Flag::Suspect => op.time_fault == Some(TimeFault::Implausible),
        Flag::NoTime => op.time_fault == Some(TimeFault::Missing),
        Flag::AllocationFailed => operation.is_some_and(|its| its.failed_to_allocate),
        Flag::DramFallback => operation.is_some_and(|its| its.fell_back_to_dram),
        Flag::Rebuilt => op.row_ids.iter().any(|id| rebuilt.contains(id)),
        Flag::BeyondPeak => op.beats_a_peak(),
        Flag::StaleSizes => op.stale_sizes,
        Flag::DramBound => is_notable && matches!(op.bound, Some(Bound::Dram | Bound::Both)),
        Flag::LowUtilisation => {
            is_notable && op.utilisation_percent().is_some_and(|p| p < LOW_UTILISATION_PERCENT)
        }
        Flag::FewCores => {
            let are_few = |(used, all)| f64::from(used) < FEW_CORES_SHARE * f64::from(all);
            is_notable
                && !is_narrow_by_design
                && op.cores.zip(op.available_cores).is_some_and(are_few)
        }
        Flag::LongGap => op.advice.iter().any(|advice| advice.kind == AdviceKind::Trace),
    };
    Flag::iter().filter(applies).collect()
}
