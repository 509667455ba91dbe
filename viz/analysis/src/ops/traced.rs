//! Gives rows the DRAM traffic that the NoC traces beside their file recorded.

use foldhash::HashMap;
use ttl_formats::ops_csv::{TracedDram, short_name};

use super::Row;
use crate::Result;
use crate::find::LogFiles;
use crate::input::Progress;
use crate::kernels::logs::Logs;
use crate::kernels::summary::SummaryReport;
use crate::warning::{Warning, WarningKind};

/// Traces that cannot be read cost only their figures.
pub(super) fn add_traffic(
    rows: &mut [Row],
    files: &LogFiles,
    progress: &Progress,
) -> Option<Warning> {
    let is_open = |row: &Row| row.call_count.is_some() && row.emulated_dram_bytes.is_none();
    if files.traces.is_empty() || !rows.iter().any(is_open) {
        return None;
    }
    let error = join(rows, files, progress).err()?;
    let message = format!("the NoC traces are left out, so DRAM traffic is a lower bound: {error}");
    Some(Warning::new(WarningKind::UnreadableLogs, message))
}

fn join(rows: &mut [Row], files: &LogFiles, progress: &Progress) -> Result<()> {
    let mut logs = Logs::read(files, Vec::new())?;
    logs.progress = progress.clone();
    let summary = SummaryReport::new(&logs, &[])?;
    // Without a floor plan, nothing tells DRAM from other targets.
    let programs = summary.programs.iter().filter(|_| summary.chip.arch.is_some());
    let mut by_call: HashMap<_, Vec<&mut Row>> = HashMap::default();
    for row in rows {
        by_call.entry((row.call_count, row.replay, row.device.unwrap_or(0))).or_default().push(row);
    }
    for program in programs {
        let replay = program.replay.map(|replay| u64::from(replay.trace_id_counter));
        let rows = by_call.get_mut(&(Some(program.program_id), replay, program.chip));
        // Launches with the same ids write over each other's trace.
        let (Some(traffic), Some([row])) = (&program.traffic, rows.map(|rows| &mut rows[..]))
        else {
            continue;
        };
        let is_another_op = |name: &str| short_name(name) != row.short_name();
        if program.name.as_deref().is_some_and(is_another_op) && logs.device_log.is_none() {
            continue;
        }
        let complete = program.complete && traffic.other_bytes.0 == 0;
        row.traced_dram = Some(TracedDram { bytes: traffic.dram_bytes().0, complete });
    }
    Ok(())
}
