//! A memory report with bytes overwritten, whose table of buffers is read without SQLite.
#![no_main]

libfuzzer_sys::fuzz_target!(|damage: &[u8]| {
    ttl_fuzz::damaged_database_survives(&ttl_fuzz::folder(), damage);
});
