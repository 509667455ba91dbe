//! One launch of an open folder, such that a report reads little but that launch's rows.

use std::ops::Range;

use super::{Logs, SiteMaps};
use crate::input::Progress;
use crate::noc::trace::TraceName;
use crate::track::LaunchId;

impl Logs {
    /// `stretch` is the part of the device log that holds the launch, if that is known.
    pub(crate) fn only_record(&self, record: usize, stretch: Option<Range<u64>>) -> Self {
        let launch = &self.launches[record];
        let ids = &launch.run_host_ids;
        let logs = self.with_traces(|name| name.run_host_id.is_some_and(|id| ids.contains(&id)));
        Self {
            device_log: self.device_log.clone().filter(|_| !ids.is_empty()),
            launches: vec![launch.clone()],
            records: ids.iter().map(|&id| (id, 0)).collect(),
            single_launch: true,
            stretch,
            ..logs
        }
    }

    /// The same for a launch that `ttlc` did not make.
    pub(crate) fn only_logged(&self, id: LaunchId, chip: u32, stretch: Option<Range<u64>>) -> Self {
        let logs = self.with_traces(|name| {
            name.run_host_id.is_none_or(|named| named == id.run_host_id)
                && name.chip.is_none_or(|named| named == chip)
                && name.replay.is_none_or(|named| Some(named) == id.replay)
        });
        Self { only: Some((id, chip)), stretch, ..logs }
    }

    fn with_traces(&self, keep: impl Fn(TraceName) -> bool) -> Self {
        Self {
            path: self.path.clone(),
            folder: self.folder.clone(),
            device_log: self.device_log.clone(),
            traces: self.traces.iter().filter(|path| keep(TraceName::of(path))).cloned().collect(),
            launches: Vec::new(),
            site_maps: SiteMaps::new(&self.folder),
            progress: Progress::default(),
            // Those of the folder are no launch's.
            warnings: Vec::new(),
            single_launch: false,
            only: None,
            stretch: None,
            records: Default::default(),
        }
    }
}
