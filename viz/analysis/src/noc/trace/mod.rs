//! A streaming reader of tt-metal's `noc_trace*.json`, in every generation.
//!
//! ```no_run
//! use ttl_analysis::noc::trace::{self, Action, Record};
//!
//! let mut bytes = 0;
//! trace::read("noc_trace_dev0_ID1024.json".as_ref(), &Default::default(), |record| {
//!     if let Record::Event(event) = record
//!         && let Action::Transfer(transfer) = event.action
//!     {
//!         bytes += transfer.bytes.0;
//!     }
//! })?;
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod array;
mod decode;
mod event;
mod file_name;
mod flat_object;
mod object;

use std::io::Read;
use std::path::Path;

pub use event::{
    Action, Direction, Edge, Event, Fabric, Memory, Record, Target, Transfer, ZoneMarker,
};
pub use file_name::TraceName;

use crate::Result;
use crate::input::{self, Progress};
use crate::kernels::site_table::Span;
use crate::track::{LaunchId, Track};
use crate::warning::Warning;

/// What holds for a whole trace.
#[derive(Clone, Debug, Default)]
pub struct TraceInfo {
    pub chip: u32,
    pub launch: LaunchId,
    pub op_name: Option<String>,
    /// Each RISC's times count from its own kernel's start, as in traces from 2025.
    pub relative_time: bool,
    pub records: u64,
    /// False when records were cut off or could not be used.
    pub complete: bool,
    pub warnings: Vec<Warning>,
}

/// Hands each record of a trace to `visit` in file order, which is by node, RISC and time.
///
/// Transfers come with the size and target that an earlier `*_SET_STATE` stored for them.
pub fn read(
    path: &Path,
    progress: &Progress,
    mut visit: impl FnMut(Record<'_>),
) -> Result<TraceInfo> {
    let mut decoder = decode::Decoder::new(TraceName::of(path));
    let cut_line = array::read(path, input::open(path, progress)?, |object| {
        decoder.decode(object, &mut visit)
    })?;
    Ok(decoder.finish(path, cut_line))
}

/// The chip, launch and operation of a trace, from its name and its first records.
pub fn identify(path: &Path) -> Result<TraceInfo> {
    let start = Box::new(input::open(path, &Progress::default())?.take(16 << 10));
    let mut decoder = decode::Decoder::new(TraceName::of(path));
    array::read(path, start, |object| decoder.decode(object, &mut |_| {}))?;
    let TraceInfo { chip, launch, op_name, .. } = decoder.finish(path, None);
    Ok(TraceInfo { chip, launch, op_name, ..TraceInfo::default() })
}

/// The first kernel that a trace records whole. Little more than that is read.
pub(crate) fn first_kernel(path: &Path) -> Option<(LaunchId, Track, Span)> {
    let mut length = 16 << 10;
    loop {
        let start = Box::new(input::open(path, &Progress::default()).ok()?.take(length));
        let (mut began, mut first) = (None, None);
        let mut visit = |record: Record<'_>| match record {
            Record::Zone(zone) if first.is_none() && zone.name.ends_with("-KERNEL") => {
                let began = began.replace((zone.track, zone.time)).filter(|b| b.0 == zone.track);
                first = began.filter(|_| zone.edge == Edge::End).map(|(track, start)| {
                    (
                        track,
                        Span { start: start.0 as i64, duration: zone.time.saturating_sub(start) },
                    )
                });
            }
            _ => {}
        };
        let mut decoder = decode::Decoder::new(TraceName::of(path));
        let cut = array::read(path, start, |object| decoder.decode(object, &mut visit)).ok()?;
        if first.is_some() || cut.is_none() || length >= 64 << 20 {
            return first.map(|(track, span)| (decoder.finish(path, None).launch, track, span));
        }
        length *= 4;
    }
}
