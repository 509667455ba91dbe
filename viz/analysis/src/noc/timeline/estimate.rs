//! Makes a timeline of one operation's NoC traces.

use std::io::{self, BufWriter, Write};

use ttl_chip::Arch;

use super::Timeline;
use super::read::Reader;
use crate::kernels::logs::{Logs, Origin};
use crate::noc::estimate::{self, Estimator, NocReport, Options, Replay, TraceEstimate};
use crate::{Error, Result};

/// What a trace tells and a timeline's file does not.
pub(super) struct Estimate {
    pub origin: Origin,
    /// By chip.
    pub chips: Vec<TraceEstimate>,
}

impl Timeline {
    pub(super) fn estimate(logs: &Logs, arch: Option<Arch>) -> Result<Self> {
        let traces = logs.traces();
        let report = NocReport::new(logs, &Options { arch, links: 1 })?;
        let estimator = Estimator::new(logs, arch)?;
        let mut replays =
            traces.iter().map(|trace| estimator.replay(trace)).collect::<Result<Vec<_>>>()?;
        replays.sort_by_key(Replay::chip);
        let modelled = estimate::Timeline::new(replays, estimator.topology(), None)?;

        // Through the file format, so that a trace looks just as its timeline from `noc -o` does.
        let mut reader = Reader::new()?;
        let (mut text, sink) = io::pipe().map_err(Error::reading(&traces[0]))?;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut sink = BufWriter::with_capacity(1 << 16, sink);
                // A write fails only if the reader has stopped, and that says why.
                modelled.write_json(&mut sink).and_then(|()| sink.flush()).ok();
            });
            let outcome = reader.read(&traces[0], &mut text);
            drop(text);
            outcome
        })?;

        let mut timeline = reader.finish(&traces[0])?;
        let NocReport { origin, traces: mut chips, warnings } = report;
        chips.sort_by_key(|estimate| estimate.chip);
        timeline.complete &= chips.iter().all(|estimate| estimate.complete);
        timeline.warnings.extend(warnings);
        timeline.estimate = Some(Estimate { origin, chips });
        Ok(timeline)
    }
}
