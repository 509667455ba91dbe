//! What the totals hide, in sentences: chips that differ, and ops that compile again.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::{OpsReport, UnevenOp, chips, percent};
use crate::ops::figures::{clipped, or_blank, time};
use crate::ops::passes::Recompiled;
use crate::text::{self, plural};

/// So many ops are named. The JSON has all.
const MOST_NAMED: usize = 3;
/// An uneven op is named from this share of the device time on.
const NOTABLE_PERCENT: f64 = 0.5;
/// The chips' sums are given if they differ by this factor.
const UNEVEN_CHIPS: f64 = 1.1;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Remarks {
    pub label: &'static str,
    /// Each sentence comes with the id of the op that it is about, if it is about one.
    pub sentences: Vec<(String, Option<u64>)>,
    /// How many more ops there would be to name.
    pub more: usize,
}

impl Remarks {
    fn of<T>(label: &'static str, all: &[T], say: impl Fn(&T) -> (String, Option<u64>)) -> Self {
        let sentences = all.iter().take(MOST_NAMED).map(say).collect();
        Self { label, sentences, more: all.len().saturating_sub(MOST_NAMED) }
    }
}

impl OpsReport {
    pub(in crate::ops) fn remarks(&self) -> Vec<Remarks> {
        let sums = self.chips.iter().filter_map(|chip| chip.device_time_us).minmax().into_option();
        let unequal = sums.filter(|&(least, most)| most > UNEVEN_CHIPS * least);
        let uneven = Vec::from_iter(self.uneven_ops.iter().filter(|op| {
            percent(Some(op.excess_us), self.totals.device_time_us) >= Some(NOTABLE_PERCENT)
        }));
        let all = [
            Remarks::of("Chips", unequal.as_slice(), |_| {
                (format!("Their kernels take {}.", chips::in_words(&self.chips)), None)
            }),
            Remarks::of("Uneven", &uneven, |op| (uneven_in_words(op), Some(op.id))),
            Remarks::of("Compiles", &self.recompiled, |op| (recompiled_in_words(op), Some(op.id))),
        ];
        all.into_iter().filter(|remarks| !remarks.sentences.is_empty()).collect()
    }
}

fn uneven_in_words(op: &UnevenOp) -> String {
    let alike = or_blank((op.count > 1).then(|| format!(" in {} like ops", op.count)));
    let (name, times, saving) = (clipped(&op.name), chips::in_words(&op.chips), time(op.excess_us));
    format!("{name}, ID {}: {times}. An even split would save {saving}{alike} at best.", op.id)
}

fn recompiled_in_words(op: &Recompiled) -> String {
    let calls = plural(op.calls as u64, "call");
    let mut line = format!("{}, ID {}, compiles again in {calls}", clipped(&op.name), op.id);
    line.extend(op.gap_us.map(|gaps| format!(", after gaps of {}", time(gaps))));
    line + &match &op.differs_in[..] {
        _ if op.same_program => {
            ". It is one program: is the program cache off, or cleared?".to_owned()
        }
        [] => ". Each call has a new program hash.".to_owned(),
        names => {
            let names = Vec::from_iter(names.iter().map(|name| clipped(name)));
            format!(". The calls differ in {}.", text::list(&names, MOST_NAMED))
        }
    }
}
