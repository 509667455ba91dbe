//! What a trace's file name says: `noc_trace_dev<D>[_<op>]_ID<id>[_traceID<n>].json`.

use std::path::Path;

use crate::input::plain_name;
use crate::track::{Call, Replay};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TraceName {
    pub chip: Option<u32>,
    pub op_name: Option<String>,
    pub run_host_id: Option<u64>,
    pub replay: Option<Replay>,
}

impl TraceName {
    /// Parts that the name lacks are `None`.
    pub fn of(path: &Path) -> Self {
        let name = plain_name(path);
        let Some(mut rest) = name.trim_end_matches(".json").strip_prefix("noc_trace") else {
            return Self::default();
        };
        let mut take_last = |label: &str| {
            let (before, number) = rest.rsplit_once(label)?;
            let number = number.parse::<u64>().ok()?;
            rest = before;
            Some(number)
        };
        let replay = take_last("_traceID")
            .map(|both| Replay { trace_id: (both >> 32) as u32, trace_id_counter: both as u32 });
        let run_host_id = take_last("_ID");
        let (chip, op_name) = match rest.strip_prefix("_dev") {
            Some(rest) => rest.split_once('_').unwrap_or((rest, "")),
            None => ("", ""),
        };
        let op_name = (!op_name.is_empty()).then(|| op_name.to_owned());
        Self { chip: chip.parse().ok(), op_name, run_host_id, replay }
    }

    pub fn call(&self) -> Option<Call> {
        let replay = self.replay.map(|replay| replay.trace_id_counter);
        Some(Call { id: self.run_host_id?, replay, repeat: 0, chip: self.chip })
    }
}
