//! `cpp_device_perf_report.csv`, in which tt-metal has summed up each launch.

use std::path::Path;

use strum::VariantArray;

use super::launches::{Figure, LaunchFigures};
use super::records::Records;
use crate::Result;
use crate::input::Progress;
use crate::ops::Text;
use crate::ops::decode::is_blank;
use crate::warning::Warning;

pub(super) fn read(
    path: &Path,
    progress: &Progress,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<LaunchFigures>> {
    let (mut records, [call_count, chip]) =
        Records::open(path, progress, ["GLOBAL CALL COUNT", "DEVICE ID"])?;
    let [trace, replay, arch, name] =
        ["METAL TRACE ID", "METAL TRACE REPLAY SESSION ID", "DEVICE ARCH", "OP NAME"]
            .map(|title| records.header.position(title));
    let present = |&figure: &Figure| Some((figure, records.header.position(figure.title())?));
    let figures = Vec::from_iter(Figure::VARIANTS.iter().filter_map(present));
    let mut launches = Vec::<LaunchFigures>::new();
    while records.advance(|_| true)? {
        let ids = (records.whole(Some(call_count))?, records.whole(Some(chip))?);
        let (Some(call_count), Some(chip)) = ids else {
            records.skip("has no call count or no chip");
            continue;
        };
        let text = |column: Option<usize>, before: Option<&Text>| {
            let cell = Some(records.text(column?)).filter(|cell| !is_blank(cell))?;
            let same = before.filter(|before| ***before == *cell).cloned();
            same.or_else(|| Some(cell.replace(',', ";").into()))
        };
        let (arch, name) =
            (text(arch, launches.last().and_then(|last| last.arch.as_ref())), text(name, None));
        let (trace, replay) = (records.whole(trace)?, records.whole(replay)?);
        let mut launch = LaunchFigures {
            chip,
            call_count,
            trace,
            replay,
            arch,
            name,
            ..LaunchFigures::default()
        };
        for &(figure, column) in &figures {
            launch[figure] = match figure.title().ends_with("[ns]") {
                true => records.nanoseconds(Some(column))?,
                false => records.whole(Some(column))?,
            };
        }
        launches.push(launch);
    }
    warnings.extend(records.warnings());
    Ok(launches)
}
