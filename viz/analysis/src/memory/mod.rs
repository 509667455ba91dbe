//! TT-NN's memory report (`db.sqlite`) or graph capture: what lies in L1 and DRAM, when, and why.
//!
//! `read` knows the tables. `replay` turns their row for each operation and buffer into one
//! lifetime a buffer, and everything else is a view of those lifetimes. The questions whose answers
//! are worth keeping, such as sorted lists and pictures, are asked of [`Run`](crate::Run).
//!
//! ```no_run
//! let report = ttl_analysis::Run::open("generated/ttnn/reports")?.memory()?;
//! let summary = report.summary();
//! println!("{summary}");
//! if let Some(id) = summary.peak_l1.operation_id {
//!     println!("{}", report.detail(id)?);
//! }
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod activity;
mod brief;
mod buffer;
mod buffer_list;
mod call_tree;
mod circular;
mod comparable;
mod dataflow;
mod detail;
mod diff;
mod dram_banks;
mod failure;
mod fallback;
mod flow_graph;
mod glance;
mod invocation;
mod late;
mod lifetime;
mod link;
mod lookup;
mod map;
mod on_device;
mod operations;
mod placement;
mod pressure;
mod read;
mod refusal;
mod replay;
mod run_map;
mod scope;
mod shards;
mod shared;
mod summary;
mod tensors;
#[cfg(test)]
mod tests;
mod text;
mod unlisted;
mod usage;
mod views;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;
use ttl_chip::{Arch, Bytes};
pub use ttl_formats::memory_db::{
    CircularBuffer, CoreRange, CoreSet, Frame, Memory, MemoryConfig, MemoryLayout, OperationId,
    ShardSpec, TensorId,
};

use self::activity::Activities;
pub(crate) use self::brief::clip;
pub use self::brief::{Excerpt, name as brief_name};
pub use self::buffer::{Buffer, BufferId, Resident};
pub use self::buffer_list::{BufferOrder, BufferQuery, Only};
pub(crate) use self::circular::Basis;
pub use self::detail::Detail;
pub use self::diff::MemoryDiff;
pub use self::failure::Failure;
pub use self::flow_graph::{Clock, GraphQuery, OperationGraph};
pub(crate) use self::flow_graph::{Flow, Folding, Picture, Timing};
pub use self::glance::Subject;
pub(crate) use self::late::LateTensors;
pub use self::lifetime::BufferEntry;
pub use self::link::{Coverage, Link, LinkDetail, Method};
pub use self::lookup::Footprint;
pub use self::on_device::{KernelTime, OnDevice};
pub use self::operations::{
    BankMapQuery, CoresQuery, OperationOrder, OperationQuery, OperationRow, OperationsOutline,
};
pub use self::pressure::Pressure;
use self::read::capture;
pub(crate) use self::read::capture::{beside as capture_files, is_meant as is_capture};
use self::read::database::Database;
pub use self::read::devices::Device;
use self::read::listings::Listings;
use self::read::on_demand::{OnDemand, Table};
pub use self::read::operations::{Operation, OperationRef, RecordedError};
use self::read::snapshots::Snapshots;
pub use self::read::tensors::{Comparison, Tensor, TensorSpec};
pub use self::run_map::{AddressMap, AreaQuery, MapOutline, Ranked, Ranking};
pub(crate) use self::scope::Scope;
pub use self::scope::{BankView, OperationRange};
pub use self::summary::{Peak, Summary};
pub use self::tensors::{Layout, Place, TensorEntry, TensorOrder, TensorQuery, TensorStory};
pub use self::text::advice::Advice;
use self::unlisted::Unlisted;
use self::usage::Series;
pub use self::usage::Usage;
pub use self::views::ViewUses;
use crate::find::{Files, Part};
use crate::input::Progress;
use crate::kernels::logs::Origin;
use crate::text::{list, thousands};
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

pub const FILE_NAME: &str = "db.sqlite";

/// Where a report says that the ops CSV of its run is.
pub(crate) fn performance_report(database: &Path) -> Option<PathBuf> {
    Database::open(database, None).ok()?.0.performance_report()
}

