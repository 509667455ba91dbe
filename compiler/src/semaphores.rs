//! Hands out a node's semaphores: one for each pipe net, one for the threads that share the opening
//! of nets, and then the program's.

use crate::diagnostic::{Error, Result};
use crate::mlir::{Attr, Op, OpName};
use crate::nets::Net;

/// tt-metal's limit for a program.
const MOST: usize = 16;

#[derive(PartialEq)]
enum Purpose {
    Programs(i64),
    /// The word from which a thread sets other nodes' values.
    Spare(Op),
}

/// Gives the ops in `threads` the ids that tt-metal knows, and says how many there are.
pub fn number(operation: &str, threads: impl Iterator<Item = Op>, nets: &[Net]) -> Result<u32> {
    let first = nets.len() + usize::from(nets.iter().any(|net| net.is_served_by_both));
    let mut taken = Vec::new();
    let mut id_for = |purpose| {
        let position = taken.iter().position(|other| *other == purpose).unwrap_or(taken.len());
        taken.extend((position == taken.len()).then_some(purpose));
        Attr::Int((first + position) as i64)
    };
    for function in threads {
        for op in function.find_all(OpName::Semaphore) {
            op.set("semaphore", id_for(Purpose::Programs(op.int("semaphore"))));
            if op.text("action") == "set" && op.operands().len() > 1 {
                op.set("spare", id_for(Purpose::Spare(function)));
            }
        }
    }
    match (first + taken.len(), nets.len()) {
        (count @ ..=MOST, _) => Ok(count as u32),
        (count, nets) => Err(Error::new(format!(
            "`{operation}` needs {count} semaphores, {nets} of them for pipe nets, and a node has {MOST}"
        ))
        .help("pipes that carry blocks of one size can share a net")),
    }
}
