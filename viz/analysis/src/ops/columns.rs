//! The names of the columns that are both read and written.

pub(super) const OP_CODE: &str = "OP CODE";
pub(super) const OP_TYPE: &str = "OP TYPE";
pub(super) const CALL_COUNT: &str = "GLOBAL CALL COUNT";
pub(super) const DEVICE: &str = "DEVICE ID";
pub(super) const SUB_DEVICE: &str = "SUB DEVICE ID";
pub(super) const ARCH: &str = "DEVICE ARCH";
pub(super) const ATTRIBUTES: &str = "ATTRIBUTES";
pub(super) const FIDELITY: &str = "MATH FIDELITY";
pub(super) const CORES: &str = "CORE COUNT";
pub(super) const AVAILABLE_CORES: &str = "AVAILABLE WORKER CORE COUNT";
pub(super) const HOST_START: &str = "HOST START TS";
pub(super) const HOST_TIME: &str = "HOST DURATION [ns]";
pub(super) const FIRMWARE_START: &str = "DEVICE FW START CYCLE";
pub(super) const FIRMWARE_END: &str = "DEVICE FW END CYCLE";
pub(super) const GAP: &str = "OP TO OP LATENCY [ns]";
pub(super) const FIRMWARE_TIME: &str = "DEVICE FW DURATION [ns]";
pub(super) const KERNEL_TIME: &str = "DEVICE KERNEL DURATION [ns]";
pub(super) const RISC_TIMES: [&str; 5] = [
    "DEVICE BRISC KERNEL DURATION [ns]",
    "DEVICE NCRISC KERNEL DURATION [ns]",
    "DEVICE TRISC0 KERNEL DURATION [ns]",
    "DEVICE TRISC1 KERNEL DURATION [ns]",
    "DEVICE TRISC2 KERNEL DURATION [ns]",
];
pub(super) const ETHERNET_TIME: &str = "DEVICE ERISC KERNEL DURATION [ns]";
pub(super) const TRACE_ID: &str = "METAL TRACE ID";
pub(super) const REPLAY: &str = "METAL TRACE REPLAY SESSION ID";
pub(super) const COMPUTE_KERNELS: &str = "COMPUTE KERNEL SOURCE";
pub(super) const DATA_MOVEMENT_KERNELS: &str = "DATA MOVEMENT KERNEL SOURCE";
pub(super) const PROGRAM_HASH: &str = "PROGRAM HASH";
pub(super) const CACHE_HIT: &str = "PROGRAM CACHE HIT";
pub(super) const IDEAL_COMPUTE_TIME: &str = "PM COMPUTE [ns]";
pub(super) const IDEAL_TIME: &str = "PM IDEAL [ns]";
pub(super) const NPE_NOC: &str = "NOC UTIL (%)";
pub(super) const NPE_DRAM: &str = "DRAM BW UTIL (%)";
pub(super) const NPE_CONGESTION: &str = "NPE CONG IMPACT (%)";

/// Our own column, which says [`MODELLED`] in the emulator's rows. It travels with the file.
pub(super) const ORIGIN: &str = "TTL ORIGIN";
pub(super) const MODELLED: &str = "modelled";

pub(super) const AXES: [&str; 4] = ["W", "Z", "Y", "X"];
/// Follows an axis in the newer generations: `INPUT_0_W_PAD[LOGICAL]`.
pub(super) const PADDED: &str = "_PAD[LOGICAL]";
