//! The rows of one run, and what lay beside them.

use std::path::{Path, PathBuf};

use super::{Row, cache_hits, read};
use crate::Result;
use crate::find::{self, Files, Part};
use crate::input::Progress;
use crate::kernels::device_log::{ChipInfo, DeviceLog};
use crate::kernels::logs::Origin;
use crate::warning::Warning;

#[derive(Clone, Debug, Default)]
pub struct OpsTable {
    /// One, or one for each host of a run.
    pub files: Vec<PathBuf>,
    /// In the files' order, and so by id.
    pub rows: Vec<Row>,
    /// From a device log beside the first file.
    pub logged_chip: Option<ChipInfo>,
    /// Tracy captures beside the files.
    pub not_read: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
}

impl OpsTable {
    /// Opens an ops CSV, or the newest one in or below a folder.
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(&find::newest(Part::Ops, path)?, &Progress::default())
    }

    /// Each host's chips are numbered after those of the host before it.
    pub(crate) fn read(files: &Files, progress: &Progress) -> Result<Self> {
        let mut table = Self {
            files: files.ops_csvs.clone(),
            not_read: files.ops_csvs.iter().flat_map(|csv| find::captures_beside(csv)).collect(),
            warnings: files.notes_on(Part::Ops),
            ..Self::default()
        };
        progress.expect(table.files.iter().map(PathBuf::as_path));
        let (mut next_id, mut next_device) = (2, 0u32);
        for file in &table.files {
            let mut rows = read::read(file, progress, &mut next_id, &mut table.warnings)?;
            cache_hits::forget_false_misses(&mut rows);
            let first_device = next_device;
            for device in rows.iter_mut().filter_map(|row| row.device.as_mut()) {
                *device = device.saturating_add(first_device);
                next_device = next_device.max(device.saturating_add(1));
            }
            if table.rows.is_empty() { table.rows = rows } else { table.rows.append(&mut rows) }
        }
        table.not_read.dedup();
        let log = files.logs.as_ref().and_then(|logs| logs.device_log.as_ref());
        table.logged_chip =
            log.and_then(|log| Some(DeviceLog::open(log).ok()?.chip_info().clone()));
        Ok(table)
    }

    pub fn row(&self, id: u64) -> Option<&Row> {
        self.rows.binary_search_by_key(&id, |row| row.id).ok().map(|index| &self.rows[index])
    }

    pub fn origin(&self) -> Origin {
        if self.rows.iter().any(|row| row.modelled) { Origin::Modelled } else { Origin::Recorded }
    }
}
