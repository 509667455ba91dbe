//! Refuses the use of a tensor-backed buffer on a node that holds no shard of its tensor.

use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access};
use crate::frontend::{Shared, Translation};
use crate::mlir::Op;
use crate::nets;
use crate::rehearsal::Script;

pub fn check<'a>(
    threads: impl Iterator<Item = &'a Translation>,
    shared: &Shared<'a>,
) -> Result<()> {
    let (request, threads) = (shared.request, Vec::from_iter(threads));
    for (index, buffer) in shared.buffers.iter().enumerate() {
        let shards = buffer.backing.and_then(|it| request.tensors[it.tensor].shards.as_ref());
        let Some(shards) = shards else { continue };
        let has_shard = |node: &[u32; 2]| {
            let holds = |[first, last]: &[[u32; 2]; 2]| {
                (0..2).all(|axis| (first[axis]..=last[axis]).contains(&node[axis]))
            };
            shards.nodes.iter().any(holds)
        };
        for Translation { module, outline, .. } in &threads {
            let (function, source) = (module.kernel(), &shared.sources[outline.source]);
            let mut uses = function.walk();
            uses.retain(|&op| Access::of(op).is_some() && dialect::buffer_of(op.result()) == index);
            let script = Script::to(function, &uses, request.grid, source);
            let mut bare = nets::nodes(request.grid).filter(|node| !has_shard(node));
            let Some((x, y, goal)) = bare.find_map(|[x, y]| Some((x, y, script.goal_on(x, y)?)))
            else {
                continue;
            };
            let error = Error::new(format!(
                "node ({x}, {y}) uses `{}`, and holds no shard of its tensor",
                buffer.name
            ))
            .help("shard the tensor over the operation's grid, or keep this node out with an `if`");
            return Err(match uses[goal].ancestors().find_map(Op::place) {
                Some(place) => error.or_at(source.span_between(place.start, place.end)),
                None => error,
            });
        }
    }
    Ok(())
}
