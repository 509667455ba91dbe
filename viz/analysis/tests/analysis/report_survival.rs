//! What must hold for any input. The fuzz targets use this file too.

use std::path::Path;

use rusqlite::Connection;
use ttl_analysis::memory::{MemoryConfig, MemoryDiff};
use ttl_analysis::ops::diff::OpsDiff;
use ttl_analysis::ops::report::{OpsReport, Options};
use ttl_analysis::{Part, Run};

const TWO_OPERATIONS: &str = "
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE devices (device_id, num_x_compute_cores, num_y_compute_cores, worker_l1_size,
        l1_num_banks, l1_bank_size, address_at_first_l1_cb_buffer);
    CREATE TABLE operations (operation_id, name);
    CREATE TABLE tensors (tensor_id, shape, dtype, layout, memory_config, device_id, address,
        buffer_type);
    CREATE TABLE output_tensors (operation_id, output_index, tensor_id);
    CREATE TABLE input_tensors (operation_id, input_index, tensor_id);
    CREATE TABLE buffers (operation_id, device_id, address, max_size_per_bank, buffer_type);
    CREATE TABLE captured_graph (operation_id, captured_graph);
    INSERT INTO devices VALUES (0, 8, 8, 1499136, 64, 1399136, 100000);
    INSERT INTO operations VALUES (1, 'ttnn.add'), (2, 'ttnn.matmul');
    INSERT INTO output_tensors VALUES (1, 0, 1);
    INSERT INTO input_tensors VALUES (2, 0, 1);
    INSERT INTO buffers VALUES (1, 0, 1400000, 4096, 1), (2, 0, 1400000, 4096, 1);";

/// A report is read whatever its one tensor's `config` and its operations' `graph` are.
pub fn memory_report_survives(folder: &Path, config: &str, graph: &str) {
    if let Some(spec) = MemoryConfig::parse(config) {
        let again = MemoryConfig::parse(&spec.as_printed()).expect("what we print can be read");
        assert_eq!(again.shard_spec, spec.shard_spec);
    }
    let path = folder.join("db.sqlite");
    std::fs::write(&path, []).unwrap();
    let database = Connection::open(&path).unwrap();
    database.execute_batch(TWO_OPERATIONS).unwrap();
    let tensor = "INSERT INTO tensors VALUES \
        (1, 'Shape([64, 64])', 'DataType.BFLOAT16', 'Layout.TILE', ?, 0, 1400000, 1)";
    database.execute(tensor, [config]).unwrap();
    database.execute("INSERT INTO captured_graph VALUES (1, ?1), (2, ?1)", [graph]).unwrap();
    drop(database);

    let report = Run::with(Part::Memory, &path).unwrap().memory().unwrap();
    assert!(!report.summary().to_string().is_empty());
    assert!(report.detail(2).unwrap().to_string().contains("ttnn.matmul"));
}

/// A database may be refused once bytes of it are overwritten, but only with a message that names
/// it. Each three bytes of `damage` are a distance from its end, and a value.
pub fn damaged_database_survives(folder: &Path, damage: &[u8]) {
    let path = folder.join("db.sqlite");
    std::fs::write(&path, []).unwrap();
    let many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
        INSERT INTO buffers SELECT 2, 0, 2048 * i, 2048, i % 2 FROM n;";
    let script =
        format!("PRAGMA page_size = 512; PRAGMA synchronous = OFF; {TWO_OPERATIONS} {many}");
    Connection::open(&path).unwrap().execute_batch(&script).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    for &[low, high, value] in damage.as_chunks().0 {
        let from_end = usize::from(u16::from_le_bytes([low, high])) % bytes.len();
        *bytes.iter_mut().nth_back(from_end).unwrap() = value;
    }
    std::fs::write(&path, bytes).unwrap();
    match Run::with(Part::Memory, &path).and_then(|run| run.memory()) {
        Ok(report) => assert!(!report.summary().to_string().is_empty()),
        Err(error) => assert!(error.to_string().contains("db.sqlite"), "{error}"),
    }
}

/// A graph capture may be refused, but only with a message that names it or its Python `calls`.
pub fn graph_capture_survives(folder: &Path, capture: &[u8], calls: &[u8]) {
    let path = folder.join("graph_capture.json");
    std::fs::write(&path, capture).unwrap();
    std::fs::write(folder.join("graph_capture.python_io.json"), calls).unwrap();
    let report = match Run::with(Part::Memory, &path).and_then(|run| run.memory()) {
        Ok(report) => report,
        Err(error) => return assert!(error.to_string().contains("graph_capture."), "{error}"),
    };
    assert!(!report.summary().to_string().is_empty());
    assert!(!MemoryDiff::new(&report, &report).to_string().is_empty());
    for operation in report.operations.iter().take(20) {
        assert!(!report.detail(operation.id).unwrap().to_string().is_empty());
    }
}

/// An ops CSV may be refused, but only with a message that names it.
pub fn ops_report_survives(folder: &Path, text: &[u8]) {
    let path = folder.join("ops_perf_results.csv");
    std::fs::write(&path, text).unwrap();
    let table = match Run::with(Part::Ops, &path).and_then(|run| run.ops()) {
        Ok(table) => table,
        Err(error) => {
            return assert!(error.to_string().contains("ops_perf_results.csv"), "{error}");
        }
    };
    let by_chip = Options { no_merge_devices: true, ignore_signposts: true, ..Options::default() };
    let [merged, apart] = [Options::default(), by_chip].map(|how| OpsReport::new(&table, &how));
    for text in [merged.to_string(), apart.to_string(), OpsDiff::new(&merged, &apart).to_string()] {
        assert!(!text.is_empty());
    }
}

/// Raw logs may be refused, but only with a message that names a file. A zero byte parts them.
pub fn raw_logs_survive(folder: &Path, files: &[u8]) {
    let names =
        ["tracy_ops_data", "tracy_ops_times", "cpp_device_perf_report", "profile_log_device"];
    let texts = files.split(|&byte| byte == 0).chain(std::iter::repeat(&[][..]));
    for (name, text) in names.into_iter().zip(texts) {
        std::fs::write(folder.join(name).with_extension("csv"), text).unwrap();
    }
    match Run::of_raw_logs(folder).and_then(|run| run.ops()) {
        Ok(table) => {
            assert!(!OpsReport::new(&table, &Options::default()).to_string().is_empty());
            table.write_ops_csv(&folder.join("written")).unwrap();
        }
        Err(error) => assert!(error.to_string().contains(folder.to_str().unwrap()), "{error}"),
    }
}

/// A tuner's result is ranked and named, or else refused with the name of its file.
pub fn tuning_survives(folder: &Path, text: &[u8]) {
    let file = folder.join("tuning.json");
    std::fs::write(&file, text).unwrap();
    let run = Run::with(Part::Tuning, &file).unwrap();
    match run.tuning() {
        Err(error) => assert!(error.to_string().contains("tuning.json"), "{error}"),
        Ok(tuning) => {
            serde_json::to_vec(&tuning).unwrap();
            for by in [None, Some("id"), Some("l1"), Some("0")] {
                assert_eq!(tuning.sorted(by, true).len(), tuning.candidates.len());
            }
            tuning.title_of(&tuning.best);
            run.candidate(tuning.best.id).ok();
        }
    }
}
