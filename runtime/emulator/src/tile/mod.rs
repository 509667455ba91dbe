//! The arithmetic of a node's tile units. Only `vector_costs` knows of time.
//!
//! Tiles are held as `f32` in face order, as memory holds them, so that only the operations that
//! care about rows and columns have to find them.

mod approximations;
mod matmul;
mod matrix_op;
pub(crate) mod precision;
mod registers;
pub(crate) mod vector_costs;
mod vector_math;
pub(crate) mod vector_ops;

pub(crate) use matrix_op::{Direction, MatrixOp, Pool, Source};
pub(crate) use registers::{MatrixSettings, PackSettings, Registers, SpareTiles, UnpackSettings};

use crate::format::{TILE_VALUES, from_bfloat16, to_bfloat16};

pub(crate) type Tile = [f32; TILE_VALUES];

#[inline(always)]
fn round_to_bfloat16(value: f32) -> f32 {
    from_bfloat16(to_bfloat16(value))
}

/// Runs `work` compiled for the widest vectors that this processor has. What it calls must be
/// inlined to benefit.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn vectorised<F: FnOnce()>(work: F) {
    work()
}
