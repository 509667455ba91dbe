//! The tree of regions that a run's signposts mark.
//!
//! `mlp start` and `mlp end` enclose a region. A signpost without a partner begins one, which lasts
//! until the next such signpost, or the end of the region around it.

mod wording;

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use self::wording::{Verb, Wording};
use super::report::{Timed, percent};
use super::{OpKind, Row};

/// So many open signposts are searched for a partner whose name is only similar.
const MOST_SEARCHED: usize = 64;
/// Deeper regions are listed at this depth, so that no file makes the tree costly.
const DEEPEST: usize = 16;

/// Every stretch of one name within one parent.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Region {
    pub name: String,
    /// The names of the regions around it and its own, joined by `/`.
    pub path: String,
    pub depth: usize,
    /// Whether the report has any of its ops. If so the figures are of those, and else of all.
    pub selected: bool,
    /// How many of its stretches hold those ops.
    pub count: usize,
    pub device_ops: usize,
    /// This includes the regions within it.
    pub device_time_us: Option<f64>,
    /// Whether every device op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    /// Its share of the report's device time.
    pub percent: Option<f64>,
}

impl Region {
    /// Whether `--region` takes it under this name or path.
    pub fn is_called(&self, asked: &str) -> bool {
        self.name == asked || self.path == asked
    }
}

struct Node {
    name: String,
    path: String,
    /// The nodes from the outermost down to itself.
    lineage: Vec<usize>,
}

struct Stretch {
    node: usize,
    /// The rows between its signposts.
    rows: Range<usize>,
    is_paired: bool,
}

#[derive(Default)]
pub(super) struct Regions {
    nodes: Vec<Node>,
    /// They are in the order in which they begin.
    stretches: Vec<Stretch>,
    /// The rows of the signposts that only close a region.
    closing: BTreeSet<usize>,
}

impl Regions {
    pub fn new(rows: &[&Row]) -> Self {
        let signposts = rows.iter().enumerate().filter(|(_, row)| row.kind == OpKind::Signpost);
        let marks = Vec::from_iter(signposts.map(|(at, row)| (at, Wording::of(&row.op_code))));
        let ends = partners(&marks);
        let mut regions =
            Self { closing: ends.iter().flatten().copied().collect(), ..Self::default() };
        let mut known = HashMap::default();
        let mut open: Vec<usize> = Vec::new();
        for ((at, wording), end) in marks.iter().zip(ends) {
            let stretches = &mut regions.stretches;
            while open.pop_if(|&mut last| stretches[last].rows.end <= *at).is_some() {}
            let is_bare_end = wording.verb == Some(Verb::Closes) && wording.subject.is_empty();
            if regions.closing.contains(at) {
                continue;
            }
            if end.is_none()
                && let Some(last) = open.pop_if(|&mut last| !stretches[last].is_paired)
            {
                stretches[last].rows.end = *at;
            }
            if is_bare_end {
                regions.closing.insert(*at);
                continue;
            }
            let limit = open.last().map_or(rows.len(), |&last| stretches[last].rows.end);
            let parent = open[..open.len().min(DEEPEST)].last().map(|&last| stretches[last].node);
            // `warmup done` without a partner begins what comes after the warm-up.
            let name = match wording.verb {
                Some(Verb::Closes) => format!("after {}", rows[*at].op_code),
                _ => wording.title.clone(),
            };
            let nodes = &mut regions.nodes;
            let node = *known.entry((parent, name.clone())).or_insert_with(|| {
                let (path, lineage) = match parent.map(|parent: usize| &nodes[parent]) {
                    Some(parent) => (format!("{}/{name}", parent.path), &parent.lineage[..]),
                    None => (name.clone(), &[][..]),
                };
                let lineage = [lineage, &[nodes.len()]].concat();
                nodes.push(Node { name, path, lineage });
                nodes.len() - 1
            });
            open.push(stretches.len());
            stretches.push(Stretch {
                node,
                rows: at + 1..end.unwrap_or(limit),
                is_paired: end.is_some(),
            });
        }
        regions
    }

    pub fn is_closed_at(&self, row: usize) -> bool {
        self.closing.contains(&row)
    }

    /// The rows that were marked for measuring: those of the only outermost pair of signposts, or
    /// from the first plain `start` to the last `stop`.
    pub fn measured(&self) -> Option<Range<usize>> {
        let mut reached = 0;
        let outermost = Vec::from_iter(self.stretches.iter().filter(|stretch| {
            let is_outermost = stretch.is_paired && stretch.rows.end > reached;
            reached = if is_outermost { stretch.rows.end } else { reached };
            is_outermost
        }));
        let is_plain = |s: &&Stretch| Wording::of(&self.nodes[s.node].name).subject.is_empty();
        let span = outermost.first()?.rows.start..reached;
        (outermost.len() == 1 || outermost.iter().all(is_plain)).then_some(span)
    }

    /// The rows of the outermost region that holds `row`.
    pub fn around(&self, row: usize) -> Option<&Range<usize>> {
        self.stretches.iter().map(|stretch| &stretch.rows).find(|rows| rows.contains(&row))
    }

