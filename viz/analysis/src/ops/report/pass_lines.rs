//! A run's passes as the text and the page list them: many that are alike stand in one line.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::OpsReport;
use crate::listing::partition;
use crate::ops::figures::or_blank;
use crate::ops::passes::Pass;
use crate::text;

/// Of more passes, those that are alike stand in one line.
const MOST_PASSES_APART: usize = 8;

#[derive(Clone, Debug, Serialize, TS)]
pub struct PassLine {
    /// The number of its first pass.
    pub index: usize,
    pub count: usize,
    /// `2, 3 and 5 more`.
    pub numbers: String,
    /// `warm`, or `replay of trace 0`.
    pub kind: String,
    pub first_id: u64,
    pub device_ops: usize,
    /// The least and the greatest of its passes.
    pub device_time_us: Option<[f64; 2]>,
    pub gap_us: Option<[f64; 2]>,
    /// If not, the time is a lower bound.
    pub complete: bool,
    /// Whether it is the one pass that is reported.
    pub reported: bool,
    /// Whether the report has any of its ops.
    pub selected: bool,
}

/// The least and the greatest of a figure.
pub(super) fn span(passes: &[&Pass], figure: fn(&Pass) -> Option<f64>) -> Option<[f64; 2]> {
    passes.iter().filter_map(|pass| figure(pass)).minmax().into_option().map(Into::into)
}

impl OpsReport {
    /// The reported pass stands alone, and so does the one that is `apart`.
    pub(in crate::ops) fn pass_lines(&self, apart: Option<usize>) -> Vec<PassLine> {
        let is_few = self.passes.len() <= MOST_PASSES_APART;
        let lines = partition(self.passes.iter(), |pass| {
            let is_alone = is_few || [self.selection.pass, apart].contains(&Some(pass.index));
            (pass.family, pass.complete, is_alone.then_some(pass.index))
        });
        let line = |(_, passes): (_, Vec<&Pass>)| {
            let first = passes[0];
            let kind = if first.is_cut { "incomplete" } else { first.kind.name() };
            let trace = first.trace_id.map(|trace| format!(" of trace {trace}"));
            PassLine {
                index: first.index,
                count: passes.len(),
                numbers: text::list(&Vec::from_iter(passes.iter().map(|pass| pass.index)), 2),
                kind: kind.to_owned() + &or_blank(trace),
                first_id: first.first_id,
                device_ops: first.device_ops,
                device_time_us: span(&passes, |pass| pass.device_time_us),
                gap_us: span(&passes, |pass| pass.gap_us),
                complete: first.complete,
                reported: self.selection.pass == Some(first.index),
                selected: passes.iter().any(|pass| pass.selected),
            }
        };
        lines.into_iter().map(line).collect()
    }
}
