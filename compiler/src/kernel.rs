//! What the passes know about the thread that they work on, and what they collect for its file.

use std::collections::BTreeSet;

use ttl_chip::Arch;
use ttl_formats::launch_plan::MathFidelity;
use ttl_formats::site_map::Role;

use crate::buffers::Buffers;
use crate::cpp::Preamble;
use crate::diagnostic::Error;
use crate::dialect::sums_rows;
use crate::format::Format;
use crate::mlir::{Op, OpName};
use crate::nets::Net;
use crate::rehearsal::Script;
use crate::request::OperationRequest;
use crate::silence::Silences;
use crate::source::{Source, Span};

pub struct Kernel<'a> {
    pub request: &'a OperationRequest,
    pub source: &'a Source<'a>,
    pub role: Role,
    pub buffers: &'a mut Buffers,
    pub nets: &'a [Net],
    pub dst: Dst,
    pub silences: Silences,
    pub preamble: Preamble,
    /// The tensors that the thread copies, in the order of its arguments.
    pub tensors: Vec<usize>,
    /// The float32 buffers that can bypass the matrix unit's 19-bit registers.
    pub unpack_to_dest: BTreeSet<usize>,
    pub checks: Script,
    pub warnings: &'a mut Vec<String>,
}

impl Kernel<'_> {
    /// Where `op` is in the source, or else the nearest op around it.
    pub fn span(&self, op: Op) -> Option<Span> {
        let place = op.ancestors().find_map(Op::place)?;
        Some(self.source.span_between(place.start, place.end))
    }

    pub fn locate(&self, error: Error, op: Op) -> Error {
        match self.span(op) {
            Some(span) => error.or_at(span),
            None => error,
        }
    }

    pub fn error(&self, op: Op, message: impl Into<String>) -> Error {
        self.locate(Error::new(message), op)
    }

    pub fn warn(&mut self, op: Op, message: &str) {
        let line = op.place().map(|place| format!(":{}", place.line())).unwrap_or_default();
        let warning = format!("{}{line}: {message}", self.source.path);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// An error at `op` that also points at `other`.
    pub fn clash(&self, op: Op, message: impl Into<String>, other: Op, label: &str) -> Error {
        let error = self.error(op, message);
        match self.span(other) {
            Some(span) => error.related(span, label),
            None => error,
        }
    }
}

/// How the destination registers are set up, which holds for the whole kernel.
#[derive(Clone, Copy)]
pub struct Dst {
    pub is_float32: bool,
    /// Whether the program asked for float32, so that no step may round to less.
    pub keeps_float32: bool,
    /// Whether a block is float32, so that a function must be as exact as that.
    pub has_float32_data: bool,
    /// The tiles that one pass can hold.
    pub tiles: i64,
    pub fidelity: MathFidelity,
}

impl Dst {
    pub fn for_function(function: Op, request: &OperationRequest, buffers: &Buffers) -> Self {
        let (options, ops) = (&request.options, function.walk());
        let touches_float32 = ops.iter().any(|op| {
            let buffer = op.optional_int("buffer").map(|index| buffers[index as usize].format);
            buffer == Some(Format::Float32) || op.text("format") == Format::Float32.name()
        });
        let has = |name| ops.iter().any(|op| op.is(name));
        let accumulates = (options.matmul_full_fp32 && has(OpName::Matmul))
            || (options.reduce_full_fp32 && has(OpName::Reduce));
        let is_float32 = options.fp32_dest_acc_en.unwrap_or(touches_float32 || accumulates);
        // Wormhole's 32-bit accumulator goes wildly wrong where a sum cancels to exactly its last
        // bit. The fourth pass is what fills those bits, and adds 2^-11 of a product at the most.
        let has_matmul = has(OpName::Matmul) || ops.iter().any(|&op| sums_rows(op));
        let meets_fault = request.target.arch == Arch::Wormhole && is_float32 && has_matmul;
        let highest = if meets_fault { MathFidelity::HiFi3 } else { MathFidelity::HiFi4 };
        Self {
            fidelity: options.math_fidelity.unwrap_or(highest),
            is_float32,
            keeps_float32: options.fp32_dest_acc_en.unwrap_or(touches_float32),
            has_float32_data: touches_float32 && is_float32,
            tiles: 16
                / if is_float32 { 2 } else { 1 }
                / if options.dst_full_sync_en { 1 } else { 2 },
        }
    }

    /// The format in which an intermediate value is kept. A running sum keeps all that DST has.
    pub fn scratch_format(self, is_carried: bool) -> Format {
        match self.keeps_float32 || (is_carried && self.is_float32) {
            true => Format::Float32,
            false => Format::Bfloat16,
        }
    }
}
