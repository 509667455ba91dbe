//! A NoC trace, through every report and the estimator.
#![no_main]

libfuzzer_sys::fuzz_target!(|trace: &[u8]| {
    ttl_fuzz::logs_survive([("noc_trace_dev0_ID1024.json", trace)]);
});
