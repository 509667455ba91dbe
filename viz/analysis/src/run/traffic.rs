//! A run's timelines and NoC traces, each joined to its launch, ops row and memory operation.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;

use super::{Calls, OperationRange, Run, WantedLaunch};
use crate::Result;
use crate::memory::OperationId;
use crate::noc::timeline::{Entry, Source, Sources};
use crate::track::Call;

/// The files are in the order of [`Sources::entries`].
pub struct NocFiles {
    pub all: Vec<NocFile>,
    pub sources: Arc<Sources>,
    calls: Arc<Calls>,
}

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
enum SourceKind {
    Timeline,
    Trace,
}

#[derive(Clone, Serialize, TS)]
#[ts(rename = "SourceRow")]
pub struct NocFile {
    /// The name by which it is asked for.
    pub file: String,
    kind: SourceKind,
    /// The number of its parts, or of its chips' traces.
    files: usize,
    pub bytes: Option<u64>,
    /// Why it cannot be opened, as a clause about the file.
    pub problem: Option<&'static str>,
    pub call: Option<u64>,
    /// Which replay of a metal trace, since they all have the same `call`.
    replay: Option<u32>,
    /// The number of its launch in the logs.
    pub launch: Option<usize>,
    pub op_name: Option<String>,
    /// The rest is from the ops CSV, and the memory report that it is linked to.
    row: Option<u64>,
    operation: Option<OperationId>,
    pub kernel_us: Option<f64>,
    congestion_percent: Option<f64>,
}

impl NocFile {
    /// The words of its row in a list.
    pub fn searchable(&self) -> String {
        let kind = match (self.problem, self.kind, self.files) {
            (Some(_), ..) => "cannot be opened".to_owned(),
            (_, SourceKind::Trace, ..=1) => "trace".to_owned(),
            (_, SourceKind::Timeline, ..=1) => "timeline".to_owned(),
            (_, SourceKind::Trace, chips) => format!("trace, {chips} chips"),
            (_, SourceKind::Timeline, parts) => format!("timeline, {parts} parts"),
        };
        let call = self.call.map(|call| call.to_string()).unwrap_or_default();
        format!("{call} {} {} {kind}", self.op_name.as_deref().unwrap_or(""), self.file)
    }
}

impl Run {
    pub fn noc_files(&self) -> Result<Arc<NocFiles>> {
        self.joins.noc_files.get((), || {
            let mut numbers = HashMap::<u64, Vec<(Call, usize)>>::default();
            // Without a log, all traces would be read for this, so links then go by the call.
            let is_logged = self.logs().is_ok_and(|logs| logs.device_log.is_some());
            if let Some(Ok(launches)) = is_logged.then(|| self.launches()) {
                for launch in &launches.all {
                    for call in launches.calls_of(launch) {
                        numbers.entry(call.id).or_default().push((call, launch.launch));
                    }
                }
            }
            let number = |call: &Call| numbers.get(&call.id)?.iter().find(|it| it.0.is(*call));
            let (sources, calls) = (self.noc_sources()?, self.calls()?);
            let file = |entry: &Entry| {
                let joined = entry.calls.iter().find_map(|&call| calls.row_of(call));
                let op = joined.map(|joined| joined.row);
                let (kind, files, problem) = match &entry.source {
                    Source::Timeline(files) => (SourceKind::Timeline, files.len(), None),
                    Source::Traces(files) => (SourceKind::Trace, files.len(), None),
                    Source::Unusable(why) => (SourceKind::Timeline, 1, Some(*why)),
                };
                NocFile {
                    file: entry.name.clone(),
                    kind,
                    files,
                    bytes: entry.bytes,
                    problem,
                    call: entry.calls.first().map(|call| call.id),
                    replay: entry.calls.first().and_then(|call| call.replay),
                    launch: entry.calls.iter().find_map(number).map(|found| found.1),
                    op_name: entry.op_name.clone().or(op.map(|op| op.op_code.to_string())),
                    row: op.map(|op| op.id),
                    operation: joined.and_then(|joined| joined.operation),
                    kernel_us: op.and_then(|op| op.kernel_ns).map(|ns| ns / 1e3),
                    congestion_percent: op.and_then(|op| op.npe_congestion_percent),
                }
            };
            Ok(NocFiles { all: sources.entries.iter().map(file).collect(), sources, calls })
        })
    }

    /// The timeline or trace of a launch, and one that can be opened if there is a choice.
    pub fn noc_file_of(&self, wanted: WantedLaunch) -> Result<Option<NocFile>> {
        let files = self.noc_files()?;
        let mut both = Vec::from_iter(files.all.iter().zip(&files.sources.entries));
        both.sort_by_key(|(file, _)| file.problem.is_some());
        let Some(number) = wanted.launch else {
            let calls = both.iter().map(|(_, entry)| (None, entry.calls.iter().copied()));
            return Ok(wanted.among(&files.calls, calls).map(|at| both[at].0.clone()));
        };
        // One file may hold the launches of several chips.
        let launches = self.launches()?;
        let own = launches.calls_of(launches.get(number)?);
        let holds = |entry: &Entry| entry.calls.iter().any(|it| own.iter().any(|own| own.is(*it)));
        Ok(both.into_iter().find(|(_, entry)| holds(entry)).map(|(file, _)| file.clone()))
    }
}

impl NocFiles {
    /// Whether a range of operations can narrow them.
    pub fn is_linked(&self) -> bool {
        self.all.iter().any(|file| file.operation.is_some())
    }

    pub fn within(&self, range: OperationRange) -> Vec<&NocFile> {
        let left = range.leaves(self.all.iter().map(|file| file.operation));
        left.into_iter().map(|at| &self.all[at]).collect()
    }
}
