//! Long tables are filtered and sorted here, and given a window at a time.

use std::cmp::Ordering;
use std::hash::Hash;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use crate::words::Words;

const USUAL_ROWS: usize = 200;
const MOST_ROWS: usize = 1000;

/// Which rows to give.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
pub struct Paging {
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

/// Some rows of a table.
#[derive(Serialize, TS)]
pub struct RowWindow<T> {
    /// How many rows pass the filters.
    pub matching: usize,
    /// The position among those of the first row here.
    pub offset: usize,
    pub rows: Vec<T>,
    /// The position of the row that the request asked to find.
    pub found: Option<usize>,
}

impl<T> RowWindow<T> {
    /// Makes rows of those of `items` that lie in the window.
    pub fn of<I>(items: &[I], paging: Paging, row: impl FnMut(&I) -> T) -> Self {
        let offset = paging.offset.unwrap_or(0).min(items.len());
        let limit = paging.limit.unwrap_or(USUAL_ROWS).min(MOST_ROWS);
        let rows = items[offset..].iter().take(limit).map(row).collect();
        Self { matching: items.len(), offset, rows, found: None }
    }
}

/// What is unknown comes last in either direction.
fn order<K: PartialOrd>(a: Option<K>, b: Option<K>, descending: bool) -> Ordering {
    // NaN is unknown too, and would break the sort's total order.
    match [a, b].map(|key| key.filter(|key| key.partial_cmp(key).is_some())) {
        [Some(a), Some(b)] if descending => b.partial_cmp(&a).unwrap_or(Ordering::Equal),
        [Some(a), Some(b)] => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
        [a, b] => b.is_some().cmp(&a.is_some()),
    }
}

/// Keeps the order of equals, and puts what is unknown last.
pub fn sort_by<I, K: PartialOrd>(items: &mut [I], descending: bool, key: impl Fn(&I) -> Option<K>) {
    items.sort_by(|a, b| order(key(a), key(b), descending));
}

/// Sorts as [`sort_by`] does, but works each row's key out once.
pub fn sorted<R, K: PartialOrd>(
    rows: impl IntoIterator<Item = R>,
    descending: bool,
    key: impl Fn(&R) -> Option<K>,
) -> Vec<R> {
    let mut keyed = Vec::from_iter(rows.into_iter().map(|row| (key(&row), row)));
    keyed.sort_by(|(a, _), (b, _)| order(a.as_ref(), b.as_ref(), descending));
    keyed.into_iter().map(|(_, row)| row).collect()
}

/// The items that share a key, in the order in which the keys first come.
pub(crate) fn partition<T: Copy, K: Hash + Eq>(
    items: impl Iterator<Item = T>,
    mut key: impl FnMut(T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut parts = IndexMap::<K, Vec<T>, foldhash::fast::RandomState>::default();
    items.for_each(|item| parts.entry(key(item)).or_default().push(item));
    parts.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_values_sort_last_either_way() {
        for (descending, expected) in [(false, "cdab"), (true, "dcab")] {
            let mut items =
                [('a', None), ('b', Some(f64::NAN)), ('c', Some(1.0)), ('d', Some(2.0))];
            sort_by(&mut items, descending, |item| item.1);
            assert_eq!(String::from_iter(items.map(|item| item.0)), expected);
        }
    }

    #[test]
    fn a_window_past_the_end_is_empty() {
        let window =
            RowWindow::of(&[1, 2, 3], Paging { offset: Some(7), limit: None }, |&item| item);
        assert_eq!((window.matching, window.offset, window.rows), (3, 3, vec![]));
    }
}
