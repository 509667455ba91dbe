//! Files that an earlier run left behind are never joined to a new one.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::tempdir;
use ttl_analysis::warning::WarningKind::EarlierRun;
use ttl_analysis::{Part, Run};

use crate::folders::{device_log, kernel, make_older, trace, write};

/// Which launches have a trace or a record's name, and whether anything was left out.
fn joined(folder: &Path) -> (Vec<(bool, Option<String>)>, bool) {
    let launches = Run::with(Part::Logs, folder).unwrap().launches().unwrap();
    let rows =
        launches.all.iter().map(|row| (row.has_trace, row.name.as_deref().map(String::from)));
    (rows.collect(), launches.warnings().iter().any(|warning| warning.kind == EarlierRun))
}

fn record(folder: &Path, more: serde_json::Value) {
    let mut launch = json!({
        "version": 1, "operation": "mine", "kernels": "kernels/mine", "probes": null,
        "device": "card", "arch": "wormhole", "run_host_ids": [1024], "device_log_bytes": null,
        "counters": [], "host_ops": [],
    });
    launch.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    write(folder.join("launches.jsonl"), format!("{launch}\n"));
}

#[test]
fn a_trace_belongs_only_if_the_log_has_its_kernel() {
    for (traced, belongs) in [
        (kernel(1024, 5000, 700), true),
        // The traces of 2025 count from each kernel's start.
        (kernel(1024, 0, 700), true),
        (kernel(1024, 9000, 700), false),
        (kernel(1024, 5000, 701), false),
        (kernel(1024, 0, 650), false),
    ] {
        let folder = tempdir().unwrap();
        device_log(folder.path(), &[kernel(1024, 5000, 700)]);
        trace(folder.path(), traced);
        assert_eq!(joined(folder.path()), (vec![(belongs, None)], !belongs));
        let run = Run::open(&folder).unwrap();
        assert_eq!(run.noc_files().unwrap().all.len(), usize::from(belongs));
    }
}

#[test]
fn a_trace_of_a_launch_that_the_log_lacks_goes_by_its_age() {
    let folder = tempdir().unwrap();
    device_log(folder.path(), &[kernel(1024, 5000, 700)]);
    trace(folder.path(), kernel(1024, 5000, 700));
    let further = trace(folder.path(), kernel(2048, 8000, 100));
    assert_eq!(joined(folder.path()), (vec![(true, None), (true, None)], false));
    make_older(&further, 60);
    assert_eq!(joined(folder.path()), (vec![(true, None)], true));
}

#[test]
fn a_record_belongs_to_the_log_that_has_its_first_kernel_however_that_is_saved() {
    let folder = tempdir().unwrap();
    let log = device_log(folder.path(), &[kernel(1024, 5000, 700)]);
    let bytes = json!({"start": 0, "end": log.metadata().unwrap().len()});
    record(folder.path(), json!({"first_kernel": [5000, 700], "device_log_bytes": bytes}));
    let ours = (vec![(false, Some("mine".to_owned()))], false);
    assert_eq!(joined(folder.path()), ours);
    fs::write(&log, fs::read_to_string(&log).unwrap().replace('\n', "\r\n\r\n")).unwrap();
    assert_eq!(joined(folder.path()), ours);
    // It has the same size and the same ids.
    device_log(folder.path(), &[kernel(1024, 6000, 700)]);
    assert_eq!(joined(folder.path()), (vec![(false, None)], true));
}

#[test]
fn a_record_of_the_first_release_goes_by_sizes_and_ages() {
    let folder = tempdir().unwrap();
    let log = device_log(folder.path(), &[kernel(1024, 5000, 700), kernel(2048, 7000, 5)]);
    let bytes = json!({"start": 0, "end": log.metadata().unwrap().len()});
    record(folder.path(), json!({"device_log_bytes": bytes}));
    make_older(&folder.path().join("launches.jsonl"), 60);
    assert!(!joined(folder.path()).1);
    device_log(folder.path(), &[kernel(1024, 5000, 700)]);
    assert_eq!(joined(folder.path()), (vec![(false, None)], true));
}

#[test]
fn an_old_log_is_left_out_of_a_run_that_wrote_none() {
    let folder = tempdir().unwrap();
    make_older(&device_log(folder.path(), &[kernel(1024, 5000, 700)]), 60);
    make_older(&trace(folder.path(), kernel(1024, 5000, 700)), 60);
    record(folder.path(), json!({"run_host_ids": []}));
    assert_eq!(joined(folder.path()), (vec![(false, Some("mine".to_owned()))], true));
}

#[test]
fn a_run_knows_when_another_has_written_over_it() {
    let folder = tempdir().unwrap();
    make_older(&device_log(folder.path(), &[kernel(1024, 5000, 700)]), 60);
    let run = Run::open(&folder).unwrap();
    write(folder.path().join("notes.txt"), "no part of it");
    assert!(!run.is_outdated());
    device_log(folder.path(), &[kernel(1024, 6000, 700)]);
    assert!(run.is_outdated());
}
