//! A streaming reader of tt-metal's `noc_trace*.json`, in every generation.
//!
//! ```no_run
//! use ttl_analysis::noc::trace::{self, Action, Record};
//!
//! let path = "noc_trace_dev0_ID1024.json".as_ref();
//! let chips = trace::read(path, &Default::default(), |bytes: &mut u64, _, record| {
//!     if let Record::Event(event) = record
//!         && let Action::Transfer(transfer) = event.action
//!     {
//!         *bytes += transfer.bytes.0;
//!     }
//! })?;
//! println!("chip {} moves {} bytes", chips[0].0.chip, chips[0].1);
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod decode;
mod event;
mod file_name;
mod flat_object;
mod object;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use event::{
    Action, Direction, Edge, Event, Fabric, Memory, Record, Target, Transfer, ZoneMarker,
};
pub use file_name::TraceName;
use rayon::prelude::*;

use self::decode::Decoder;
use super::json::{self, Document, Stop, Unparsed, Window};
use crate::Result;
use crate::input::{self, Progress};
use crate::kernels::site_table::Span;
use crate::track::LaunchId;
use crate::warning::{Warning, WarningKind};

const TRACE: Document =
    Document { name: "a NoC trace (a JSON array of events)", longest_record: 256 << 10 };

/// What holds for all of one chip's records in a trace.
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

/// Folds each chip's records into a `T`, in file order, which is by node, RISC and time.
///
/// tt-metal writes a trace for each chip, and tt-npe merges them. The result is by chip, and never
/// empty. Transfers come with the size and target that an earlier `*_SET_STATE` stored for them.
pub fn read<T: Default>(
    path: &Path,
    progress: &Progress,
    visit: impl FnMut(&mut T, &TraceInfo, Record<'_>),
) -> Result<Vec<(TraceInfo, T)>> {
    read_stream(path, &mut input::open(path, progress)?, visit)
}

/// The chip, launch and operation that a trace begins with, from its name and its first records.
pub fn identify(path: &Path) -> Result<TraceInfo> {
    let (info, ()) = read_start(path, 16 << 10, |_, _, _| {})?.swap_remove(0);
    let TraceInfo { chip, launch, op_name, .. } = info;
    Ok(TraceInfo { chip, launch, op_name, ..TraceInfo::default() })
}

/// The first kernel that a trace records whole, with its launch and chip. Little more than that is read.
pub(crate) fn first_kernel(path: &Path) -> Option<(LaunchId, u32, Span)> {
    let mut length = 16 << 10;
    loop {
        let (mut began, mut first) = (None, None);
        let chips = read_start(path, length, |(), info, record| match record {
            Record::Zone(zone) if first.is_none() && zone.name.ends_with("-KERNEL") => {
                let began = began.replace((zone.track, zone.time)).filter(|b| b.0 == zone.track);
                first = began.filter(|_| zone.edge == Edge::End).map(|(track, start)| {
                    let duration = zone.time.saturating_sub(start);
                    (info.launch, track.place.chip, Span { start: start.0 as i64, duration })
                });
            }
            _ => {}
        });
        let warnings = chips.ok()?.swap_remove(0).0.warnings;
        let has_more = warnings.iter().any(|warning| warning.kind == WarningKind::Truncated);
        if first.is_some() || !has_more || length >= 64 << 20 {
            return first;
        }
        length *= 4;
    }
}

/// Does as [`read`] does, on no more than the first `bytes` of the text.
fn read_start<T: Default>(
    path: &Path,
    bytes: u64,
    visit: impl FnMut(&mut T, &TraceInfo, Record<'_>),
) -> Result<Vec<(TraceInfo, T)>> {
    read_stream(path, &mut input::open(path, &Progress::default())?.take(bytes), visit)
}

/// Runs `read` on all `traces` at once, and joins what it gives for their chips in their order.
pub(crate) fn each<T: Send>(
    traces: &[PathBuf],
    progress: &Progress,
    read: impl Fn(&Path) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    progress.expect(traces.iter().map(PathBuf::as_path));
    // The error is the first trace's that fails, whichever thread comes first.
    let results: Vec<_> = traces.par_iter().map(|path| read(path)).collect();
    Ok(results.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn read_stream<T: Default>(
    path: &Path,
    stream: &mut dyn Read,
    mut visit: impl FnMut(&mut T, &TraceInfo, Record<'_>),
) -> Result<Vec<(TraceInfo, T)>> {
    let name = TraceName::of(path);
    let mut chips = BTreeMap::<u32, (Decoder, T)>::new();
    let mut current = None;
    let mut record = |text: &str| {
        let (object, length) = flat_object::read(text).map_or_else(|| json::parse(text), Ok)?;
        // Some generations name the chip in events, but not in the zones around them.
        let stated = object.src_device_id.or(current).or_else(|| first_chip_in(text));
        let chip = *current.insert(stated.or(name.chip).unwrap_or(0));
        let (decoder, sums) =
            chips.entry(chip).or_insert_with(|| (Decoder::new(&name, chip), T::default()));
        let decoded = decoder.decode(&object, &mut |info, record| visit(sums, info, record));
        decoded.map(|()| ((), length)).map_err(|found| Unparsed::Fault { lines_below: 0, found })
    };
    let mut window = Window::new(path, &TRACE, stream);
    let walked = window.whole(|window| {
        window.elements(|window| window.expect(b'{').and_then(|()| window.value_with(&mut record)))
    });
    let mut cut = match walked {
        Ok(()) => None,
        Err(Stop::Failed(error)) => return Err(error),
        Err(Stop::CutOff) => {
            let place = format!("{}:{}", path.display(), window.line());
            let message =
                format!("{place}: the trace stops before its end, so its figures are lower bounds");
            Some(Warning::new(WarningKind::Truncated, message))
        }
    };
    if chips.is_empty() {
        chips.insert(0, (Decoder::new(&name, name.chip.unwrap_or(0)), T::default()));
    }
    let is_whole = cut.is_none();
    let finish = |(decoder, sums): (Decoder, T)| {
        let mut info = decoder.finish(path);
        info.complete &= is_whole;
        info.warnings.splice(..0, cut.take());
        (info, sums)
    };
    Ok(chips.into_values().map(finish).collect())
}

fn first_chip_in(text: &str) -> Option<u32> {
    let (_, value) = text.split_once("\"src_device_id\"")?;
    Some(json::parse(value.trim_start().strip_prefix(':')?).ok()?.0)
}
