//! How the chips of a mesh differ, which an op's one time hides.

use std::collections::BTreeMap;

use itertools::Itertools;
use itertools::MinMaxResult::MinMax;
use serde::Serialize;

use super::merge::{Merged, is_collective};
use super::{Op, sum};
use crate::listing::partition;
use crate::ops::OpKind;
use crate::ops::figures::time;
use crate::text::{self, plural};
use crate::warning::{Examples, Warning, WarningKind};

/// Chips that do the same work stay within this factor and margin of each other.
const FACTOR: f64 = 1.2;
const MARGIN_NS: f64 = 2000.0;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct ChipTime {
    pub device: u32,
    pub device_time_us: Option<f64>,
}

/// Ops that are alike, and take longer on some chips than on others.
#[derive(Clone, Debug, Serialize)]
pub struct UnevenOp {
    /// The one whose chips differ most. `chips` has its times.
    pub id: u64,
    pub name: String,
    pub count: usize,
    pub chips: Vec<ChipTime>,
    /// The slowest chip's time less the mean, over all of them: what an even split would save at best.
    pub excess_us: f64,
}

/// How the times of one op differ between its chips.
#[derive(Clone, Debug)]
pub struct ChipSpread {
    pub chips: Vec<ChipTime>,
    /// The slowest chip's time less the quickest's.
    pub range_us: f64,
    /// What an even split would save at best, if they differ by more than chance. A collective has
    /// none, since its early chips only wait.
    pub excess_us: Option<f64>,
    is_collective: bool,
}

impl ChipSpread {
    /// `None` unless it has a time on several chips.
    pub(super) fn of(op: &Merged<'_>) -> Option<Box<Self>> {
        let timed = || op.members.iter().filter_map(|member| member.kernel_ns);
        let MinMax(least, most) = timed().minmax() else { return None };
        let is_collective = is_collective(op.shown.row);
        let differs = most > FACTOR * least + MARGIN_NS && !is_collective;
        let mean = timed().sum::<f64>() / timed().count() as f64;
        Some(Box::new(Self {
            chips: times([op]),
            range_us: (most - least) / 1000.0,
            excess_us: differs.then_some((most - mean) / 1000.0),
            is_collective,
        }))
    }

    /// What the difference means.
    pub(in crate::ops) fn verdict(&self) -> String {
        let range = time(self.range_us);
        match self.excess_us {
            Some(excess) => format!(
                "It takes {}. An even split would save {} at best.",
                in_words(&self.chips),
                time(excess)
            ),
            None if self.is_collective => format!(
                "They differ by {range}. Chips that come early wait for the last, so the op counts \
                 with their mean."
            ),
            None => format!("They differ by {range}, so the work is split evenly."),
        }
    }
}

/// The sum of each chip's own rows.
pub(super) fn times<'a>(ops: impl IntoIterator<Item = &'a Merged<'a>>) -> Vec<ChipTime> {
    let mut chips = BTreeMap::new();
    for member in ops.into_iter().flat_map(|op| &op.members) {
        if let Some(chip) = member.row.device.filter(|_| member.row.kind == OpKind::Device) {
            let ns = chips.entry(chip).or_insert(None);
            *ns = sum([*ns, member.kernel_ns]);
        }
    }
    let of_chip = |(device, ns): (_, Option<f64>)| ChipTime {
        device,
        device_time_us: ns.map(|ns| ns / 1000.0),
    };
    chips.into_iter().map(of_chip).collect()
}

/// The largest excess comes first.
pub(super) fn uneven(ops: &[Op]) -> Vec<UnevenOp> {
    let excess_us = |at: usize| Some((at, ops[at].chip_spread.as_ref()?.excess_us?));
    let alike = partition((0..ops.len()).filter_map(excess_us), |(at, _)| ops[at].likeness());
    let sets = alike.into_iter().filter_map(|(_, set)| {
        let &(at, _) = set.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(UnevenOp {
            id: ops[at].id,
            name: ops[at].label(false),
            count: set.len(),
            chips: ops[at].chip_spread.as_ref()?.chips.clone(),
            excess_us: set.iter().map(|(_, excess)| excess).sum(),
        })
    });
    sets.sorted_by(|a, b| b.excess_us.total_cmp(&a.excess_us)).collect()
}

/// `1.00 ms on chips 0 and 1, 2.00 ms on chips 2 and 3`: the chips, parted at their widest step.
pub(super) fn in_words(chips: &[ChipTime]) -> String {
    let timed = chips.iter().filter_map(|chip| Some((chip.device_time_us?, chip.device)));
    let by_time = Vec::from_iter(timed.sorted_by(|a, b| a.0.total_cmp(&b.0)));
    let steps = by_time.windows(2).map(|pair| pair[1].0 - pair[0].0);
    let (quick, slow) =
        by_time.split_at(steps.position_max_by(f64::total_cmp).map_or(0, |at| at + 1));
    let side = |chips: &[(f64, u32)]| {
        let span =
            [chips.first()?, chips.last()?].map(|chip| time(chip.0)).iter().dedup().join(" to ");
        let ids = Vec::from_iter(chips.iter().map(|chip| chip.1).sorted());
        let noun = if ids.len() == 1 { "chip" } else { "chips" };
        Some(format!("{span} on {noun} {}", text::list(&ids, 8)))
    };
    [quick, slow].into_iter().filter_map(side).join(", but ")
}

/// A warning of the ops that lack a row on some of so many chips.
pub(super) fn partial(merged: &[Merged<'_>], chips: usize, by_call_count: bool) -> Option<Warning> {
    let mut partial = Examples::default();
    for op in merged.iter().filter(|op| op.shown.row.kind == OpKind::Device) {
        if op.members.len() < chips && op.shown.row.device.is_some() {
            partial.add(|| format!("ID {} on {}", op.shown.row.id, op.members.len()));
        }
    }
    let effect = match by_call_count {
        true => "so the device time adds up ops that may have run side by side",
        false => "so their neighbours of the same name may be paired wrongly",
    };
    partial.warning(WarningKind::UnevenChips, |count, list| {
        format!(
            "{} did not run on all {chips} chips ({list}), {effect}; --no-merge-devices keeps the \
             chips apart",
            plural(count, "op")
        )
    })
}
