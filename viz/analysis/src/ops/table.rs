//! The rows of one run, and what lay beside them.

use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Row, cache_hits, read, traced};
use crate::Result;
use crate::find::{self, Files, Part};
use crate::input::Progress;
use crate::kernels::device_log::{ChipInfo, DeviceLog};
use crate::kernels::logs::Origin;
use crate::warning::Warning;

#[derive(Clone, Debug, Default)]
pub struct OpsTable {
    /// There is one for each host of a run.
    pub files: Vec<PathBuf>,
    /// They are in the files' order, and so by id.
    pub rows: Arc<Vec<Row>>,
    /// The chip that a device log of the run names.
    pub logged_chip: Option<ChipInfo>,
    /// Tracy captures beside the files.
    pub not_read: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
}

impl OpsTable {
    /// Each host's chips are numbered after those of the host before it.
    pub(crate) fn read(files: &Files, progress: &Progress) -> Result<Self> {
        let mut table = Self {
            files: files.ops_csvs.clone(),
            not_read: files.ops_csvs.iter().flat_map(|csv| find::captures_beside(csv)).collect(),
            warnings: files.notes_on(Part::Ops),
            ..Self::default()
        };
        progress.expect(table.files.iter().map(PathBuf::as_path));
        let (mut all, mut next_id, mut next_device) = (Vec::new(), 2, 0u32);
        for file in &table.files {
            let mut rows = read::read(file, progress, &mut next_id, &mut table.warnings)?;
            cache_hits::forget_false_misses(&mut rows);
            let first_device = next_device;
            for device in rows.iter_mut().filter_map(|row| row.device.as_mut()) {
                *device = device.saturating_add(first_device);
                next_device = next_device.max(device.saturating_add(1));
            }
            if all.is_empty() { all = rows } else { all.append(&mut rows) }
        }
        let logs = files.logs.as_ref();
        table.warnings.extend(logs.and_then(|logs| traced::add_traffic(&mut all, logs, progress)));
        table.rows = Arc::new(all);
        table.not_read.dedup();
        let log = logs.and_then(|logs| logs.device_log.as_ref());
        table.logged_chip =
            log.and_then(|log| Some(DeviceLog::open(log).ok()?.chip_info().clone()));
        Ok(table)
    }

    pub fn row(&self, id: u64) -> Option<&Row> {
        self.rows.binary_search_by_key(&id, |row| row.id).ok().map(|index| &self.rows[index])
    }

    /// `row` is one of this table's.
    pub(super) fn share(&self, row: &Row) -> SharedRow {
        SharedRow(self.rows.clone(), self.rows.partition_point(|other| other.id < row.id))
    }

    /// The lowest and the highest id.
    pub fn id_range(&self) -> Option<(u64, u64)> {
        Some((self.rows.first()?.id, self.rows.last()?.id))
    }

    pub fn origin(&self) -> Origin {
        if self.rows.iter().any(|row| row.modelled) { Origin::Modelled } else { Origin::Recorded }
    }
}

/// A row that stays in its table, since a copy for each op would double a report's memory.
#[derive(Clone, Default)]
pub struct SharedRow(Arc<Vec<Row>>, usize);

impl Deref for SharedRow {
    type Target = Row;

    fn deref(&self) -> &Row {
        &self.0[self.1]
    }
}

impl fmt::Debug for SharedRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.get(self.1).fmt(f)
    }
}
