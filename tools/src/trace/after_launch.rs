//! The reports that `ttlc` prints after each operation.

use std::path::Path;

use ttl_profile::run::launch::Launch;

/// Which reports to print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reports {
    pub lines: bool,
    pub signposts: bool,
    pub summary: bool,
}

/// Prints the reports of one launch of a logs folder, without reading the earlier launches.
pub fn print_launch_reports(
    _folder: &Path,
    _launch: &Launch,
    reports: Reports,
) -> anyhow::Result<()> {
    anyhow::ensure!(reports == Reports::default(), "this build cannot print reports yet");
    Ok(())
}
