//! Files of this release stay readable, and those of a later one are refused.

use std::fs;

use ttl_analysis::kernels::lines::LinesReport;
use ttl_analysis::kernels::logs::Logs;
use ttl_formats::Stored;
use ttl_formats::launch::Launch;
use ttl_formats::launch_plan::LaunchPlan;

use crate::{copy_folder, fixture};

const FILES: [&str; 3] = ["launches.jsonl", "kernels/square/site_map.json", "counters/1.json"];

fn error_after(file: &str, change: impl Fn(String) -> String) -> String {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&fixture(), folder.path());
    let path = folder.path().join(file);
    fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
    Logs::open(folder.path())
        .and_then(|logs| LinesReport::new(&logs, None))
        .unwrap_err()
        .to_string()
}

#[test]
fn a_newer_version_is_refused_by_name() {
    for file in FILES {
        let error = error_after(file, |_| "{\"version\": 2, \"shape\": \"new\"}\n".to_owned());
        assert!(
            error.contains(&format!("{file} has format version 2")) && error.contains("upgrade"),
            "{error}"
        );
    }
}

#[test]
fn indices_and_paths_are_checked() {
    let wrong_site = error_after(FILES[2], |text| text.replace("\"site\": 3", "\"site\": 30"));
    assert!(wrong_site.contains("a site that read does not have"), "{wrong_site}");
    let outside = error_after(FILES[0], |text| text.replace("counters/1", "../1"));
    assert!(outside.contains("outside the logs folder"), "{outside}");
}

#[test]
fn a_launch_plan_survives_a_round_trip() {
    let plan = LaunchPlan::load(&fixture().join("kernels/square/launch.json")).unwrap();
    assert_eq!((plan.grid, plan.kernels.len()), ([2, 1], 2));
    let folder = tempfile::tempdir().unwrap();
    plan.save(&folder.path().join("new/launch.json")).unwrap();
    assert_eq!(LaunchPlan::load(&folder.path().join("new/launch.json")).unwrap(), plan);
}

#[test]
fn launches_are_appended_and_a_half_written_one_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let first = Launch::load_last(&fixture()).unwrap();
    let long = Launch { host_ops: vec!["ttnn.add".to_owned(); 5000], ..first.clone() };
    for launch in [&first, &long] {
        launch.append(folder.path()).unwrap();
    }
    assert_eq!(Launch::load_last(folder.path()).unwrap(), long);
    let file = fs::File::options().write(true).open(folder.path().join(FILES[0])).unwrap();
    file.set_len(1000).unwrap();
    let found = Launch::load_all(folder.path()).unwrap();
    assert_eq!((found.launches, found.cut_line), (vec![first], Some(2)));
}

#[test]
fn damage_never_causes_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..600 {
        copy_folder(&fixture(), folder.path());
        let path = folder.path().join(FILES[seed % FILES.len()]);
        let text =
            crate::damage(&fs::read(&path).unwrap(), &mut fastrand::Rng::with_seed(seed as u64));
        fs::write(&path, text).unwrap();
        crate::every_report_survives(folder.path());
    }
}
