//! Decides which operations get a node of their own.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::layout::{self, Wire};
use super::repeats::Repeat;
use super::{Flow, Role};
use crate::memory::{MemoryReport, Operation, OperationId};

/// A repeat of fewer operations is no layer, and opens as a whole.
const SHORTEST_LAYER: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Folding {
    pub hide_deallocations: bool,
    pub collapse_loads: bool,
    pub fold_repeats: bool,
    /// The [`Fold::key`]s to open and to shut. Of the others, only a layer's first copy is open.
    pub open: BTreeSet<String>,
    pub shut: BTreeSet<String>,
    /// A step that gets a node, whatever would hide it.
    pub reveal: Option<usize>,
}

/// Some neighbouring copies of a repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Fold {
    /// Names the first of them.
    pub key: String,
    /// Copies are counted from 1.
    pub first_copy: usize,
    pub last_copy: usize,
    pub copies: usize,
    /// The operations in one copy, without deallocations and loads.
    pub period: usize,
    pub first: OperationId,
    pub last: OperationId,
    /// How many open copies lie around it.
    pub depth: usize,
}

/// An operation, or folded ones.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub steps: Range<usize>,
    pub fold: Option<Fold>,
    pub row: usize,
    pub column: usize,
    /// The tensors that it takes from collapsed loads, and those that no operation wrote.
    pub loads: usize,
    pub outside: usize,
    /// The writers of inputs that have no wire, being too far away or before the range.
    pub far_writers: Vec<OperationId>,
    pub has_far_readers: bool,
}

#[derive(Debug, Default)]
pub struct Picture {
    /// They come in the order of their steps.
    pub nodes: Vec<Node>,
    pub wires: Vec<Wire>,
    /// Each open copy, with its nodes. They have rows of their own.
    pub open: Vec<(Fold, Range<usize>)>,
    /// The keys of those that are open only to reveal a step.
    pub revealed: Vec<String>,
    pub rows: usize,
    /// Each step has one, unless it is hidden.
    pub node_of: Vec<Option<usize>>,
}

struct Folder<'a> {
    flow: &'a Flow,
    folding: &'a Folding,
    operations: &'a [Operation],
    picture: Picture,
}

impl Picture {
    pub fn new(report: &MemoryReport, flow: &Flow, folding: &Folding) -> Self {
        let operations = flow.operations(report);
        let mut folder = Folder { flow, folding, operations, picture: Self::default() };
        let repeats = if folding.fold_repeats { &flow.repeats[..] } else { &[] };
        folder.add(0..operations.len(), repeats, 0, 0);
        let mut picture = folder.picture;
        picture.node_of = vec![None; operations.len()];
        for (index, node) in picture.nodes.iter().enumerate() {
            let shown = node.steps.clone().filter(|&step| folding.shows(flow, step));
            shown.for_each(|step| picture.node_of[step] = Some(index));
        }
        layout::arrange(&mut picture, flow);
        picture
    }

    /// Where a step is, or would be if it were not hidden.
    pub fn row_near(&self, step: usize) -> usize {
        let next = self.nodes.partition_point(|node| node.steps.end <= step);
        self.nodes.get(next).or(self.nodes.last()).map_or(0, |node| node.row)
    }

    /// The rows of some neighbouring nodes.
    pub fn rows_of(&self, nodes: Range<usize>) -> Range<usize> {
        let rows = || self.nodes[nodes.clone()].iter().map(|node| node.row);
        rows().min().unwrap_or(0)..rows().max().map_or(0, |last| last + 1)
    }
}

impl Folding {
    fn shows(&self, flow: &Flow, step: usize) -> bool {
        self.reveal == Some(step)
            || match flow.roles[step] {
                Role::Work => true,
                Role::Deallocation => !self.hide_deallocations,
                Role::Load => !self.collapse_loads,
            }
    }
}

impl Folder<'_> {
    /// `repeats` count the flow's work from `base`.
    fn add(&mut self, steps: Range<usize>, repeats: &[Repeat], base: usize, depth: usize) {
        let mut next = steps.start;
        for repeat in repeats {
            let start = base + repeat.start;
            self.add_plain(next..self.edge(start).max(next));
            let is_layer = repeat.period >= SHORTEST_LAYER;
            let together = if is_layer { 1 } else { repeat.copies };
            let mut after_shut = false;
            for copy in (0..repeat.copies).step_by(together) {
                let work = start + copy * repeat.period;
                let own = self.edge(work)..self.edge(work + together * repeat.period);
                let (first, last) =
                    (self.operations[own.start].id, self.operations[own.end - 1].id);
                let fold = Fold {
                    key: format!("{first}-{last}"),
                    first_copy: copy + 1,
                    last_copy: copy + together,
                    copies: repeat.copies,
                    period: repeat.period,
                    first,
                    last,
                    depth,
                };
                let mut is_open = self.folding.open.contains(&fold.key)
                    || (is_layer && copy == 0 && !self.folding.shut.contains(&fold.key));
                if !is_open && self.folding.reveal.is_some_and(|step| own.contains(&step)) {
                    is_open = true;
                    self.picture.revealed.push(fold.key.clone());
                }
                next = own.end;
                if is_open {
                    let before = self.picture.nodes.len();
                    self.add(own, &repeat.inner, work, depth + 1);
                    self.picture.open.push((fold, before..self.picture.nodes.len()));
                } else {
                    self.add_shut(own, fold, after_shut);
                }
                after_shut = !is_open;
            }
        }
        self.add_plain(next..steps.end);
    }

    /// The step at which a piece of work begins. Loads go with the work after them, and
    /// deallocations with the work before.
    fn edge(&self, work: usize) -> usize {
        let end = self.flow.work.get(work).copied().unwrap_or(self.operations.len());
        let loads = (0..end).rev().take_while(|&step| self.flow.roles[step] != Role::Work);
        loads.filter(|&step| self.flow.roles[step] == Role::Load).last().unwrap_or(end)
    }

    fn add_plain(&mut self, steps: Range<usize>) {
        let shown = steps.filter(|&step| self.folding.shows(self.flow, step));
        let node = |step| Node { steps: step..step + 1, ..Node::default() };
        self.picture.nodes.extend(shown.map(node));
    }

    fn add_shut(&mut self, own: Range<usize>, fold: Fold, joins_last: bool) {
        match self.picture.nodes.last_mut().filter(|_| joins_last) {
            Some(Node { steps, fold: Some(last), .. }) => {
                (steps.end, last.last_copy, last.last) = (own.end, fold.last_copy, fold.last);
            }
            _ => self.picture.nodes.push(Node { steps: own, fold: Some(fold), ..Node::default() }),
        }
    }
}
