//! A site map, its counters and its launch record, with a NUL between them.
#![no_main]

const FILES: [&str; 3] = ["kernels/square/site_map.json", "counters/1.json", "launches.jsonl"];

libfuzzer_sys::fuzz_target!(|files: &[u8]| {
    let texts = files.split(|&byte| byte == 0).chain(std::iter::repeat(&[][..]));
    ttl_fuzz::logs_survive(FILES.into_iter().zip(texts));
});
