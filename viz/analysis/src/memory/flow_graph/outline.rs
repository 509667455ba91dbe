//! The whole graph at a glance: its totals, its minimap, and where a search matches.

use std::collections::BTreeSet;

use serde::Serialize;
use ts_rs::TS;

use super::graph::Sum;
use super::{COLUMNS, Clock, GUTTER_LANES, OperationGraph, Role};
use crate::kernels::logs::Origin;
use crate::memory::link::Method;
use crate::memory::{OperationId, brief};

const SLOWEST: usize = 10;
const MINIMAP_BANDS: usize = 400;

#[derive(Debug, Serialize, TS)]
pub struct GraphOutline {
    pub origin: Origin,
    pub operations: usize,
    pub deallocations: usize,
    pub loads: usize,
    /// Each has the number of copies and the operations in one, from the outside in.
    pub largest_repeats: Vec<(usize, usize)>,
    pub clock: Clock,
    /// How operations were matched to the rows of the ops CSV, if they were.
    pub link: Option<Method>,
    pub total: Sum,
    pub critical: Sum,
    /// The operations whose time is unknown.
    pub untimed: usize,
    pub slowest: Vec<Timed>,

    pub rows: usize,
    pub columns: usize,
    pub gutter_lanes: usize,
    /// The keys of the copies that are open only because they hold the selected operation.
    pub opened: Vec<String>,
    pub first_shown: Option<OperationId>,
    /// The row and column of the selected operation.
    pub selected: Option<(usize, usize)>,
    /// The row of the first operation that touches what is followed.
    pub followed_row: Option<usize>,
    pub rows_per_band: usize,
    pub minimap: Vec<Band>,
}

#[derive(Debug, Serialize, TS)]
pub struct Timed {
    pub id: OperationId,
    pub name: String,
    pub time: Sum,
}

/// Some rows of the minimap.
#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Band {
    /// Each column with nodes has the time of the slowest operation in them, or 0.
    pub slowest: [Option<f32>; COLUMNS],
    pub followed: bool,
    pub failed: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct Matches {
    pub count: usize,
    /// Counted from 1, if the selected operation is one.
    pub position: Option<usize>,
    /// Beside the selected operation. The ends are joined.
    pub next: Option<OperationId>,
    pub previous: Option<OperationId>,
    /// Those of the minimap that hold one.
    pub bands: Vec<usize>,
    /// Why the text is no regular expression, as it often is not while it is being typed.
    pub fault: Option<String>,
}

impl OperationGraph {
    fn rows_per_band(&self) -> usize {
        self.picture.rows.div_ceil(MINIMAP_BANDS).max(1)
    }

    pub fn outline(&self) -> GraphOutline {
        let Self { flow, timing, picture, .. } = self;
        let operations = self.operations();
        let rows_per_band = self.rows_per_band();
        let mut minimap = vec![Band::default(); picture.rows.div_ceil(rows_per_band)];
        for node in &picture.nodes {
            let band = &mut minimap[node.row / rows_per_band];
            let slowest = band.slowest[node.column].get_or_insert(0.0);
            *slowest = slowest.max(timing.longest(node.steps.clone()).unwrap_or(0.0) as f32);
            band.followed |= node.steps.clone().any(|step| self.is_followed(step));
            band.failed |= operations[node.steps.clone()].iter().any(|operation| operation.failed);
        }
        let timed = |step: usize| Timed {
            id: operations[step].id,
            name: brief::name(&operations[step].name),
            time: self.sum(step..step + 1),
        };
        let with_role = |role| flow.roles.iter().filter(|&&other| other == role).count();
        let selected = self.selected().and_then(|step| picture.node_of[step]);
        let followed = (0..operations.len()).find(|&step| self.is_followed(step));
        GraphOutline {
            origin: (self.device.as_ref().filter(|_| timing.clock == Clock::Device))
                .map_or(self.report.source.origin, |(device, _)| device.origin),
            operations: operations.len(),
            deallocations: with_role(Role::Deallocation),
            loads: with_role(Role::Load),
            largest_repeats: flow.largest_repeats(),
            clock: timing.clock,
            link: self.device.as_ref().map(|&(_, method)| method),
            total: self.sum(0..operations.len()),
            critical: self.sum(timing.critical.iter().copied()),
            untimed: timing.lacking.iter().filter(|&&lacks| lacks).count(),
            slowest: timing.slowest(SLOWEST).into_iter().map(timed).collect(),
            rows: picture.rows,
            columns: COLUMNS,
            gutter_lanes: GUTTER_LANES,
            opened: picture.revealed.clone(),
            first_shown: picture
                .node_of
                .iter()
                .position(Option::is_some)
                .map(|at| operations[at].id),
            selected: selected.map(|at| (picture.nodes[at].row, picture.nodes[at].column)),
            followed_row: followed.map(|step| picture.row_near(step)),
            rows_per_band,
            minimap,
        }
    }

    pub fn matches(&self) -> Matches {
        let (found, fault) = self.found().map_or_else(|f| (Vec::new(), Some(f)), |f| (f, None));
        let selected = self.selected();
        let id = |step: Option<&usize>| step.map(|&step| self.operations()[step].id);
        let band = |&step: &usize| self.picture.row_near(step) / self.rows_per_band();
        let bands = BTreeSet::from_iter(found.iter().map(band));
        Matches {
            count: found.len(),
            position: selected.and_then(|step| found.binary_search(&step).ok()).map(|at| at + 1),
            next: id(found.iter().find(|&&step| Some(step) > selected).or(found.first())),
            previous: id(found.iter().rfind(|&&step| Some(step) < selected).or(found.last())),
            bands: bands.into_iter().collect(),
            fault,
        }
    }
}
