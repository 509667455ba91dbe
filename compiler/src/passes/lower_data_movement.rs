//! Turns buffer operations, copies and pipes into calls of tt-metal's dataflow API.

mod between_nodes;
mod rows;

use ttl_chip::Bytes;
use ttl_formats::site_map::{SiteKind, Work};

use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName, Val};
use crate::request::{Layout, Memory};
use crate::shape;
use crate::sites::Mark;

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let start = Builder::before(function.body().first()).nowhere();
    between_nodes::open(start, function, kernel)?;
    let mut lowered = Vec::new();
    for op in function.walk() {
        let at = Builder::before(op);
        match op.name() {
            OpName::Reserve => buffer_call(op, "cb_reserve_back", SiteKind::CbReserve, kernel),
            OpName::Wait => buffer_call(op, "cb_wait_front", SiteKind::CbWait, kernel),
            OpName::Push => buffer_call(op, "cb_push_back", SiteKind::CbPush, kernel),
            OpName::Pop => buffer_call(op, "cb_pop_front", SiteKind::CbPop, kernel),
            OpName::Read | OpName::Write => {
                match kernel.request.tensors[op.int("tensor") as usize].layout {
                    Layout::Tile => copy(op, start, kernel),
                    Layout::RowMajor => rows::copy(op, start, kernel)?,
                }
            }
            OpName::ReadElement | OpName::WriteElement => access_element(op, kernel),
            OpName::ReadBarrier => {
                Mark::new(SiteKind::NocWait).put_on(at.call("noc_async_read_barrier", &[]))
            }
            OpName::WriteBarrier => {
                Mark::new(SiteKind::NocWait).put_on(at.call("noc_async_write_barrier", &[]))
            }
            OpName::Send | OpName::Receive => between_nodes::use_pipe(op, kernel),
            OpName::WaitAny => between_nodes::wait_any(op),
            OpName::Semaphore => between_nodes::use_semaphore(op, kernel),
            OpName::PrintTiles => print_block(op, kernel),
            _ => continue,
        }
        lowered.push(op);
    }
    lowered.into_iter().rev().for_each(Op::erase);
    Ok(())
}

fn buffer_call(op: Op, callee: &str, kind: SiteKind, kernel: &Kernel<'_>) {
    let block = if dialect::is_release(op) { op.operand(0) } else { op.result() };
    let (at, index) = (Builder::before(op), dialect::buffer_of(block));
    let buffer = &kernel.buffers[index];
    let tiles = block.op().optional_int("tiles").unwrap_or(buffer.block_tiles());
    let call = at.call(callee, &[at.literal(&kernel.buffers.cpp_name(index)), at.number(tiles)]);
    // The compiler's own buffers are a part of how a line is computed.
    if !buffer.added_by_compiler {
        Mark { buffer: Some(index as u32), implicit: op.has(dialect::IMPLICIT), ..Mark::new(kind) }
            .put_on(call);
    }
}

fn address(at: Builder, block: Val, kernel: &Kernel<'_>) -> Val {
    let callee =
        if Access::of(block.op()) == Some(Access::Wait) { "get_read_ptr" } else { "get_write_ptr" };
    at.call_for_int(callee, &[at.literal(&kernel.buffers.cpp_name(dialect::buffer_of(block)))])
}

/// The name of the tensor's accessor, which is declared at `start` on first use.
fn accessor(tensor: usize, format: Format, start: Builder, kernel: &mut Kernel<'_>) -> String {
    let name = format!("tensor{tensor}");
    if !kernel.tensors.contains(&tensor) {
        let earlier =
            kernel.tensors.iter().map(|&other| kernel.request.tensors[other].accessor_args.len());
        let (offset, argument) = (earlier.sum::<usize>(), kernel.tensors.len());
        let arguments =
            format!("TensorAccessorArgs<{offset}>(), get_common_arg_val<uint32_t>({argument})");
        let accessor = match kernel.request.tensors[tensor].layout {
            Layout::Tile => format!("TensorAccessor({arguments}, {})", format.tile_bytes()),
            Layout::RowMajor => format!("ttl::rows_of({arguments})"),
        };
        start.verbatim(&format!("const auto {name} = {accessor};"));
        kernel.tensors.push(tensor);
    }
    name
}

