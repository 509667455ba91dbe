//! The passes from the `ttl` dialect to EmitC, one a file, in the order of [`PIPELINE`].

mod assign_buffers;
mod check_writes;
mod defer_checks;
mod expand_functions;
mod fuse_expressions;
mod insert_barriers;
mod insert_releases;
pub mod insert_signposts;
mod lower_data_movement;
mod lower_scalars;
mod lower_tiles;
mod remove_dead_code;
mod running_sums;
mod shadow_blocks;
mod share_calls;
mod store_in_place;
#[cfg(test)]
mod tests;
mod tile_values;
mod untangle_blocks;

use crate::diagnostic::Result;
use crate::kernel::Kernel;
use crate::mlir::Op;

pub type Pass = fn(Op, &mut Kernel<'_>) -> Result<()>;

/// After these, the ops are EmitC, `arith` and `scf`. The signpost pass runs later, on its own.
pub const PIPELINE: [(&str, Pass); 16] = [
    ("remove-dead-code", remove_dead_code::run),
    ("tile-values", tile_values::run),
    ("check-writes", check_writes::run),
    ("untangle-blocks", untangle_blocks::run),
    ("insert-releases", insert_releases::run),
    ("insert-barriers", insert_barriers::run),
    ("defer-checks", defer_checks::run),
    ("store-in-place", store_in_place::run),
    ("shadow-blocks", shadow_blocks::run),
    ("expand-functions", expand_functions::run),
    ("fuse-expressions", fuse_expressions::run),
    ("assign-buffers", assign_buffers::run),
    ("lower-tiles", lower_tiles::run),
    ("lower-data-movement", lower_data_movement::run),
    ("share-calls", share_calls::run),
    ("lower-scalars", lower_scalars::run),
];
