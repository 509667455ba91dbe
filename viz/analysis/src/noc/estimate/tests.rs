//! Small traces, worked out by hand.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use ttl_chip::{Arch, Bytes, Cycles, NocCoord};

use super::*;
use crate::kernels::logs::Logs;
use crate::warning::WarningKind;

type Node = (u16, u16);

fn marker(node: Node, time: u64, zone: &str, phase: &str) -> Value {
    json!({"proc": "NCRISC", "sx": node.0, "sy": node.1, "timestamp": time, "zone": zone, "zone_phase": phase})
}

fn event(node: Node, time: u64, kind: &str) -> Value {
    json!({"proc": "NCRISC", "sx": node.0, "sy": node.1, "timestamp": time, "type": kind, "noc": "NOC_0"})
}

fn moving(node: Node, time: u64, kind: &str, target: Node, bytes: u32) -> Value {
    let mut event = event(node, time, kind);
    (event["dx"], event["dy"], event["num_bytes"]) =
        (target.0.into(), target.1.into(), bytes.into());
    event
}

fn folder_with(records: &[Value]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("noc_trace_dev0_Op_ID1024.json"), json!(records).to_string())
        .unwrap();
    folder
}

fn report_of(folder: &Path) -> NocReport {
    NocReport::new(&Logs::open(folder).unwrap(), &Options::default()).unwrap()
}

fn estimate(records: &[Value]) -> TraceEstimate {
    report_of(folder_with(records).path()).traces.remove(0)
}

fn warning_kinds(report: &NocReport) -> Vec<WarningKind> {
    report.warnings.iter().map(|warning| warning.kind).collect()
}

/// A kernel on `node` that starts at `start` and reads a tile from DRAM 100 cycles later.
fn one_read(node: Node, start: u64) -> Vec<Value> {
    let wrapped = |after: u64| (start + after) % (1 << 44);
    vec![
        marker(node, start, "NCRISC-KERNEL", "ZONE_START"),
        moving(node, wrapped(100), "READ", (0, 11), 2048),
        event(node, wrapped(160), "READ_BARRIER_START"),
        event(node, wrapped(580), "READ_BARRIER_END"),
        marker(node, wrapped(900), "NCRISC-KERNEL", "ZONE_END"),
    ]
}

#[test]
fn a_lone_read_takes_what_silicon_takes() {
    let trace = estimate(&one_read((1, 1), 5000));
    assert_eq!((trace.arch, trace.arch_source), (Arch::Wormhole, ArchSource::Coordinates));
    assert_eq!((trace.measured_cycles, trace.measured_is_upper_bound), (Some(Cycles(580)), false));
    // Published: 478 cycles for 2 KiB.
    assert!(trace.estimated_cycles.0.abs_diff(100 + 478) < 15, "{:?}", trace.estimated_cycles);
    assert_eq!(trace.congestion.congestion_cycles, Cycles(0));
    assert_eq!((trace.dram.bytes, trace.dram.banks[0].bytes), (Bytes(2048), Bytes(2048)));
}

#[test]
fn the_estimate_ignores_barriers_and_the_measurement_says_what_it_lacks() {
    let whole = one_read((1, 1), 5000);
    let no_barrier = estimate(&[0, 1, 4].map(|index| whole[index].clone()));
    assert_eq!(
        (no_barrier.measured_cycles, no_barrier.measured_is_upper_bound),
        (Some(Cycles(900)), true)
    );
    assert_eq!(no_barrier.error_percent, None);
    let no_end = estimate(&whole[..2]);
    assert_eq!(no_end.measured_cycles, None);
    assert_eq!(
        [no_barrier.estimated_cycles, no_end.estimated_cycles],
        [estimate(&whole).estimated_cycles; 2]
    );
}

#[test]
fn a_second_barrier_counts_only_if_it_follows_at_once() {
    for (end, measured) in [(700, 700), (880, 580)] {
        let mut records = one_read((1, 1), 0);
        records.insert(4, event((1, 1), end - 50, "READ_BARRIER_START"));
        records.insert(5, event((1, 1), end, "READ_BARRIER_END"));
        assert_eq!(estimate(&records).measured_cycles, Some(Cycles(measured)));
    }
}

#[test]
fn a_barrier_after_a_semaphore_wait_is_only_a_bound() {
    let mut records = one_read((1, 1), 0);
    records.insert(2, event((1, 1), 130, "SEMAPHORE_WAIT"));
    assert!(estimate(&records).measured_is_upper_bound);
}

