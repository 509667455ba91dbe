//! One launch of an open folder, such that a report reads little but that launch's rows.

use std::ops::Range;
use std::path::PathBuf;

use ttl_formats::launch::Launch;

use super::Logs;
use crate::noc::trace::TraceName;
use crate::track::LaunchId;

impl Logs {
    /// `stretch` is the part of the device log that holds the launch, if that is known.
    pub(crate) fn only_record(&self, record: usize, stretch: Option<Range<u64>>) -> Self {
        self.only_launch(&self.launches[record], self.traces(), stretch).with_checked_traces()
    }

    pub(super) fn only_launch(
        &self,
        launch: &Launch,
        traces: &[PathBuf],
        stretch: Option<Range<u64>>,
    ) -> Self {
        let ids = &launch.run_host_ids;
        let traces = named(traces, |name| name.run_host_id.is_some_and(|id| ids.contains(&id)));
        let device_log = self.device_log.clone().filter(|_| !ids.is_empty());
        let logs = Self::bare(&self.folder, device_log, traces).with_launches(vec![launch.clone()]);
        Self { single_launch: true, stretch, ..logs }
    }

    /// The same for a launch that `ttlc` did not make.
    pub(crate) fn only_logged(&self, id: LaunchId, chip: u32, stretch: Option<Range<u64>>) -> Self {
        let traces = named(self.traces(), |name| {
            name.run_host_id.is_none_or(|named| named == id.run_host_id)
                && name.chip.is_none_or(|named| named == chip)
                && name.replay.is_none_or(|named| Some(named) == id.replay)
        });
        let logs = Self::bare(&self.folder, self.device_log.clone(), traces);
        Self { only: Some((id, chip)), stretch, ..logs.with_checked_traces() }
    }

    /// The whole run, with only these of its [`Self::traces`].
    pub(crate) fn only_traces(&self, traces: &[PathBuf]) -> Self {
        let logs = Self::bare(&self.folder, self.device_log.clone(), traces.to_vec());
        logs.with_launches(self.launches.clone()).with_checked_traces()
    }

    fn with_checked_traces(self) -> Self {
        Self { own_traces: (self.found_traces.clone(), None).into(), ..self }
    }
}

fn named(traces: &[PathBuf], keep: impl Fn(TraceName) -> bool) -> Vec<PathBuf> {
    traces.iter().filter(|path| keep(TraceName::of(path))).cloned().collect()
}
