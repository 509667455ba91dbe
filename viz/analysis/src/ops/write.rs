//! Writes rows as an ops CSV in tt-metal's current format.

use std::borrow::Cow;
use std::path::Path;

use super::sheet::{self, Cell};
use super::{OpKind, Row, Tensor, columns as c};
use crate::Result;

/// tt-perf-report knows a host op only by this mark in its op code.
pub(super) const HOST_MARK: &str = "(torch)";

/// Writes `rows` in their order. The Visualizer wants the name to be `ops_perf_results*.csv`.
///
/// A host op's code gets the mark `(torch)`, and a row without a host time stamp gets one just
/// after the row before it, since other tools sort by it.
pub fn write(path: &Path, rows: &[Row]) -> Result<()> {
    let mut rows = rows.to_vec();
    let mut next_start = 0;
    for row in &mut rows {
        next_start = row.host_start_ns.get_or_insert(next_start).saturating_add(1);
        if row.kind == OpKind::Host && !row.op_code.contains(HOST_MARK) {
            row.op_code = format!("{HOST_MARK} {}", row.op_code).into();
        }
    }
    // Other tools read two inputs and an output without asking whether the columns exist.
    let inputs = rows.iter().map(|row| row.inputs.len()).fold(2, usize::max);
    let outputs = rows.iter().map(|row| row.outputs.len()).fold(1, usize::max);
    sheet::write(path, &Row::default(), &rows, |row| {
        let named = |(title, cell)| (Cow::Borrowed(title), cell);
        let mut line = Vec::from_iter(identity_and_times(row).into_iter().map(named));
        line.extend(tensors("INPUT", &row.inputs, inputs));
        line.extend(tensors("OUTPUT", &row.outputs, outputs));
        line.extend(program(row).into_iter().map(named));
        line
    })
}

fn nanoseconds(time: Option<f64>) -> Cell {
    Cell::number(time.map(|time| time.round() as i64))
}

/// tt-metal keeps commas out of its cells.
fn listing(text: Option<&str>) -> Cell {
    Cell::text(text.map(|text| text.replace(',', ";")).as_deref())
}

fn identity_and_times(row: &Row) -> Vec<(&'static str, Cell)> {
    let op_type = match row.kind {
        OpKind::Device => "tt_dnn_device",
        OpKind::Host => "python_fallback",
        OpKind::Signpost => "signpost",
    };
    let host_end = row.host_start_ns.zip(row.host_ns).map(|(start, time)| start as f64 + time);
    let mut cells = vec![
        (c::OP_CODE, Cell::text(&*row.op_code)),
        (c::OP_TYPE, Cell::text(op_type)),
        (c::CALL_COUNT, Cell::number(row.call_count)),
        (c::DEVICE, Cell::number(row.device)),
        (c::ARCH, Cell::text(row.arch.as_deref())),
        (c::ATTRIBUTES, listing(row.attributes.as_deref())),
        (c::FIDELITY, Cell::text(row.fidelity.as_deref())),
        (c::CORES, Cell::number(row.cores)),
        (c::SUB_DEVICE, Cell::text(row.sub_device.as_deref())),
        (c::AVAILABLE_CORES, Cell::number(row.available_cores)),
        (c::HOST_START, Cell::number(row.host_start_ns)),
        ("HOST END TS", nanoseconds(host_end)),
        (c::HOST_TIME, nanoseconds(row.host_ns)),
        (c::FIRMWARE_START, Cell::number(row.firmware_start_cycle)),
        (c::FIRMWARE_END, Cell::number(row.firmware_end_cycle)),
        (c::GAP, nanoseconds(row.gap_ns)),
        (c::FIRMWARE_TIME, nanoseconds(row.firmware_ns)),
        (c::KERNEL_TIME, nanoseconds(row.kernel_ns)),
    ];
    cells.extend(c::RISC_TIMES.into_iter().zip(row.risc_ns.map(nanoseconds)));
    cells.push((c::ETHERNET_TIME, nanoseconds(row.ethernet_ns)));
    cells
}

