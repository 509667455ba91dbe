//! Runs tt-metal kernels on a modelled chip.
//!
//! A [`Machine`] stands where tt-metal and a card would. Put data in its memory, describe a
//! [`Program`] as `ttnn.ProgramDescriptor` does, launch it, and read the results back.
//!
//! ```
//! use ttl_chip::Arch;
//! use ttl_emulator::Machine;
//!
//! let mut machine = Machine::new(Arch::Wormhole, 1)?;
//! let address = machine.memory_map().dram_base;
//! machine.write_dram(0, 3, address, b"tile")?;
//! let mut bytes = [0; 4];
//! machine.read_dram(0, 3, address, &mut bytes)?;
//! assert_eq!(&bytes, b"tile");
//! # Ok::<(), ttl_emulator::Error>(())
//! ```

mod accessor;
mod costs;
mod dispatch;
mod error;
mod grid;
mod interface;
mod launch;
mod logs;
mod machine;
mod memory;
mod memory_map;
mod plan;
mod program;
mod riscv;
mod sim;
pub mod stand_in;
mod tile;
mod toolchain;

pub use accessor::{Placement, Sharding};
pub use error::{Error, Result};
pub use launch::{LaunchOptions, Launched, Profiler, Progress};
pub use machine::Machine;
pub use memory_map::MemoryMap;
pub use program::{
    CircularBuffer, CircularBufferFormat, ComputeConfig, Kernel, KernelConfig, KernelSource,
    MathFidelity, Node, NodeRange, Processor, Program, Semaphore, TensorExtent,
};
pub use toolchain::{
    BUILDER_FLAG, build_kernel, cache_folder, clang_version, note_use, remove_unused,
};
pub use ttl_chip::format::{self, DataFormat};
