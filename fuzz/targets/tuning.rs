//! A tuner's result.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| ttl_fuzz::tuning_survives(&ttl_fuzz::folder(), text));
