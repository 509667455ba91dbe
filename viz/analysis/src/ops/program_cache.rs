//! How often each op built a program, and whether its repeats found that in the cache.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::Serialize;

use super::Text;
use super::report::{Op, OpsReport};

#[derive(Debug)]
pub struct ProgramCache {
    pub total: CacheCounts,
    /// Those with the most misses come first, and then those with the most repeats.
    pub op_codes: Vec<(Text, CacheCounts)>,
}

#[derive(Debug, Default, Serialize)]
pub struct CacheCounts {
    pub calls: usize,
    pub programs: usize,
    /// The calls of a program after its first. The three that follow make it up.
    pub repeat_calls: usize,
    pub repeat_hits: usize,
    pub repeat_misses: usize,
    pub repeat_unrecorded: usize,
    pub first_repeat_miss_perf_id: Option<u64>,
    pub first_repeat_miss_operation_id: Option<u64>,
}

impl CacheCounts {
    fn add(&mut self, op: &Op, is_first: bool) {
        self.calls += 1;
        if is_first {
            self.programs += 1;
            return;
        }
        self.repeat_calls += 1;
        match op.row.cache_hit {
            Some(true) => self.repeat_hits += 1,
            // A replay repeats the cells of its capture, and builds nothing.
            Some(false) if op.row.replay.is_none() => {
                if self.repeat_misses == 0 {
                    self.first_repeat_miss_perf_id = Some(op.id);
                    self.first_repeat_miss_operation_id = op.operation.as_ref().map(|its| its.id);
                }
                self.repeat_misses += 1;
            }
            _ => self.repeat_unrecorded += 1,
        }
    }

    /// Only the repeats whose outcome is known count.
    pub fn hit_percent(&self) -> Option<f64> {
        let known = self.repeat_hits + self.repeat_misses;
        (known > 0).then(|| 100.0 * self.repeat_hits as f64 / known as f64)
    }
}

impl ProgramCache {
    /// Counts the ops that have a program hash. The report should be of the whole run.
    pub fn new(report: &OpsReport) -> Self {
        let (mut seen, mut total) = (HashSet::default(), CacheCounts::default());
        let mut codes = BTreeMap::<Text, CacheCounts>::new();
        for op in &report.ops {
            let Some(hash) = &op.row.program_hash else { continue };
            let is_first = seen.insert(hash);
            total.add(op, is_first);
            codes.entry(op.op_code.clone()).or_default().add(op, is_first);
        }
        let mut op_codes = Vec::from_iter(codes);
        op_codes.sort_by_key(|(_, counts)| Reverse((counts.repeat_misses, counts.repeat_calls)));
        Self { total, op_codes }
    }
}
