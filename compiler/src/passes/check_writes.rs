//! Warns of blocks whose data cannot be what the author meant. A card would run them all the same.

use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::kernel::Kernel;
use crate::mlir::{Op, OpName};

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let fills = |op: &Op| op.is(OpName::Read) || op.is(OpName::Receive);
    let writes = |op: &Op| {
        fills(op) || matches!(op.name(), OpName::Store | OpName::Accumulate | OpName::WriteElement)
    };
    for acquisition in function.walk() {
        let Some(access) = Access::of(acquisition) else { continue };
        let block = acquisition.result();
        let (name, users) = (&kernel.buffers[dialect::buffer_of(block)].name, block.users());
        let is_only_filled = || users.iter().all(|op| fills(op) || dialect::is_release(*op));
        let is_read_first = || {
            let first = acquisition.following().flat_map(Op::walk).find(|op| users.contains(op));
            first.is_some_and(|op| {
                matches!(op.name(), OpName::Load | OpName::Write | OpName::Send)
                    && op.container() == acquisition.container()
            })
        };
        let message = match access {
            _ if acquisition.has(dialect::PUBLISHED) => continue,
            Access::Reserve if !users.iter().any(writes) => format!(
                "nothing is written to this block of `{name}`, so it holds old data; write it with \
                 `block.store(value)` or `ttl.copy(source, block)`"
            ),
            Access::Reserve if is_read_first() => format!(
                "this block of `{name}` is read before anything is written to it; `reserve()` gives \
                 a block to write, and `wait()` one to read"
            ),
            Access::Wait if users.iter().any(fills) && is_only_filled() => format!(
                "this block of `{name}` is overwritten and never read; `ttl.copy` takes its source \
                 first"
            ),
            _ => continue,
        };
        kernel.warn(acquisition, &message);
    }
    Ok(())
}
