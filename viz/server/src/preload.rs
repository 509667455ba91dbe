//! Reads the default report's memory part while the browser is still starting.

use std::sync::Arc;

use crate::reports::Catalog;

/// Failures are not kept, so the page that needs the report meets them again and says why.
pub(crate) fn begin(catalog: &Arc<Catalog>) {
    let Ok(selection) = catalog.select(None, None) else { return };
    std::thread::spawn(move || {
        let Ok(report) = selection.memory() else { return };
        selection.on_device();
        report.prepare_details().ok();
    });
}
