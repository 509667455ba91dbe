//! The Graph page: operations and the tensors between them, some rows at a time.

mod operation;
mod rows;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::flow_graph::{
    COLUMNS, Clock, Flow, Folding, GUTTER_LANES, Picture, Role, Timing,
};
use ttl_analysis::memory::link::Method;
use ttl_analysis::memory::on_device::OnDevice;
use ttl_analysis::memory::{MemoryReport, Operation, OperationId, TensorId};

use super::Area;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const SLOWEST: usize = 10;
const MINIMAP_BANDS: usize = 400;
const LONGEST_NAME: usize = 120;

/// What is shown. Each route takes all of it, and uses what it needs.
#[derive(Default, Deserialize, TS)]
#[serde(default)]
struct GraphQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    /// The device's, unless there is none.
    clock: Option<Clock>,
    hide_deallocations: bool,
    collapse_loads: bool,
    fold_repeats: bool,
    open: Vec<String>,
    shut: Vec<String>,
    /// The selected operation, which is never hidden.
    op: Option<OperationId>,
    search: Option<String>,
    regex: bool,
    /// Those that are followed.
    tensors: Vec<TensorId>,
    from_row: usize,
    to_row: usize,
}

#[derive(Serialize, TS)]
struct Outline {
    origin: Origin,
    operations: usize,
    deallocations: usize,
    loads: usize,
    /// From the outside in: the number of copies, and the operations in each.
    largest_repeats: Vec<(usize, usize)>,
    clock: Clock,
    /// How operations were matched to the rows of the ops CSV, if they were.
    link: Option<Method>,
    total: Sum,
    critical: Sum,
    /// The operations whose time is unknown.
    untimed: usize,
    slowest: Vec<Timed>,

    rows: usize,
    columns: usize,
    gutter_lanes: usize,
    /// The keys of the copies that are open only because they hold the selected operation.
    opened: Vec<String>,
    first_shown: Option<OperationId>,
    /// The row and column of the selected operation.
    selected: Option<(usize, usize)>,
    /// The row of the first operation that touches what is followed.
    followed_row: Option<usize>,
    rows_per_band: usize,
    minimap: Vec<Band>,
}

#[derive(Serialize, TS)]
struct Sum {
    operations: usize,
    micros: Option<f64>,
    /// Of the range's time.
    percent: Option<f64>,
    complete: bool,
}

#[derive(Serialize, TS)]
struct Timed {
    id: OperationId,
    name: String,
    time: Sum,
}

/// Some rows of the minimap.
#[derive(Clone, Default, Serialize, TS)]
struct Band {
    /// For each column with nodes: the time of the slowest operation in them, or 0.
    slowest: [Option<f32>; COLUMNS],
    followed: bool,
    failed: bool,
}

#[derive(Serialize, TS)]
struct Matches {
    count: usize,
    /// Counted from 1, if the selected operation is one.
    position: Option<usize>,
    /// Beside the selected operation. The ends are joined.
    next: Option<OperationId>,
    previous: Option<OperationId>,
    /// Those of the minimap that hold one.
    bands: Vec<usize>,
    /// Why the text is no regular expression, as it often is not while it is being typed.
    fault: Option<String>,
}

pub(super) fn add(area: &mut Area) {
    area.get("outline", outline).get("matches", matches);
    area.get("rows", rows::answer).get("operation", operation::answer);
}

/// The analyses behind every answer.
struct Graph {
    report: Arc<MemoryReport>,
    flow: Arc<Flow>,
    timing: Arc<Timing>,
    device: Option<Arc<OnDevice>>,
    total: Option<f64>,
}

impl Graph {
    fn of(selection: &Selection, query: &GraphQuery) -> Answer<Self> {
        let report = selection.memory()?;
        let ids = query.first.unwrap_or(0)..=query.last.unwrap_or(OperationId::MAX);
        let key = format!("{ids:?}");
        let flow = selection.keep(Part::Memory, &key, || Ok(Flow::new(&report, ids)))?;
        let has_times = |device: &Arc<OnDevice>| {
            report.operations.iter().any(|operation| device.time(operation.id).is_some())
        };
        let device = selection.on_device().filter(has_times);
        let chosen = device.as_deref().filter(|_| query.clock != Some(Clock::Host));
        let key = format!("{key} {}", chosen.is_some());
        let timing = selection.keep_joint(&key, || Ok(Timing::new(&report, &flow, chosen)))?;
        let total = timing.sum(0..flow.roles.len()).0;
        Ok(Self { report, flow, timing, device, total })
    }

    fn operations(&self) -> &[Operation] {
        self.flow.operations(&self.report)
    }

    fn selected(&self, query: &GraphQuery) -> Option<usize> {
        self.flow.step_of(&self.report, query.op?)
    }

    fn picture(&self, selection: &Selection, query: &GraphQuery) -> Answer<Arc<Picture>> {
        let folding = Folding {
            hide_deallocations: query.hide_deallocations,
            collapse_loads: query.collapse_loads,
            fold_repeats: query.fold_repeats,
            open: query.open.iter().cloned().collect(),
            shut: query.shut.iter().cloned().collect(),
            reveal: self.selected(query),
        };
        let key = format!("{:?} {:?} {folding:?}", query.first, query.last);
        selection.keep(Part::Memory, &key, || Ok(Picture::new(&self.report, &self.flow, &folding)))
    }

