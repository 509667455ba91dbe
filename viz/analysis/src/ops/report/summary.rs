//! Device time by groups of ops: the stacked summary, and the ranking.

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;

use super::{Category, GroupBy, Op, Options, percent, sum};
use crate::ops::{OpKind, Tensor};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Group {
    /// The op code, or the category's name.
    pub name: String,
    /// Of input 0, when grouped by memory: `dram_interleaved`, `height_sharded`.
    pub memory: Option<String>,
    /// Where the chips are kept apart.
    pub device: Option<u32>,
    pub category: Category,
    pub count: usize,
    pub device_time_us: Option<f64>,
    /// Of all device time, or of its chip's.
    pub percent: Option<f64>,
    /// Weighted by time, over the ops that have one.
    pub dram_percent: Option<f64>,
    pub flops_percent: Option<Spread>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct Spread {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// The sample's standard deviation; one op has none.
    pub deviation: Option<f64>,
    /// By device time.
    pub weighted_mean: f64,
}

impl Spread {
    pub(crate) fn of(ops: &[&Op], figure: fn(&Op) -> Option<f64>) -> Option<Self> {
        let points = Vec::from_iter(ops.iter().filter_map(|op| figure(op).zip(op.device_time_us)));
        let values = || points.iter().map(|(value, _)| *value);
        let count = points.len() as f64;
        let mean = values().sum::<f64>() / count;
        let squares: f64 = values().map(|value| (value - mean).powi(2)).sum();
        let weighted: f64 = points.iter().map(|(value, time)| value * time).sum();
        Some(Self {
            min: values().reduce(f64::min)?,
            max: values().reduce(f64::max)?,
            mean,
            deviation: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()),
            weighted_mean: weighted / points.iter().map(|(_, time)| time).sum::<f64>(),
        })
    }
}

impl Group {
    /// `Matmul (in0:dram_interleaved)`.
    pub fn label(&self, raw_op_code: bool) -> String {
        let name =
            if raw_op_code { &self.name } else { ttl_formats::ops_csv::short_name(&self.name) };
        match &self.memory {
            Some(memory) => format!("{name} (in0:{memory})"),
            None => name.to_owned(),
        }
    }
}

/// The ops that share a key, in the order in which the keys first come.
pub(crate) fn partition<T: Copy, K: std::hash::Hash + Eq + Clone>(
    ops: impl Iterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut places: HashMap<K, usize> = HashMap::default();
    let mut parts: Vec<(K, Vec<T>)> = Vec::new();
    for op in ops {
        let place = *places.entry(key(op)).or_insert_with_key(|key| {
            parts.push((key.clone(), Vec::new()));
            parts.len() - 1
        });
        parts[place].1.push(op);
    }
    parts
}

pub(crate) fn total_time(ops: &[&Op]) -> Option<f64> {
    sum(ops.iter().map(|op| op.device_time_us))
}

/// By chip where they are kept apart, and then the longest first.
pub(super) fn groups(ops: &[Op], options: &Options) -> Vec<Group> {
    let chip = |op: &Op| op.device.filter(|_| options.no_merge_devices);
    let chips = partition(ops.iter().filter(|op| op.kind != OpKind::Signpost), chip);
    let mut groups = Vec::new();
    for (device, ops) in chips {
        let whole = total_time(&ops);
        let parts = partition(ops.into_iter(), |op| {
            let category = op.category.unwrap_or(Category::Other);
            let name = op.op_code.split(' ').next().unwrap_or_default();
            match options.group_by {
                GroupBy::Category => (category, category.name(), None),
                GroupBy::Op => (category, name, None),
                GroupBy::Memory => (category, name, op.inputs.first().and_then(memory_words)),
            }
        });
        groups.extend(parts.into_iter().map(|((category, name, memory), ops)| Group {
            name: name.to_owned(),
            memory: memory.map(str::to_ascii_lowercase),
            device,
            category,
            count: ops.len(),
            device_time_us: total_time(&ops),
            percent: percent(total_time(&ops), whole),
            dram_percent: Spread::of(&ops, |op| op.dram_percent).map(|spread| spread.weighted_mean),
            flops_percent: Spread::of(&ops, |op| op.flops_percent),
        }));
    }
    let time = |group: &Group| group.device_time_us.unwrap_or(-1.0);
    groups.sort_by(|a, b| a.device.cmp(&b.device).then(time(b).total_cmp(&time(a))));
    groups
}

/// The last two words of a tensor's memory, by which tt-perf-report names its groups.
fn memory_words(tensor: &Tensor) -> Option<&str> {
    let placement = tensor.placement()?;
    Some(placement.rmatch_indices('_').nth(1).map_or(placement, |(at, _)| &placement[at + 1..]))
}

/// Ops with the same name, tensors, cores and fidelity: one op of a model, in every layer.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Alike {
    /// The slowest of them.
    pub id: u64,
    pub count: usize,
    pub device_time_us: f64,
    pub kernel_percent: Option<f64>,
}

/// `ranked` has the slowest op first, and so has the result.
pub(super) fn fold_alike(ranked: &[&Op]) -> Vec<Alike> {
    let whole = total_time(ranked);
    let parts = partition(ranked.iter().copied(), Op::likeness);
    let alike = parts.into_iter().map(|(_, ops)| Alike {
        id: ops[0].id,
        count: ops.len(),
        device_time_us: total_time(&ops).unwrap_or_default(),
        kernel_percent: percent(total_time(&ops), whole),
    });
    alike.collect()
}
