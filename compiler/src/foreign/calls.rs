//! Tells from its name what each call in tt-lang's EmitC does.

use std::collections::BTreeMap;

use ttl_chip::Bytes;
use ttl_formats::site_map::{SiteKind, Work};

use crate::mlir::{Builder, Op, OpName, Val};
use crate::request::{Memory, Tensor};
use crate::sites::{Mark, constant};
use crate::source::Source;

/// What the threads show of the operation's buffers and tensors.
#[derive(Default)]
pub struct Usage {
    pub buffers: BTreeMap<u32, BufferUse>,
    pub page_bytes: BTreeMap<usize, u64>,
}

#[derive(Default)]
pub struct BufferUse {
    /// `None` for a buffer that the source never acquires.
    pub name: Option<String>,
    pub block_tiles: u32,
}

const BUFFER_OBJECT: &str = "cb_ctarg_";
const ACCESSOR_ARGUMENTS: &str = "auto tensor_accessor_args_";

fn verbatim(op: Op) -> &'static str {
    if op.is(OpName::EmitcVerbatim) { op.text("value").trim() } else { "" }
}

/// The number that follows `prefix` in `text`.
fn number_after<T: std::str::FromStr>(text: &str, prefix: &str) -> Option<T> {
    text.split_once(prefix)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Erases tt-lang's own zones, each with its braces.
pub fn remove_zones(function: Op) {
    let is_zone = |op: Op| verbatim(op).starts_with("DeviceZoneScopedN");
    let mut doomed = Vec::new();
    for body in function.walk().into_iter().flat_map(Op::bodies) {
        let mut braces = Vec::new();
        for op in body.ops() {
            match verbatim(op) {
                "{" => braces.push(op),
                "}" => {
                    let opening =
                        braces.pop().filter(|opening| opening.next().is_some_and(is_zone));
                    doomed.extend(opening.into_iter().flat_map(|opening| [opening, op]));
                }
                _ if is_zone(op) => doomed.push(op),
                _ => {}
            }
        }
    }
    doomed.into_iter().for_each(Op::erase);
}

pub fn mark_all(function: Op, source: &Source<'_>, tensors: &[Tensor], usage: &mut Usage) {
    let ops = function.walk();
    for &op in &ops {
        let text = verbatim(op);
        if text.starts_with(ACCESSOR_ARGUMENTS) && op.operands().is_empty() {
            // It is used by name, so it must not end up in a zone's scope.
            op.move_before(function.body().first());
        }
        if text.starts_with(ACCESSOR_ARGUMENTS) || text.starts_with("experimental::CircularBuffer")
        {
            Builder::before(op).nowhere().relocate(op);
        } else if let Some(mark) = buffer_call(op, &ops, source, usage) {
            mark.put_on(op);
        } else if op.is(OpName::EmitcCallOpaque) {
            other_call(op, &ops, tensors, usage).put_on(op);
        }
    }
}

fn buffer_kind(op: Op) -> Option<(u32, SiteKind)> {
    let (object, call) = verbatim(op).split_once('.')?;
    let kind = match call.split_once('(')?.0 {
        "reserve_back" => SiteKind::CbReserve,
        "wait_front" => SiteKind::CbWait,
        "push_back" => SiteKind::CbPush,
        "pop_front" => SiteKind::CbPop,
        _ => return None,
    };
    Some((object.strip_prefix(BUFFER_OBJECT)?.parse().ok()?, kind))
}

fn buffer_call(op: Op, ops: &[Op], source: &Source<'_>, usage: &mut Usage) -> Option<Mark> {
    let (buffer, kind) = buffer_kind(op)?;
    let acquires = |op: Op| matches!(buffer_kind(op), Some((other, SiteKind::CbReserve | SiteKind::CbWait)) if other == buffer);
    let used = usage.buffers.entry(buffer).or_default();
    let tiles = op.operands().first().and_then(|&tiles| constant(tiles)).unwrap_or(0);
    used.block_tiles = used.block_tiles.max(tiles as u32);
    if acquires(op) && used.name.is_none() {
        let written = op.place().map(|place| source.text_from(place.start)).unwrap_or_default();
        let name = written
            .split_once('.')
            .filter(|(_, call)| call.starts_with("wait(") || call.starts_with("reserve("));
        used.name = name.map(|(name, _)| name.to_owned()).filter(|name| !name.contains(['(', ' ']));
    }
    let implicit =
        !acquires(op) && ops.iter().any(|&other| acquires(other) && other.place() == op.place());
    Some(Mark { buffer: Some(buffer), implicit, ..Mark::new(kind) })
}

/// The buffer whose pointer an address is computed from.
fn buffer_behind(address: Val, depth: u32) -> Option<u32> {
    let op = address.definition().filter(|_| depth < 8)?;
    let inputs = || op.operands().into_iter().find_map(|input| buffer_behind(input, depth + 1));
    number_after(op.text("value"), BUFFER_OBJECT).or_else(inputs)
}

/// The tensor of a `TensorAccessor`, and the size of its pages.
fn tensor_behind(accessor: Val, ops: &[Op]) -> Option<(usize, u64)> {
    let &[arguments, _, page_bytes] = &accessor.definition()?.operands()[..] else { return None };
    let declaration = format!("auto {} ", arguments.definition()?.text("value"));
    let declaration =
        ops.iter().map(|&op| verbatim(op)).find(|text| text.starts_with(&declaration))?;
    Some((number_after(declaration, "cta_offset<")?, constant(page_bytes)? as u64))
}

fn other_call(op: Op, ops: &[Op], tensors: &[Tensor], usage: &mut Usage) -> Mark {
    let (callee, operands) =
        (op.text("callee").trim_start_matches("experimental::"), op.operands());
    let number = |index: usize| {
        operands.get(index).and_then(|&operand| constant(operand)).unwrap_or(0) as u64
    };
    let buffer_at =
        |index: usize| operands.get(index).and_then(|&address| buffer_behind(address, 0));
    let (mut work, mut buffer) = (Work::default(), None);
    match callee {
        _ if callee.ends_with("_barrier") || callee.contains("semaphore_wait") => {
            return Mark::new(SiteKind::NocWait);
        }
        "noc_async_read_tile" | "noc_async_write_tile" => {
            (work.transfers, buffer) = (1, buffer_at(2));
            if let Some((tensor, bytes)) =
                operands.get(1).and_then(|&accessor| tensor_behind(accessor, ops))
            {
                usage.page_bytes.insert(tensor, bytes);
                *match tensors.get(tensor).map(|tensor| tensor.memory) {
                    Some(Memory::L1) => &mut work.l1_moved,
                    _ if callee.contains("read") => &mut work.dram_read,
                    _ => &mut work.dram_written,
                } = Bytes(bytes);
            }
        }
        _ if callee.starts_with("noc_async_write") => {
            (work.transfers, work.l1_moved, buffer) = (1, Bytes(number(2)), buffer_at(0));
        }
        "matmul_block" => work.matmul_tiles = number(6).saturating_mul(number(7)),
        "matmul_tiles" => work.matmul_tiles = 1,
        "add_tiles" | "sub_tiles" | "mul_tiles" | "reduce_tile" | "unary_bcast"
        | "transpose_wh_tile" => work.fpu_tiles = 1,
        "copy_tile" | "pack_tile" => {}
        _ => work.sfpu_tiles = callee.ends_with("_tile").into(),
    }
    Mark { buffer, ..Mark::work(work) }
}
