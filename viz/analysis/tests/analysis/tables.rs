//! Ops CSVs and device logs give the same figures however they were saved, or say why they cannot.

use std::io::Write;
use std::sync::Arc;

use flate2::write::GzEncoder;
use ttl_analysis::kernels::logs::{Logs, Origin};
use ttl_analysis::kernels::zones::ZonesReport;
use ttl_analysis::ops::{OpKind, OpsTable, Row, Tensor};
use ttl_analysis::warning::WarningKind;
use ttl_analysis::{Part, Result, Run};
use ttl_formats::ops_csv;

fn ops(content: impl AsRef<[u8]>) -> Result<Arc<OpsTable>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    Run::with(Part::Ops, &file)?.ops()
}

fn table(separator: &str, header: &[&str], rows: &[Vec<&str>]) -> String {
    let line = |cells: &[&str]| format!("\"{}\"\n", cells.join(&format!("\"{separator}\"")));
    line(header) + &String::from_iter(rows.iter().map(|row| line(row)))
}

/// Each row is a call count and a time.
fn timed(separator: &str, rows: &[[&str; 2]]) -> String {
    let rows = Vec::from_iter(rows.iter().map(|[call, time]| vec!["Add", call, time]));
    table(separator, &["OP CODE", "GLOBAL CALL COUNT", "DEVICE KERNEL DURATION [ns]"], &rows)
}

#[test]
fn the_other_numbers_of_a_file_decide_between_decimals_and_thousands() {
    let cases = [
        (",", [["1", "833.333"], ["2", "20924.333"]], 1, 833.333),
        (";", [["1.000", "833.333"], ["0.000", "5"]], 1, 833.333),
        (",", [["1.0", "833,333"], ["0.0", "5"]], 1, 833_333.0),
        ("\t", [["1,000", "833,333"], ["2", "12,5"]], 1, 833.333),
        (",", [["1.000", "833.333"], ["2", "1.234.567"]], 1000, 833_333.0),
        (";", [["1", "833.333"], ["2", "5"]], 1, 833_333.0),
        (",", [["1", "833,333"], ["2", "5"]], 1, 833_333.0),
        ("\t", [["1", "833.333"], ["2.048", "5"]], 1, 833_333.0),
    ];
    for (separator, rows, call, time) in cases {
        let OpsTable { rows: read, warnings, .. } = &*ops(timed(separator, &rows)).unwrap();
        assert_eq!((read[0].call_count, read[0].kernel_ns), (Some(call), Some(time)), "{rows:?}");
        assert_eq!((read.len(), warnings), (2, &vec![]));
    }
}

#[test]
fn an_ambiguous_number_is_refused_with_its_place() {
    let cases = [
        (",", [["1", "5"], ["2", "833.333"]]),
        (";", [["1", "5"], ["2", "833,333"]]),
        ("\t", [["1", "5"], ["2", "833,333"]]),
        (";", [["1.0", "2,5"], ["2", "833.333"]]),
    ];
    for (separator, rows) in cases {
        let message = ops(timed(separator, &rows)).unwrap_err().to_string();
        let place = format!(
            ":3: expected a number with one reading, but `DEVICE KERNEL DURATION [ns]` is {}",
            rows[1][1]
        );
        assert!(message.contains(&place), "{message}");
    }
}

#[test]
fn a_half_written_number_decides_nothing() {
    let table =
        ops("OP CODE;DEVICE KERNEL DURATION [ns];DEVICE ID\nAdd;833.333;0\nAdd;175.1").unwrap();
    assert_eq!(Vec::from_iter(table.rows.iter().map(|row| row.kernel_ns)), [Some(833_333.0)]);
}

/// The length of the one zone of a log, which lies on a node with this x.
fn zone_cycles(separator: &str, x: &str, [start, end]: [&str; 2]) -> Result<u64> {
    let header = [
        "PCIe slot",
        "core_x",
        "core_y",
        "RISC processor type",
        "time[cycles since reset]",
        "zone name",
        "type",
    ];
    let row = |time, kind| vec!["0", x, "1", "BRISC", time, "step", kind];
    let folder = tempfile::tempdir().unwrap();
    let text = table(separator, &header, &[row(start, "ZONE_START"), row(end, "ZONE_END")]);
    std::fs::write(folder.path().join("profile_log_device.csv"), text).unwrap();
    let report =
        ZonesReport::new(&Logs::open(folder.path())?, Default::default(), &Default::default())?;
    assert_eq!(report.warnings, []);
    Ok(report.zones[0].total.0)
}

#[test]
fn a_device_log_has_one_spelling_too() {
    assert_eq!(zone_cycles(",", "1.000", ["900.000", "1100.000"]).unwrap(), 200);
    assert_eq!(zone_cycles(",", "0.0", ["900.0", "1100.0"]).unwrap(), 200);
    assert_eq!(zone_cycles("\t", "1", ["1.000", "1.100"]).unwrap(), 100);
    let message = zone_cycles("\t", "1", ["1.000", "3.000"]).unwrap_err().to_string();
    assert!(message.contains(":2: expected a number with one reading"), "{message}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn long_csv() -> String {
    let numbers = Vec::from_iter((0..30_000).map(|number| number.to_string()));
    timed(",", &Vec::from_iter(numbers.iter().map(|number| [number.as_str(); 2])))
}

#[test]
fn compression_encoding_and_line_ends_change_nothing() {
    let text = long_csv();
    let (first, second) = text.as_bytes().split_at(1000);
    let marked = format!("\u{feff}{text}");
    let utf16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_be_bytes));
    let forms = [
        [gzip(first), gzip(second)].concat(),
        zstd::encode_all(marked.as_bytes(), 1).unwrap(),
        gzip(&utf16),
        text.replace('\n', "\r").into_bytes(),
    ];
    for form in forms {
        let table = ops(form).unwrap();
        assert!(table.rows.iter().map(|row| row.call_count).eq((0..30_000).map(Some)));
        assert_eq!(table.warnings, []);
    }
}

#[test]
fn a_compressed_file_that_is_cut_short_says_so() {
    let text = long_csv();
    for packed in [gzip(text.as_bytes()), zstd::encode_all(text.as_bytes(), 1).unwrap()] {
        let table = ops(&packed[..packed.len() * 3 / 4]).unwrap();
        assert!((10_000..30_000).contains(&table.rows.len()));
        assert!(table.warnings.iter().any(|warning| warning.kind == WarningKind::Truncated));
        assert!(ops(&packed[..12]).unwrap_err().to_string().starts_with("cannot read"));
    }
}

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
    ops_csv::write(&path, &[kernel.clone(), host.clone()]).unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().contains("\n'=add,tt_dnn_device,1024,0,"));

    let table = Run::with(Part::Ops, &path).unwrap().ops().unwrap();
    let op_code = "(torch) ttnn.add".into();
    assert_eq!(table.rows[..], [kernel, Row { id: 3, op_code, host_start_ns: Some(71), ..host }]);
    assert_eq!(table.origin(), Origin::Modelled);
}
