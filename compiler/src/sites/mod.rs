//! Finds the sites of a kernel in EmitC, from nothing but its ops' locations and marks.
//!
//! A line site is a run of ops with one line and kind. A signpost site is a run of ops that lie in
//! one of the user's regions. A loop or branch goes into a run whole if all that it holds agrees;
//! else the search goes on inside it.

mod lines;
mod mark;
mod signposts;

use std::collections::HashMap;

pub use mark::Mark;
use ttl_formats::site_map::{LineRange, Mode, Site, SiteKind, Work};

use crate::mlir::{Body, Op, OpName, Place, Val};
use crate::outline::Outline;

/// The ops from `first` to `last`, in one body.
pub struct OpRun {
    pub first: Op,
    pub last: Op,
    /// Its C++ lines and parent are filled in when the file is laid out.
    pub site: Site,
    /// Whether no code runs between the line site before and this one.
    pub follows_site: bool,
}

impl OpRun {
    fn new(first: Op, last: Op, zone: String, line: u32, mark: Mark) -> Self {
        let site = Site {
            zone,
            line,
            kind: mark.kind,
            implicit: mark.implicit,
            buffer: mark.buffer,
            tensor: mark.tensor,
            cpp_lines: LineRange { first: 0, last: 0 },
            entries_per_execution: 1,
            instance: 0,
            parent: None,
            work: mark.work,
        };
        Self { first, last, site, follows_site: false }
    }
}

pub struct Sites {
    /// They are in the order of the C++, with a signpost before what it holds.
    pub runs: Vec<OpRun>,
    /// The loops and branches that are in no line site, with their lines.
    pub control: Vec<(Op, u32)>,
    /// A bound on the records that one launch puts in a RISC's marker buffer; `None` if unknown.
    pub most_zones: Option<u64>,
    pub most_noc_events: Option<u64>,
}

/// A barrier, or the handshake of a pipe, is recorded as several events.
const NOC_EVENTS_PER_WAIT: u64 = 8;

pub fn find(function: Op, outline: &Outline, mode: Mode) -> Sites {
    let signposts =
        if mode == Mode::Signposts { signposts::find(function, outline) } else { Vec::new() };
    let (lines, control) = lines::find(function, outline, &signposts);
    let order: HashMap<Op, usize> = function.walk().into_iter().zip(0..).collect();
    let mut runs: Vec<_> = signposts.into_iter().chain(lines).collect();
    runs.sort_by_key(|run| order[&run.first]);
    let bound = |weight: &dyn Fn(&OpRun) -> u64| {
        let mut weights = HashMap::<Op, u64>::new();
        runs.iter().for_each(|run| *weights.entry(run.first).or_default() += weight(run));
        most_in(function.body(), &weights, outline)
    };
    let most_zones = bound(&|run| run.site.is_probed(mode).into());
    let most_noc_events = bound(&|run| {
        let Site { kind, work: Work { transfers, .. }, .. } = run.site;
        transfers + if kind == SiteKind::NocWait { NOC_EVENTS_PER_WAIT } else { 0 }
    });
    Sites { runs, control, most_zones, most_noc_events }
}

/// A bound on the sum of `weights` over the ops that one execution of `body` runs.
fn most_in(body: Body, weights: &HashMap<Op, u64>, outline: &Outline) -> Option<u64> {
    body.ops().into_iter().try_fold(0_u64, |sum, op| {
        let branches = op.bodies().into_iter().map(|body| most_in(body, weights, outline));
        let mut inner = branches.collect::<Option<Vec<_>>>()?.into_iter().max().unwrap_or(0);
        if inner > 0 && op.is(OpName::EmitcFor) {
            // Nothing bounds the trips of a `while`, whose step is 0.
            if constant(op.operand(2)) == Some(0) {
                return None;
            }
            let trips =
                constant_trips(op).or_else(|| outline.most_trips.get(&op.place()?).copied())?;
            inner = inner.saturating_mul(trips);
        }
        Some(sum.saturating_add(inner).saturating_add(weights.get(&op).copied().unwrap_or(0)))
    })
}

/// The number that an EmitC value is, if it is a constant.
pub fn constant(value: Val) -> Option<i64> {
    let op = value.definition()?;
    match op.name() {
        OpName::EmitcLiteral => op.text("value").parse().ok(),
        OpName::EmitcConstant => op.optional_int("value"),
        OpName::EmitcCast => constant(op.operand(0)),
        _ => None,
    }
}

fn constant_trips(op: Op) -> Option<u64> {
    let [start, stop, step] = [0, 1, 2].map(|index| constant(op.operand(index)));
    let distance = stop?.saturating_sub(start?).max(0) as u64;
    Some(distance.div_ceil(u64::try_from(step?).ok().filter(|&step| step > 0)?))
}

/// Whether `op` leaves no instruction behind.
fn is_free(op: Op) -> bool {
    matches!(
        op.name(),
        OpName::EmitcLiteral
            | OpName::EmitcConstant
            | OpName::EmitcVariable
            | OpName::EmitcYield
            | OpName::FuncReturn
    )
}

/// The place of the work that `op` is a part of. What is located at the `def` belongs to no line.
fn place_of(op: Op, outline: &Outline) -> Option<Place> {
    op.place().filter(|place| !is_free(op) && place.line() != outline.lines.first)
}

/// The bodies of a loop or branch. An expression's is a part of its statement.
fn inner_bodies(op: Op) -> Vec<Body> {
    if op.is(OpName::EmitcExpression) { Vec::new() } else { op.bodies() }
}

/// How often a compiler's own loops run `op` for one execution of its line.
fn repetitions(op: Op, outline: &Outline) -> u32 {
    let is_compilers = |op: &Op| {
        op.is(OpName::EmitcFor)
            && place_of(*op, outline)
                .is_some_and(|place| !outline.loop_lines.contains(&place.line()))
    };
    let trips = op.ancestors().skip(1).filter(is_compilers).filter_map(constant_trips);
    trips.fold(1_u64, u64::saturating_mul).clamp(1, u32::MAX.into()) as u32
}
