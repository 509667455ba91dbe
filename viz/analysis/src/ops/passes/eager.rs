//! Tells the passes of a model from its layers, in ops that have no replay ids.
//!
//! Both repeat. But layers have the rest of the model around them, while passes have only setting
//! up and reading back, and hold layers themselves. In doubt the ops are one pass, so none is hidden.

use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::repetition;
use crate::ops::report::{Timed, sum};
use crate::ops::{OpKind, Row};

/// Ops with these words in their names are a model's own. Others also serve to prepare tensors.
const MODEL_WORDS: [&str; 9] =
    ["Matmul", "Conv", "Embedding", "Norm", "Softmax", "SDPA", "Sdpa", "Attention", "Pool"];
/// So many ops in a row, if they recur, are taken for a part of a layer.
const PHRASE: usize = 4;
/// The host has waited for a result where a gap is this long, and so many times the others.
const PAUSE_NS: f64 = 20_000.0;
const PAUSE_FACTOR: f64 = 4.0;
/// Work after the copies that takes less than this share of one is no head of a model.
const NEGLIGIBLE: f64 = 0.01;

pub(in crate::ops) fn is_model_work(row: &Row) -> bool {
    row.kind == OpKind::Device
        && !row.op_code.starts_with("Convert")
        && MODEL_WORDS.iter().any(|word| row.op_code.contains(word))
}

/// What tells an op from others wherever it runs.
pub(super) fn sized(row: &Row) -> impl Hash + Eq {
    (&row.op_code, row.inputs.first().map(|input| input.padded))
}

/// The passes among `ops`, if there are several. `compiles` tells whether some of them built
/// programs, and `is_inner` that the run has other ops around them.
pub(super) fn passes(
    ops: &[Timed<'_>],
    is_inner: bool,
    compiles: impl Fn(Range<usize>) -> bool,
) -> Option<Vec<Range<usize>>> {
    // Sizes may grow from pass to pass, as those of a cache do.
    let repeats = Repeats::of(ops, numbered(ops, sized))
        .or_else(|| Repeats::of(ops, numbered(ops, |row| &row.op_code)))?;
    repeats.are_passes(compiles(repeats.copies[0].clone()), is_inner).then_some(repeats.copies)
}

/// One whole pass, and the start of a second at which the rows end.
pub(super) fn cut_pass(ops: &[Timed<'_>]) -> Option<[Range<usize>; 2]> {
    let symbols = numbered(ops, sized);
    let [whole, cut] = repetition::cut_copy(&symbols)?;
    let has_work = |ops: &[Timed<'_>]| ops.iter().any(|op| is_model_work(op.row));
    // Layers alone have no op that runs only once.
    let counts = symbols[whole.clone()].iter().counts();
    let is_cut = cut.len() >= PHRASE
        && whole.clone().any(|at| counts[&symbols[at]] == 1 && is_model_work(ops[at].row))
        && hold_layers(&symbols[whole.clone()])
        && has_work(&ops[cut.clone()])
        && has_work(&ops[whole.start + cut.len()..whole.end])
        && !has_work(&ops[..whole.start]);
    is_cut.then_some([whole, cut])
}

fn hold_layers(copy: &[usize]) -> bool {
    let mut seen = HashSet::default();
    let phrases = copy.windows(PHRASE).filter(|phrase| !phrase.iter().all_equal());
    3 * phrases.filter(|phrase| !seen.insert(*phrase)).count() >= copy.len()
}

fn numbered<'a, K: Hash + Eq>(ops: &[Timed<'a>], key: impl Fn(&'a Row) -> K) -> Vec<usize> {
    let mut numbers = HashMap::default();
    let number = |op: &Timed<'a>| {
        let next = numbers.len();
        *numbers.entry(key(op.row)).or_insert(next)
    };
    ops.iter().map(number).collect()
}

struct Repeats<'a> {
    ops: &'a [Timed<'a>],
    symbols: Vec<usize>,
    copies: Vec<Range<usize>>,
    /// It runs from the first copy's start to the last one's end.
    span: Range<usize>,
    last: Range<usize>,
}

impl<'a> Repeats<'a> {
    /// `None` unless the copies hold most of the work, and more than one op each.
    fn of(ops: &'a [Timed<'a>], symbols: Vec<usize>) -> Option<Self> {
        let mut known = HashMap::default();
        let mut work = |range: Range<usize>| {
            let is_work = |&at: &usize| {
                *known.entry(symbols[at]).or_insert_with(|| is_model_work(ops[at].row))
            };
            range.filter(is_work).count()
        };
        let all = work(0..ops.len());
        let span = |copies: &[Range<usize>]| copies[0].start..copies[copies.len() - 1].end;
        let copies = repetition::copies(&symbols, |copies| match all {
            0 => 2 * span(copies).len() >= ops.len(),
            _ => 2 * work(span(copies)) >= all,
        })?;
        let (span, last) = (span(&copies), copies.last()?.clone());
        let is_varied = !symbols[last.clone()].iter().all_equal();
        is_varied.then_some(Self { ops, symbols, copies, span, last })
    }

    fn are_passes(&self, first_compiles: bool, is_inner: bool) -> bool {
        let repeated = HashSet::from_iter(&self.symbols[self.last.clone()]);
        let is_other_work =
            |&at: &usize| !repeated.contains(&self.symbols[at]) && is_model_work(self.ops[at].row);
        let has_other_work = |mut range: Range<usize>| range.any(|at| is_other_work(&at));
        let hold_layers = hold_layers(&self.symbols[self.last.clone()]);
        let after = self.span.end..self.ops.len();
        let time = |at: usize| self.ops[at].kernel_ns;
        let is_negligible = sum(after.clone().filter(is_other_work).map(time))
            .zip(sum(self.last.clone().map(time)))
            .is_some_and(|(other, copy)| other < NEGLIGIBLE * copy);
        let has_head = has_other_work(after) && !(hold_layers && first_compiles && is_negligible);
        let embeds = |ops: &[Timed<'_>]| ops.iter().any(|op| op.row.op_code.starts_with("Embed"));
        let is_fed = embeds(&self.ops[..self.span.start]) && !embeds(&self.ops[self.last.clone()]);
        if is_fed || has_head {
            return false;
        }
        // Other work may come first, as a prefill does before the steps of decoding.
        if hold_layers || self.follow_pauses() {
            return true;
        }
        let is_wrapped = is_inner || self.span.start > 0 && self.span.end < self.ops.len();
        first_compiles && !has_other_work(0..self.span.start) && !(is_wrapped && self.chain())
    }

    fn follow_pauses(&self) -> bool {
        self.copies[1..].iter().all(|copy| {
            let mut gaps = self.ops[copy.clone()].iter().filter_map(|op| op.gap_ns);
            let first = gaps.next().unwrap_or(0.0);
            first > PAUSE_NS && gaps.all(|gap| first > PAUSE_FACTOR * gap)
        })
    }

    /// Whether a copy's result could be the next one's input, as a layer's is.
    fn chain(&self) -> bool {
        let result = self.ops[self.last.end - 1].row.outputs.first();
        let input = self.ops[self.last.start].row.inputs.first();
        result.zip(input).is_none_or(|(result, input)| result.padded == input.padded)
    }
}
