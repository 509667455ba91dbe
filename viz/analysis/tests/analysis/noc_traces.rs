//! Traces as other tools save them: merged over chips, or through a data frame.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use ttl_analysis::Run;
use ttl_analysis::kernels::export::{Format, TimelineExport};
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::kernels::summary::SummaryReport;
use ttl_analysis::kernels::zones::ZonesReport;
use ttl_analysis::noc::estimate::{NocReport, Options, write_timelines};
use ttl_analysis::noc::timeline::Filter;

/// A kernel of 2,000 cycles on `chip`, which reads `tiles` of 2 KiB from DRAM.
pub fn kernel(chip: u32, tiles: u64) -> Vec<Value> {
    let record = |time: u64, mut record: Value| {
        let common = json!({"proc": "NCRISC", "sx": 1, "sy": 1, "src_device_id": chip,
            "run_host_id": 1024 + chip, "op_name": "Copy", "timestamp": u64::from(chip) * 7_000_000 + time});
        record.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        record
    };
    let zone = |time, phase| record(time, json!({"zone": "NCRISC-KERNEL", "zone_phase": phase}));
    let read = json!({"type": "READ", "noc": "NOC_0", "dx": 0, "dy": 11, "num_bytes": 2048});
    let reads = (0..tiles).map(|tile| record(10 + 400 * tile, read.clone()));
    [zone(0, "ZONE_START")].into_iter().chain(reads).chain([zone(2000, "ZONE_END")]).collect()
}

pub fn saved(traces: &[(&str, &[Value])]) -> (TempDir, Logs) {
    let folder = tempfile::tempdir().unwrap();
    for (name, records) in traces {
        let text = format!("{:#}", json!(records));
        fs::write(folder.path().join(format!("noc_trace_{name}.json")), text).unwrap();
    }
    let logs = Logs::open(folder.path()).unwrap();
    (folder, logs)
}

/// What every reader of traces makes of them, but for the files' names.
fn all_reports((folder, logs): &(TempDir, Logs)) -> Value {
    let (mut chrome, out) = (Vec::new(), folder.path().join("out.npeviz"));
    TimelineExport::survey(logs).unwrap().write(Format::Chrome, &mut chrome, &out).unwrap();
    write_timelines(logs, &Options::default(), &out, None).unwrap();
    let mut reports = json!({
        "noc": NocReport::new(logs, &Options::default()).unwrap().traces,
        "summary": SummaryReport::new(logs, &[]).unwrap().programs,
        "zones": ZonesReport::new(logs, Default::default(), &Default::default()).unwrap().zones,
        "export": String::from_utf8(chrome).unwrap(),
        "timeline": fs::read_to_string(out).unwrap(),
    });
    for report in ["noc", "summary"] {
        reports[report]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|row| row["file"] = Value::Null);
    }
    reports
}

#[test]
fn a_merged_trace_gives_what_its_chips_traces_give() {
    let (first, second) = (kernel(0, 4), kernel(1, 2));
    let apart = all_reports(&saved(&[("dev0_Copy_ID1024", &first), ("dev1_Copy_ID1025", &second)]));
    let bytes = [0, 1].map(|chip| &apart["summary"][chip]["dram_bytes_read"]);
    assert_eq!(bytes, [8192, 4096]);

    let mut merged = [second, first].concat();
    assert_eq!(all_reports(&saved(&[("ID1_merged", &merged)])), apart);
    merged.sort_by_key(|record| record["timestamp"].as_u64().unwrap() % 7_000_000);
    assert_eq!(all_reports(&saved(&[("ID1_merged", &merged)])), apart);
}

#[test]
fn a_trace_is_viewed_as_its_written_timeline_is() {
    let (folder, logs) = saved(&[("ID1_merged", &[kernel(0, 4), kernel(1, 2)].concat())]);
    write_timelines(&logs, &Options::default(), &folder.path().join("t.npeviz"), None).unwrap();
    let run = Run::open(folder.path()).unwrap();
    let sources = run.noc_sources().unwrap();
    let views = Vec::from_iter(sources.entries.iter().map(|entry| {
        let on_chip = Filter { chip: Some(1), ..Filter::default() };
        let view = run.noc_view(entry, None).unwrap().narrowed(on_chip, None, None);
        assert_eq!(view.summary().unwrap().floor.chips.len(), 2);
        assert_eq!(view.survey().unwrap().frame.bytes.0, 4096);
        json!([
            view.survey().unwrap(),
            view.curves().unwrap(),
            view.zones().unwrap(),
            view.transfer(5)
        ])
    }));
    assert_eq!((views.len(), &views[0]), (2, &views[1]));
}

#[test]
fn zones_that_name_no_chip_belong_to_that_of_the_events() {
    let mut records = kernel(3, 1);
    for zone in [0, 2] {
        records[zone].as_object_mut().unwrap().remove("src_device_id");
    }
    assert_eq!(
        all_reports(&saved(&[("mine", &records)])),
        all_reports(&saved(&[("mine", &kernel(3, 1))]))
    );
}

#[test]
fn a_data_frame_s_floats_and_nulls_change_nothing() {
    let mut records = kernel(0, 2);
    for record in records.iter_mut().filter_map(Value::as_object_mut) {
        for value in record.values_mut().filter(|value| value.is_number()) {
            *value = value.as_f64().into();
        }
        for key in ["zone", "zone_phase", "type", "noc", "dx"] {
            record.entry(key).or_insert(Value::Null);
        }
    }
    assert_eq!(
        all_reports(&saved(&[("a", &records)])),
        all_reports(&saved(&[("a", &kernel(0, 2))]))
    );
}

#[test]
fn a_bad_value_is_named_by_its_key() {
    for (key, value) in [("sx", json!(1.5)), ("num_bytes", json!(-1)), ("timestamp", json!("x"))] {
        let mut records = kernel(0, 1);
        records[1][key] = value;
        let error = SummaryReport::new(&saved(&[("a", &records)]).1, &[]).unwrap_err().to_string();
        assert!(
            error.contains(&format!("in record 2, the JSON has a fault at `{key}`")),
            "{error}"
        );
        assert!(error.contains("expected a whole number"), "{error}");
    }
}

#[test]
fn a_trace_without_transfers_has_no_utilisation() {
    let (_folder, logs) = saved(&[("a", &kernel(0, 0)), ("b", &kernel(0, 1))]);
    let report = NocReport::new(&logs, &Options::default()).unwrap();
    let idle = &report.traces[0];
    assert_eq!((idle.dram.utilisation_percent, idle.dram.gb_per_s), (None, None));
    assert_eq!(idle.nocs[0].mean_utilisation_percent, None);
    assert_eq!(report.traces[1].nocs[1].mean_utilisation_percent, Some(0.0));
    let text = report.to_string();
    let row = text.lines().find(|line| line.starts_with("a ")).unwrap();
    assert!(!row.contains('%'), "{row}");
}
