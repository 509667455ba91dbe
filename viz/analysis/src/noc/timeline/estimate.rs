//! Makes a timeline of one operation's NoC traces.

use ttl_chip::Arch;

use super::Timeline;
use super::build::Builder;
use crate::Result;
use crate::kernels::logs::{Logs, Origin};
use crate::noc::estimate::{Estimator, NocReport, Playback, TraceEstimate};

/// What a trace tells and a timeline's file does not.
pub(super) struct Estimate {
    pub origin: Origin,
    /// These are sorted by chip.
    pub chips: Vec<TraceEstimate>,
}

impl Timeline {
    pub(super) fn estimate(logs: &Logs, arch: Option<Arch>) -> Result<Self> {
        let traces = logs.traces();
        let estimator = Estimator::new(logs, arch)?;
        let playback = Playback::new(&estimator, traces, None)?;
        let NocReport { origin, traces: chips, warnings } =
            NocReport::of(&estimator, &playback.chips)?;

        let (mut builder, cycles) = (Builder::default(), playback.cycles(0..playback.step_count));
        builder.chips = playback.chip_places();
        playback.transfers(&cycles).for_each(|transfer| builder.transfer(transfer));
        playback.threads(&cycles).for_each(|thread| builder.thread(thread));
        let stated = playback.common_info(|step| builder.step(step))?;

        let mut timeline = builder.finish(stated, &traces[0], 1)?;
        timeline.complete = chips.iter().all(|estimate| estimate.complete);
        timeline.warnings.extend(warnings);
        timeline.estimate = Some(Estimate { origin, chips });
        Ok(timeline)
    }
}
