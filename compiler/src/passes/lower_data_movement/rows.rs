//! Copies between a block and a slice of a row-major tensor, a row at a time.

use ttl_formats::site_map::SiteKind;

use super::{accessor, address, transfer_mark};
use crate::diagnostic::Result;
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName};
use crate::request::Memory;
use crate::sites::Mark;
use crate::{dialect, shape};

/// `ttl::Stage::capacity` in `prelude/rows.hpp`, in tiles of bfloat16.
const STAGE_TILES: i64 = 2;

pub fn copy(op: Op, start: Builder, kernel: &mut Kernel<'_>) -> Result<()> {
    let (at, block, index) = (Builder::before(op), op.operand(0), op.int("tensor") as usize);
    let (request, is_read) = (kernel.request, op.is(OpName::Read));
    let (tensor, chip) = (&request.tensors[index], request.target.arch.chip());
    let format = kernel.buffers[dialect::buffer_of(block)].format;
    let each = format.value_bytes().expect("a row-major tensor has no block format") as i64;
    let (mut rows, mut all_rows) = (op.ints("extents"), tensor.extents());
    let [width, full_width] = [&mut rows, &mut all_rows].map(|it| it.pop().unwrap_or(1));
    let row_bytes = width * each;

    // A page is a row, or what one shard holds of it.
    let page_width = tensor.shards.as_ref().map(|it| it.width).filter(|&it| it < full_width);
    let pages_in = |width: i64| page_width.map_or(1, |page| (width + page - 1) / page);
    let page_bytes = page_width.map_or(0, |width| width * each);
    let alignment = match (tensor.memory, is_read) {
        (Memory::Dram, true) => chip.dram_alignment,
        _ => chip.l1_alignment,
    };
    // Blocks and pages begin at multiples of the alignment, so these steps decide.
    let row_step = if rows.iter().all(|&extent| extent == 1) { 0 } else { row_bytes };
    let column_step = op.optional_int("column_step").unwrap_or(1) * each;
    let is_aligned =
        [row_step, column_step, page_bytes].iter().all(|step| step % alignment.0 as i64 == 0);
    if !is_aligned {
        declare_stage(start, kernel).map_err(|error| kernel.locate(error, op))?;
    }

    let pages = at.literal(&accessor(index, format, start, kernel));
    let mut corner = op.operands().split_off(1);
    let offset = at.affine([(corner.pop(), each)], 0);
    let base = address(at, block, kernel);
    let (inner, variables) = at.nested_loops(&rows);
    let page_strides = shape::strides(&all_rows).into_iter().map(|n| n * pages_in(full_width));
    let terms = corner.into_iter().map(Some).zip(page_strides.clone());
    let page = inner.affine(terms.chain(variables.iter().copied().zip(page_strides)), 0);
    let byte_strides = shape::strides(&rows).into_iter().map(|rows| rows * row_bytes);
    let local = inner
        .affine([(Some(base), 1)].into_iter().chain(variables.into_iter().zip(byte_strides)), 0);
    let mut arguments = vec![pages, page, offset, local, inner.number(row_bytes)];
    arguments.extend((!is_aligned).then(|| inner.literal("&stage")));
    let verb = if is_read { "read" } else { "write" };
    let staged_at = if is_aligned { 0 } else { alignment.0 };
    let call = inner.call(&format!("ttl::{verb}_row<{page_bytes}, {staged_at}>"), &arguments);
    transfer_mark(op, row_bytes as u64, pages_in(width) as u64, kernel).put_on(call);

    if !is_aligned {
        let wait = if is_read { "stage.await_reads" } else { "stage.await_writes" };
        Mark::new(SiteKind::NocWait).put_on(at.call(wait, &[]));
        is_read.then(|| at.call("stage.deliver", &[]));
    }
    Ok(())
}

/// Gives the thread its stage, at the first call. Advice knows a stage by the end of its name.
fn declare_stage(start: Builder, kernel: &mut Kernel<'_>) -> Result<()> {
    let name = format!("{:?}_stage", kernel.role).to_lowercase();
    if kernel.buffers.find_added(&name).is_none() {
        let buffer = kernel.buffers.add(&name, Format::Bfloat16, STAGE_TILES, 1)?;
        let buffer = kernel.buffers.cpp_name(buffer);
        start.verbatim(&format!("ttl::Stage stage(get_write_ptr({buffer}));"));
    }
    Ok(())
}