/// One rank of a report, held in memory but for what only one operation's detail needs.
#[derive(Debug)]
pub struct MemoryReport {
    pub source: Source,
    /// One for each allocator. The chips of a mesh allocate in step, and are one device.
    pub devices: Vec<Device>,
    /// By rising id, as are the tensors and buffers.
    pub operations: Vec<Operation>,
    pub tensors: Vec<Tensor>,
    pub buffers: Vec<Buffer>,
    pub errors: Vec<RecordedError>,
    pub warnings: Vec<Warning>,
    activities: Activities,
    /// For each device, a figure for each operation. Empty if no allocation was recorded.
    l1: Vec<Series>,
    dram: Vec<Series>,
    /// These two are empty unless the run has a buffer there.
    l1_small: Vec<Series>,
    trace: Vec<Series>,
    /// The memories that hold tensors whose buffers the report does not list.
    unlisted: BTreeMap<Memory, Unlisted>,
    on_demand: OnDemand,
    failures: OnceLock<Vec<Failure>>,
}

/// Which report this is.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub name: String,
    /// `None` before TT-NN numbered its schemas.
    pub schema_version: Option<String>,
    pub origin: Origin,
    pub chips: usize,
    pub rank: u64,
    /// All the ranks in the file.
    pub ranks: Vec<u64>,
}

pub(crate) fn lacks(what: String) -> Error {
    Error::Absent(format!("this report has no {what}"))
}

fn lossy<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

impl MemoryReport {
    /// Without a `rank`, it takes the one in most trouble: with a failed allocation, above all a
    /// fatal one, or else with the highest L1 peak.
    pub(crate) fn of_files(files: &Files, rank: Option<u64>, progress: &Progress) -> Result<Self> {
        let mut report = Self::read(files, rank, progress)?;
        if rank.is_none() && report.source.ranks.len() > 1 {
            let mut peaks = vec![report.describe_rank()];
            for rank in report.source.ranks.clone().into_iter().skip(1) {
                let other = Self::read(files, Some(rank), progress)?;
                peaks.push(other.describe_rank());
                if other.trouble() > report.trouble() {
                    report = other;
                }
            }
            let (shown, peaks) = (report.source.rank, list(&peaks, 32));
            let message = format!(
                "showing only rank {shown} of the ranks {peaks}; choose another with --rank, or \
                 under the viewer's tabs"
            );
            report.warnings.push(Warning::new(WarningKind::SeveralRanks, message));
        }
        report.warnings.extend(files.notes_on(Part::Memory));
        Ok(report)
    }