#[test]
fn a_clock_that_wraps_or_is_skewed_changes_nothing() {
    let both = |first, second| {
        [one_read((1, 1), first), one_read((2, 1), second), one_read((3, 1), first)].concat()
    };
    let plain = estimate(&both(7, 7));
    for (records, warnings) in [
        (both((1 << 44) - 300, (1 << 44) - 300), vec![]),
        (both(7, 15_000_000_000_000), vec![WarningKind::SkewedClock]),
    ] {
        let report = report_of(folder_with(&records).path());
        assert_eq!(report.traces[0].estimated_cycles, plain.estimated_cycles);
        assert_eq!(report.traces[0].measured_cycles, Some(Cycles(580)));
        assert_eq!(warning_kinds(&report), warnings);
    }
}

/// (1,1) and (2,1) each write 64 KiB along row 1, `rounds` times; they share (2,1) to (4,1).
fn two_writers(rounds: u64) -> Vec<Value> {
    let round = |node, zone, target, start: u64| {
        let mut records = vec![marker(node, start, zone, "ZONE_START")];
        records.extend((0..8).map(|index| moving(node, start + index, "WRITE_", target, 8192)));
        records.push(event(node, start + 10, "WRITE_BARRIER_START"));
        records.push(event(node, start + 4600, "WRITE_BARRIER_END"));
        records.push(marker(node, start + 4600, zone, "ZONE_END"));
        records
    };
    let writer = |node, zone, target| {
        (0..rounds).flat_map(move |index| round(node, zone, target, index * 4600))
    };
    writer((1, 1), "left", (4, 1)).chain(writer((2, 1), "right", (4, 2))).collect()
}

#[test]
fn the_shared_links_are_hottest_and_name_their_zones_and_flows() {
    let trace = estimate(&two_writers(1));
    let link = &trace.hottest_links[0];
    assert_eq!(
        (link.from, link.to, link.direction),
        (NocCoord::new(2, 1), NocCoord::new(4, 1), "east")
    );
    assert_eq!((link.transfers, link.bytes, link.flow_count), (16, Bytes(131_072), 2));
    let expected = 100.0 * (16.0 * 257.0) / trace.estimated_cycles.0 as f64;
    assert!((link.utilisation_percent.unwrap() - expected).abs() < 0.01 && expected > 85.0);
    let zones: Vec<_> =
        link.zones.iter().map(|zone| (zone.zone.as_deref(), zone.load.bytes.0)).collect();
    assert_eq!(zones, [(Some("left"), 65_536), (Some("right"), 65_536)]);
}

#[test]
fn congestion_adds_up_over_barriers() {
    // A round is 16 packets of 270 cycles on the shared link; alone, 8 of 278 at L1's pace.
    for rounds in [1, 3] {
        let lost = estimate(&two_writers(rounds)).congestion.congestion_cycles.0;
        assert!(
            lost.abs_diff(rounds * (16 * 270 - 8 * 278)) < rounds * 120,
            "{lost} in {rounds} rounds"
        );
    }
}

