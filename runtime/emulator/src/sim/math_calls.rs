//! The math RISC's part of tile operations: the matrix unit, the vector unit, and taking DST.

use ttl_formats::insight::{Cause, Unit};

use super::core::Core;
use super::data_path::Work;
use super::journal::{Awaited, Event};
use super::pipeline::{Pipeline, matrix_op, missing_init};
use super::stop::{Step, Wait, fault};
use super::world::World;
use crate::costs::Issue;
use crate::format::{TILE_VALUES, to_bfloat16};
use crate::interface::SUMS_IN_32_BITS;
use crate::tile::precision::{BFLOAT16_BITS, FLOAT32_BITS, TF32_BITS};
use crate::tile::vector_costs::{VECTORS_A_TILE, VectorCost};
use crate::tile::vector_ops::{self, Mode, Operands};
use crate::tile::{Direction, MatrixOp, MatrixSettings, Pool};

impl Core<'_> {
    pub(super) fn math_init(&mut self, world: &mut World, variant: u32, accumulate: u32) -> Step {
        let math = &mut world.nodes[self.node].pipeline.math;
        (math.op, math.accumulate) = (Some(matrix_op(variant)?), accumulate != 0);
        self.enqueue_init(self.costs.calls.math_init);
        Ok(())
    }

    pub(super) fn math(&mut self, world: &mut World, variant: u32, index: u32) -> Step {
        let (op, pipeline) = (matrix_op(variant)?, &mut world.nodes[self.node].pipeline);
        let cycles = match pipeline.banks[(pipeline.consumed % 2) as usize].is_passed {
            true => self.costs.units.unpack_to_dst,
            false => self.costs.units.matrix(op, pipeline.fidelity),
        };
        let (bank, dst) = self.empty_bank(pipeline, (op, 1, 1), index, cycles)?;
        if matches!(op, MatrixOp::Reduce(..)) {
            pipeline.dst.reduced[pipeline.dst.math_section()] = true;
        }
        // A row's sum is turned into a column in a source register, which is narrower than DST.
        let cuts_short = op == MatrixOp::Reduce(Pool::Sum, Direction::Column)
            && pipeline.is_wide
            && variant & SUMS_IN_32_BITS == 0;
        let row_sum_bits = match (cuts_short, pipeline.banks[usize::from(bank)].holds_tf32) {
            (false, _) => FLOAT32_BITS,
            (true, true) => TF32_BITS,
            (true, false) => BFLOAT16_BITS,
        };
        let settings = MatrixSettings {
            accumulate: pipeline.math.accumulate,
            row_sum_bits,
            call: self.hart.pc,
        };
        world.scheduler.wake_all(self.node, &mut pipeline.sleepers);
        world.data.push(Work::Matrix { node: self.node as u16, op, bank, dst, settings });
        if cuts_short {
            self.check_row_sum(world, dst);
        }
        Ok(())
    }

    pub(super) fn math_block(
        &mut self,
        world: &mut World,
        [index, rows, columns]: [u32; 3],
    ) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        let (units, tiles) = (&self.costs.units, u64::from(rows.saturating_mul(columns)));
        let cycles =
            units.matmul_overhead + tiles * units.matrix(MatrixOp::Matmul, pipeline.fidelity);
        let (bank, dst) =
            self.empty_bank(pipeline, (MatrixOp::Matmul, rows, columns), index, cycles)?;
        world.scheduler.wake_all(self.node, &mut pipeline.sleepers);
        let (node, rows, columns) = (self.node as u16, rows as u8, columns as u8);
        world.data.push(Work::Matmul { node, bank, dst, rows, columns });
        self.check_matmul(world);
        Ok(())
    }

    /// Times an operation on the next bank of operands. Returns the bank and the place in DST.
    #[inline]
    fn empty_bank(
        &mut self,
        pipeline: &mut Pipeline,
        (op, rows, columns): (MatrixOp, u32, u32),
        index: u32,
        cycles: u64,
    ) -> Step<(u8, u8)> {
        if pipeline.unpacked == pipeline.consumed {
            return pipeline.sleep(self, Wait::Operands);
        }
        if !pipeline.math.op.is_some_and(|other| op.computes_like(other)) {
            return missing_init(op, pipeline.math.op);
        }
        let number = (pipeline.consumed % 2) as usize;
        if pipeline.banks[number].filled_for != Some((op, rows, columns)) {
            fault!("calls {}, but the unpack RISC took another path through the kernel", op.name());
        }
        let dst = acquired(pipeline, index, rows * columns, || op.name())?;
        let (bank, latency) = (&mut pipeline.banks[number], self.costs.units.operand_latency);
        let issue = self.costs.calls.math.times(rows * columns);
        // It starts on the first data, and cannot end before the last has come.
        let time = bank.first_data_at.max((bank.filled_at + latency).saturating_sub(cycles));
        self.note_if_profiled(Event::Shift { trail: bank.trail, from: bank.filled_at, to: time });
        let awaited = Awaited { time, trail: bank.trail, cause: Unit::Unpacker };
        bank.freed_at = self.enqueue(issue, Some(awaited), (cycles, Some(Unit::Matrix)));
        self.leave(&mut bank.trail);
        pipeline.consumed += 1;
        match op {
            MatrixOp::Copy | MatrixOp::Transpose => {}
            MatrixOp::Matmul => self.observed.work.matmul_tiles += u64::from(rows * columns),
            _ => self.observed.work.fpu_tiles += 1,
        }
        Ok((number as u8, dst))
    }

    pub(super) fn vector_init(&mut self, world: &mut World, variant: u32, scalar: u32) {
        let pipeline = &mut world.nodes[self.node].pipeline;
        let cycles = VectorCost::of(variant, world.plan.grid.chip.arch, pipeline.is_wide).init;
        let (math, op) = (&mut pipeline.math, vector_ops::from_code(variant).0);
        if !math.vector_inits.contains(&op.init) {
            math.vector_inits.push(op.init);
        }
        if op.loads_constants {
            (math.constants_of, math.init_scalar) = (Some(op), scalar);
        }
        self.enqueue_step(Issue { cycles: 1, slots: cycles.into() });
    }

    pub(super) fn vector(&mut self, world: &mut World, variant: u32, arguments: [u32; 8]) -> Step {
        let pipeline = &world.nodes[self.node].pipeline;
        let (op, mode) = vector_ops::from_code(variant);
        let (name, init) = (op.name, op.init);
        if !pipeline.math.vector_inits.contains(&init) {
            fault!("calls {name} without {init}");
        }
        if let Some(other) =
            pipeline.math.constants_of.filter(|other| op.loads_constants && other.init != init)
        {
            fault!(
                "calls {name} after {}, which replaced its constants; call {init} again",
                other.init
            );
        }
        if op.operands == Operands::Masked && arguments[1] != arguments[0].wrapping_add(1) {
            fault!(
                "calls {name} with a mask that is not in the DST tile after the data, where a card takes it from"
            );
        }
        let mut places = [0; 4];
        for (place, &index) in places.iter_mut().zip(&arguments[..op.indices()]) {
            *place = acquired(pipeline, index, 1, || name.into())?;
        }
        let dst = if op.indices() > op.inputs() { places[op.inputs()] } else { places[0] };
        let inputs = [places[0], places[1], places[2]];
        let first_scalar = op.indices() + usize::from(op.has_vector_mode);
        let scalars = match mode.has(Mode::APPROXIMATE) && op.is_scaled_by_init() {
            true => {
                [pipeline.math.init_scalar, f32::from(mode.has(Mode::ALTERNATIVE)).to_bits(), 0]
            }
            false => std::array::from_fn(|at| arguments[first_scalar + at]),
        };

        let vectors = if op.has_vector_mode { arguments[op.indices()] } else { VECTORS_A_TILE };
        let cost = VectorCost::of(variant, world.plan.grid.chip.arch, pipeline.is_wide);
        let cycles = cost.cycles(vectors);
        let issue = Issue { cycles: 1, slots: cycles as u32 };
        self.enqueue(issue, None, (cycles, Some(Unit::Vector)));
        self.observed.work.sfpu_tiles += 1;
        world.data.push(Work::Vector {
            node: self.node as u16,
            op,
            is_approximate: mode.has(Mode::APPROXIMATE),
            inputs,
            dst,
            scalars,
        });
        self.check_vector(world, op, mode.has(Mode::APPROXIMATE | Mode::ALTERNATIVE));
        Ok(())
    }

    /// Two neighbouring values of math's section of DST, as bfloat16.
    pub(super) fn dst_word(&mut self, world: &mut World, word: u32) -> Step {
        let (dst, first) = (&world.nodes[self.node].pipeline.dst, 2 * word as usize);
        let place = dst.locate(dst.math_section(), (first / TILE_VALUES) as u32, 1)?;
        let tile = world.data.registers(self.node).read(place);
        let [low, high] = [0, 1].map(|at| u32::from(to_bfloat16(tile[first % TILE_VALUES + at])));
        self.hart.set_result(0, high << 16 | low);
        self.drain();
        Ok(())
    }

    /// A long init holds the RISC until the packer has given back all of DST.
    pub(super) fn dst_reset(&mut self, world: &mut World) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        if pipeline.dst.releases != pipeline.dst.commits {
            return pipeline.sleep(self, Wait::ReleasedDst);
        }
        self.follow_unit(0);
        for (&time, &trail) in pipeline.dst.released_at.iter().zip(&pipeline.dst.trails) {
            self.wait_for(Awaited { time, trail, cause: Cause::Packer });
        }
        self.enqueue_step(self.costs.calls.math_start);
        Ok(())
    }

    pub(super) fn dst_acquire(&mut self, world: &mut World) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        let dst = &pipeline.dst;
        if dst.commits - dst.releases == dst.sections {
            return pipeline.sleep(self, Wait::ReleasedDst);
        }
        let (time, trail) = (dst.released_at[dst.math_section()], dst.trails[dst.math_section()]);
        self.take_over(Awaited { time, trail, cause: Unit::Packer });
        pipeline.math.holds_dst = true;
        Ok(())
    }

    pub(super) fn dst_commit(&mut self, world: &mut World) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        if !std::mem::take(&mut pipeline.math.holds_dst) {
            fault!("calls tile_regs_commit without tile_regs_acquire");
        }
        let dst = &mut pipeline.dst;
        let section = dst.math_section();
        dst.committed_at[section] =
            self.enqueue_step(self.costs.calls.commit) + self.costs.units.hand_over;
        self.leave(&mut dst.trails[section]);
        dst.commits += 1;
        world.scheduler.wake_all(self.node, &mut pipeline.sleepers);
        Ok(())
    }
}

#[inline]
fn acquired(pipeline: &Pipeline, index: u32, tiles: u32, name: impl Fn() -> String) -> Step<u8> {
    if !pipeline.math.holds_dst {
        fault!("calls {} without tile_regs_acquire", name());
    }
    pipeline.dst.locate(pipeline.dst.math_section(), index, tiles)
}
