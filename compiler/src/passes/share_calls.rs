//! Gives each library call that the compute thread repeats one function, so that a kernel fits.
//!
//! tt-metal inlines all of its library, some 2 KB for each statement, and a node has 69 KiB. Its
//! calls are smallest and fastest where their buffers are constants, since they branch on formats.

use std::collections::HashMap;

use ttl_formats::site_map::Role;

use crate::cpp::identifier;
use crate::diagnostic::Result;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName, Val};
use crate::sites::Mark;

/// Each of these is a few instructions.
const TOO_SMALL: [&str; 3] = ["tile_regs_acquire", "tile_regs_wait", "reduce_uninit"];
/// These read their buffers' formats for each tile.
const BY_BUFFER: [&str; 3] = ["copy_tile", "ttl::transpose_tile", "matmul_block"];
const MATMUL_DIMENSIONS: usize = 5;

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    if kernel.role != Role::Compute {
        return Ok(());
    }
    let buffers: HashMap<_, _> = (0..kernel.buffers.iter().count())
        .map(|buffer| (kernel.buffers.cpp_name(buffer), first_alike(buffer, kernel)))
        .collect();
    let mut groups: Vec<Vec<Op>> = Vec::new();
    let mut by_key = HashMap::new();
    for call in function.find_all(OpName::EmitcCallOpaque).into_iter().filter(|&op| is_library(op))
    {
        let group = *by_key.entry(key(call, &buffers)).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(call);
    }
    let mut names = HashMap::<String, u32>::new();
    for calls in groups.iter().filter(|calls| calls.len() >= fewest_to_share(calls[0])) {
        let stem = identifier(calls[0].text("callee").trim_start_matches("ttl::"));
        let number = names.entry(stem.clone()).and_modify(|number| *number += 1).or_insert(1);
        share(calls, &format!("shared_{stem}_{number}"), kernel);
    }
    Ok(())
}

fn is_library(call: Op) -> bool {
    let callee = call.text("callee");
    call.results().is_empty() && callee != "ttl::print_tile" && !TOO_SMALL.contains(&callee)
}

/// Whether `call` prepares a unit, for which it looks only at its buffers' formats.
fn sets_up(call: Op) -> bool {
    let callee = call.text("callee");
    callee.contains("_init") || callee.contains("reconfig_data_format")
}

/// A call and its return take a few cycles, which count only beside the shortest of calls.
fn fewest_to_share(call: Op) -> usize {
    if sets_up(call) || Mark::of(call).work.sfpu_tiles > 0 { 2 } else { 4 }
}

/// The first buffer that the units are set up for in the same way.
fn first_alike(buffer: usize, kernel: &Kernel<'_>) -> usize {
    let kind = |other| (kernel.buffers[other].format, kernel.unpack_to_dest.contains(&other));
    (0..buffer).find(|&other| kind(other) == kind(buffer)).unwrap_or(buffer)
}

fn literal(value: Val) -> Option<&'static str> {
    value.definition().filter(|op| op.is(OpName::EmitcLiteral)).map(|op| op.text("value"))
}

/// What calls must agree on to share a function.
fn key(call: Op, buffers: &HashMap<String, usize>) -> (&'static str, Vec<Option<String>>) {
    let callee = call.text("callee");
    let part = |(position, argument): (usize, Val)| {
        let text = literal(argument)?;
        let is_integer = text.starts_with("0x") || text.parse::<i64>().is_ok();
        let matters = match buffers.get(text) {
            Some(alike) if sets_up(call) => return Some(format!("like {alike}")),
            Some(_) => BY_BUFFER.contains(&callee),
            None if callee == "matmul_block" => position >= MATMUL_DIMENSIONS,
            None => sets_up(call) || !is_integer,
        };
        matters.then(|| text.to_owned())
    };
    (callee, call.operands().into_iter().enumerate().map(part).collect())
}

fn share(calls: &[Op], name: &str, kernel: &mut Kernel<'_>) {
    let model = calls[0];
    let constant = |position: usize| {
        let text = literal(model.operand(position))?;
        let is_common = calls.iter().all(|call| literal(call.operand(position)) == Some(text));
        (is_common || sets_up(model)).then_some(text)
    };
    let constants: Vec<_> = (0..model.operands().len()).map(constant).collect();
    let passed: Vec<_> = (0..constants.len()).filter(|&at| constants[at].is_none()).collect();
    let parameters: Vec<_> = passed.iter().map(|at| format!("int32_t a{at}")).collect();
    let arguments =
        constants.iter().zip(0..).map(|(text, at)| text.map_or(format!("a{at}"), Into::into));
    kernel.preamble.declare(format!(
        "TTL_SHARED void {name}({}) {{ {}({}); }}\n",
        parameters.join(", "),
        model.text("callee"),
        arguments.collect::<Vec<_>>().join(", ")
    ));
    for &call in calls {
        let arguments: Vec<_> = passed.iter().map(|&at| call.operand(at)).collect();
        Mark::of(call).put_on(Builder::before(call).call(name, &arguments));
        call.erase();
    }
}
