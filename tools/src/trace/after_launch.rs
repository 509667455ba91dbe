//! The reports that `ttlc` prints after each operation.

use std::path::Path;

use ttl_analysis::kernels::lines::LinesReport;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::summary::SummaryReport;
use ttl_analysis::kernels::zone_site::ZoneClass;
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_formats::launch::Launch;

use super::console;

/// Which reports to print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reports {
    pub lines: bool,
    pub signposts: bool,
    /// Printed only if the kernels have zones of their own.
    pub zones: bool,
    pub summary: bool,
}

/// Prints the reports of one launch of a logs folder, without reading the earlier launches.
pub fn print_launch_reports(
    folder: &Path,
    launch: &Launch,
    reports: Reports,
) -> anyhow::Result<()> {
    if reports == Reports::default() {
        return Ok(());
    }
    let logs = Logs::open_launch(folder, launch)?;
    let mut warned = Vec::new();
    let mut unheard = |warnings: &[Warning]| {
        let new: Vec<Warning> = warnings.iter().filter(|w| !warned.contains(*w)).cloned().collect();
        warned.extend(new.clone());
        new
    };
    if reports.lines {
        let mut report = LinesReport::new(&logs, None)?;
        // The launch itself has warned of these.
        report.warnings.retain(|warning| warning.kind != WarningKind::Race);
        console::print(&report, &unheard(&report.warnings), false)?;
    }
    if reports.signposts {
        let report = SignpostsReport::new(&logs)?;
        console::print(&report, &unheard(&report.warnings), false)?;
    }
    if reports.zones {
        let mut report = ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
        // The rows without a count are the lines of `exact` probes, which have their own report.
        report.zones.retain(|zone| zone.count.is_some());
        if report.zones.iter().any(|zone| ZoneClass::of(&zone.name) == ZoneClass::User) {
            console::print(&report, &unheard(&report.warnings), false)?;
        }
    }
    if reports.summary {
        let report = SummaryReport::new(&logs, &[])?;
        console::print(&report, &unheard(&report.warnings), false)?;
    }
    Ok(())
}