fn copy(op: Op, start: Builder, kernel: &mut Kernel<'_>) {
    let (at, block, index) = (Builder::before(op), op.operand(0), op.int("tensor") as usize);
    let (buffer, extents) = (dialect::buffer_of(block), op.ints("extents"));
    let tile_bytes = kernel.buffers[buffer].format.tile_bytes() as u64;
    let pages = at.literal(&accessor(index, kernel.buffers[buffer].format, start, kernel));
    let tensor = &kernel.request.tensors[index];
    let page_strides = shape::strides(&tensor.extents());
    let corner = op.operands().into_iter().skip(1).map(Some).zip(page_strides.clone());
    let base = address(at, block, kernel);
    let (at, variables) = at.nested_loops(&extents);
    let page = at.affine(corner.chain(variables.iter().copied().zip(page_strides)), 0);
    let byte_strides = shape::strides(&extents).into_iter().map(|tiles| tiles * tile_bytes as i64);
    let local =
        at.affine([(Some(base), 1)].into_iter().chain(variables.into_iter().zip(byte_strides)), 0);
    let callee = if op.is(OpName::Read) { "noc_async_read_page" } else { "noc_async_write_page" };
    transfer_mark(op, tile_bytes, 1, kernel).put_on(at.call(callee, &[page, pages, local]));
}

/// Marks a call that moves a part of what `copy` does.
fn transfer_mark(copy: Op, bytes: u64, transfers: u64, kernel: &Kernel<'_>) -> Mark {
    let (buffer, tensor) = (dialect::buffer_of(copy.operand(0)), copy.int("tensor") as usize);
    let mut work = Work { transfers, ..Work::default() };
    *match (kernel.request.tensors[tensor].memory, copy.is(OpName::Read)) {
        (Memory::L1, _) => &mut work.l1_moved,
        (Memory::Dram, true) => &mut work.dram_read,
        (Memory::Dram, false) => &mut work.dram_written,
    } = Bytes(bytes);
    Mark { buffer: Some(buffer as u32), tensor: Some(tensor), ..Mark::work(work) }
}

fn access_element(op: Op, kernel: &Kernel<'_>) {
    let (at, block) = (Builder::before(op), op.operand(0));
    let format = kernel.buffers[dialect::buffer_of(block)].format;
    let bits = 8 * format.value_bytes().expect("the front end refuses the block formats");
    // A bfloat16 is the upper half of a float32.
    let shift = if format.is_integer() { 0 } else { 32 - bits };
    let verb = if op.is(OpName::ReadElement) { "read" } else { "write" };
    let callee = format!("ttl::{verb}_element<uint{bits}_t, {shift}>");
    let arguments = [&[address(at, block, kernel)], &op.operands()[1..]].concat();
    match op.results()[..] {
        [old] => {
            let new = at.call_for(&callee, &arguments, old.ty());
            old.users().into_iter().for_each(|user| user.replace_operand(old, new));
        }
        _ => _ = at.call(&callee, &arguments),
    }
}

fn print_block(op: Op, kernel: &Kernel<'_>) {
    let (block, buffer) = (op.operand(0), dialect::buffer_of(op.operand(0)));
    let (at, is_front) = (Builder::before(op), Access::of(block.op()) == Some(Access::Wait));
    let (name, is_front) =
        (at.literal(&kernel.buffers.cpp_name(buffer)), at.literal(&is_front.to_string()));
    if let [rows, width] = op.ints("rows")[..] {
        let [first, rows, width] = [0, rows, width].map(|n| at.number(n));
        at.call("ttl::print_rows", &[name, first, rows, width, is_front]);
        return;
    }
    let (at, tile) = at.nested_loops(&[kernel.buffers[buffer].block_tiles()]);
    at.call("ttl::print_tile", &[name, at.affine([(tile[0], 1)], 0), is_front]);
}
