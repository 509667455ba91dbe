//! Sums up each launch from `profile_log_device.csv`, for a run without the C++ report.

use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;
use ttl_chip::NocCoord;

use super::launches::{Figure, LaunchFigures};
use crate::input::Progress;
use crate::kernels::counters::Collector;
use crate::kernels::device_log::{DeviceLog, Rows};
use crate::kernels::site_table::{RiscRun, SiteTotal, Span};
use crate::kernels::zone_site::{ZoneClass, ZoneSites};
use crate::track::LaunchId;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// The figure of each processor's kernels, and whether it moves data.
const PROCESSORS: [(&str, Figure, bool); 6] = [
    ("BRISC", Figure::Brisc, true),
    ("NCRISC", Figure::Ncrisc, true),
    ("TRISC_0", Figure::Trisc0, false),
    ("TRISC_1", Figure::Trisc1, false),
    ("TRISC_2", Figure::Trisc2, false),
    ("ERISC", Figure::Erisc, true),
];

/// The zones that a build with `--enable-sum-profiling` adds up, over all cores.
const SUMS: [(&str, &str, Figure); 2] = [
    ("TRISC_0", "CB-COMPUTE-WAIT-FRONT", Figure::WaitFront),
    ("TRISC_2", "CB-COMPUTE-RESERVE-BACK", Figure::ReserveBack),
];

/// The first and the last of some moments.
#[derive(Clone, Copy, Default)]
struct Extent(Option<(i64, i64)>);

impl Extent {
    fn add(&mut self, from: i64, to: i64) {
        self.0 = Some(self.0.map_or((from, to), |(first, last)| (first.min(from), last.max(to))));
    }

    fn cover(&mut self, span: Span) {
        self.add(span.start, span.end());
    }

    fn cycles(self) -> Option<f64> {
        self.0.map(|(first, last)| last.abs_diff(first) as f64)
    }
}

#[derive(Default)]
struct Tally {
    firmware: Extent,
    kernels: Extent,
    starts: Extent,
    movers: Extent,
    processors: [Extent; PROCESSORS.len()],
    sums: [u64; SUMS.len()],
    /// A kernel lacks its start or its end, so any time could be too short.
    is_broken: bool,
    /// Each core that ran firmware or a kernel, with the extent of its kernels.
    cores: Vec<(NocCoord, Extent)>,
}

pub(super) fn read(
    path: &Path,
    progress: &Progress,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<LaunchFigures>> {
    let log = DeviceLog::open(path)?;
    let path_text = path.display();
    if log.emulated {
        return Err(Error::Absent(format!("{path_text} is the emulator's, and not of this run")));
    }
    let Some(clock_mhz) = log.chip_info().clock_mhz else {
        return Err(Error::malformed(
            path,
            1,
            "the chip's clock, as `CHIP_FREQ[MHz]`",
            "it has none",
        ));
    };
    let mut tallies = HashMap::<(u32, LaunchId), Tally>::default();
    let mut counters = Collector::default();
    let mut add = |run: RiscRun<'_>| {
        // What has no call count is the dispatcher's or the fabric's, and no op.
        if run.launch.run_host_id != 0 {
            tallies.entry((run.track.place.chip, run.launch)).or_default().add(&run);
            counters.add(&run);
        }
    };
    let outcome = log.read(&Rows::default(), progress, &mut ZoneSites::default(), &mut add)?;
    // The zones of firmware and kernels have their own room in a buffer that is full.
    let matters = |warning: &Warning| warning.kind != WarningKind::MarkerOverflow;
    warnings.extend(outcome.warnings.into_iter().filter(matters));
    let launches =
        tallies.into_iter().filter(|(_, tally)| !tally.cores.is_empty() && !tally.is_broken);
    let (counted, grid) = (counters.finish(), log.chip_info().max_compute_cores);
    let launches = launches.map(|((chip, id), tally)| {
        let grid_cycles = tally.kernels.cycles().zip(grid).map(|(each, n)| each * f64::from(n));
        let counters = counted.get(&(id, chip)).map(|counted| counted.readings(grid_cycles));
        LaunchFigures {
            counters: counters.unwrap_or_default(),
            ..tally.launch(chip, id, clock_mhz)
        }
    });
    Ok(launches.sorted_by_key(|launch| (launch.chip, launch.call_count, launch.start())).collect())
}

