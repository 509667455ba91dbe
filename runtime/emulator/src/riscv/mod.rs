//! An RV32IM core with the timing of a Tensix node's five.

mod decode;
mod hart;
mod soft_arithmetic;

pub(crate) use decode::{Code, Instruction, Opcode};
pub(crate) use hart::{Exit, Hart, Observer};
pub(crate) use soft_arithmetic::soft_arithmetic;
