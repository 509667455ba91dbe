//! The rows that only one operation's detail needs. The tables have no index, so the first use of
//! each notes where every operation's rows lie.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use strum::{IntoStaticStr, VariantArray};

use super::database::{Cells, Database, Rows};
use crate::Result;
use crate::memory::OperationId;

/// Each is named as in the database.
#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    OperationArguments,
    CapturedGraph,
    StackTraces,
    BufferChunks,
    /// May have millions of rows.
    BufferPages,
}

/// The first and last rowid of each operation.
type Spans = HashMap<OperationId, (u64, u64)>;

#[derive(Debug)]
pub struct OnDemand {
    database: Mutex<Database>,
    /// A lock each, so that going through a long table holds up nobody who wants another.
    spans: [Mutex<Option<Arc<Spans>>>; Table::VARIANTS.len()],
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl OnDemand {
    pub fn new(database: Database) -> Self {
        Self { database: Mutex::new(database), spans: Default::default() }
    }

    pub fn database(&self) -> MutexGuard<'_, Database> {
        lock(&self.database)
    }

    pub fn rows(
        &self,
        table: Table,
        columns: &[&'static str],
        operation: OperationId,
        visit: impl FnMut(&Cells<'_>),
    ) -> Result<()> {
        let Some(&(first, last)) = self.spans(table)?.get(&operation) else { return Ok(()) };
        let rows = Rows::Of { operation, rowids: first..=last };
        self.database().scan(table.into(), columns, rows, visit)
    }

    pub fn index(&self, tables: &[Table]) -> Result<()> {
        tables.iter().try_for_each(|&table| self.spans(table).map(drop))
    }

    fn spans(&self, table: Table) -> Result<Arc<Spans>> {
        let mut known = lock(&self.spans[table as usize]);
        if let Some(spans) = &*known {
            return Ok(spans.clone());
        }
        let mut spans = Spans::default();
        let mut note = |row: &Cells<'_>| {
            if let Some((id, rowid)) = row.number(0).zip(row.number(1)) {
                let (first, last) = spans.entry(id).or_insert((rowid, rowid));
                (*first, *last) = (rowid.min(*first), rowid.max(*last));
            }
        };
        // In stretches, between which others get their turn at the one connection. A second
        // connection would not do: the file may have been replaced since it was opened.
        let stretches = self.database().split(table.into(), 20_000);
        for rows in stretches {
            self.database().scan(table.into(), &["operation_id", "rowid"], rows, &mut note)?;
            std::thread::yield_now();
        }
        Ok(known.insert(Arc::new(spans)).clone())
    }
}
