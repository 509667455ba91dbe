//! Turns what is left of the dialect, all of it about scalars, into EmitC.

use std::collections::HashMap;

use crate::cpp::string_literal;
use crate::diagnostic::Result;
use crate::dialect;
use crate::kernel::Kernel;
use crate::mlir::{self, Attr, Builder, Op, OpName};
use crate::rehearsal::Script;

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    kernel.checks = Script::of(function, kernel.request.grid, kernel.source);
    if !kernel.checks.late.is_empty() {
        let (argument, word) = (kernel.tensors.len(), kernel.role as usize);
        let start = Builder::before(function.body().first()).nowhere();
        start.verbatim(&format!(
            "ttl::late::begin(get_common_arg_val<uint32_t>({argument}), {word});"
        ));
    }
    let mut variables = HashMap::new();
    for op in function.walk() {
        let at = Builder::before(op);
        let mut variable = |ty| {
            *variables.entry(op.int("variable")).or_insert_with(|| {
                Builder::before(function.body().first()).nowhere().variable(ty, "0")
            })
        };
        match op.name() {
            // As literals, constants are written where they are used, and belong to no site.
            OpName::ArithConstant => {
                let (ty, number) = (op.result().ty(), op.int("value"));
                let text = if ty == mlir::bool_type() {
                    (number != 0).to_string()
                } else {
                    number.to_string()
                };
                op.replace_with(at.value(
                    OpName::EmitcLiteral,
                    &[],
                    &[("value", Attr::Text(&text))],
                    ty,
                ));
            }
            OpName::Node => {
                let callee =
                    ["get_absolute_logical_x", "get_absolute_logical_y"][op.int("axis") as usize];
                op.replace_with(at.call_for_int(callee, &[]));
            }
            OpName::Lookup => {
                let table = at.literal(&kernel.preamble.table(&op.ints("table")));
                op.replace_with(at.call_for_int("ttl::lookup", &[table, op.operand(0)]));
            }
            OpName::Integer | OpName::Require if op.has(dialect::LATE) => {
                let mut arguments =
                    [op.operands(), vec![at.number(op.int(dialect::LATE))]].concat();
                if op.is(OpName::Integer) {
                    let callee = format!("ttl::late::{}", op.text("function"));
                    op.replace_with(at.call_for_int(&callee, &arguments));
                } else {
                    arguments.push(at.literal(&string_literal(op.text("message"))));
                    at.call("ttl::late::require", &arguments);
                    op.erase();
                }
            }
            OpName::Scalar => {
                let callee = format!("ttl::{}", op.text("function"));
                op.replace_with(at.call_for(&callee, &op.operands(), op.result().ty()));
            }
            OpName::Integer => {
                op.replace_with(
                    at.call_for_int(&format!("ttl::{}", op.text("function")), &op.operands()),
                );
            }
            OpName::Get => {
                let ty = op.result().ty();
                op.replace_with(at.value(OpName::EmitcLoad, &[variable(ty)], &[], ty))
            }
            OpName::Set => {
                at.op(OpName::EmitcAssign, &[variable(op.operand(0).ty()), op.operand(0)], &[]);
                op.erase();
            }
            OpName::Require => {
                at.call(
                    "ttl::require",
                    &[op.operand(0), at.literal(&string_literal(op.text("message")))],
                );
                op.erase();
            }
            OpName::BreakIf => {
                at.inside(at.branch(op.operand(0)).body()).verbatim("break;");
                op.erase();
            }
            OpName::Print => {
                kernel.preamble.include("api/debug/device_print.h");
                let callee = format!("DEVICE_PRINT_{}", op.text("risc").to_uppercase());
                let mut arguments =
                    [vec![at.literal(&string_literal(op.text("format")))], op.operands()].concat();
                for position in op.ints("floats") {
                    let bits = &mut arguments[position as usize + 1];
                    *bits = at.call_for("ttl::as_float", &[*bits], mlir::named_type("f32"));
                }
                at.call(callee.trim_end_matches('_'), &arguments);
                op.erase();
            }
            _ => {}
        }
    }
    Ok(())
}
