//! Gives each variable that holds a block value a dataflow buffer of the compiler's.
//!
//! A temporary is stored once. A carried variable is stored many times: its buffer always holds its
//! value, and has room for the next while that one is read. Variables whose lives do not overlap
//! share a buffer, and when indices run out, so do temporaries that live side by side.

use std::collections::{BTreeMap, HashMap};

use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access};
use crate::format::{self, Format};
use crate::kernel::Kernel;
use crate::mlir::{Attr, Builder, Op, OpName, Val};
use crate::tile_plan;

/// Indices to leave for carried variables, the constant tiles and pipe nets.
const SPARE_INDICES: usize = 4;

struct Variable {
    /// Its sets and gets, in order.
    accesses: Vec<Op>,
    /// The ops of one body between which it lives.
    first: Op,
    last: Op,
    /// Whether some path may not assign it first. Then its buffer starts with a block of garbage.
    needs_priming: bool,
    is_carried: bool,
    tiles: i64,
    format: Format,
}

/// One buffer's use by one carried variable, or by temporaries that are popped together.
struct Lease {
    buffer: usize,
    variables: Vec<Variable>,
    last: Op,
    /// The position of `last`, or of the last op inside it.
    end: usize,
}

#[derive(Default)]
struct Leases {
    all: Vec<Lease>,
    /// For each buffer, the index of its latest lease. The earlier ones have ended.
    latest: BTreeMap<usize, usize>,
}

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let ops = function.walk();
    let order: HashMap<Op, usize> = ops.iter().copied().zip(0..).collect();
    let mut accesses = BTreeMap::<i64, Vec<Op>>::new();
    for &op in &ops {
        if (op.is(OpName::Set) && dialect::is_sink(op))
            || (op.is(OpName::Get) && dialect::gives_value(op))
        {
            accesses.entry(op.int("variable")).or_default().push(op);
        }
    }
    let variables =
        accesses.into_values().map(|accesses| describe(accesses, function, &order, kernel));
    let mut variables = variables.collect::<Result<Vec<_>>>()?;
    variables.sort_by_key(|variable| order[&variable.first]);
    let mut leases = Leases::default();
    for variable in variables {
        let first_access = variable.accesses[0];
        lease(variable, &mut leases, &order, kernel)
            .map_err(|error| kernel.locate(error, first_access))?;
    }
    // Sets and gets may be the ends of lives, so they are erased last.
    leases.all.iter().for_each(|lease| rewrite(lease, kernel));
    let accesses = leases
        .all
        .iter()
        .flat_map(|lease| &lease.variables)
        .flat_map(|variable| &variable.accesses);
    accesses.for_each(|access| access.erase());
    Ok(())
}

fn describe(
    accesses: Vec<Op>,
    function: Op,
    order: &HashMap<Op, usize>,
    kernel: &Kernel<'_>,
) -> Result<Variable> {
    let gets = accesses.iter().filter(|op| op.is(OpName::Get));
    let uses: Vec<_> = gets
        .flat_map(|get| dialect::sinks_of(get.result()))
        .chain(accesses.iter().copied())
        .collect();
    let first = accesses[0];
    let starts_life =
        first.is(OpName::Set) && uses.iter().all(|op| op.ancestor_in(first.container()).is_some());
    let body = if starts_life { first.container() } else { function.body() };
    let last = uses.iter().filter_map(|op| op.ancestor_in(body)).max_by_key(|op| order[op]);
    let sets = accesses.iter().filter(|op| op.is(OpName::Set)).count();
    let is_carried = sets + usize::from(!starts_life) > 1;
    let value = if first.is(OpName::Set) { first.operand(0) } else { first.result() };
    Ok(Variable {
        first: first.ancestor_in(body).unwrap_or(first),
        last: last.unwrap_or(first),
        needs_priming: !starts_life,
        is_carried,
        tiles: value.shape().unwrap_or_default().iter().product(),
        format: match first.text("format") {
            "" => kernel.dst.scratch_format(is_carried),
            name => format::named(name)?,
        },
        accesses,
    })
}

