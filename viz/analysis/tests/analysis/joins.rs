//! A launch has one number, by which its ops row, its zones and its trace find each other.

use tempfile::tempdir;
use ttl_analysis::Run;
use ttl_analysis::run::WantedLaunch;

use crate::folders::{Kernel, device_log, kernel, ops_csv, trace};

#[test]
fn chips_that_share_an_id_and_ids_that_repeat_each_keep_their_own_row() {
    let on = |chip, start, cycles| Kernel { chip, ..kernel(7, start, cycles) };
    // The second chip's clock is ahead, so the order in time is not the order of dispatch.
    let rows = [("A", on(0, 5000, 10)), ("B", on(1, 90, 20)), ("C", on(0, 9000, 30))];
    let folder = tempdir().unwrap();
    device_log(folder.path(), &rows.map(|row| row.1));
    ops_csv(folder.path(), &rows);
    trace(folder.path(), rows[1].1);
    let run = Run::open(&folder).unwrap();

    let launches = run.launches().unwrap();
    let zones = run.zone_index().unwrap();
    for (id, (name, Kernel { chip, cycles, .. })) in (2..).zip(rows) {
        let launch = launches.of_row(id).unwrap();
        assert_eq!(launch.name.as_deref(), Some(name));
        assert_eq!((launch.launch as u64, launch.cycles.unwrap().0), (id - 1, cycles));
        let drawn = zones.launches.iter().find(|drawn| drawn.number == launch.launch).unwrap();
        // Its firmware zone is a cycle longer at each end.
        assert_eq!((drawn.chip, drawn.end - drawn.start), (chip, cycles as i64 + 2));
        let wanted = WantedLaunch { launch: Some(launch.launch), ..WantedLaunch::default() };
        let file = run.noc_file_of(wanted).unwrap().map(|found| found.file);
        assert_eq!(file.as_deref(), (name == "B").then_some("noc_trace_dev1_ID7.json"));
    }
    let missing = launches.get(0).unwrap_err().to_string();
    assert_eq!(missing, "there is no launch 0, only 1 to 3");
}

#[test]
fn a_row_that_was_not_logged_has_no_launch() {
    let folder = tempdir().unwrap();
    let (logged, other) = (kernel(1024, 100, 10), kernel(2048, 900, 10));
    device_log(folder.path(), &[logged]);
    ops_csv(folder.path(), &[("Logged", logged), ("Other", other)]);
    let launches = Run::open(&folder).unwrap().launches().unwrap();
    assert_eq!(launches.of_row(2).unwrap().launch, 1);
    assert!(launches.of_row(3).unwrap_err().to_string().contains("no launch of row 3"));
}
