//! Erases the ops whose results nothing uses, and the assignments that nothing reads.
//!
//! MLIR's own clean-ups are not run: they merge equal arithmetic from different lines, which would
//! move its cycles to the first. The C++ compiler does that work later, within each site.

use std::collections::HashSet;

use crate::diagnostic::Result;
use crate::dialect;
use crate::kernel::Kernel;
use crate::mlir::{Op, OpName};

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    loop {
        let read: HashSet<_> =
            function.find_all(OpName::Get).iter().map(|get| get.int("variable")).collect();
        let mut erased = false;
        for op in function.walk().into_iter().rev() {
            let is_unread = op.is(OpName::Set) && !read.contains(&op.int("variable"));
            if is_unread || (dialect::is_pure(op) && op.result().users().is_empty()) {
                kernel.silences.note_dead(op);
                op.erase();
                erased = true;
            }
        }
        if !erased {
            kernel.silences.note_users(function);
            return Ok(());
        }
    }
}
