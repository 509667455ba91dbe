//! A NoC trace's bytes over time, counted when each transfer is issued.

use std::collections::BTreeMap;
use std::path::Path;

use ttl_chip::Arch;

use crate::Result;
use crate::input::Progress;
use crate::kernels::clock::{self, LATEST_TIME};
use crate::noc::trace::{self, Action, Direction, Memory, Record, TraceInfo};

pub(super) const SERIES: [&str; 4] =
    ["DRAM read", "DRAM write", "L1 and other read", "L1 and other write"];
/// About a round trip to DRAM. Narrower bins would show bursts of issue, not bandwidth.
const NARROWEST_BIN: u32 = 9;
const MOST_BINS: usize = 256;

#[derive(Default)]
pub(super) struct Curve {
    pub info: TraceInfo,
    /// The time of the trace's first record, from which bins are counted.
    pub anchor: i64,
    /// The logarithm of a bin's width in cycles.
    shift: u32,
    bins: BTreeMap<i64, [u64; SERIES.len()]>,
}

impl Curve {
    /// Gives one for each chip in the trace.
    pub fn read(path: &Path, arch: Option<Arch>, progress: &Progress) -> Result<Vec<Self>> {
        let chips = trace::read(path, progress, |curve: &mut Self, info, record| {
            let stamp = record.time().0.min(LATEST_TIME) as i64;
            if curve.info.records == 0 {
                (curve.info, curve.anchor, curve.shift) = (info.clone(), stamp, NARROWEST_BIN);
            }
            if let Record::Event(event) = record
                && let Action::Transfer(transfer) = event.action
            {
                let in_dram = transfer.memory(arch) == Memory::Dram;
                let series =
                    2 * usize::from(!in_dram) + usize::from(transfer.direction == Direction::Write);
                let time = clock::unwrap(stamp, curve.anchor) - curve.anchor;
                curve.add(time, series, transfer.bytes.0);
            }
        })?;
        Ok(chips.into_iter().map(|(info, curve)| Self { info, ..curve }).collect())
    }

    fn add(&mut self, time: i64, series: usize, bytes: u64) {
        self.bins.entry(time >> self.shift).or_default()[series] += bytes;
        while self.bins.len() > MOST_BINS {
            self.shift += 1;
            for (bin, bytes) in std::mem::take(&mut self.bins) {
                let wider = self.bins.entry(bin >> 1).or_default();
                wider.iter_mut().zip(bytes).for_each(|(sum, bytes)| *sum += bytes);
            }
        }
    }

    /// When the first bin begins.
    pub fn start(&self) -> Option<i64> {
        self.bins.keys().next().map(|bin| self.anchor + (bin << self.shift))
    }

    /// Each change of a series' rate, as a time and bytes a cycle. The last rate is 0.
    pub fn steps(&self, series: usize) -> Vec<(i64, f64)> {
        let mut steps: Vec<(i64, f64)> = Vec::new();
        for (bin, bytes) in self.bins.iter().filter(|(_, bytes)| bytes[series] > 0) {
            let start = self.anchor + (bin << self.shift);
            steps.pop_if(|(time, _)| *time == start);
            let width = 1i64 << self.shift;
            steps.extend([(start, bytes[series] as f64 / width as f64), (start + width, 0.0)]);
        }
        steps
    }
}
