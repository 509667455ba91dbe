//! Writes what is stored into a waited block of a tensor-backed buffer to the tensor itself.
//!
//! The packer writes only the back of a buffer, so it gets a twin: a second buffer on the same
//! memory. The twin moves on by one block whenever the thread pops the first.

use crate::buffers::Buffer;
use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName};

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let is_replaced = |pop: Op| {
        let stores = |op: &Op| op.is(OpName::Store) || op.is(OpName::Accumulate);
        pop.operand(0).users().iter().any(stores)
    };
    let mut backed = Vec::from_iter(kernel.buffers.iter().cloned().enumerate());
    backed.retain(|(_, buffer)| buffer.backing.is_some());
    for (index, buffer) in backed {
        let mut pops = function.find_all(OpName::Pop);
        pops.retain(|pop| dialect::buffer_of(pop.operand(0)) == index);
        let Some(&first) = pops.iter().find(|&&pop| is_replaced(pop)) else { continue };
        let (name, ty) =
            (format!("{}_twin", buffer.name), dialect::value_type(&buffer.tile_shape()));
        let twin = kernel.buffers.push(Buffer { name, added_by_compiler: true, ..buffer });
        let twin = twin.map_err(|error| kernel.locate(error, first))?;
        for pop in pops {
            let at = Builder::before(pop);
            let block = at.acquire(Access::Reserve, twin);
            if is_replaced(pop) {
                at.store(at.load(pop.operand(0), ty), block);
            }
            at.release(Access::Reserve, block);
            // This wait keeps the pop behind the packer.
            at.release(Access::Wait, at.acquire(Access::Wait, twin));
        }
    }
    Ok(())
}
