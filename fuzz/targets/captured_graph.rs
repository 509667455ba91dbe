//! A captured graph, through the summary and an operation's detail.
#![no_main]

libfuzzer_sys::fuzz_target!(|graph: &str| {
    ttl_fuzz::memory_report_survives(&ttl_fuzz::folder(), "", graph);
});