fn lease(
    variable: Variable,
    leases: &mut Leases,
    order: &HashMap<Op, usize>,
    kernel: &mut Kernel<'_>,
) -> Result<()> {
    if !kernel.request.options.compiler_dfbs {
        return Err(Error::new(
            "this value needs a buffer, and `--no-ttl-compiler-dfbs` forbids adding one",
        )
        .help("store it to a dataflow buffer of your own, and wait for that"));
    }
    let end = |last: Op| last.walk().last().map_or(0, |op| order[op]);
    let suits = |lease: &Lease| {
        let other = &lease.variables[0];
        (other.format, other.is_carried) == (variable.format, variable.is_carried)
            && (!variable.is_carried || other.tiles == variable.tiles)
    };
    let suitable = leases.latest.values().copied().filter(|&index| suits(&leases.all[index]));
    let (live, ended): (Vec<_>, Vec<_>) =
        suitable.partition(|&index| leases.all[index].end >= order[&variable.first]);
    let free = ended.into_iter().map(|index| leases.all[index].buffer);
    // Least growth first, then least waste.
    let misfit = |&buffer: &usize| {
        let lacking = variable.tiles - kernel.buffers[buffer].block_tiles();
        (lacking.max(0), -lacking)
    };
    let is_neighbour =
        |&index: &usize| leases.all[index].last.container() == variable.first.container();
    let buffer = match (free.min_by_key(misfit), live.into_iter().filter(is_neighbour).max()) {
        (Some(buffer), _) => buffer,
        (None, Some(index))
            if !variable.is_carried && kernel.buffers.free_indices() <= SPARE_INDICES =>
        {
            let lease = &mut leases.all[index];
            lease.last = std::cmp::max_by_key(lease.last, variable.last, |op| order[op]);
            lease.end = end(lease.last);
            lease.variables.push(variable);
            kernel
                .buffers
                .grow(lease.buffer, lease.variables.iter().map(|variable| variable.tiles).sum());
            return Ok(());
        }
        _ if variable.is_carried => {
            kernel.buffers.add("carried", variable.format, variable.tiles, 2)?
        }
        _ => kernel.buffers.add("temporary", variable.format, variable.tiles, 1)?,
    };
    kernel.buffers.grow(buffer, variable.tiles);
    leases.latest.insert(buffer, leases.all.len());
    let last = variable.last;
    leases.all.push(Lease { buffer, last, end: end(last), variables: vec![variable] });
    Ok(())
}

/// Acquires `tiles` tiles rather than a block, of which the value starts at `offset`.
fn acquire(at: Builder, access: Access, buffer: usize, tiles: i64, offset: i64) -> Val {
    let block = at.acquire(access, buffer);
    block.op().set("tiles", Attr::Int(tiles));
    block.op().set("offset", Attr::Int(offset));
    block
}

fn rewrite(lease: &Lease, kernel: &Kernel<'_>) {
    let (buffer, capacity) = (lease.buffer, kernel.buffers[lease.buffer].block_tiles());
    let discard =
        |at: Builder| at.release(Access::Wait, acquire(at, Access::Wait, buffer, capacity, 0));
    let mut offset = 0;
    for (index, variable) in lease.variables.iter().enumerate() {
        // The last one pushes up to the buffer's end, so that the next lease starts at its beginning.
        let tiles =
            if index + 1 == lease.variables.len() { capacity - offset } else { variable.tiles };
        if variable.needs_priming {
            let at = Builder::before(variable.first).nowhere();
            at.release(Access::Reserve, acquire(at, Access::Reserve, buffer, tiles, 0));
        }
        for &access in &variable.accesses {
            let at = Builder::before(access);
            if access.is(OpName::Get) {
                let content = at.load(
                    acquire(at, Access::Wait, buffer, offset + tiles, offset),
                    access.result().ty(),
                );
                access
                    .result()
                    .users()
                    .into_iter()
                    .for_each(|user| user.replace_operand(access.result(), content));
                continue;
            }
            // The reserve comes before all of the group's code, so it goes with its first line.
            let opening = tile_plan::group(access).first().map_or(at, |&op| at.located_like(op));
            let block = acquire(opening, Access::Reserve, buffer, tiles, 0);
            at.store(access.operand(0), block);
            at.release(Access::Reserve, block);
            if variable.needs_priming || access != variable.first {
                discard(at);
            }
        }
        offset += tiles;
    }
    discard(Builder::after(lease.last).nowhere());
}
