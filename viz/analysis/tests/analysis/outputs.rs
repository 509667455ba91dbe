//! An output clears away its own earlier files, and no others.

use std::fs;
use std::num::NonZeroU32;

use ttl_analysis::kernels::export::write_parquet;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::noc::estimate::{Options, write_timelines};

use crate::noc_traces::{kernel, saved};

#[test]
fn parquet_removes_only_the_counters_of_an_earlier_export() {
    let (folder, without_counters) = saved(&[("a", &kernel(0, 1))]);
    let (out, counters) = (folder.path(), folder.path().join("counters.parquet"));
    write_parquet(&Logs::open(&crate::fixture()).unwrap(), out).unwrap();
    assert!(counters.exists());
    assert_eq!(write_parquet(&without_counters, out).unwrap().removed.as_ref(), Some(&counters));
    assert!(!counters.exists());

    for foreign in [b"mine".to_vec(), fs::read(out.join("zones.parquet")).unwrap()] {
        fs::write(&counters, &foreign).unwrap();
        assert_eq!(write_parquet(&without_counters, out).unwrap().removed, None);
        assert_eq!(fs::read(&counters).unwrap(), foreign);
    }
}

#[test]
fn a_timeline_removes_only_its_own_earlier_parts() {
    let (folder, logs) = saved(&[("a", &kernel(0, 30))]);
    let file = |name: &str| folder.path().join(format!("t{name}.npeviz"));
    write_timelines(&logs, &Options::default(), &file(""), NonZeroU32::new(1)).unwrap();
    let foreign = fs::read_to_string(file("_split_0")).unwrap().replace("ttl-tools", "fast");
    fs::write(file("_split_0"), &foreign).unwrap();
    assert!(file("_split_1").exists());

    write_timelines(&logs, &Options::default(), &file(""), None).unwrap();
    assert_eq!(fs::read_to_string(file("_split_0")).unwrap(), foreign);
    assert!(!file("_split_1").exists());
}
