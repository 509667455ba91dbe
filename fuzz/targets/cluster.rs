//! A cluster descriptor, through the Topology page.
#![no_main]

libfuzzer_sys::fuzz_target!(|descriptor: &[u8]| {
    drop(ttl_fuzz::draw_cluster(&ttl_fuzz::write("cluster_descriptor.yaml", descriptor)));
});
