//! A timeline of tt-npe, through the NPE page.
#![no_main]

libfuzzer_sys::fuzz_target!(|timeline: &[u8]| {
    drop(ttl_fuzz::draw_traffic(&ttl_fuzz::write("timeline.npeviz", timeline)));
});