#[test]
fn the_chip_comes_from_the_topology_then_the_coordinates() {
    let either = [moving((1, 2), 0, "READ", (2, 3), 64)];
    let folder = folder_with(&either);
    assert_eq!(warning_kinds(&report_of(folder.path())), [WarningKind::ArchAssumed]);
    std::fs::write(folder.path().join("topology.json"), r#"{"eth_chan_to_coord": {"1": [16, 1]}}"#)
        .unwrap();
    let trace = &report_of(folder.path()).traces[0];
    assert_eq!((trace.arch, trace.arch_source), (Arch::Blackhole, ArchSource::Topology));
    std::fs::write(folder.path().join("topology.json"), "{").unwrap();
    assert_eq!(
        warning_kinds(&report_of(folder.path())),
        [WarningKind::BadTopology, WarningKind::ArchAssumed]
    );
    // Blackhole's first bank, as a kernel addresses it.
    let translated = estimate(&[moving((1, 2), 0, "READ", (17, 14), 64)]);
    assert_eq!((translated.arch, translated.dram.banks[0].bytes), (Arch::Blackhole, Bytes(64)));
}

#[test]
fn transfers_off_the_chip_are_counted_and_make_the_estimate_a_bound() {
    let mut records = one_read((1, 1), 0);
    records.push(moving((1, 1), 950, "READ", (60, 60), 64));
    let report = report_of(folder_with(&records).path());
    assert!(
        warning_kinds(&report).contains(&WarningKind::UnplacedTransfer)
            && !report.traces[0].complete
    );
    let only = folder_with(&records[5..]);
    let error = NocReport::new(&Logs::open(only.path()).unwrap(), &Options::default()).unwrap_err();
    assert!(error.to_string().contains("names (60,60), which is off the chip"), "{error}");
}

#[test]
fn a_multicast_on_noc_1_covers_its_rectangle_and_no_more() {
    let mut multicast = moving((4, 1), 0, "WRITE_MULTICAST", (0, 0), 2048);
    let corners = json!({"noc": "NOC_1", "mcast_start_x": 3, "mcast_start_y": 1, "mcast_end_x": 1, "mcast_end_y": 1});
    multicast.as_object_mut().unwrap().extend(corners.as_object().unwrap().clone());
    let timeline = timeline_of(&[multicast]);
    assert_eq!(timeline["noc_transfers"][0]["dst"], json!([[0, 1, 3], [0, 1, 2], [0, 1, 1]]));
    assert!(timeline["common_info"]["mcast_write_link_util"].as_f64().unwrap() > 0.0);
}

fn timeline_of(records: &[Value]) -> Value {
    let folder = folder_with(records);
    let out = folder.path().join("out.npeviz");
    write_timelines(&Logs::open(folder.path()).unwrap(), &Options::default(), &out, None).unwrap();
    serde_json::from_slice(&std::fs::read(out).unwrap()).unwrap()
}

#[test]
fn a_compressed_timeline_states_its_size() {
    let folder = folder_with(&two_writers(3));
    let out = folder.path().join("out.npeviz.zst");
    write_timelines(&Logs::open(folder.path()).unwrap(), &Options::default(), &out, None).unwrap();
    let packed = std::fs::read(out).unwrap();
    let size = zstd::decode_all(&packed[..]).unwrap().len() as u64;
    assert_eq!(zstd::zstd_safe::get_frame_content_size(&packed).ok(), Some(Some(size)));
}

#[test]
fn a_timeline_has_rows_before_columns_and_nested_zones() {
    let mut records = one_read((1, 1), 0);
    records.insert(1, marker((1, 1), 50, "load", "ZONE_START"));
    records.insert(3, marker((1, 1), 120, "load", "ZONE_END"));
    let timeline = timeline_of(&records);
    let transfer = &timeline["noc_transfers"][0];
    assert_eq!(
        (&transfer["src"], &transfer["zones"]),
        (&json!([0, 11, 0]), &json!("NCRISC-KERNEL[0]/load[0]"))
    );
    let links = json!([
        [0, 11, 0, "NOC0_IN"],
        [0, 11, 0, "NOC0_EAST"],
        [0, 11, 1, "NOC0_SOUTH"],
        [0, 0, 1, "NOC0_SOUTH"],
        [0, 1, 1, "NOC0_OUT"]
    ]);
    assert_eq!(transfer["route"][0]["links"], links);
    let load = json!({"id": "load[0]", "start": 50, "end": 120, "zones": []});
    let kernel = json!({"id": "NCRISC-KERNEL[0]", "start": 0, "end": 900, "zones": [load]});
    assert_eq!(
        timeline["zones"],
        json!([{"core": [0, 1, 1], "proc": "NCRISC", "zones": [kernel]}])
    );
}

#[test]
fn demand_shows_a_crowded_link_above_its_capacity_and_a_free_one_at_its_traffic() {
    let demands = |records: &[Value], link: Value| -> Vec<f64> {
        let timeline = timeline_of(records);
        let steps = timeline["timestep_data"].as_array().unwrap().iter();
        let links = steps
            .flat_map(|step| step["link_demand"].as_array().unwrap())
            .map(|row| row.as_array().unwrap());
        links.filter(|row| json!(row[..4]) == link).map(|row| row[4].as_f64().unwrap()).collect()
    };
    let crowded = demands(&two_writers(1), json!([0, 1, 2, "NOC0_EAST"]));
    assert!(crowded[crowded.len() / 2] > 55.0, "{crowded:?}");
    let free: f64 = demands(&one_read((1, 1), 0), json!([0, 11, 0, "NOC0_EAST"])).iter().sum();
    assert!((2048.0..2048.0 * 1.25).contains(&(free * 32.0)), "{}", free * 32.0);
}

#[test]
fn traces_of_one_operation_on_several_chips_share_a_timeline() {
    let grouped = |names: &[&str]| -> Vec<usize> {
        let traces: Vec<PathBuf> =
            names.iter().map(|name| format!("noc_trace_{name}.json").into()).collect();
        launches(&traces).iter().map(Vec::len).collect()
    };
    // Chip 1 takes no part in the first program.
    assert_eq!(grouped(&["dev0_Add_ID1024", "dev0_Add_ID2048", "dev1_Add_ID2049"]), [1, 2]);
    assert_eq!(
        grouped(&["dev0_Gather_ID1", "dev3_Gather_ID2", "dev0_Gather_ID3", "dev0_Add_ID4"]),
        [2, 1, 1]
    );
    assert_eq!(grouped(&["mine", "yours"]), [1, 1]);
}
