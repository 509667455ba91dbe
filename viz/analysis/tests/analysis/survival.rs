//! What must hold for any input. The fuzz targets use this file too.

use std::path::Path;

use ttl_analysis::kernels::diff::DiffReport;
use ttl_analysis::kernels::export::{Format, TimelineExport};
use ttl_analysis::kernels::lines::LinesReport;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::summary::SummaryReport;
use ttl_analysis::kernels::zones::ZonesReport;
use ttl_analysis::noc::estimate::NocReport;

/// Runs every report. Bad input may fail, but only with a message that names a file.
pub fn every_report_survives(folder: &Path) {
    let reports = |logs: Logs| {
        LinesReport::new(&logs, None)?.to_string();
        SignpostsReport::new(&logs)?.to_string();
        SummaryReport::new(&logs, &[])?.to_string();
        ZonesReport::new(&logs, Default::default(), &Default::default())?.to_string();
        DiffReport::new(&logs, &logs)?.to_string();
        let mut trace = Vec::new();
        TimelineExport::survey(&logs)?.write(Format::Chrome, &mut trace, folder)?;
        serde_json::from_slice::<serde_json::Value>(&trace).expect("the export is JSON");
        TimelineExport::survey(&logs)?.write(Format::Perfetto, std::io::sink(), folder)?;
        NocReport::new(&logs, &Default::default()).map(|report| drop(report.to_string()))
    };
    if let Err(error) = Logs::open(folder).and_then(reports) {
        assert!(error.to_string().contains(folder.to_str().unwrap()), "{error}");
    }
}