impl Tally {
    fn add(&mut self, run: &RiscRun<'_>) {
        let (processor, node) = (run.track.processor.name(), run.track.place.node);
        let Some(at) = PROCESSORS.iter().position(|known| known.0 == processor) else { return };
        for zone in run.zones {
            let class = run.sites[zone.site].class;
            if !class.is_frame() {
                continue;
            }
            let core = self.cores.iter().rposition(|core| core.0 == node).unwrap_or_else(|| {
                self.cores.push((node, Extent::default()));
                self.cores.len() - 1
            });
            if class == ZoneClass::Firmware {
                self.firmware.cover(zone.span);
                continue;
            }
            for extent in [&mut self.kernels, &mut self.processors[at], &mut self.cores[core].1] {
                extent.cover(zone.span);
            }
            self.starts.add(zone.span.start, zone.span.start);
            if PROCESSORS[at].2 {
                self.movers.cover(zone.span);
            }
        }
        let is_kernel = |total: &SiteTotal| run.sites[total.site].class == ZoneClass::Kernel;
        self.is_broken |= run.totals.iter().any(|total| !total.matched && is_kernel(total));
        for total in run.totals.iter().filter(|total| total.summed) {
            let zone = (processor, &*run.sites[total.site].name);
            if let Some(at) = SUMS.iter().position(|sum| (sum.0, sum.1) == zone) {
                self.sums[at] = self.sums[at].saturating_add(total.tally.total.0);
            }
        }
    }

    fn launch(mut self, chip: u32, id: LaunchId, clock_mhz: u32) -> LaunchFigures {
        let mut launch = LaunchFigures {
            chip,
            call_count: id.run_host_id,
            trace: id.replay.map(|replay| replay.trace_id.into()),
            replay: id.replay.map(|replay| replay.trace_id_counter.into()),
            clock_mhz: Some(clock_mhz),
            ..LaunchFigures::default()
        };
        launch[Figure::Cores] = Some(self.cores.len() as i64);
        // This time runs from the first data mover's start to the end of any kernel.
        self.movers.0 = self.movers.0.zip(self.kernels.0).map(|(movers, all)| (movers.0, all.1));
        for (extent, start, end) in [
            (self.firmware, Figure::FirmwareStart, Figure::FirmwareEnd),
            (self.kernels, Figure::KernelStart, Figure::KernelEnd),
            (self.movers, Figure::MoversStart, Figure::MoversEnd),
        ] {
            (launch[start], launch[end]) = extent.0.unzip();
        }
        let cores = Vec::from_iter(self.cores.iter().filter_map(|core| core.1.cycles()));
        let mean = (!cores.is_empty()).then(|| cores.iter().sum::<f64>() / cores.len() as f64);
        let whole = [
            (Figure::Firmware, self.firmware.cycles()),
            (Figure::Kernel, self.kernels.cycles()),
            (Figure::FromMovers, self.movers.cycles()),
            (Figure::FirstToLastStart, self.starts.cycles()),
            (Figure::QuickestCore, cores.iter().copied().reduce(f64::min)),
            (Figure::SlowestCore, cores.iter().copied().reduce(f64::max)),
            (Figure::MeanCore, mean),
        ];
        let each = PROCESSORS.iter().zip(self.processors).map(|(of, all)| (of.1, all.cycles()));
        let sums =
            SUMS.iter().zip(self.sums).map(|(of, sum)| (of.2, (sum > 0).then_some(sum as f64)));
        for (figure, cycles) in whole.into_iter().chain(each).chain(sums) {
            let time = |cycles: f64| (cycles * 1000.0 / f64::from(clock_mhz)).round_ties_even();
            launch[figure] = cycles.map(|cycles| time(cycles) as i64);
        }
        launch
    }
}
