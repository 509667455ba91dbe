//! What a reader of a report should know before trusting it.

use serde::Serialize;
use ts_rs::TS;

/// Scripts rely on these words, such as `marker_overflow`, so none is ever renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    AfterSignpost,
    ArchAssumed,
    ArchMismatch,
    AssumedArch,
    BadManifest,
    BadMapping,
    BadRow,
    BadTopology,
    BeyondPeak,
    ClockSkew,
    DifferentChips,
    DifferentOrigins,
    DifferentProbes,
    DoubtfulLink,
    EarlierRun,
    Fabric,
    FabricHeadersOnly,
    FailedRun,
    ImplausibleTime,
    InconsistentDemand,
    LaunchCount,
    LaunchesOverlap,
    LeftOut,
    LongSource,
    ManyRows,
    ManyTracks,
    MarkerOverflow,
    MissingBuffers,
    MissingCounters,
    MissingHosts,
    MissingParts,
    MissingState,
    MissingTime,
    MixedArch,
    MixedOrigin,
    NewerSchema,
    NoData,
    NoDeviceLog,
    NoLines,
    NoMmio,
    NoNocTraces,
    NoOps,
    NoSignposts,
    NoSource,
    NoZones,
    NocEventsDropped,
    NotLinked,
    NothingAfterSignpost,
    Race,
    RelativeTime,
    RepeatedId,
    ReusedChannel,
    SaturatedSize,
    SeveralRanks,
    SeveralRuns,
    Simulated,
    SkewedClock,
    SkippedRows,
    SourceMismatch,
    SparseMatmul,
    StaleSizes,
    StillWritten,
    SwitchValue,
    TimelineCut,
    Truncated,
    UnclosedZone,
    UndescribedTransfers,
    UnevenChips,
    UnevenCoverage,
    UnknownArch,
    UnknownChip,
    UnknownClock,
    UnknownEvent,
    UnknownFidelity,
    UnknownSignpost,
    UnlikeRuns,
    UnlikeSizes,
    UnlistedBuffers,
    UnmatchedEnd,
    UnmatchedStart,
    UnplacedTransfer,
    UnreadableCells,
    UnreadableGraph,
    UnreadableLogs,
    UnreadableRows,
    Unsearched,
    UntracedLaunches,
    UnusedNames,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
}

impl Warning {
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// Counts the occurrences of one kind of fault, and keeps the first few to show.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    pub count: u64,
    first: Vec<String>,
}

impl Examples {
    pub const KEPT: usize = 5;

    pub fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < Self::KEPT {
            self.first.push(describe());
        }
    }

    /// A warning if there were any. `message` gets their number and the list of examples.
    pub fn warning(
        &self,
        kind: WarningKind,
        message: impl FnOnce(u64, &str) -> String,
    ) -> Option<Warning> {
        let mut list = self.first.join("; ");
        match self.count - self.first.len() as u64 {
            0 => {}
            more => list += &format!("; and {more} more"),
        }
        (self.count > 0).then(|| Warning::new(kind, message(self.count, &list)))
    }
}
