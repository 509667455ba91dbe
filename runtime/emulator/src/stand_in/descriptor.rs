//! The arguments of `ttnn.generic_op`, as Python sends them.

use std::path::PathBuf;

use serde::Deserialize;

use super::layout::Corners;
use super::request::{TensorId, data_format};
use crate::{DataFormat, KernelConfig, KernelSource, MathFidelity, Node, NodeRange, Processor};

#[derive(Debug, Deserialize)]
pub struct GenericOp {
    pub(super) tensors: Vec<TensorId>,
    kernels: Vec<Kernel>,
    buffers: Vec<CircularBuffer>,
    semaphores: Vec<Semaphore>,
}

#[derive(Debug, Deserialize)]
struct Kernel {
    source: Source,
    include_dirs: Vec<PathBuf>,
    nodes: Vec<Corners>,
    config: Config,
    defines: Vec<(String, String)>,
    compile_time_args: Vec<u32>,
    named_compile_time_args: Vec<(String, u32)>,
    runtime_args: Vec<(u32, u32, Vec<u32>)>,
    common_runtime_args: Vec<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Path(PathBuf),
    Text(String),
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Config {
    Reader,
    Writer,
    DataMovement {
        processor: u8,
        noc: u8,
    },
    Compute {
        fidelity_phases: u8,
        fp32_dest_acc_en: bool,
        dst_full_sync_en: bool,
        math_approx_mode: bool,
        unpack_to_dest_fp32: Vec<u32>,
    },
}

#[derive(Debug, Deserialize)]
struct CircularBuffer {
    total_size: u32,
    nodes: Vec<Corners>,
    formats: Vec<Format>,
    address: Option<u32>,
}

#[derive(Debug, Deserialize)]
struct Format {
    index: u32,
    #[serde(deserialize_with = "data_format")]
    dtype: DataFormat,
    page_size: u32,
}

#[derive(Debug, Deserialize)]
struct Semaphore {
    id: u32,
    nodes: Vec<Corners>,
    initial_value: u32,
}

fn ranges(corners: Vec<Corners>) -> Vec<NodeRange> {
    corners.into_iter().map(NodeRange::from).collect()
}

impl GenericOp {
    /// The program, without what only the allocator knows.
    pub(super) fn into_program(self) -> crate::Program {
        let semaphore = |s: Semaphore| crate::Semaphore {
            id: s.id,
            nodes: ranges(s.nodes),
            initial_value: s.initial_value,
        };
        crate::Program {
            kernels: self.kernels.into_iter().map(Into::into).collect(),
            circular_buffers: self.buffers.into_iter().map(Into::into).collect(),
            semaphores: self.semaphores.into_iter().map(semaphore).collect(),
            ..Default::default()
        }
    }
}

impl From<Kernel> for crate::Kernel {
    fn from(kernel: Kernel) -> Self {
        let source = match kernel.source {
            Source::Path(path) => KernelSource::Path(path),
            Source::Text(text) => KernelSource::Text(text),
        };
        let by_node = |(x, y, arguments)| (Node { x, y }, arguments);
        Self {
            include_dirs: kernel.include_dirs,
            source,
            nodes: ranges(kernel.nodes),
            config: kernel.config.into(),
            defines: kernel.defines,
            compile_time_args: kernel.compile_time_args,
            named_compile_time_args: kernel.named_compile_time_args,
            runtime_args: kernel.runtime_args.into_iter().map(by_node).collect(),
            common_runtime_args: kernel.common_runtime_args,
        }
    }
}

impl From<Config> for KernelConfig {
    fn from(config: Config) -> Self {
        match config {
            Config::Reader => Self::Reader,
            Config::Writer => Self::Writer,
            Config::DataMovement { processor, noc } => {
                let processor = if processor == 0 { Processor::Brisc } else { Processor::Ncrisc };
                Self::DataMovement { processor, noc }
            }
            Config::Compute {
                fidelity_phases,
                fp32_dest_acc_en,
                dst_full_sync_en,
                math_approx_mode,
                unpack_to_dest_fp32,
            } => Self::Compute(crate::ComputeConfig {
                math_fidelity: match fidelity_phases {
                    0 | 1 => MathFidelity::LoFi,
                    2 => MathFidelity::HiFi2,
                    3 => MathFidelity::HiFi3,
                    _ => MathFidelity::HiFi4,
                },
                fp32_dest_acc_en,
                dst_full_sync_en,
                math_approx_mode,
                unpack_to_dest_fp32,
            }),
        }
    }
}

impl From<CircularBuffer> for crate::CircularBuffer {
    fn from(buffer: CircularBuffer) -> Self {
        let format = |Format { index, dtype, page_size }| crate::CircularBufferFormat {
            index,
            format: dtype,
            page_size,
        };
        Self {
            total_size: buffer.total_size,
            nodes: ranges(buffer.nodes),
            formats: buffer.formats.into_iter().map(format).collect(),
            address: buffer.address,
        }
    }
}
