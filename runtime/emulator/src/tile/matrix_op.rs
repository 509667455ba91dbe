//! The operations of the matrix unit, as the device headers encode them.

use crate::interface::{BINARY, BROADCAST, COPY, MATMUL, REDUCE, REUSE, TRANSPOSE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatrixOp {
    Copy,
    Transpose,
    Broadcast(Direction),
    /// With a direction, the second operand is broadcast.
    Binary(Operator, Option<Direction>),
    /// DST stands in for one of the source registers.
    Reuse(Operator, Source),
    Matmul,
    Reduce(Pool, Direction),
}

/// What a broadcast repeats, or a reduction leaves: the first of these in a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Column,
    Row,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pool {
    Sum,
    Max,
}

/// One of the matrix unit's two source registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    A,
    B,
}

impl Direction {
    /// The code is tt-metal's `ReduceDim`, or its `BroadcastType` less one.
    pub fn from_code(code: u32) -> Option<Self> {
        [Self::Column, Self::Row, Self::Value].get(code as usize).copied()
    }

    /// The place that stands for a row and column.
    #[inline(always)]
    pub fn project(self, row: usize, column: usize) -> (usize, usize) {
        match self {
            Self::Column => (row, 0),
            Self::Row => (0, column),
            Self::Value => (0, 0),
        }
    }

    fn broadcast_name(self) -> &'static str {
        ["COL", "ROW", "SCALAR"][self as usize]
    }
}

impl MatrixOp {
    /// The inverse of the headers' `matrix_op`.
    pub fn from_code(code: u32) -> Option<Self> {
        let (direction, arithmetic) = (code >> 4 & 3, code as usize >> 6 & 3);
        let operator =
            [Some(Operator::Multiply), None, Some(Operator::Add), Some(Operator::Subtract)];
        let broadcast = direction.checked_sub(1).and_then(Direction::from_code);
        Some(match code & 15 {
            COPY => Self::Copy,
            TRANSPOSE => Self::Transpose,
            BROADCAST => broadcast.map_or(Self::Copy, Self::Broadcast),
            BINARY => Self::Binary(operator[arithmetic]?, broadcast),
            REUSE => Self::Reuse(
                operator[arithmetic]?,
                if direction == 1 { Source::A } else { Source::B },
            ),
            MATMUL => Self::Matmul,
            // An average is a sum whose scaler does the dividing.
            REDUCE => Self::Reduce(
                if arithmetic == 2 { Pool::Max } else { Pool::Sum },
                Direction::from_code(direction)?,
            ),
            _ => return None,
        })
    }

    /// Whether an unpacker that was set up for `other` can feed this operation.
    pub fn unpacks_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Binary(_, ours), Self::Binary(_, theirs)) => ours == theirs,
            (Self::Reuse(_, ours), Self::Reuse(_, theirs)) => ours == theirs,
            _ => self == other,
        }
    }

    /// Whether the matrix unit, set up for `other`, can do this operation.
    pub fn computes_like(self, other: Self) -> bool {
        let moves = |op| matches!(op, Self::Copy | Self::Transpose);
        self == other || moves(self) && moves(other)
    }

    /// The registers that the call's buffers go through, in the order of its arguments.
    pub fn sources(self, wide_values: bool) -> &'static [Source] {
        match self {
            Self::Copy | Self::Transpose | Self::Reuse(_, Source::B) => &[Source::A],
            Self::Broadcast(_) if wide_values => &[Source::A],
            Self::Broadcast(_) | Self::Reuse(_, Source::A) => &[Source::B],
            Self::Binary(..) | Self::Reduce(..) => &[Source::A, Source::B],
            Self::Matmul => &[Source::B, Source::A],
        }
    }

    pub fn multiplies(self) -> bool {
        matches!(self, Self::Binary(Operator::Multiply, _) | Self::Reuse(Operator::Multiply, _))
    }

    /// The call, as a kernel spells it.
    pub fn name(self) -> String {
        let prefix = |operator| ["add", "sub", "mul"][operator as usize];
        match self {
            Self::Copy => "copy_tile".into(),
            Self::Transpose => "transpose_wh_tile".into(),
            Self::Broadcast(direction) => format!("unary_bcast<{}>", direction.broadcast_name()),
            Self::Binary(operator, None) => format!("{}_tiles", prefix(operator)),
            Self::Binary(operator, Some(direction)) => {
                format!("{}_tiles_bcast<{}>", prefix(operator), direction.broadcast_name())
            }
            Self::Reuse(operator, source) => {
                let operator = prefix(operator).to_uppercase();
                format!("binary_dest_reuse_tiles<ELW{operator}, DEST_TO_SRC{source:?}>")
            }
            Self::Matmul => "matmul".into(),
            Self::Reduce(pool, direction) => {
                let pool = ["SUM", "MAX"][pool as usize];
                let dimension = ["ROW", "COL", "SCALAR"][direction as usize];
                format!("reduce_tile<{pool}, REDUCE_{dimension}>")
            }
        }
    }
}
