//! A launch's traffic by tensor.

use std::collections::BTreeSet;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;
use ttl_formats::insight::{Accesses, Insight, TensorUse};
use ttl_formats::launch::Tensor;

use super::{OtherEnd, Thread};

/// What one site read from a tensor and wrote to it, and on how many nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moved {
    pub tensor: usize,
    pub bytes: [Bytes; 2],
    pub nodes: u64,
}

/// Summed over chips.
#[derive(Debug, Serialize, TS)]
pub struct TensorTraffic {
    pub name: String,
    pub shape: Vec<u64>,
    pub dtype: String,
    pub memory: TensorMemory,
    pub bytes: Option<Bytes>,
    pub read_bytes: Bytes,
    pub written_bytes: Bytes,
    /// The same with each page counted once. Only the emulator knows these.
    pub distinct_read_bytes: Option<Bytes>,
    pub distinct_written_bytes: Option<Bytes>,
    /// From probes, these are lower bounds.
    pub reading_nodes: u64,
    pub writing_nodes: u64,
    pub read_by: Vec<OtherEnd>,
    pub written_by: Vec<OtherEnd>,
    #[serde(skip)]
    pub(super) quoted_name: String,
    #[serde(skip)]
    pub(super) is_tiled: bool,
    #[serde(skip)]
    pub(super) seen: Option<TensorUse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TensorMemory {
    Dram,
    L1,
}

impl TensorTraffic {
    /// What its subscripts count.
    pub(super) fn unit(&self) -> &'static str {
        if self.is_tiled { "tile" } else { "element" }
    }

    /// How often a node reads each of its pages, for an input. A lone node's share is known
    /// without the emulator.
    pub(super) fn read_again(&self) -> Option<f64> {
        let alone = (self.reading_nodes == 1).then(|| self.needed()[0]);
        let once = self.seen.as_ref().map(|seen| seen.reads.distinct_by_node).or(alone)?;
        (self.written_bytes.0 == 0).then(|| self.read_bytes.0 as f64 / once.0.max(1) as f64)
    }

    /// How many times what is needed it reads, and writes, where that is more than once.
    pub(super) fn repeats(&self) -> [Option<f64>; 2] {
        let (moved, needed) = ([self.read_bytes, self.written_bytes], self.needed());
        [0, 1].map(|at| Some(moved[at].0 as f64 / needed[at].0 as f64).filter(|&it| it >= 1.05))
    }

    /// The least that any arrangement of the work must read, and write.
    pub(super) fn needed(&self) -> [Bytes; 2] {
        let at_most_once = |moved: Bytes| self.bytes.map_or(moved, |size| size.min(moved));
        [
            self.distinct_read_bytes.unwrap_or_else(|| at_most_once(self.read_bytes)),
            self.distinct_written_bytes.unwrap_or_else(|| at_most_once(self.written_bytes)),
        ]
    }
}

/// Empty if the logs do not say which tensor each line copies, or not how often.
pub(super) fn traffic(
    (tensors, chips): (&[Tensor], u64),
    threads: &[Thread],
    insights: &[Insight],
) -> Vec<TensorTraffic> {
    let lines =
        || threads.iter().flat_map(|thread| thread.lines.iter().map(move |it| (thread, it)));
    let movers_complete =
        threads.iter().all(|thread| thread.complete || thread.thread.is_compute());
    if insights.is_empty() && !(movers_complete && lines().any(|(_, line)| !line.moved.is_empty()))
    {
        return Vec::new();
    }
    let row = |(index, tensor): (usize, &Tensor)| {
        let [reads, writes] = [0, 1].map(|access| {
            let (mut bytes, mut nodes, mut ends) = (Bytes(0), 0, BTreeSet::new());
            for (thread, line) in lines() {
                let own =
                    line.moved.iter().filter(|it| it.tensor == index && it.bytes[access].0 > 0);
                for moved in own {
                    (bytes, nodes) = (bytes + moved.bytes[access], moved.nodes.max(nodes));
                    ends.insert(OtherEnd { kernel: thread.kernel.clone(), line: line.line });
                }
            }
            (bytes, nodes, Vec::from_iter(ends))
        });
        let uses = insights.iter().flat_map(|it| &it.tensors).filter(|it| it.tensor == index);
        let seen = (!insights.is_empty()).then(|| uses.cloned().reduce(add).unwrap_or_default());
        let (read, written) = seen.as_ref().map(|seen| (seen.reads, seen.writes)).unzip();
        TensorTraffic {
            name: tensor.name.clone(),
            shape: tensor.shape.clone(),
            dtype: tensor.dtype.clone(),
            memory: if tensor.in_dram { TensorMemory::Dram } else { TensorMemory::L1 },
            bytes: tensor.bytes().map(|each| Bytes(each.0.saturating_mul(chips))),
            read_bytes: read.map_or(reads.0, |it| it.bytes),
            written_bytes: written.map_or(writes.0, |it| it.bytes),
            distinct_read_bytes: read.map(|it| it.distinct),
            distinct_written_bytes: written.map(|it| it.distinct),
            reading_nodes: read.map_or(reads.1, |it| it.nodes.into()),
            writing_nodes: written.map_or(writes.1, |it| it.nodes.into()),
            read_by: reads.2,
            written_by: writes.2,
            quoted_name: tensor.quoted_name(),
            is_tiled: tensor.tiled,
            seen,
        }
    };
    tensors.iter().enumerate().map(row).collect()
}

fn add(sum: TensorUse, chip: TensorUse) -> TensorUse {
    let both = |a: Accesses, b: Accesses| Accesses {
        bytes: a.bytes + b.bytes,
        distinct: a.distinct + b.distinct,
        distinct_by_node: a.distinct_by_node + b.distinct_by_node,
        nodes: a.nodes.saturating_add(b.nodes),
        same_along: a.same_along,
    };
    TensorUse {
        reads: both(sum.reads, chip.reads),
        writes: both(sum.writes, chip.writes),
        overwritten: sum.overwritten + chip.overwritten,
        ..sum
    }
}
