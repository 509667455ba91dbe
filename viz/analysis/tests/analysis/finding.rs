//! Which runs a folder holds, and which of them a command reads.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tempfile::tempdir;
use ttl_analysis::Part::{Cluster, Logs, Noc, Ops};
use ttl_analysis::find::{Search, latest_logs_folder, part_to_compare};
use ttl_analysis::warning::WarningKind;
use ttl_analysis::{Part, Run};

use crate::folders::{device_log, kernel, make_older, ops_csv, trace, write};

fn listed(top: &Path) -> BTreeMap<String, Vec<Part>> {
    let runs = Search::at(top).unwrap().runs;
    let name = |path: &Path| path.strip_prefix(top).unwrap().display().to_string();
    runs.iter().map(|run| (name(&run.path), run.parts().collect())).collect()
}

#[test]
fn everything_below_a_folder_is_listed_whatever_its_name() {
    let folder = tempdir().unwrap();
    let (at, one) = (|name: &str| folder.path().join(name), kernel(1024, 100, 10));
    fs::rename(trace(&at("renamed"), one), at("renamed/reshard.json")).unwrap();
    fs::rename(device_log(&at("two"), &[kernel(1024, 900, 5)]), at("two/old.csv")).unwrap();
    device_log(&at("two"), &[one]);
    write(at("night/mine.json"), r#"{"common_info": {}}"#);
    write(at("machines/t3k.yaml"), "ethernet_connections: []");
    ops_csv(&at("report"), &[("Add", one)]);
    write(at("report/npe_viz/Add_ID1024.npeviz.zst"), "");
    write(at("web/manifest.json"), r#"{"name": "no run"}"#);
    let expected = [
        ("machines", vec![Cluster]),
        ("night", vec![Noc]),
        ("renamed", vec![Logs, Noc]),
        ("report", vec![Ops, Noc]),
        ("two", vec![Logs]),
        ("two/old.csv", vec![Logs]),
    ];
    assert_eq!(listed(folder.path()), expected.map(|(name, parts)| (name.into(), parts)).into());
}

#[test]
fn parts_make_one_run_only_if_none_would_hide_another() {
    let folder = tempdir().unwrap();
    let one = kernel(1024, 100, 10);
    ops_csv(&folder.path().join("a"), &[("Add", one)]);
    write(folder.path().join("a/cluster_descriptor.yaml"), "");
    device_log(&folder.path().join("b"), &[one]);
    assert_eq!(listed(folder.path()), [(String::new(), vec![Ops, Logs, Cluster])].into());
    write(folder.path().join("b/cluster_descriptor.yaml"), "");
    assert_eq!(Vec::from_iter(listed(folder.path()).into_keys()), ["a", "b"]);
}

#[test]
fn a_merged_trace_counts_only_where_its_originals_are_absent() {
    let folder = tempdir().unwrap();
    let original = trace(folder.path(), kernel(1024, 100, 10));
    let merged = folder.path().join("noc_trace_ID1_merged.json");
    fs::copy(&original, &merged).unwrap();
    let traces = || Run::with(Logs, &folder).unwrap().logs().unwrap().traces().to_vec();
    assert_eq!(traces(), std::slice::from_ref(&original));
    fs::remove_file(original).unwrap();
    assert_eq!(traces(), [merged]);
}

#[test]
fn the_newest_sibling_of_the_usual_folder_is_read() {
    let folder = tempdir().unwrap();
    let [usual, sibling] =
        [".logs", ".logs-2"].map(|name| folder.path().join("profiler").join(name));
    make_older(&device_log(&usual, &[kernel(1024, 100, 10)]), 60);
    device_log(&sibling, &[kernel(1024, 100, 20)]);
    write(sibling.join(".ttlc-run"), "{}");
    assert_eq!(latest_logs_folder(&usual), sibling);
    assert_eq!(Run::with(Logs, &folder).unwrap().logs().unwrap().folder, sibling);
    let [warning] = &Run::with(Logs, &usual).unwrap().logs().unwrap().warnings()[..] else {
        panic!()
    };
    assert_eq!(warning.kind, WarningKind::EarlierRun);
    assert!(warning.message.ends_with(".logs-2"));
}

#[test]
fn a_run_that_launched_nothing_is_not_stood_in_for_by_an_earlier_report() {
    let folder = tempdir().unwrap();
    let [before, after] = ["before", "after"].map(|name| folder.path().join(name));
    let one = kernel(1024, 100, 10);
    for side in [&before, &after] {
        make_older(&ops_csv(&side.join("reports/old"), &[("Add", one)]), 60);
        device_log(side, &[one]);
    }
    assert_eq!(part_to_compare([&before, &after]), Ops);
    write(after.join(".ttlc-run"), r#"{"superseded": true}"#);
    assert_eq!(part_to_compare([&before, &after]), Logs);
    let refusal = Run::with(Logs, &after).err().unwrap().to_string();
    assert!(refusal.contains("launched nothing") && refusal.contains("profile_log_device.csv"));
    assert_eq!(
        Run::with(Ops, &after).unwrap().ops().unwrap().warnings[0].kind,
        WarningKind::EarlierRun
    );
}