fn tensors(side: &str, tensors: &[Tensor], slots: usize) -> Vec<(Cow<'static, str>, Cell)> {
    let mut cells = Vec::new();
    for slot in 0..slots {
        let tensor = tensors.get(slot).cloned().unwrap_or_default();
        let title = |name: &str| Cow::Owned(format!("{side}_{slot}_{name}"));
        for (axis, name) in c::AXES.iter().enumerate() {
            let size = tensor.padded.map(|padded| {
                format!("{}[{}]", padded[axis], tensor.logical.unwrap_or(padded)[axis])
            });
            cells.push((title(&format!("{name}{}", c::PADDED)), Cell::text(size.as_deref())));
        }
        cells.push((title("LAYOUT"), Cell::text(tensor.layout.as_deref())));
        cells.push((title("DATATYPE"), Cell::text(tensor.datatype.as_deref())));
        cells.push((title("MEMORY"), Cell::text(tensor.memory.as_deref())));
    }
    cells
}

fn program(row: &Row) -> Vec<(&'static str, Cell)> {
    vec![
        (c::TRACE_ID, Cell::number(row.trace_id)),
        (c::REPLAY, Cell::number(row.replay)),
        (c::COMPUTE_KERNELS, listing(row.compute_kernels.as_deref())),
        (c::DATA_MOVEMENT_KERNELS, listing(row.data_movement_kernels.as_deref())),
        (c::PROGRAM_HASH, Cell::text(row.program_hash.as_deref())),
        (c::CACHE_HIT, Cell::flag(row.cache_hit)),
        (c::IDEAL_TIME, nanoseconds(row.ideal_ns)),
        (c::NPE_NOC, Cell::number(row.npe_noc_percent)),
        (c::NPE_DRAM, Cell::number(row.npe_dram_percent)),
        (c::NPE_CONGESTION, Cell::number(row.npe_congestion_percent)),
        (c::ORIGIN, Cell::text(row.modelled.then_some(c::MODELLED))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::logs::Origin;
    use crate::ops::OpsTable;
    use crate::ops::report::{OpsReport, Options};

    #[test]
    fn the_emulators_rows_read_back_and_are_called_modelled() {
        let tensor = Tensor::new(&[2, 3, 4, 5, 40], "TILE", "BFLOAT16", "DEV_0_DRAM_INTERLEAVED");
        assert_eq!(tensor.padded, Some([6, 4, 32, 64]));
        let kernel = Row {
            id: 2,
            op_code: "=add".into(),
            call_count: Some(1024),
            device: Some(0),
            arch: Some("blackhole".into()),
            modelled: true,
            cores: Some(4),
            host_start_ns: Some(70),
            gap_ns: Some(-3.0),
            kernel_ns: Some(1500.0),
            risc_ns: [Some(1.0), Some(2.0), None, Some(4.0), Some(5.0)],
            inputs: vec![tensor.clone(); 3],
            outputs: vec![tensor],
            ..Row::default()
        };
        let host = Row { op_code: "ttnn.add".into(), kind: OpKind::Host, ..Row::default() };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ops_perf_results.csv");
        write(&path, &[kernel.clone(), host.clone()]).unwrap();
        assert!(std::fs::read_to_string(&path).unwrap().contains("\n'=add,tt_dnn_device,1024,0,"));

        let table = OpsTable::open(folder.path()).unwrap();
        let op_code = "(torch) ttnn.add".into();
        assert_eq!(table.rows, [kernel, Row { id: 3, op_code, host_start_ns: Some(71), ..host }]);
        let report = OpsReport::new(&table, &Options::default());
        assert_eq!(report.origin, Origin::Modelled);
        assert!(report.to_string().contains("OPS, modelled by the emulator"));
    }
}
