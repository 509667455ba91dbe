//! A tuner's result: finding it, its order, and what a bad one gets.

use std::path::Path;

use proptest::prelude::*;
use ttl_analysis::find::Search;
use ttl_analysis::{Part, Run};

use crate::folders::{device_log, kernel, write};
use crate::report_survival::tuning_survives;

const RESULT: &str = include_str!("../fixtures/tuning.json");

fn open(folder: &Path, text: &str) -> Run {
    Run::with(Part::Tuning, write(folder.join("tuning.json"), text)).unwrap()
}

#[test]
fn candidates_rank_as_in_the_tuner_and_settings_sort_by_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let tuning = open(folder.path(), RESULT).tuning().unwrap();
    let ids = |by, down| Vec::from_iter(tuning.sorted(by, down).iter().map(|its| its.id));
    assert_eq!(ids(None, false), [3, 2, 0, 1]);
    assert_eq!(ids(None, true), [0, 2, 3, 1]);
    assert_eq!(ids(Some("0"), false), [3, 0, 2, 1]);
    assert_eq!(tuning.title_of(&tuning.best), "#3 GRID=(2, 4) BLOCK=2");
    assert_eq!(tuning.best.speedup, Some(2.5));
}

#[test]
fn a_result_is_listed_once_and_apart_from_the_runs_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path();
    write(top.join("tuning/add/tuning.json"), RESULT);
    write(top.join("tuning/add/tuning_notes.json"), "{}");
    device_log(&top.join("tuning/add/candidates/0"), &[kernel(1024, 100, 50)]);
    device_log(&top.join("profiler/.logs"), &[kernel(1024, 100, 70)]);
    let runs = Search::at(top).unwrap().runs;
    let mut parts = Vec::from_iter(runs.iter().map(|run| Vec::from_iter(run.parts())));
    parts.sort();
    assert_eq!(parts, [[Part::Logs], [Part::Tuning]]);
    assert!(Run::open(top).unwrap().has(Part::Logs));
}

#[test]
fn a_candidates_logs_cannot_lie_outside_the_results_folder() {
    let folder = tempfile::tempdir().unwrap();
    for logs in ["elsewhere", "result/candidates/2"] {
        write(folder.path().join(logs).join("launches.jsonl"), "");
    }
    let run = open(&folder.path().join("result"), &RESULT.replace("candidates/0", "../elsewhere"));
    assert_eq!([0, 1, 2, 9].map(|id| run.candidate(id).is_ok()), [false, false, true, false]);
}

#[test]
fn a_bad_result_gets_its_place_and_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (text, expected) in [
        (String::new(), "tuning.json:1: expected a tuner's result"),
        (RESULT[..RESULT.len() / 2].to_owned(), "the file is cut off"),
        (r#"{"rate": 3}"#.to_owned(), "missing field `best`"),
        (RESULT.replace(r#""version": 1"#, r#""version": 2"#), "upgrade ttl-tools"),
        (RESULT.replace(": 1000,", ": -4,"), "tuning.json:7:"),
        (RESULT.replace(": 1000,", ": null,"), "candidate #0 has no cycles"),
        (RESULT.replacen(": 400,", ": 300,", 1), "`best` is not among"),
    ] {
        let message = open(folder.path(), &text).tuning().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_edited_result_is_read_or_refused_by_name(at in 0..RESULT.len(), new in "[0-9\"{}\\[\\],a-]{0,3}") {
        let folder = tempfile::tempdir().unwrap();
        tuning_survives(folder.path(), [&RESULT[..at], &new, &RESULT[at + 1..]].concat().as_bytes());
    }
}
