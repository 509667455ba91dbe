//! Lets the compute thread read what it has written to a block, and add to it.
//!
//! The unpacker reads only the front of a buffer and the packer writes only the back. So a block
//! that is both read and written is shadowed by a variable. One that is only added to stays in
//! place, since the packer can add to L1.

use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{self, Attr, Builder, Op, OpName, Ty, Val};

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let acquisitions = function.walk().into_iter().filter(|&op| Access::of(op).is_some());
    for (acquisition, variable) in
        acquisitions.collect::<Vec<_>>().into_iter().zip(dialect::unused_variables(function))
    {
        let block = acquisition.result();
        let buffer = &kernel.buffers[dialect::buffer_of(block)];
        let has = |name| block.users().iter().any(|user| user.is(name));
        // The packer cannot add to tiles whose values share exponents.
        let adds_badly = buffer.format.shares_exponents() || kernel.request.options.strict_f32_acc;
        let is_written = has(OpName::Store) || has(OpName::Accumulate);
        let is_reserved = acquisition.is(OpName::Reserve);
        if !is_written {
            if is_reserved {
                read_old_data(block, variable, buffer.format);
            }
        } else if !is_reserved || has(OpName::Load) || (has(OpName::Accumulate) && adds_badly) {
            shadow(block, variable, dialect::value_type(&buffer.tile_shape()));
        } else if has(OpName::Accumulate) {
            track_first_write(block, variable);
        }
    }
    Ok(())
}

/// A benchmark reads a block that nobody fills, to time arithmetic alone. A variable that is never
/// assigned is as good, and is read at the same cost.
fn read_old_data(block: Val, variable: i64, format: Format) {
    for load in block.users().into_iter().filter(|user| user.is(OpName::Load)) {
        let content = Builder::before(load).get_variable(variable, load.result().ty());
        content.op().set("format", Attr::Text(format.name()));
        load.replace_with(content);
    }
}

fn shadow(block: Val, variable: i64, ty: Ty) {
    let (acquisition, users) = (block.op(), block.users());
    let first = acquisition.following().flat_map(Op::walk).find(|op| users.contains(op));
    let start = Builder::after(acquisition);
    match first {
        _ if acquisition.is(OpName::Wait) => {
            start.set_variable(variable, start.load(block, ty));
        }
        Some(store) if store.is(OpName::Store) && store.container() == acquisition.container() => {}
        _ => {
            start.set_variable(variable, start.fill(0.0, ty));
        }
    }
    for user in users {
        let at = Builder::before(user);
        match user.name() {
            OpName::Load => user.replace_with(at.get_variable(variable, ty)),
            OpName::Store => {
                at.set_variable(variable, user.operand(0));
                user.erase();
            }
            OpName::Accumulate => {
                at.set_variable(
                    variable,
                    at.binary("add", at.get_variable(variable, ty), user.operand(0)),
                );
                user.erase();
            }
            OpName::Push => {
                at.store(at.get_variable(variable, ty), block);
            }
            _ => {}
        }
    }
}

/// A reserved block holds old data, so the first `+=` must overwrite it.
fn track_first_write(block: Val, flag: i64) {
    let start = Builder::after(block.op()).nowhere();
    start.set_variable(flag, start.int(0));
    for user in block.users().into_iter().filter(|&user| !dialect::is_release(user)) {
        let (at, after) = (Builder::before(user), Builder::after(user));
        after.set_variable(flag, after.int(1));
        if user.is(OpName::Accumulate) {
            let is_written = at.get_variable(flag, mlir::int_type());
            at.op(OpName::Accumulate, &[user.operand(0), block, is_written], &[]);
            user.erase();
        }
    }
}