    fn read(files: &Files, rank: Option<u64>, progress: &Progress) -> Result<Self> {
        let file = files.database.clone().unwrap_or_default();
        let (database, listings, mut warnings) = if is_capture(&file) {
            // A host's capture that is named stands alone.
            let (database, listings, warnings) =
                capture::read_rank(&file, files.path != file, rank, progress)?;
            (database, Some(listings), warnings)
        } else {
            let (database, warnings) = Database::open(&file, rank)?;
            (database, None, warnings)
        };
        let mut operations = read::operations::read(&database)?;
        let mut tensors = read::tensors::read(&database, &mut operations)?;
        let errors = read::operations::read_errors(&database, &mut operations)?;

        let is_database = listings.is_none();
        let second = is_database.then(|| database.reopen()).transpose()?;
        let on_demand = OnDemand::new(database);
        let (snapshots, activities) = std::thread::scope(|scope| {
            let (operations, tensors) = (&operations, &tensors);
            let snapshots = scope.spawn(move || -> Result<_> {
                let read = second.map(|database| Listings::read(&database, operations));
                let listings = read.transpose()?.or(listings).unwrap_or_default();
                Ok(Snapshots::new(listings, operations, tensors))
            });
            let activities = Activities::read(&on_demand.database(), operations, tensors);
            // While the buffers are still being read. A fault shows when the rows are asked for.
            if is_database {
                let tables = [Table::OperationArguments, Table::CapturedGraph, Table::StackTraces];
                on_demand.index(&tables).ok();
            }
            (read::join(snapshots), activities)
        });
        let (snapshots, activities) = (snapshots?, activities?);
        warnings.extend(snapshots.warnings.iter().chain(&activities.warnings).cloned());

        let mut devices = read::devices::read(&on_demand.database(), &snapshots.devices)?;
        let is_open = |d: &Device| d.arch == Some(Arch::Blackhole) && d.dram_banks.is_none();
        if devices.iter().any(is_open) {
            let banks = dram_banks::of_blackhole(&activities, &snapshots, &files.descriptors);
            devices.iter_mut().filter(|d| is_open(d)).for_each(|d| d.dram_banks = banks);
        }
        let replayed =
            replay::run(&mut operations, &mut tensors, &devices, &snapshots, &activities);
        drop(snapshots);
        devices.iter_mut().for_each(|device| device.locate_dram(&replayed.buffers));
        let unlisted = BTreeMap::from_iter(replayed.unlisted.iter().map(|(&memory, ids)| {
            (memory, Unlisted::new(memory, ids, &tensors, &replayed.buffers, &devices[0]))
        }));
        warnings.extend(unlisted.iter().map(|(&memory, unlisted)| unlisted.warning(memory)));
        let is_known = !replayed.buffers.is_empty() || activities.any_circular();
        let usage = |memory| {
            let of = |device| {
                usage::over_run(device, memory, &operations, &replayed, &activities, &devices)
            };
            Vec::from_iter(devices.iter().filter(|_| is_known).map(of))
        };
        let (l1, dram) = std::thread::scope(|scope| {
            let dram = scope.spawn(|| usage(Memory::Dram));
            (usage(Memory::L1), read::join(dram))
        });
        let source = on_demand.database().source(devices.len().max(activities.chips.len()));
        let if_used = |memory| {
            let is_used = replayed.buffers.iter().any(|buffer| buffer.memory == memory);
            if is_used || unlisted.contains_key(&memory) { usage(memory) } else { Vec::new() }
        };
        Ok(Self {
            source,
            l1,
            dram,
            l1_small: if_used(Memory::L1Small),
            trace: if_used(Memory::Trace),
            unlisted,
            buffers: replayed.buffers,
            on_demand,
            failures: OnceLock::new(),
            devices,
            operations,
            tensors,
            errors,
            warnings,
            activities,
        })
    }

    fn trouble(&self) -> (Option<bool>, Option<Bytes>) {
        let is_fatal = self.failures().first().map(|failure| !failure.survived);
        (is_fatal, self.peak(Memory::L1).map(|usage| usage.bytes))
    }

    fn describe_rank(&self) -> String {
        let (failed, peak) = self.trouble();
        let peak = peak.map_or("unknown".to_owned(), |peak| format!("{} B", thousands(peak.0)));
        format!("{} (L1 peak {peak}{})", self.source.rank, failed.map_or("", |_| ", failed"))
    }

    pub fn operation(&self, id: OperationId) -> Option<&Operation> {
        Some(&self.operations[self.position(id)?])
    }

    pub fn tensor(&self, id: TensorId) -> Option<&Tensor> {
        Some(&self.tensors[read::tensors::position(&self.tensors, id)?])
    }

    fn position(&self, id: OperationId) -> Option<usize> {
        read::operations::position(&self.operations, id)
    }

    fn position_or_error(&self, id: OperationId) -> Result<usize> {
        self.position(id).ok_or_else(|| Error::NoSuchOperation {
            path: self.source.path.clone(),
            id,
            known: match (self.operations.first(), self.operations.last()) {
                (Some(first), Some(last)) => {
                    format!("its ids run from {} to {}", first.id, last.id)
                }
                _ => "it has none at all".to_owned(),
            },
        })
    }

    fn reference(&self, id: Option<OperationId>) -> Option<OperationRef> {
        self.operation(id?).map(Operation::reference)
    }

    fn device(&self, id: u64) -> &Device {
        self.devices.iter().find(|device| device.id == id).unwrap_or(&self.devices[0])
    }
}
