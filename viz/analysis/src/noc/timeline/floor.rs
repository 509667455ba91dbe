//! The chips of a timeline: where each is drawn, what its nodes are, and what a link can carry.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::noc::Timing;
use ttl_chip::{Arch, NodeKind};

use super::NodeId;
use super::format::CommonInfo;
use crate::warning::{Warning, WarningKind};

/// So that every link of every chip fits in one answer.
const MOST_NODES: usize = 32_768;
const CHIPS_A_ROW: usize = 4;

/// The nodes that a file names.
#[derive(Default)]
pub(super) struct Extent {
    chips: BTreeSet<u32>,
    last_chip: Option<u32>,
    width: u32,
    height: u32,
}

impl Extent {
    pub fn add(&mut self, node: NodeId) {
        if self.last_chip.replace(node.chip()) != Some(node.chip()) {
            self.chips.insert(node.chip());
        }
        self.width = self.width.max(node.x() + 1);
        self.height = self.height.max(node.y() + 1);
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Floor {
    pub arch: Option<Arch>,
    pub width: u32,
    pub height: u32,
    /// Row by row; empty if the floor plan is not known.
    pub nodes: Vec<NodeKind>,
    pub chips: Vec<ChipPlace>,
    /// The bytes a cycle that count as 100% of a link, in the model that made the timeline.
    pub link_capacity: f64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ChipPlace {
    pub id: u32,
    pub column: usize,
    pub row: usize,
}

impl Floor {
    /// The error is a clause that follows "but".
    pub(super) fn new(
        stated: &CommonInfo,
        listed: &BTreeMap<u32, Vec<i64>>,
        extent: &Extent,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, String> {
        let arch = stated.arch.as_deref().and_then(Arch::from_name);
        let plan = arch.map(Arch::chip);
        let usual = plan.map(|plan| (u32::from(plan.width), u32::from(plan.height)));
        let width = stated.num_cols.or(usual.map(|size| size.0)).unwrap_or(1).max(extent.width);
        let height = stated.num_rows.or(usual.map(|size| size.1)).unwrap_or(1).max(extent.height);
        let (width, height) = (width.max(1), height.max(1));
        let mut ids = BTreeSet::from_iter(listed.keys().chain(&extent.chips).copied());
        let last = ids.last().copied().unwrap_or(0);
        ids.insert(last);
        if NodeId::new(last, width - 1, height - 1).is_none()
            || ids.len() * (width * height) as usize > MOST_NODES
        {
            return Err(format!(
                "it has {} chips, up to number {last}, of {width} x {height} nodes; the most is \
                 {MOST_NODES} nodes, on chips below 1024 of 32 x 32",
                ids.len()
            ));
        }

        let link_capacity = match arch.and_then(|arch| Timing::of(arch).ok()) {
            Some(timing) if stated.is_ours() => timing.flit.0 as f64,
            // tt-npe counts from the rates that it has measured.
            _ if arch == Some(Arch::Blackhole) => 60.9,
            _ => 30.0,
        };
        let plan = plan.filter(|_| usual == Some((width, height)));
        if plan.is_none() {
            let name: String = stated.arch.iter().flat_map(|name| name.chars()).take(60).collect();
            let message = format!(
                "no known chip is `{name}` with {width} x {height} nodes; the nodes are drawn \
                 alike, and a link is taken to carry {link_capacity} bytes a cycle"
            );
            warnings.push(Warning::new(WarningKind::UnknownChip, message));
        }
        let nodes = plan.iter().flat_map(|plan| plan.nodes()).map(|(_, kind)| kind).collect();
        Ok(Self { arch, width, height, nodes, chips: places(&ids, listed), link_capacity })
    }

    /// Counts those of one NoC of one chip.
    pub(super) fn links_between_routers(&self) -> usize {
        2 * (self.width * self.height) as usize
    }
}

/// The column and the row of the chip with this index, where nothing says how the chips lie.
pub(crate) fn in_rows(index: usize) -> [usize; 2] {
    [index % CHIPS_A_ROW, index / CHIPS_A_ROW]
}

/// Chips lie as the file says, less its empty rows and columns, or in rows if any is in doubt.
fn places(ids: &BTreeSet<u32>, listed: &BTreeMap<u32, Vec<i64>>) -> Vec<ChipPlace> {
    let stated = |id: &u32| listed.get(id)?.first_chunk::<2>().copied();
    let distinct = BTreeSet::from_iter(ids.iter().filter_map(stated));
    let taken = [0, 1].map(|axis| BTreeSet::from_iter(distinct.iter().map(|at| at[axis])));
    let place = |(index, id): (usize, &u32)| {
        let [column, row] = match stated(id).filter(|_| distinct.len() == ids.len()) {
            Some(at) => [0, 1].map(|axis| taken[axis].range(..at[axis]).count()),
            None => in_rows(index),
        };
        ChipPlace { id: *id, column, row }
    };
    ids.iter().enumerate().map(place).collect()
}
