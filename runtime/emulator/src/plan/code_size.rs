//! Estimates the code that Tenstorrent's GCC makes of a kernel, and checks that it fits.
//!
//! A library call is one instruction here, and is inlined whole on a card. The figures are from the
//! sizes of functions that make one call each, as GCC 15 builds them against ttnn 0.69.0.
//! `make test-device` holds their sum against the kernels that tt-metal builds.

use std::collections::HashSet;

use ttl_chip::{Arch, Risc};

use super::{Plan, Thread};
use crate::interface::{Call, MATMUL, OF_PAGE, REDUCE, REUSE, SRC_A, SRC_B, WHOLE_UNIT};
use crate::riscv::Opcode;
use crate::tile::vector_ops::{self, VectorOp};
use crate::toolchain::Image;
use crate::{Error, Result};

/// Wormhole's NCRISC runs from a memory of its own.
const NCRISC_BYTES: usize = 16 * 1024;
/// The part of L1 in which tt-metal keeps a node's five kernels.
const NODE_BYTES: usize = 69 * 1024;
/// tt-metal's wrapper around the `kernel_main` of a data mover, and of a compute RISC.
const WRAPPER_BYTES: [usize; 2] = [500, 280];
/// What sends a full buffer of NoC events to the host.
const TRACE_FLUSH_BYTES: usize = 900;
/// GCC calls a vector function that it has met before, unless that is shorter than this.
const LONGEST_REPEATED: usize = 300;

impl Plan<'_> {
    /// The code of the node that has most.
    pub fn code_bytes(&self) -> usize {
        let mut by_node = vec![0; self.grid.workers()];
        for Thread { risc, image, nodes, .. } in &self.threads {
            let bytes = on_a_card(image, self.grid.chip.arch, *risc);
            nodes.iter().for_each(|&node| by_node[node] += bytes);
        }
        by_node.into_iter().max().unwrap_or(0)
    }

    pub(super) fn check_code_size(&self) -> Result<()> {
        let has_own_memory = self.grid.chip.arch == Arch::Wormhole;
        for thread in
            self.threads.iter().filter(|thread| has_own_memory && thread.risc == Risc::Ncrisc)
        {
            let (name, bytes) = (
                thread.source.thread_name(),
                on_a_card(&thread.image, Arch::Wormhole, thread.risc),
            );
            if bytes > NCRISC_BYTES {
                return Err(Error::TooMuchCode(format!(
                    "`{name}` would have about {bytes} B of code on a card, but Wormhole's NCRISC \
                     holds {NCRISC_BYTES} B; turn repeated statements into loops, or move some to \
                     the writer"
                )));
            }
        }
        match self.code_bytes() {
            bytes if bytes > NODE_BYTES => Err(Error::TooMuchCode(format!(
                "a node's kernels would have about {bytes} B of code together on a card, but \
                 tt-metal has room for {NODE_BYTES} B; turn repeated statements into loops"
            ))),
            _ => Ok(()),
        }
    }
}

fn on_a_card(image: &Image, arch: Arch, risc: Risc) -> usize {
    let wrapper = WRAPPER_BYTES[usize::from(is_compute(risc))];
    let (mut bytes, mut met, mut traces) = (wrapper, HashSet::new(), false);
    for instruction in &image.code.instructions {
        let (call, variant) = (Call::from_code(instruction.imm & 0xFF), instruction.imm >> 8);
        let Some(call) = call.filter(|_| instruction.op == Opcode::Call) else {
            // Ours calls a function with two instructions, which tt-metal's linker makes one.
            bytes += if matches!(instruction.op, Opcode::Jalr | Opcode::Mark) { 0 } else { 4 };
            continue;
        };
        traces |= call == Call::TraceNoc;
        bytes += match call_bytes(call, variant, arch, risc) {
            LONGEST_REPEATED.. if call == Call::Vector && !met.insert(variant) => 40,
            inlined => inlined,
        };
    }
    bytes + if traces { TRACE_FLUSH_BYTES } else { 0 }
}

fn is_compute(risc: Risc) -> bool {
    !matches!(risc, Risc::Brisc | Risc::Ncrisc)
}

fn call_bytes(call: Call, variant: u32, arch: Arch, risc: Risc) -> usize {
    let (kind, is_long_init) = (variant & 15, variant & WHOLE_UNIT != 0);
    // Wormhole has four packers to set up, and Blackhole one.
    let by_chip = |wormhole, blackhole| if arch == Arch::Wormhole { wormhole } else { blackhole };
    match call {
        Call::Wait => 32,
        Call::Reserve => 44,
        Call::Push | Call::Pop if is_compute(risc) => 116,
        Call::Push | Call::Pop => 64,
        Call::BufferField => 8,

        Call::Read | Call::Write if variant == OF_PAGE => 128,
        // A transfer of any size has a loop over packets.
        Call::Read => 200,
        Call::Write => 290,
        Call::Multicast => 300,
        Call::Increment | Call::IncrementMulticast => 64,
        Call::Barrier | Call::SemaphoreWait => 12,

        Call::UnpackFormats if is_long_init => 392,
        Call::UnpackFormats => 72 * (variant & (SRC_A | SRC_B)).count_ones() as usize,
        Call::UnpackInit if kind == MATMUL => 180,
        Call::UnpackInit => 112,
        Call::Unpack => 148,
        Call::UnpackBlock => 208,
        Call::MathInit if kind == MATMUL => 240,
        Call::MathInit => 144,
        Call::Math if matches!(kind, REUSE | REDUCE) => 132,
        Call::Math => 60,
        Call::MathBlock => 124,
        Call::VectorInit => 48,
        Call::Vector => vector_bytes(vector_ops::from_code(variant).0),
        Call::DstReset => 108,
        Call::DstCommit => 60,
        Call::DstRelease => 80,
        Call::DstAcquire | Call::DstWait => 4,
        Call::PackFormat if is_long_init => by_chip(652, 536),
        Call::PackFormat => by_chip(336, 224),
        Call::PackAccumulate => by_chip(100, 60),
        Call::PackMask => 40,
        Call::Pack => by_chip(192, 136),
        Call::Drain | Call::DstWord => 20,

        Call::ZoneStart | Call::ZoneEnd => 62,
        Call::ZoneData => 100,
        Call::TraceNoc => 180,
        // A card prints only if asked to, and then has other limits.
        Call::Print | Call::PrintTile => 0,
        Call::Arithmetic => 400,
    }
}

/// The library unrolls some functions eightfold, and others not at all.
fn vector_bytes(op: &VectorOp) -> usize {
    match op.name.trim_end_matches("_tile") {
        "power" => 3000,
        "log" | "sigmoid" | "silu" => 1000,
        "power_binary" | "floor" | "ceil" => 600,
        "clamp" | "hardtanh" | "trunc" | "frac" | "gelu" | "elu" | "selu" | "softplus"
        | "where" => 400,
        "asin" | "acos" | "atan" | "asinh" | "acosh" | "atanh" | "remainder_binary" => 400,
        "eq_binary" | "ne_binary" | "lt_binary" | "le_binary" | "gt_binary" | "ge_binary" => 400,
        "tanh" | "log1p" | "expm1" | "exp2" | "exp" | "tan" | "div_binary" => 330,
        "abs" | "negative" | "identity" | "fill" | "binary_max" | "binary_min" => 124,
        _ => 220,
    }
}
