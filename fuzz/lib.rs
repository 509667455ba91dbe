//! What the targets share. They make the same checks as the seeded property tests.

#[path = "../viz/analysis/tests/analysis/report_survival.rs"]
mod report_survival;
#[path = "../viz/analysis/tests/analysis/survival.rs"]
mod survival;
#[path = "../viz/analysis/tests/analysis/viewer_survival.rs"]
mod viewer_survival;

use std::fs;
use std::path::PathBuf;

pub use report_survival::{
    damaged_database_survives, graph_capture_survives, memory_report_survives, ops_report_survives,
    raw_logs_survive, tuning_survives,
};
pub use viewer_survival::{EMULATED_FILES, draw_cluster, draw_kernels, draw_traffic};

/// A folder for this process's files. run.sh removes the one around it.
pub fn folder() -> PathBuf {
    let folder = std::env::temp_dir().join(format!("ttl-fuzz-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Runs every report on a logs folder with these files.
pub fn logs_survive<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) {
    for (name, bytes) in files {
        write(name, bytes);
    }
    survival::every_report_survives(&folder());
}
