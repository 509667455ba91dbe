//! One launch in depth: its lines, its summary, and how it differs from another.

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_formats::site_map::Buffer;

use super::kinship::Outline;
use super::{Memo, Run};
use crate::Result;
use crate::kernels::device_log::ChipInfo;
use crate::kernels::diff::Side;
use crate::kernels::launches::LaunchIndex;
use crate::kernels::lines::Annotated;
use crate::kernels::logs::Logs;
use crate::kernels::summary::{Program, SummaryReport, Traffic};
use crate::kernels::zone_index::ZoneIndex;
use crate::warning::Warning;

/// The memos of what depends on the logs alone.
#[derive(Default)]
pub(super) struct OfLogs {
    pub logs: Memo<(), Logs>,
    pub index: Memo<(), LaunchIndex>,
    pub side: Memo<(), Side>,
    pub outline: Memo<(), Outline>,
    zones: Memo<(), ZoneIndex>,
    lines: Memo<usize, Annotated>,
}

#[derive(Serialize, TS)]
pub struct LaunchSummary {
    chip: ChipInfo,
    /// One for each chip.
    pub programs: Vec<ChipSummary>,
    pub buffers: Vec<Buffer>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
pub struct ChipSummary {
    program: Program,
    /// `None` without a NoC trace.
    traffic: Option<Box<Traffic>>,
    gb_per_s: Option<f64>,
}

impl Run {
    /// All zones, for a timeline to take windows of.
    pub fn zone_index(&self) -> Result<Arc<ZoneIndex>> {
        self.logs.zones.get((), || ZoneIndex::build(&*self.logs()?))
    }

    /// The source of the launch with this number, with each line's figures and the verdict.
    pub fn lines_of(&self, launch: usize) -> Result<Arc<Annotated>> {
        self.logs.lines.get(launch, || Annotated::new(&self.launches()?.logs_of(launch)?))
    }

    pub fn summary_of(&self, launch: usize) -> Result<LaunchSummary> {
        let launches = self.launches()?;
        let (row, logs) = (launches.get(launch)?, launches.logs_of(launch)?);
        let SummaryReport { chip, mut programs, warnings, .. } = SummaryReport::new(&logs, &[])?;
        // A trace whose name has no ids may be any launch's.
        if let Some((id, on)) = row.call.zip(row.chip) {
            let replay = |program: &Program| program.replay.map(|replay| replay.trace_id_counter);
            programs.retain(|it| (it.program_id, it.chip, replay(it)) == (id, on, row.replay));
        }
        let programs = programs.into_iter().map(|mut program| ChipSummary {
            traffic: program.traffic.take(),
            gb_per_s: program.bytes_per_cycle.and_then(|rate| chip.gb_per_s(rate)),
            program,
        });
        let programs = programs.collect();
        let maps = logs.site_maps.of_all(&logs.launches)?;
        let buffers = maps.iter().flatten().flat_map(|map| map.buffers.clone()).collect();
        Ok(LaunchSummary { programs, buffers, chip, warnings })
    }
}
