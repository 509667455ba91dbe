//! The rows that only one operation's detail needs. The tables have no index, so the first use of
//! each notes where every operation's rows lie.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::database::{Cells, Database, Rows};
use super::operations::OperationId;
use crate::Result;

const TABLES: [&str; 5] =
    ["operation_arguments", "captured_graph", "stack_traces", "buffer_chunks", "buffer_pages"];

/// The first and last rowid of each operation.
type Spans = HashMap<OperationId, (u64, u64)>;

#[derive(Debug)]
pub struct OnDemand {
    pub database: Database,
    spans: HashMap<&'static str, Spans>,
}

impl OnDemand {
    pub fn new(database: Database) -> Self {
        Self { database, spans: HashMap::default() }
    }

    pub fn index_all(&mut self) -> Result<()> {
        TABLES.into_iter().try_for_each(|table| self.spans(table).map(drop))
    }

    pub fn rows(
        &mut self,
        table: &'static str,
        columns: &[&'static str],
        operation: OperationId,
        visit: impl FnMut(&Cells<'_>),
    ) -> Result<()> {
        let Some(&(first, last)) = self.spans(table)?.get(&operation) else { return Ok(()) };
        self.database.scan(table, columns, Rows::Of { operation, rowids: first..=last }, visit)
    }

    fn spans(&mut self, table: &'static str) -> Result<&Spans> {
        Ok(match self.spans.entry(table) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut spans = Spans::default();
                self.database.scan(table, &["operation_id", "rowid"], Rows::All, |row| {
                    if let Some((id, rowid)) = row.number(0).zip(row.number(1)) {
                        let (first, last) = spans.entry(id).or_insert((rowid, rowid));
                        (*first, *last) = (rowid.min(*first), rowid.max(*last));
                    }
                })?;
                unknown.insert(spans)
            }
        })
    }
}
