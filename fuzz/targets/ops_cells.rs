//! An ops CSV, through the report and the comparison.
#![no_main]

libfuzzer_sys::fuzz_target!(|csv: &[u8]| ttl_fuzz::ops_report_survives(&ttl_fuzz::folder(), csv));
