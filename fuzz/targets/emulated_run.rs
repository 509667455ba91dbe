//! An emulator's run in which one file, which the first byte picks, is replaced by the rest.
#![no_main]

use std::fs;

use ttl_fuzz::EMULATED_FILES;

const RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../viz/analysis/tests/fixtures/emulated");

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&which, replacement)) = input.split_first() else { return };
    let mut files = EMULATED_FILES.map(|name| fs::read(format!("{RUN}/{name}")).unwrap());
    files[usize::from(which) % EMULATED_FILES.len()] = replacement.to_vec();
    ttl_fuzz::logs_survive(EMULATED_FILES.into_iter().zip(files.iter().map(Vec::as_slice)));
    drop(ttl_fuzz::draw_kernels(&ttl_fuzz::folder()));
});
