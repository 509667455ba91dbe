//! Picks ops by what they are. Unlike a range, a filter leaves shares and totals as they were.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::{Entry, Explorer, clipped};
use crate::ops::report::{Bound, Category, Op};
use crate::ops::{OpKind, Tensor};

/// The value of a facet that an op lacks.
pub(super) const NONE: &str = "none";
/// Of one facet, the commonest.
const MOST_VALUES: usize = 300;

/// Memory, layout and tiling are those of input 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Facet {
    Op,
    Category,
    Memory,
    Layout,
    Tiling,
    Fidelity,
    Bound,
    Flag,
    Advice,
    Chip,
}

#[derive(Debug, Serialize, TS)]
pub struct FacetValues {
    pub facet: &'static str,
    /// Each with its number of ops, the commonest first.
    pub values: Vec<(String, usize)>,
}

impl Facet {
    const ALL: [Self; 10] = [
        Self::Op,
        Self::Category,
        Self::Memory,
        Self::Layout,
        Self::Tiling,
        Self::Fidelity,
        Self::Bound,
        Self::Flag,
        Self::Advice,
        Self::Chip,
    ];
    const NAMES: [&'static str; 10] = [
        "op", "category", "memory", "layout", "tiling", "fidelity", "bound", "flag", "advice",
        "chip",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// An op may have any number of flags and pieces of advice, and has one of anything else.
    pub(super) fn values(self, entry: Entry<'_>) -> Vec<Cow<'_, str>> {
        let op = entry.op;
        let input = op.inputs.first();
        let value = match self {
            Self::Op => Some(op.short_name()),
            Self::Category => op.category.map(Category::name),
            Self::Memory => input.and_then(memory_and_layout).map(|(memory, _)| memory),
            Self::Layout => input.and_then(memory_and_layout).and_then(|(_, layout)| layout),
            Self::Tiling => input.and_then(|tensor| tensor.layout.as_deref()),
            Self::Fidelity => op.math_fidelity.as_deref(),
            Self::Bound => op.bound.map(Bound::name),
            Self::Flag => return entry.flags.iter().map(|flag| flag.words().0.into()).collect(),
            Self::Advice => return op.advice.iter().map(|a| a.kind.words().0.into()).collect(),
            Self::Chip => return vec![op.device.map_or(NONE.into(), |n| n.to_string().into())],
        };
        vec![clipped(value.unwrap_or(NONE)).into()]
    }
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
    /// From this device time on, and below that.
    pub min_us: Option<f64>,
    pub max_us: Option<f64>,
    /// Only the timed ops that are alike this one.
    pub like: Option<&'a Op>,
}

impl<'a> Filter<'a> {
    /// Adds a term such as `op:Matmul`.
    pub fn allow(&mut self, term: &'a str) -> Result<(), String> {
        let (name, value) = term.split_once(':').unwrap_or_default();
        let facet = Facet::ALL.into_iter().find(|facet| facet.name() == name).ok_or_else(|| {
            let (term, names) = (clipped(term), Facet::NAMES.join(", "));
            format!("`{term}` is no filter; write one such as `op:Matmul`, with any of {names}")
        })?;
        self.only.entry(facet).or_default().push(value);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.only.is_empty() && self.min_us.or(self.max_us).is_none() && self.like.is_none()
    }

    pub fn passes(&self, entry: Entry<'_>) -> bool {
        let time = entry.op.device_time_us;
        let has_one = |(facet, wanted): (&Facet, &Vec<&str>)| {
            facet.values(entry).iter().any(|value| wanted.contains(&&**value))
        };
        (entry.op.kind != OpKind::Signpost || self.is_empty())
            && self.min_us.is_none_or(|least| time.is_some_and(|time| time >= least))
            && self.max_us.is_none_or(|most| time.is_some_and(|time| time < most))
            && self.like.is_none_or(|op| time.is_some() && op.likeness() == entry.op.likeness())
            && self.only.iter().all(has_one)
    }
}

impl Explorer {
    /// What there is to filter by.
    pub fn facets(&self) -> Vec<FacetValues> {
        let of_facet = |facet: Facet| {
            let mut counts = BTreeMap::<Cow<'_, str>, usize>::new();
            for entry in self.entries().filter(|entry| entry.op.kind != OpKind::Signpost) {
                for value in facet.values(entry) {
                    *counts.entry(value).or_default() += 1;
                }
            }
            let mut values = Vec::from_iter(counts.into_iter().map(|(v, n)| (v.into_owned(), n)));
            values.sort_by_key(|&(_, count)| Reverse(count));
            values.truncate(MOST_VALUES);
            FacetValues { facet: facet.name(), values }
        };
        Facet::ALL.into_iter().map(of_facet).collect()
    }
}