    /// The path and the rows of each stretch.
    pub fn stretches(&self) -> impl Iterator<Item = (&str, &Range<usize>)> {
        self.stretches.iter().map(|stretch| (&*self.nodes[stretch.node].path, &stretch.rows))
    }

    /// Each name once.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().map(|node| &*node.name).unique()
    }

    /// For each of so many rows, whether it lies in a region whose name and path `count`.
    pub fn cover(&self, rows: usize, count: impl Fn(&str, &str) -> bool) -> Vec<bool> {
        let (mut covered, mut reached) = (vec![false; rows], 0);
        for Stretch { node, rows, .. } in &self.stretches {
            if rows.end > reached && count(&self.nodes[*node].name, &self.nodes[*node].path) {
                covered[rows.start.max(reached)..rows.end].fill(true);
                reached = rows.end;
            }
        }
        covered
    }

    /// The tree with its times, each region before those within it. `all` are the run's ops and
    /// `selected` the report's, both in order.
    pub fn timed(&self, all: &[Timed<'_>], selected: &[Timed<'_>]) -> Vec<Region> {
        if self.nodes.is_empty() {
            return Vec::new();
        }
        let [all, selected] = [all, selected].map(RunningSums::new);
        let whole = selected.within(&(0..usize::MAX)).time_us();
        let mut sums = vec![[(0, Sums::default()); 2]; self.nodes.len()];
        for stretch in &self.stretches {
            for ((count, sums), ops) in sums[stretch.node].iter_mut().zip([&selected, &all]) {
                let more = ops.within(&stretch.rows);
                (*count, *sums) = (*count + usize::from(more.ops > 0), sums.plus(more));
            }
        }
        let in_order = self.nodes.iter().zip(sums).sorted_by_key(|(node, _)| &node.lineage);
        let region = |(node, [inside, anywhere]): (&Node, [(usize, Sums); 2])| {
            let selected = inside.0 > 0;
            let (count, sums) = if selected { inside } else { anywhere };
            Region {
                name: node.name.clone(),
                path: node.path.clone(),
                depth: node.lineage.len() - 1,
                selected,
                count,
                device_ops: sums.ops,
                device_time_us: sums.time_us(),
                complete: sums.timed == sums.ops,
                percent: percent(inside.1.time_us(), whole),
            }
        };
        in_order.map(region).collect()
    }
}

/// For each signpost, the row of the one that closes it.
fn partners(marks: &[(usize, Wording)]) -> Vec<Option<usize>> {
    let mut ends = vec![None; marks.len()];
    let mut open = BTreeSet::new();
    let mut by_subject: HashMap<&[String], Vec<usize>> = HashMap::default();
    for (at, (row, wording)) in marks.iter().enumerate() {
        let same = by_subject.entry(&wording.subject).or_default();
        if wording.verb != Some(Verb::Closes) {
            same.push(at);
            open.insert(at);
            continue;
        }
        // `Net finished` closes `Net module started`, and a plain `stop` whatever started last.
        let is_similar = |other: &usize| {
            let other = &marks[*other].1;
            other.verb == Some(Verb::Opens)
                && other.subject.iter().zip(&wording.subject).all(|(a, b)| a == b)
                && (wording.subject.is_empty() || !other.subject.is_empty())
        };
        let exact = std::iter::from_fn(|| same.pop()).find(|other| open.contains(other));
        let similar = || open.iter().rev().take(MOST_SEARCHED).copied().find(is_similar);
        if let Some(partner) = exact.or_else(similar) {
            open.remove(&partner);
            ends[partner] = Some(*row);
        }
    }
    ends
}

#[derive(Clone, Copy, Default)]
struct Sums {
    ops: usize,
    timed: usize,
    ns: f64,
}

impl Sums {
    fn plus(self, more: Self) -> Self {
        Self { ops: self.ops + more.ops, timed: self.timed + more.timed, ns: self.ns + more.ns }
    }

    fn time_us(self) -> Option<f64> {
        (self.timed > 0).then_some(self.ns / 1000.0)
    }
}

/// Each device op's row, with the sums up to and including it.
struct RunningSums(Vec<(usize, Sums)>);

impl RunningSums {
    fn new(ops: &[Timed<'_>]) -> Self {
        let mut sums = Sums::default();
        let add = |op: &Timed<'_>| {
            let timed = usize::from(op.kernel_ns.is_some());
            sums = sums.plus(Sums { ops: 1, timed, ns: op.kernel_ns.unwrap_or(0.0) });
            (op.place, sums)
        };
        Self(ops.iter().filter(|op| op.row.kind == OpKind::Device).map(add).collect())
    }

    fn within(&self, rows: &Range<usize>) -> Sums {
        let [from, to] = [rows.start, rows.end].map(|row| {
            let before = &self.0[..self.0.partition_point(|(place, _)| *place < row)];
            before.last().map(|(_, sums)| *sums).unwrap_or_default()
        });
        Sums { ops: to.ops - from.ops, timed: to.timed - from.timed, ns: to.ns - from.ns }
    }
}
