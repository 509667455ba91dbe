//! A run's operations as a list to choose a launch from.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;

use super::{Operation, Ranking, Signature, Signatures};
use crate::Result;
use crate::kernels::coverage::LaunchKey;
use crate::kernels::launches::LaunchIndex;
use crate::kernels::lines::{LinesReport, Verdict};
use crate::kernels::logs::Logs;
use crate::run::LaunchRow;

/// What each launch is a launch of, and how long it took.
pub struct TimedLaunches {
    each: HashMap<LaunchKey, Timed>,
    /// They are the line report's, and so only those with line figures.
    have_lines: bool,
}

struct Timed {
    signature: Arc<Signature>,
    /// `None` where the index has it.
    cycles: Option<Cycles>,
    verdict: Option<&'static str>,
}

/// The one with the most time comes first.
pub struct OperationList {
    pub rows: Vec<OperationRow>,
    pub have_lines: bool,
    /// The number of launches that belong to no row.
    pub left_out: usize,
    /// The key is a launch's number.
    row_of: HashMap<usize, usize>,
}

#[derive(Clone, Serialize, TS)]
pub struct OperationRow {
    operation: Operation,
    /// The numbers of its first launch, and of its slowest.
    pub launch: usize,
    pub slowest_launch: usize,
    /// They are described as the text does.
    tensors: String,
    mean: Cycles,
    has_race: bool,
}

impl TimedLaunches {
    pub fn new(logs: &Logs, index: &LaunchIndex) -> Result<Self> {
        let have_lines = index.launches.iter().any(|launch| launch.has_lines);
        if !have_lines {
            let mut signatures = Signatures::new(&logs.folder);
            let each = logs.launches.iter().enumerate().map(|(record, launch)| {
                let signature = Arc::new(signatures.of(launch));
                (LaunchKey::Record(record), Timed { signature, cycles: None, verdict: None })
            });
            return Ok(Self { each: each.collect(), have_lines });
        }
        let report = LinesReport::new(logs, None)?;
        let each = report.programs.iter().map(|program| {
            let signature = report.signatures[&program.key].clone();
            let verdict = program.verdict.as_ref().map(Verdict::brief);
            (program.key, Timed { signature, cycles: Some(program.duration), verdict })
        });
        Ok(Self { each: each.collect(), have_lines })
    }

    /// `launches` are some of the index's, in dispatch order. In a log without lines, one that
    /// `ttlc` did not make goes by its name.
    pub fn rank(&self, index: &LaunchIndex, launches: &[&LaunchRow]) -> OperationList {
        let mut ranking = Ranking::default();
        let mut members: HashMap<LaunchKey, Vec<(Cycles, &LaunchRow)>> = HashMap::default();
        for &launch in launches {
            let key = index.launches[launch.launch - 1].key();
            let timed = self.each.get(&key);
            let by_name = || {
                let name = launch.name.as_deref().filter(|_| !self.have_lines)?.to_owned();
                Some(Signature { name, ..Signature::default() })
            };
            let signature = timed.map(|it| Signature::clone(&it.signature)).or_else(by_name);
            let cycles = timed.and_then(|it| it.cycles).or(launch.cycles);
            let Some((signature, cycles)) = signature.zip(cycles) else { continue };
            let operation = ranking.add(key, signature, cycles);
            operation.verdict = operation.verdict.or(timed.and_then(|it| it.verdict));
            members.entry(operation.first).or_default().push((cycles, launch));
        }
        let (mut rows, mut row_of) = (Vec::new(), HashMap::default());
        for operation in ranking.finish() {
            let own = &members[&operation.first];
            row_of.extend(own.iter().map(|(_, launch)| (launch.launch, rows.len())));
            let slowest = own.iter().find(|(cycles, _)| *cycles == operation.max);
            rows.push(OperationRow {
                launch: own[0].1.launch,
                slowest_launch: slowest.unwrap_or(&own[0]).1.launch,
                tensors: operation.signature.describe_tensors(),
                mean: operation.mean(),
                has_race: own.iter().any(|(_, launch)| launch.has_race),
                operation,
            });
        }
        let left_out = launches.len() - row_of.len();
        OperationList { rows, have_lines: self.have_lines, left_out, row_of }
    }
}

impl OperationList {
    /// Finds the row that the launch with this number belongs to.
    pub fn position_of(&self, launch: usize) -> Option<usize> {
        self.row_of.get(&launch).copied()
    }
}
