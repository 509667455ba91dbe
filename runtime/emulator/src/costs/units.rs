//! How long the unpacker, the matrix unit and the packer work on a tile.
//!
//! "Measured" figures are from TT-Lang's cost table for Blackhole, which times each unit alone.
//! Wormhole runs the same instructions for them, and has no such table.

use crate::MathFidelity;
use crate::tile::{Direction, MatrixOp, Pool};

#[derive(Debug)]
pub(crate) struct Units {
    /// Bytes a cycle of one unpacker, and of both together (ISA; on Blackhole inferred from the
    /// measured time of float32).
    pub unpack_rate: (u64, u64),
    /// A tile that goes a face at a time takes this long, however few its bytes: alone, and beside
    /// a second operand (measured).
    pub least_unpack: (u64, u64),
    /// A float32 tile that passes the source registers takes this long. Math waits meanwhile
    /// (measured).
    pub unpack_to_dst: u64,
    /// Bytes a cycle (ISA; on Blackhole inferred as for the unpacker).
    pub pack_rate: u64,
    /// What a tile takes the packer beside its bytes, and at the least (measured).
    pub pack_overhead: u64,
    pub least_pack: u64,
    /// A pass over the product of two tiles (ISA).
    pub matmul_pass: u64,
    /// Each matmul call adds this (fitted on Blackhole).
    pub matmul_overhead: u64,
    /// From the unpacker's last step until the matrix unit can use it (ISA).
    pub operand_latency: u64,
    /// From a unit's last step until another thread learns of it, through a semaphore or a
    /// buffer's counter (fitted on the norms).
    pub hand_over: u64,
}

pub(super) const WORMHOLE: Units = Units {
    unpack_rate: (64, 80),
    least_unpack: (42, 37),
    unpack_to_dst: 121,
    pack_rate: 64,
    pack_overhead: 12,
    least_pack: 30,
    matmul_pass: 16,
    matmul_overhead: 18,
    operand_latency: 5,
    hand_over: 20,
};

pub(super) const BLACKHOLE: Units = Units { unpack_rate: (104, 208), pack_rate: 128, ..WORMHOLE };

// The matrix unit's operations, by fidelity (measured). Each pass must wait for the one before.
const ONE_PASS: u64 = 19;
const MULTIPLY: [u64; 4] = [19, 36, 60, 84];
const SUM_OF_ROWS: [u64; 4] = [15, 28, 40, 52];
const SUM_OF_COLUMNS: [u64; 4] = [19, 38, 62, 86];
const SUM_OF_ALL: [u64; 4] = [44, 73, 103, 133];
const MAXIMUM_OF_ROWS: u64 = 85;
/// Moving a tile from DST to a source register (counted).
const REUSE_OF_DST: u64 = 40;

impl Units {
    /// The bytes are those of each unpacker; the second may have none.
    pub fn unpack(&self, op: MatrixOp, [first, second]: [u64; 2]) -> u64 {
        let (alone, together) = self.unpack_rate;
        let least = match op {
            MatrixOp::Matmul => 0,
            _ if second == 0 => self.least_unpack.0,
            _ => self.least_unpack.1,
        };
        first.max(second).div_ceil(alone).max((first + second).div_ceil(together)).max(least)
    }

    /// Gives the cycles of one tile of the result; a matmul's call adds its overhead.
    pub fn matrix(&self, op: MatrixOp, fidelity: MathFidelity) -> u64 {
        let (passes, at) = (fidelity as u64, fidelity as usize - 1);
        let arithmetic = if op.multiplies() { MULTIPLY[at] } else { ONE_PASS };
        match op {
            MatrixOp::Matmul => self.matmul_pass * passes,
            // A direction names what is left, so a sum of each row leaves a column.
            MatrixOp::Reduce(Pool::Sum, Direction::Column) => SUM_OF_ROWS[at],
            MatrixOp::Reduce(Pool::Sum, Direction::Row) => SUM_OF_COLUMNS[at],
            MatrixOp::Reduce(Pool::Sum, Direction::Value) => SUM_OF_ALL[at],
            MatrixOp::Reduce(Pool::Max, Direction::Column) => MAXIMUM_OF_ROWS,
            MatrixOp::Reduce(Pool::Max, Direction::Row) => SUM_OF_COLUMNS[0],
            MatrixOp::Reduce(Pool::Max, Direction::Value) => SUM_OF_ALL[0],
            MatrixOp::Reuse(..) => REUSE_OF_DST + arithmetic,
            _ => arithmetic,
        }
    }

    /// Accumulating reads L1 as well as writing it.
    pub fn pack(&self, bytes: u64, accumulates: bool) -> u64 {
        let moving = (bytes << u8::from(accumulates)).div_ceil(self.pack_rate);
        (self.pack_overhead + moving).max(self.least_pack)
    }
}
