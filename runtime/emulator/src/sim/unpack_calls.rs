//! The unpack RISC's part of tile operations: from circular buffers to the source registers.

use ttl_formats::insight::Unit;

use super::core::Core;
use super::data_path::Work;
use super::journal::Awaited;
use super::pipeline::{Pipeline, matrix_op, missing_init};
use super::stop::{Step, Wait, count, fault};
use super::world::World;
use crate::DataFormat;
use crate::costs::Issue;
use crate::interface::{SRC_A, SRC_B, WHOLE_UNIT};
use crate::tile::precision::{BFLOAT16_BITS, FLOAT32_BITS, TF32_BITS, multiplied_bits};
use crate::tile::{MatrixOp, Pool, Source, UnpackSettings};

/// No DST holds more tiles than this, so no block has more rows or columns.
const MAX_BLOCK_SIDE: u32 = 16;

/// Tiles of one buffer on their way to one source register.
#[derive(Clone, Copy)]
struct Operand {
    buffer: u32,
    first: u32,
    tiles: u32,
    stride: u32,
}

impl Core<'_> {
    pub(super) fn unpack_formats(
        &mut self,
        world: &mut World,
        variant: u32,
        buffers: [u32; 2],
    ) -> Step {
        for (source, bit) in [SRC_A, SRC_B].into_iter().enumerate() {
            if variant & bit != 0 {
                let format = self.buffer(&mut world.nodes, buffers[source])?.layout.format;
                let formats = &mut world.nodes[self.node].pipeline.unpacker.formats;
                // Only a long init brings up the unit.
                if variant & WHOLE_UNIT != 0 || formats[source].is_some() {
                    formats[source] = Some(format);
                }
            }
        }
        world.nodes[self.node].pipeline.unpacker.is_b_resized &= variant & WHOLE_UNIT == 0;
        self.configure_unit(variant, self.costs.calls.unpack_start, self.costs.calls.unpack_format);
        Ok(())
    }

    /// A long init waits for the unit to fall idle.
    pub(super) fn configure_unit(&mut self, variant: u32, whole: Issue, format: Issue) {
        if variant & WHOLE_UNIT != 0 {
            self.drain();
            self.enqueue_step(whole);
        } else {
            self.enqueue_step(format);
        }
    }

    pub(super) fn unpack_init(&mut self, world: &mut World, variant: u32, transposed: u32) -> Step {
        let unpacker = &mut world.nodes[self.node].pipeline.unpacker;
        let op = matrix_op(variant)?;
        (unpacker.op, unpacker.transposed) = (Some(op), transposed as u8);
        match op {
            MatrixOp::Matmul | MatrixOp::Reduce(..) => unpacker.is_b_resized = true,
            MatrixOp::Binary(..) | MatrixOp::Broadcast(_) => unpacker.is_b_resized = false,
            _ => {}
        }
        self.enqueue_init(self.costs.calls.unpack_init);
        Ok(())
    }

    pub(super) fn unpack(&mut self, world: &mut World, variant: u32, arguments: [u32; 8]) -> Step {
        let operands = [0, 2].map(|at| Operand {
            buffer: arguments[at],
            first: arguments[at + 1],
            tiles: 1,
            stride: 1,
        });
        self.fill_bank(world, matrix_op(variant)?, operands)
    }

    pub(super) fn unpack_block(&mut self, world: &mut World, arguments: [u32; 8]) -> Step {
        let [left, left_first, right, right_first, rows, columns, inner, _] = arguments;
        if [rows, columns].iter().any(|side| !(1..=MAX_BLOCK_SIDE).contains(side)) {
            fault!("multiplies into a block of {rows} by {columns} tiles, which no DST can hold");
        }
        let left = Operand { buffer: left, first: left_first, tiles: rows, stride: inner };
        let right = Operand { buffer: right, first: right_first, tiles: columns, stride: 1 };
        self.fill_bank(world, MatrixOp::Matmul, [left, right])
    }

    #[inline]
    fn fill_bank(&mut self, world: &mut World, op: MatrixOp, operands: [Operand; 2]) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        if pipeline.unpacked - pipeline.consumed == pipeline.banks.len() as u64 {
            return pipeline.sleep(self, Wait::FreeSourceRegisters);
        }
        let bank = (pipeline.unpacked % 2) as u8;
        let (set_up_for, transposed) = (pipeline.unpacker.op, pipeline.unpacker.transposed);
        let first_format = self.buffer(&mut world.nodes, operands[0].buffer)?.layout.format;
        let sources = op.sources(first_format == DataFormat::Float32);
        let mut found = [(0, 0, first_format); 2];
        for ((found, &operand), &source) in found.iter_mut().zip(&operands).zip(sources) {
            *found = self.find_operand(world, op, operand, source)?;
        }
        if !set_up_for.is_some_and(|other| op.unpacks_like(other)) {
            return missing_init(op, set_up_for);
        }

        let (node, mut slot, mut bytes) = (self.node as u16, 0, [0; 2]);
        for (index, &source) in sources.iter().enumerate() {
            let (first, step, format) = found[index];
            let transposed = if source == Source::A { transposed } else { 0 };
            let pipeline = &world.nodes[self.node].pipeline;
            let bits = self.bits_kept(pipeline, op, (operands[index].buffer, format), source)?;
            let settings = UnpackSettings { format, transposed, bits };
            for tile in 0..operands[index].tiles {
                let address = first + tile * step;
                world.data.push(Work::Unpack { node, bank, slot, address, settings });
                slot += 1;
            }
            bytes[index] = format.tile_bytes() as u64;
        }

        // A block keeps each tile of its shorter side while those of the longer stream past.
        let [rows, columns] = operands.map(|operand| operand.tiles);
        let (kept, streamed) = (rows.min(columns), rows * columns);
        let loads = if rows <= columns { [kept, streamed] } else { [streamed, kept] };
        let (pipeline, units) = (&mut world.nodes[self.node].pipeline, &self.costs.units);
        let is_passed = first_format == DataFormat::Float32
            && pipeline.unpacker.straight_to_dst.contains(&operands[0].buffer);
        let cycles = match is_passed {
            true => units.unpack_to_dst,
            false => units.unpack(op, [0, 1].map(|at| bytes[at] * u64::from(loads[at]))),
        };
        // Matmul starts on whole tiles; the rest work a face at a time.
        let lead = match op {
            MatrixOp::Matmul => bytes[0].max(bytes[1]) / units.unpack_rate.0,
            _ => cycles / 4,
        };

        let bank = &mut pipeline.banks[usize::from(bank)];
        let issue = self.costs.calls.unpack.times(kept);
        let awaited = Awaited { time: bank.freed_at, trail: bank.trail, cause: Unit::Matrix };
        bank.filled_at = self.enqueue(issue, Some(awaited), (cycles, Some(Unit::Unpacker)));
        self.leave(&mut bank.trail);
        let holds_tf32 = first_format == DataFormat::Float32;
        (bank.filled_for, bank.holds_tf32) = (Some((op, rows, columns)), holds_tf32);
        (bank.is_passed, bank.first_data_at) = (is_passed, bank.filled_at - cycles + lead);
        pipeline.unpacked += 1;
        world.scheduler.wake_all(self.node, &mut pipeline.sleepers);
        if holds_tf32 && !pipeline.is_wide {
            self.check_range(world);
        }
        if matches!(op, MatrixOp::Reuse(_, Source::A)) {
            self.check_reuse(world);
        }
        Ok(())
    }

    /// The bits after the point of an operand that reach the operation.
    #[inline]
    fn bits_kept(
        &self,
        pipeline: &Pipeline,
        op: MatrixOp,
        (buffer, format): (u32, DataFormat),
        source: Source,
    ) -> Step<u8> {
        let in_registers = if pipeline.is_wide { TF32_BITS } else { BFLOAT16_BITS };
        if format == DataFormat::Float32 && pipeline.unpacker.straight_to_dst.contains(&buffer) {
            if !matches!(op, MatrixOp::Copy | MatrixOp::Transpose | MatrixOp::Broadcast(_)) {
                fault!(
                    "calls {} on {}, whose unpack_to_dest_mode lets it only be copied to DST",
                    op.name(),
                    self.buffer_name(buffer)
                );
            }
            return Ok(if pipeline.is_wide { FLOAT32_BITS } else { in_registers });
        }
        match op.multiplies() || matches!(op, MatrixOp::Matmul | MatrixOp::Reduce(Pool::Sum, _)) {
            true => Ok(in_registers.min(multiplied_bits(source, pipeline.fidelity))),
            false => Ok(in_registers),
        }
    }

    /// The address of an operand's first tile, the step to the next, and their format.
    #[inline]
    fn find_operand(
        &self,
        world: &mut World,
        op: MatrixOp,
        operand: Operand,
        source: Source,
    ) -> Step<(u32, u32, DataFormat)> {
        let configured = world.nodes[self.node].pipeline.unpacker.formats[source as usize];
        let buffer = self.buffer(&mut world.nodes, operand.buffer)?;
        let (format, name) = (buffer.layout.format, || self.buffer_name(operand.buffer));
        self.check_tiles(buffer, operand.buffer)?;
        match configured {
            None => fault!("calls {} before compute_kernel_hw_startup or a long init", op.name()),
            Some(other) if other != format => fault!(
                "calls {} on {} tiles of {}, but src{source:?} is set up for {}; \
                 call reconfig_data_format first",
                op.name(),
                format.name(),
                name(),
                other.name()
            ),
            Some(_) => {}
        }
        let last =
            u64::from(operand.first) + u64::from(operand.tiles - 1) * u64::from(operand.stride);
        if u64::from(buffer.front.page) + last >= buffer.layout.pages.into() {
            let left = count(buffer.layout.pages - buffer.front.page, "tile");
            fault!("reads tile {} of {}, which ends {left} from its front", last as i32, name());
        }
        let there =
            buffer.filled_at(last as u32 + 1).is_some_and(|(time, _)| time <= self.unit_time());
        if !there && !buffer.layout.in_tensor {
            world.scheduler.turn(self.unit_time())?;
            fault!("reads tile {last} of {}, which has not been pushed; wait for it first", name());
        }
        let step = operand.stride.wrapping_mul(buffer.layout.page_size);
        Ok((buffer.address(buffer.front.page + operand.first), step, format))
    }

    #[inline]
    pub(super) fn check_tiles(&self, buffer: &super::buffer::Buffer, index: u32) -> Step {
        let (format, page_size) = (buffer.layout.format, buffer.layout.page_size);
        if format.is_integer() {
            let name = self.buffer_name(index);
            fault!(
                "computes with the {} tiles of {name}; the emulator does not model integer tiles",
                format.name()
            );
        }
        if (page_size as usize) < format.tile_bytes() {
            let (name, bytes) = (self.buffer_name(index), format.tile_bytes());
            fault!(
                "takes the {page_size} B pages of {name} for {} tiles, which have {bytes} B",
                format.name()
            );
        }
        Ok(())
    }
}
