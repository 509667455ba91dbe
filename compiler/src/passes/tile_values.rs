//! Makes the value of every block one of tiles in two or more dimensions, which later passes expect.

use crate::diagnostic::Result;
use crate::kernel::Kernel;
use crate::mlir::{Attr, Op, OpName};
use crate::{dialect, shape};

pub fn run(function: Op, _: &mut Kernel<'_>) -> Result<()> {
    for op in function.walk().into_iter().filter(|&op| dialect::gives_value(op)) {
        let (value, own) = (op.result(), op.result().shape().unwrap_or_default());
        value.set_type(dialect::value_type(&shape::in_tiles(dialect::layout_of(value), &own)));
        // A vector is one row of tiles.
        if op.is(OpName::Reduce) && own.len() == 1 {
            op.set("dims", Attr::Ints(&[1]));
        }
    }
    Ok(())
}
