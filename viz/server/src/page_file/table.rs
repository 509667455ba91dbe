//! All rows of a table, with the orders and the filters that the server would apply to them.
//!
//! The page only takes windows of these lists, so that sorting and filtering are not built twice.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::failure::{Answer, Failure};

#[derive(Default, Serialize)]
pub(crate) struct Table {
    rows: Vec<Box<RawValue>>,
    /// What the route answers beside its rows.
    pub rest: serde_json::Map<String, serde_json::Value>,
    /// For each row, the words that the filter box looks in.
    pub texts: Vec<String>,
    /// The row that each id finds.
    pub found_by: BTreeMap<u64, usize>,
    /// The rows of each order, such as `time` and `-time`, and of each filter, such as `op:Matmul`.
    lists: BTreeMap<String, Vec<usize>>,
    #[serde(skip)]
    positions: HashMap<u64, usize>,
}

impl Table {
    /// Each row comes with an id, which no other has.
    pub fn new(rows: impl IntoIterator<Item = (u64, impl Serialize)>) -> Answer<Self> {
        let mut table = Self::default();
        for (position, (id, row)) in rows.into_iter().enumerate() {
            table.rows.push(to_raw_value(&row).map_err(Failure::internal)?);
            table.positions.insert(id, position);
        }
        Ok(table)
    }

    pub fn position(&self, id: u64) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn list(&mut self, name: String, ids: impl IntoIterator<Item = u64>) {
        let rows = ids.into_iter().filter_map(|id| self.position(id)).collect();
        self.lists.insert(name, rows);
    }

    /// `ids` sorts the rows, and is told whether the largest is to come first.
    pub fn order(&mut self, name: &str, ids: impl Fn(bool) -> Vec<u64>) {
        self.list(name.to_owned(), ids(false));
        self.list(format!("-{name}"), ids(true));
    }
}
