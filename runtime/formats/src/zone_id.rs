//! tt-metal's 16-bit identity of a zone.

/// The `timer_id` of `DeviceZoneScopedN(name)` written at `line` of `file`.
///
/// ```
/// use ttl_formats::zone_id::zone_id;
/// assert_eq!(zone_id("TEST-FULL", "./kernel.cpp", 10), 36986);
/// ```
pub fn zone_id(name: &str, file: &str, line: u32) -> u16 {
    let text = format!("{name},{file},{line},KERNEL_PROFILER");
    let fnv1a = text
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (fnv1a ^ (fnv1a >> 16)) as u16
}
