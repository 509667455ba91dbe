//! Turns each fused group into calls of tt-metal's compute API.
//!
//! The result is cut into sub-blocks that fill DST. For each, one pass acquires DST, runs every
//! step of the plan on all of the sub-block's tiles, and packs them.

mod constants;
mod maxima;
mod steps;
mod subblock;
mod units;

use constants::Constants;
use subblock::{Subblock, View};
use ttl_formats::site_map::Role;
use units::Units;

use crate::diagnostic::{Error, Result};
use crate::dialect;
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName};
use crate::tile_plan::{self, Action, Plan};

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    if kernel.role != Role::Compute {
        return Ok(());
    }
    function.find_all(OpName::PrintTiles).into_iter().for_each(|print| print_value(print, kernel));
    let compared = maxima::compared_buffers(function);
    let stores = function.walk().into_iter().filter(|&op| dialect::is_sink(op));
    let plans = stores.map(|store| {
        let crowded = |_| Error::internal("a fused group does not fit in DST".to_owned());
        Ok((store, tile_plan::plan(store, kernel).map_err(crowded)?))
    });
    let plans = plans.collect::<Result<Vec<_>>>()?;
    let constants = Constants::needed_by(plans.iter().flat_map(|(_, plan)| &plan.steps), kernel)?;
    let is_all_float32 = kernel
        .buffers
        .iter()
        .all(|buffer| buffer.format == Format::Float32 || buffer.format.is_integer());
    if is_all_float32 && !kernel.dst.is_float32 && !plans.is_empty() {
        // Without one such buffer, older releases make DST float16, which ends at 65,504.
        kernel.buffers.shared("bfloat16_range", Format::Bfloat16, 1)?;
    }
    let acquired = function.walk().into_iter().filter_map(|op| op.optional_int("buffer"));
    let mut buffers: Vec<_> = acquired.map(|buffer| buffer as usize).collect();
    buffers.extend(constants.map(|constants| constants.buffer));
    if let Some(&first) = buffers.first() {
        let mut steps = plans.iter().flat_map(|(_, plan)| &plan.steps);
        let resizes_faces = steps
            .any(|step| matches!(step.action, Action::Matmul | Action::Reduce | Action::SumRows));
        let mut units = Units::new(kernel, &buffers, constants, resizes_faces);
        let start = Builder::before(function.body().first()).nowhere();
        units.start_up(start, first);
        constants.inspect(|constants| constants.make(start, &mut units));
        for (store, plan) in &plans {
            lower_group(*store, plan, &mut units);
        }
        let end = Builder::before(function.body().terminator()).nowhere();
        constants.inspect(|constants| constants.discard(end, &units));
        units.finish();
        kernel.unpack_to_dest.retain(|buffer| !compared.contains(buffer));
    }
    let ops = function.walk().into_iter().rev();
    ops.filter(|&op| dialect::is_sink(op) || dialect::gives_value(op)).for_each(Op::erase);
    Ok(())
}

fn lower_group(store: Op, plan: &Plan, units: &mut Units<'_, '_>) {
    let shape = store.operand(0).shape().unwrap_or_default();
    let room = match units.kernel.request.options.maximize_dst {
        true => units.kernel.dst.tiles / plan.slots as i64,
        false => 1,
    };
    let (pass, at) = Subblock::open_passes(Builder::before(store), &shape, room);
    units.forget();
    at.located_like(plan.steps[0].op).call("tile_regs_acquire", &[]);
    for step in &plan.steps {
        steps::emit(at.located_like(step.op), step, &pass, units);
    }
    at.call("tile_regs_commit", &[]);
    at.call("tile_regs_wait", &[]);
    let output = View::of_block(store.operand(1), &shape);
    units.pack_format(at, output.buffer);
    let is_written = store.operands().get(2).copied();
    is_written.map(|is_written| at.call("pack_reconfig_l1_acc", &[is_written]));
    pass.each_tile(at, |at, tile| {
        let buffer = units.name(at, output.buffer);
        at.call(
            "pack_tile<true>",
            &[tile.in_dst(at, plan.result), buffer, tile.in_buffer(at, &output, &[])],
        );
    });
    is_written.map(|_| at.call("pack_reconfig_l1_acc", &[at.number(0)]));
    at.call("tile_regs_release", &[]);
    if let Some(reduce) = plan.steps.iter().find(|step| matches!(step.action, Action::Reduce)) {
        at.call("reduce_uninit", &[units.name(at, View::of(reduce.op.operand(0)).buffer)]);
    }
}

fn print_value(print: Op, kernel: &Kernel<'_>) {
    let (at, value) = (Builder::before(print), print.operand(0));
    let view = View::of(value);
    if let [rows, width] = print.ints("rows")[..] {
        let buffer = at.literal(&kernel.buffers.cpp_name(view.buffer));
        let [first, rows, width] = [view.offset, rows, width].map(|n| at.number(n));
        at.call("ttl::print_rows", &[buffer, first, rows, width]);
        return print.erase();
    }
    let (pass, at) = Subblock::open_passes(at, &value.shape().unwrap_or_default(), 1);
    pass.each_tile(at, |at, tile| {
        let buffer = at.literal(&kernel.buffers.cpp_name(view.buffer));
        at.call("ttl::print_tile", &[buffer, tile.in_buffer(at, &view, &[])]);
    });
    print.erase();
}
