//! Picks ops by what they are. Unlike a range, a filter leaves shares and totals as they were.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoEnumIterator};
use ts_rs::TS;

use super::Explorer;
use crate::listing::{Words, sorted};
use crate::ops::figures::clipped;
use crate::ops::report::{Bound, Category, Op};
use crate::ops::{Column, OpKind, Tensor, cause};

/// The value of a facet that an op lacks.
const NONE: &str = "none";
/// Only the commonest values of a facet are offered.
const MOST_VALUES: usize = 300;

/// Memory, layout and tiling are those of input 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Facet {
    Op,
    Category,
    Memory,
    Layout,
    Tiling,
    Fidelity,
    Bound,
    Cause,
    Flag,
    Advice,
    Chip,
}

#[derive(Debug, Serialize, TS)]
pub(super) struct FacetValues {
    pub facet: String,
    /// Each with its number of ops, the commonest first.
    pub values: Vec<(String, usize)>,
}

impl Facet {
    /// An op may have any number of flags and pieces of advice, and has one of anything else.
    pub(super) fn values(self, op: &Op) -> Vec<Cow<'_, str>> {
        let input = op.inputs.first();
        let value = match self {
            Self::Op => Some(op.short_name()),
            Self::Category => op.category.map(Category::name),
            Self::Memory => input.and_then(memory_and_layout).map(|(memory, _)| memory),
            Self::Layout => input.and_then(memory_and_layout).and_then(|(_, layout)| layout),
            Self::Tiling => input.and_then(|tensor| tensor.layout.as_deref()),
            Self::Fidelity => op.math_fidelity.as_deref(),
            Self::Bound => op.bound.map(Bound::name),
            Self::Cause => {
                op.cause.map(|cause| cause.kind.word()).or(op.rank.map(|_| cause::UNKNOWN))
            }
            Self::Flag => return op.flags.iter().map(|flag| flag.words().0.into()).collect(),
            Self::Advice => return op.advice.iter().map(|a| a.kind.words().0.into()).collect(),
            Self::Chip => return vec![op.device.map_or(NONE.into(), |n| n.to_string().into())],
        };
        vec![clipped(value.unwrap_or(NONE)).into()]
    }
}

impl Op {
    /// The words of its row, in any column.
    pub fn searchable(&self) -> String {
        let mut text = format!("{} {} {} {}", self.id, self.name(), self.op_code, self.datatypes());
        let facets = Facet::iter().filter(|facet| ![Facet::Op, Facet::Chip].contains(facet));
        let cache = self.row.cache_hit.map(|hit| if hit { "hit" } else { "miss" }.into());
        let values = facets.flat_map(|facet| facet.values(self)).chain(cache);
        for value in values.filter(|it| it != NONE) {
            text.extend([" ", &value]);
        }
        text
    }

    /// The terms, such as `op:Matmul`, that it passes.
    pub fn terms(&self) -> impl Iterator<Item = String> {
        let terms =
            |facet: Facet| facet.values(self).into_iter().map(move |it| format!("{facet}:{it}"));
        Facet::iter().flat_map(terms)
    }
}

/// A hash or a call count is only found whole, since a part of one would pass for a size.
fn is_keyed_by(op: &Op, typed: &str) -> bool {
    const LONGEST_SIZE: usize = 5;
    let typed = typed.trim();
    op.row.program_hash.as_deref() == Some(typed)
        || typed.len() > LONGEST_SIZE && op.call_count.is_some_and(|it| typed.parse() == Ok(it))
}

/// `L1` and `HEIGHT_SHARDED`.
fn memory_and_layout(tensor: &Tensor) -> Option<(&str, Option<&str>)> {
    let placement = tensor.placement()?;
    let two_words = ["L1_SMALL", "SYSTEM_MEMORY"].into_iter().find(|m| placement.starts_with(m));
    let length = two_words.map(str::len).or(placement.find('_')).unwrap_or(placement.len());
    let (memory, rest) = placement.split_at(length);
    Some((memory, rest.strip_prefix('_')))
}

#[derive(Default)]
pub struct Filter<'a> {
    /// An op needs one of the values of each facet.
    only: BTreeMap<Facet, Vec<&'a str>>,
    /// Words in the op's row.
    pub search: Option<&'a str>,
    /// The device time is at least the first of these, and below the second.
    pub min_us: Option<f64>,
    pub max_us: Option<f64>,
    /// Only the timed ops pass that are alike the op with this row.
    pub like: Option<u64>,
}

impl<'a> Filter<'a> {
    /// Adds a term such as `op:Matmul`.
    pub fn allow(&mut self, term: &'a str) -> Result<(), String> {
        let (name, value) = term.split_once(':').unwrap_or_default();
        let facet = name.parse().map_err(|_| {
            let (term, names) = (clipped(term), Facet::iter().join(", "));
            format!("`{term}` is no filter; write one such as `op:Matmul`, with any of {names}")
        })?;
        self.only.entry(facet).or_default().push(value);
        Ok(())
    }
}

impl Explorer {
    /// Whether an op, which may be of another run, passes. A signpost passes only a search.
    pub(crate) fn passes<'a>(&'a self, filter: &'a Filter<'_>) -> impl Fn(&Op) -> bool + 'a {
        let Filter { only, search, min_us, max_us, like } = filter;
        let is_empty = only.is_empty() && min_us.or(*max_us).is_none() && like.is_none();
        let (words, like) = (Words::new(*search), like.map(|id| self.find(id).map(Op::likeness)));
        move |op| {
            let time = op.device_time_us;
            let has_one = |(facet, wanted): (&Facet, &Vec<&str>)| {
                facet.values(op).iter().any(|value| wanted.contains(&&**value))
            };
            (op.kind != OpKind::Signpost || is_empty)
                && min_us.is_none_or(|least| time.is_some_and(|time| time >= least))
                && max_us.is_none_or(|most| time.is_some_and(|time| time < most))
                && like.is_none_or(|like| time.is_some() && like == Some(op.likeness()))
                && only.iter().all(has_one)
                && (words.occur_in(|| op.searchable())
                    || search.is_some_and(|it| is_keyed_by(op, it)))
        }
    }

    /// The ops that pass, in the order of the run and without signposts.
    pub fn matching(&self, filter: &Filter<'_>) -> Vec<&Op> {
        let passes = self.passes(filter);
        self.report.ops.iter().filter(|op| op.kind != OpKind::Signpost && passes(op)).collect()
    }

    /// The ops that pass, sorted. Signposts stand among them only in the order of the run, which is
    /// that of no column or of the ID.
    pub fn listed(&self, filter: &Filter<'_>, by: Option<&Column>, descending: bool) -> Vec<&Op> {
        let Some(column) = by.filter(|column| column.key != "id") else {
            let passes = self.passes(filter);
            let ops = self.report.ops.iter().filter(|op| passes(op));
            return if descending { ops.rev().collect() } else { ops.collect() };
        };
        sorted(self.matching(filter), descending, |op| column.sort_key(op))
    }

    /// What there is to filter by.
    pub(super) fn facets(&self) -> Vec<FacetValues> {
        let of_facet = |facet: Facet| {
            let ops = self.report.ops.iter().filter(|op| op.kind != OpKind::Signpost);
            let counts = ops.flat_map(|op| facet.values(op)).counts().into_iter();
            let commonest = counts.sorted_by_key(|(value, count)| (Reverse(*count), value.clone()));
            let values = commonest.take(MOST_VALUES).map(|(v, n)| (v.into_owned(), n)).collect();
            FacetValues { facet: facet.to_string(), values }
        };
        Facet::iter().map(of_facet).collect()
    }
}
