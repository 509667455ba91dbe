//! The line report of a run whose figures were chosen by hand.

use std::fs;

use ttl_analysis::kernels::lines::{LinesReport, Resource};
use ttl_analysis::kernels::logs::Logs;
use ttl_chip::Cycles;
use ttl_formats::launch::Launch;

use crate::{copy_folder, fixture};

fn report() -> LinesReport {
    LinesReport::new(&Logs::open(&fixture()).unwrap(), None).unwrap()
}

#[test]
fn the_probes_cost_is_subtracted_and_lines_count_executions() {
    let report = report();
    let [reader, _, math] = &report.programs[0].threads[..] else { panic!("three RISCs") };
    let lines = |thread: &ttl_analysis::kernels::lines::Thread| {
        thread
            .lines
            .iter()
            .map(|line| (line.line, line.count, line.cycles.0, line.resolved))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        lines(reader),
        [(3, Some(100), 3000, true), (4, Some(100), 100, false), (5, Some(100), 40_000, true)]
    );
    // Two DST passes an execution.
    assert_eq!(lines(math), [(11, Some(100), 42_000, true)]);
    assert_eq!((reader.cycles, reader.other), (Cycles(44_000), Cycles(900)));
    assert_eq!(
        (reader.work, reader.buffer_wait, reader.noc_wait),
        (Cycles(2000), Cycles(2000), Some(Cycles(40_000)))
    );
}

#[test]
fn math_that_stalls_behind_the_unpacker_is_not_the_limit() {
    let report = report();
    let verdict = report.programs[0].verdict.as_ref().unwrap();
    assert_eq!((verdict.resource, verdict.kernel.as_str()), (Resource::UnevenWork, "read"));
    // The unpacker waits for 38,000 cycles, but 200 tiles need 32 each of math's 44,000.
    assert_eq!(report.programs[0].threads[2].inferred_buffer_wait, Cycles(44_000 - 200 * 32));
    // 200 tiles of 2 KiB in 60,000 cycles at 1 GHz.
    assert!((verdict.dram.as_ref().unwrap().gb_per_s.unwrap() - 6.8267).abs() < 1e-3);
    assert_eq!(report.programs[0].nodes.idle[0].place.node.x, 2);
}

#[test]
fn the_text_is_stable() {
    insta::assert_snapshot!(anstream::adapter::strip_str(&report().to_string()).to_string());
}

#[test]
fn blank_counters_are_not_a_table_of_zeros() {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&fixture(), folder.path());
    fs::write(folder.path().join("counters/1.json"), r#"{"version": 1, "chip": 0, "riscs": []}"#)
        .unwrap();
    let report = LinesReport::new(&Logs::open(folder.path()).unwrap(), None).unwrap();
    assert!(
        report.programs.is_empty() && report.warnings[0].message.starts_with("no data came back")
    );
}

#[test]
fn one_launch_is_read_from_its_own_bytes_and_zones_lose_their_cost_too() {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&fixture(), folder.path());
    let header = "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\nPCIe slot, core_x, core_y, RISC processor \
        type, timer_id, time[cycles since reset], data, run host ID, zone name, type, source line, source file\n";
    let earlier =
        format!("{header}an earlier launch, which would cause a warning if it were read\n");
    let zones = [
        ("NCRISC-KERNEL", 0, 0, 1000),
        ("ttl-probe-cost", 1, 10, 32),
        ("ttl-probe-cost", 2, 60, 80),
        ("ttl-probe-cost", 3, 105, 125),
        ("read_L5", 30, 200, 620),
        ("read_L5", 31, 700, 800),
    ];
    let rows = zones.map(|(name, line, start, end)| {
        let row =
            |time, kind| format!("0,1,1,NCRISC,1,{time},0,2048,{name},{kind},{line},read.cpp\n");
        row(start, "ZONE_START") + &row(end, "ZONE_END")
    });
    let log = earlier.clone() + &rows.concat();
    fs::write(folder.path().join("profile_log_device.csv"), &log).unwrap();
    let launch = Launch {
        run_host_ids: vec![2048],
        device_log_bytes: Some(earlier.len() as u64..log.len() as u64),
        counters: Vec::new(),
        ..Launch::load_last(folder.path()).unwrap()
    };
    let report =
        LinesReport::new(&Logs::open_launch(folder.path(), &launch).unwrap(), None).unwrap();
    assert_eq!(report.warnings, []);
    let reader = &report.programs[0].threads[0];
    // The zone at C++ line 31 has the site's name, but is not the site.
    assert_eq!((reader.lines.len(), reader.lines[0].cycles), (1, Cycles(400)));
    assert_eq!(reader.cycles, Cycles(1000 - 5 * 45));
}
