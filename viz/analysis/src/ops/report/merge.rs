//! Joins the rows that one op left on several chips.

use std::collections::{BTreeMap, VecDeque};

use super::timing::Timed;
use crate::ops::OpKind;
use crate::warning::{Examples, Warning, WarningKind};

/// One op, with a row for each of its chips in their order.
pub(super) struct Merged<'a> {
    pub members: Vec<Timed<'a>>,
    /// The row that stands for the op.
    pub shown: Timed<'a>,
}

impl<'a> Merged<'a> {
    pub fn alone(timed: Timed<'a>) -> Self {
        Self { members: vec![timed], shown: timed }
    }

    /// An op is as slow as its slowest chip. In a collective, though, the chips that come early
    /// wait for the last, so the longest time would count that wait: it takes the mean.
    fn of(members: Vec<Timed<'a>>) -> Self {
        let mut shown = members[0];
        let collectives = ["AllGather", "ReduceScatter", "AllReduce"];
        if members.len() > 1 && collectives.iter().any(|name| shown.row.op_code.contains(name)) {
            let times = Vec::from_iter(members.iter().filter_map(|member| member.kernel_ns));
            if !times.is_empty() {
                shown.kernel_ns = Some(times.iter().sum::<f64>() / times.len() as f64);
                shown.fault = None;
            }
        } else {
            for member in &members {
                if member.kernel_ns > shown.kernel_ns {
                    shown = *member;
                }
            }
        }
        // Any gap beyond the shortest is a wait for another chip, not for the host.
        shown.gap_ns = members.iter().filter_map(|member| member.gap_ns).reduce(f64::min);
        Self { members, shown }
    }
}

/// The chips run the same ops in the same order, so each chip's next row joins the first chip's
/// if it has the same op code. An op stands where its earliest row did.
pub(super) fn merge<'a>(rows: &[Timed<'a>], warnings: &mut Vec<Warning>) -> Vec<Merged<'a>> {
    let mut queues: BTreeMap<u32, VecDeque<usize>> = BTreeMap::new();
    let mut placed = Vec::with_capacity(rows.len());
    for (place, timed) in rows.iter().enumerate() {
        match timed.row.device.filter(|_| timed.row.kind == OpKind::Device) {
            Some(chip) => queues.entry(chip).or_default().push_back(place),
            None => placed.push((place, Merged::alone(*timed))),
        }
    }
    let chips = queues.len();
    let mut partial = Examples::default();
    while let Some(&leader) = queues.values().find_map(VecDeque::front) {
        let op_code = &rows[leader].row.op_code;
        let take = |queue: &mut VecDeque<usize>| {
            queue.pop_front_if(|at| rows[*at].row.op_code == *op_code)
        };
        let places = Vec::from_iter(queues.values_mut().filter_map(take));
        let merged = Merged::of(places.iter().map(|&place| rows[place]).collect());
        if places.len() < chips {
            partial.add(|| format!("ID {} on {}", merged.shown.row.id, places.len()));
        }
        placed.push((places.into_iter().min().unwrap_or(leader), merged));
        queues.retain(|_, queue| !queue.is_empty());
    }
    warnings.extend(partial.warning(WarningKind::UnevenChips, |count, list| {
        format!(
            "{} did not run on all {chips} chips ({list}), so their neighbours of the same name \
             may be paired wrongly; --no-merge-devices keeps the chips apart",
            crate::text::plural(count, "op")
        )
    }));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, merged)| merged).collect()
}