    /// The steps that match the search, in order.
    fn found(&self, query: &GraphQuery) -> Result<Vec<usize>, String> {
        let text = query.search.as_deref().filter(|text| !text.trim().is_empty());
        text.map_or(Ok(Vec::new()), |text| self.flow.search(&self.report, text, query.regex))
    }

    fn touches(&self, step: usize, tensors: &[TensorId]) -> bool {
        let operation = &self.operations()[step];
        operation.inputs.iter().chain(&operation.outputs).any(|id| tensors.contains(id))
    }

    fn sum(&self, steps: impl Iterator<Item = usize> + Clone) -> Sum {
        let (micros, complete) = self.timing.sum(steps.clone());
        let whole = self.total.filter(|&total| total > 0.0);
        let percent = micros.zip(whole).map(|(part, whole)| 100.0 * part / whole);
        Sum { operations: steps.count(), micros, percent, complete }
    }
}

fn short(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect()
}

fn rows_per_band(picture: &Picture) -> usize {
    picture.rows.div_ceil(MINIMAP_BANDS).max(1)
}

fn outline(selection: &Selection, query: GraphQuery) -> Answer<Outline> {
    let graph = Graph::of(selection, &query)?;
    let picture = graph.picture(selection, &query)?;
    let Graph { flow, timing, .. } = &graph;
    let operations = graph.operations();
    let rows_per_band = rows_per_band(&picture);
    let mut minimap = vec![Band::default(); picture.rows.div_ceil(rows_per_band)];
    for node in &picture.nodes {
        let band = &mut minimap[node.row / rows_per_band];
        let slowest = band.slowest[node.column].get_or_insert(0.0);
        *slowest = slowest.max(timing.longest(node.steps.clone()).unwrap_or(0.0) as f32);
        band.followed |= node.steps.clone().any(|step| graph.touches(step, &query.tensors));
        band.failed |= operations[node.steps.clone()].iter().any(|operation| operation.failed);
    }
    let timed = |step: usize| Timed {
        id: operations[step].id,
        name: short(&operations[step].name),
        time: graph.sum(step..step + 1),
    };
    let with_role = |role| flow.roles.iter().filter(|&&other| other == role).count();
    let selected = graph.selected(&query).and_then(|step| picture.node_of[step]);
    let followed = (0..operations.len()).find(|&step| graph.touches(step, &query.tensors));
    Ok(Outline {
        origin: match timing.clock {
            Clock::Device => selection.ops()?.origin(),
            Clock::Host => graph.report.source.origin,
        },
        operations: operations.len(),
        deallocations: with_role(Role::Deallocation),
        loads: with_role(Role::Load),
        largest_repeats: flow.largest_repeats(),
        clock: timing.clock,
        link: graph.device.as_ref().and(selection.link()).map(|link| link.coverage.method),
        total: graph.sum(0..operations.len()),
        critical: graph.sum(timing.critical.iter().copied()),
        untimed: timing.lacking.iter().filter(|&&lacks| lacks).count(),
        slowest: timing.slowest(SLOWEST).into_iter().map(timed).collect(),
        rows: picture.rows,
        columns: COLUMNS,
        gutter_lanes: GUTTER_LANES,
        opened: picture.revealed.clone(),
        first_shown: picture.node_of.iter().position(Option::is_some).map(|at| operations[at].id),
        selected: selected.map(|at| (picture.nodes[at].row, picture.nodes[at].column)),
        followed_row: followed.map(|step| picture.row_near(step)),
        rows_per_band,
        minimap,
    })
}

fn matches(selection: &Selection, query: GraphQuery) -> Answer<Matches> {
    let graph = Graph::of(selection, &query)?;
    let picture = graph.picture(selection, &query)?;
    let (found, fault) = graph.found(&query).map_or_else(|f| (Vec::new(), Some(f)), |f| (f, None));
    let selected = graph.selected(&query);
    let id = |step: Option<&usize>| step.map(|&step| graph.operations()[step].id);
    let band = |&step: &usize| picture.row_near(step) / rows_per_band(&picture);
    let bands = std::collections::BTreeSet::from_iter(found.iter().map(band));
    Ok(Matches {
        count: found.len(),
        position: selected.and_then(|step| found.binary_search(&step).ok()).map(|at| at + 1),
        next: id(found.iter().find(|&&step| Some(step) > selected).or(found.first())),
        previous: id(found.iter().rfind(|&&step| Some(step) < selected).or(found.last())),
        bands: bands.into_iter().collect(),
        fault,
    })
}

fn no_such_operation(query: &GraphQuery) -> Failure {
    let place = if query.first.or(query.last).is_some() { "range" } else { "report" };
    let id = query.op.map_or("was named".to_owned(), |id| format!("has the id {id}"));
    Failure::not_found(format!("no operation in this {place} {id}"))
}
