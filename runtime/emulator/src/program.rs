//! A program, described as `ttnn.ProgramDescriptor` describes it.

use std::fmt;
use std::path::PathBuf;

pub use ttl_formats::launch_plan::MathFidelity;

use crate::DataFormat;

/// A worker node's logical position: its column and row in the compute grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub x: u32,
    pub y: u32,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A rectangle of nodes that includes both corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeRange {
    pub start: Node,
    pub end: Node,
}

impl NodeRange {
    pub fn contains(self, node: Node) -> bool {
        (self.start.x..=self.end.x).contains(&node.x)
            && (self.start.y..=self.end.y).contains(&node.y)
    }

    /// Row by row.
    pub fn nodes(self) -> impl Iterator<Item = Node> {
        (self.start.y..=self.end.y)
            .flat_map(move |y| (self.start.x..=self.end.x).map(move |x| Node { x, y }))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub kernels: Vec<Kernel>,
    pub circular_buffers: Vec<CircularBuffer>,
    pub semaphores: Vec<Semaphore>,
    /// The tensors that the kernels may touch, so that an access past the end of one is caught.
    pub tensors: Vec<TensorExtent>,
    /// The lowest address of any live L1 tensor. Circular buffers must end below it.
    pub lowest_l1_tensor: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub source: KernelSource,
    pub nodes: Vec<NodeRange>,
    pub config: KernelConfig,
    pub defines: Vec<(String, String)>,
    /// Where the kernel's own headers are, beside the folder of its file.
    pub include_dirs: Vec<PathBuf>,
    pub compile_time_args: Vec<u32>,
    pub named_compile_time_args: Vec<(String, u32)>,
    pub runtime_args: Vec<(Node, Vec<u32>)>,
    pub common_runtime_args: Vec<u32>,
}

impl Kernel {
    /// A kernel with no defines and no arguments.
    pub fn new(source: KernelSource, nodes: Vec<NodeRange>, config: KernelConfig) -> Self {
        Self {
            source,
            nodes,
            config,
            defines: Vec::new(),
            include_dirs: Vec::new(),
            compile_time_args: Vec::new(),
            named_compile_time_args: Vec::new(),
            runtime_args: Vec::new(),
            common_runtime_args: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum KernelSource {
    /// A C++ file. A `site_map.json` beside it gives messages their Python lines, and can ask for
    /// `exact` probes.
    Path(PathBuf),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KernelConfig {
    /// NCRISC on NoC 0.
    Reader,
    /// BRISC on NoC 1.
    Writer,
    DataMovement {
        processor: Processor,
        noc: u8,
    },
    Compute(ComputeConfig),
}

/// `ttnn.DataMovementProcessor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// `RISCV_0`.
    Brisc,
    /// `RISCV_1`.
    Ncrisc,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ComputeConfig {
    pub math_fidelity: MathFidelity,
    pub fp32_dest_acc_en: bool,
    pub dst_full_sync_en: bool,
    pub math_approx_mode: bool,
    /// The buffers whose `unpack_to_dest_mode` is `UnpackToDestFp32`.
    pub unpack_to_dest_fp32: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct CircularBuffer {
    pub total_size: u32,
    pub nodes: Vec<NodeRange>,
    /// Several indices may share the memory.
    pub formats: Vec<CircularBufferFormat>,
    /// The address of the L1 tensor that holds the buffer, if one does.
    pub address: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct CircularBufferFormat {
    pub index: u32,
    pub format: DataFormat,
    pub page_size: u32,
}

#[derive(Clone, Debug)]
pub struct Semaphore {
    pub id: u32,
    pub nodes: Vec<NodeRange>,
    pub initial_value: u32,
}

/// Where a tensor lies.
#[derive(Clone, Debug)]
pub struct TensorExtent {
    /// What a message calls it, such as "tensor 2 (shape [64, 64])".
    pub name: String,
    pub in_dram: bool,
    /// The same in every bank.
    pub address: u32,
    pub pages: u32,
    /// This is the step from one page of a bank to the next.
    pub page_size: u32,
}
