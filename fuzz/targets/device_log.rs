//! A device log, through every report.
#![no_main]

libfuzzer_sys::fuzz_target!(|log: &[u8]| ttl_fuzz::logs_survive([("profile_log_device.csv", log)]));
