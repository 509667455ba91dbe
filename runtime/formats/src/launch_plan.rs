//! `launch.json`: all that the launcher needs to hand a compiled operation to `ttnn.generic_op`.

use serde::{Deserialize, Serialize};
use ttl_chip::Bytes;

use super::site_map::Role;

pub const VERSION: u32 = 1;
pub const FILE_NAME: &str = "launch.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchPlan {
    pub version: u32,
    pub operation: String,
    /// Columns and rows, from logical node (0, 0).
    pub grid: [u32; 2],
    pub kernels: Vec<Kernel>,
    pub buffers: Vec<CircularBuffer>,
    /// How many semaphores, numbered from 0, each starting at 0.
    pub semaphores: u32,
    pub compute: ComputeConfig,
    /// Counters need so many 32-bit words of L1 scratch on each node. The scratch tensor's
    /// address is appended to every kernel's common run-time arguments.
    pub scratch_words: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// A file name in the same folder.
    pub source: String,
    pub role: Role,
    pub compile_time_args: Vec<u32>,
    /// The operation's tensors whose addresses are the common run-time arguments, in order.
    pub tensors: Vec<usize>,
    /// The cause and line of each check that only the running kernel can make. If any kernel has
    /// one, every kernel's next argument is the address of a word in L1 for each role. The kernel
    /// leaves 0 there, or the number of the check that failed, counted from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub late_checks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CircularBuffer {
    pub index: u32,
    /// The name of the data type in `ttnn`, such as `bfloat16`.
    pub dtype: String,
    pub page_size: Bytes,
    pub total_size: Bytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backing: Option<Backing>,
}

/// The part of a sharded tensor that is a buffer's memory on each node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backing {
    /// Its index among the operation's tensors.
    pub tensor: usize,
    /// It counts from the start of the node's shard.
    pub offset: Bytes,
}

/// The fields of `ttnn.ComputeConfigDescriptor` that an operation can set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComputeConfig {
    pub fp32_dest_acc_en: bool,
    pub dst_full_sync_en: bool,
    /// The buffers whose `unpack_to_dest_mode` is `UnpackToDestFp32`.
    pub unpack_to_dest_fp32: Vec<u32>,
    #[serde(default)]
    pub math_fidelity: MathFidelity,
}

/// How many of a product's four partial products the matrix unit adds, under ttnn's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MathFidelity {
    LoFi = 1,
    HiFi2 = 2,
    HiFi3 = 3,
    #[default]
    HiFi4 = 4,
}
