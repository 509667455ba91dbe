//! Logs whose launches are not framed by each RISC's kernel zone.

use ttl_analysis::kernels::lines::LinesReport;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::kernels::summary::SummaryReport;
use ttl_chip::Cycles;

/// Each zone is a node's column, a RISC, a replay, a name, a start and an end.
fn log(zones: &[(u16, &str, u32, &str, u64, u64)]) -> (tempfile::TempDir, Logs) {
    let mut text = "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\n\
        PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset], data, \
        run host ID, trace id, trace id counter, zone name, type, source line, source file\n"
        .to_owned();
    for (x, risc, replay, name, start, end) in zones {
        for (time, edge) in [(start, "START"), (end, "END")] {
            text += &format!("0,{x},1,{risc},1,{time},0,0,0,{replay},{name},ZONE_{edge},1,k.cc\n");
        }
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("profile_log_device.csv"), text).unwrap();
    let logs = Logs::open(folder.path()).unwrap();
    (folder, logs)
}

#[test]
fn a_log_of_whole_traces_lists_its_replays() {
    let risc = "TENSIX_RISC_AGG";
    let (_folder, logs) = log(&[
        (1, risc, 1, "TRACE-FW", 100, 900),
        (1, risc, 1, "TRACE-KERNEL", 150, 850),
        (1, risc, 2, "TRACE-FW", 1100, 1900),
        (1, risc, 2, "TRACE-KERNEL", 1150, 1650),
        (2, risc, 1, "TRACE-KERNEL", 160, 870),
    ]);
    let programs = SummaryReport::new(&logs, &[]).unwrap().programs;
    let replays = programs.iter().map(|program| {
        (program.replay.unwrap().trace_id_counter, program.num_cores, program.duration_cycles)
    });
    assert_eq!(Vec::from_iter(replays), [(1, 2, Some(Cycles(720))), (2, 1, Some(Cycles(500)))]);
}

#[test]
fn a_log_of_other_zones_is_not_called_empty() {
    let report = SummaryReport::new(&log(&[(1, "BRISC", 1, "load", 5, 9)]).1, &[]).unwrap();
    assert!(report.warnings.last().unwrap().message.contains("no complete kernel zone"));
}

#[test]
fn a_kernel_of_no_cycles_has_no_shares() {
    let (_folder, logs) =
        log(&[(1, "BRISC", 1, "BRISC-KERNEL", 5, 5), (1, "BRISC", 1, "reader_L3", 5, 5)]);
    let text = LinesReport::new(&logs, None).unwrap().to_string();
    assert!(text.contains("THREAD SUMMARY") && !text.replace("%TIME", "").contains('%'), "{text}");
}
