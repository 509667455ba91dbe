//! Each number of a well-formed file in turn becomes one at which arithmetic or memory gives out.

use std::fs;
use std::ops::Range;

use crate::{copy_folder, every_report_survives, fixture};

const EXTREMES: [u64; 6] =
    [0, u16::MAX as u64, u32::MAX as u64, 1 << 61, i64::MAX as u64, u64::MAX];

const LOG: &str = include_str!("../fixtures/small/profile_log_device.csv");
const TRACE: &str = include_str!("../fixtures/small/noc_trace_dev0_ID1024.json");

fn numbers(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let begins = |&at: &usize| bytes[at].is_ascii_digit() && b" ,[\n".contains(&bytes[at - 1]);
    let digits = |at: usize| bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..bytes.len()).filter(begins).map(|at| at..at + digits(at)).collect()
}

/// `file` has `text`, in a folder that is empty or has the stored fixture.
fn each_number_survives(file: &str, text: &str, in_fixture: bool) {
    let folder = tempfile::tempdir().unwrap();
    if in_fixture {
        copy_folder(&fixture(), folder.path());
    }
    let places = numbers(text);
    assert!(places.len() > 20, "{file}");
    let mut failures = Vec::new();
    for (place, extreme) in places.iter().flat_map(|place| EXTREMES.map(|n| (place, n))) {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        fs::write(folder.path().join(file), format!("{before}{extreme}{after}")).unwrap();
        if std::panic::catch_unwind(|| every_report_survives(folder.path())).is_err() {
            failures.push(format!("{}{extreme}", &before[before.len().saturating_sub(30)..]));
        }
    }
    assert!(failures.is_empty(), "{file}: {failures:#?}");
}

#[test]
fn in_a_device_log() {
    each_number_survives("profile_log_device.csv", LOG, false);
}

#[test]
fn in_a_noc_trace() {
    each_number_survives("noc_trace_dev0_ID1024.json", TRACE, false);
}

#[test]
fn in_a_site_map_and_its_counters() {
    for file in ["kernels/square/site_map.json", "counters/1.json"] {
        each_number_survives(file, &fs::read_to_string(fixture().join(file)).unwrap(), true);
    }
}
