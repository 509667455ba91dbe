//! Warns of the calls that a card gets wrong by more than rounding, though the kernel is valid.

use ttl_chip::Arch;

use super::core::Core;
use super::pipeline::Pipeline;
use super::world::World;
use crate::tile::vector_ops::VectorOp;
use crate::{DataFormat, MathFidelity};

/// The loss of a row sum passes the rounding of a bfloat16 at about this many tiles.
const TILES_OF_A_SOUND_ROW_SUM: u32 = 4;

impl Core<'_> {
    /// Says it once for each call in the kernel.
    fn warn_here(&mut self, world: &mut World, cause: impl FnOnce() -> String) {
        if !self.warned_at.contains(&self.hart.pc) {
            self.warned_at.push(self.hart.pc);
            world.warnings.insert(self.warning(&cause()));
        }
    }

    #[inline]
    pub(super) fn check_matmul(&mut self, world: &mut World) {
        let Pipeline { fidelity, is_wide, .. } = world.nodes[self.node].pipeline;
        if world.plan.grid.chip.arch == Arch::Wormhole && is_wide && fidelity == MathFidelity::HiFi4
        {
            self.warn_here(world, || {
                "multiplies matrices at HiFi4 into a 32-bit DST. On Wormhole a hardware fault then \
                 makes a rare element wildly wrong, which the emulator does not show; use HiFi3 or \
                 a 16-bit DST"
                    .into()
            });
        }
    }

    /// Checks a call that unpacks float32 tiles for a 16-bit DST.
    pub(super) fn check_range(&mut self, world: &mut World) {
        let mut formats = world.nodes[self.node].buffers.iter().flatten().map(|b| b.layout.format);
        if self.warned_at.is_empty()
            && formats.all(|format| format == DataFormat::Float32 || format.is_integer())
        {
            self.warn_here(world, || {
                "has only float32 buffers and a 16-bit DST. ttnn 0.69.0 then computes in float16, \
                 which ends at 65,504, and the emulator does not; set fp32_dest_acc_en"
                    .into()
            });
        }
    }

    /// Checks a call that combines DST with a tile in srcB.
    pub(super) fn check_reuse(&mut self, world: &mut World) {
        if world.nodes[self.node].pipeline.unpacker.is_b_resized {
            self.warn_here(world, || {
                "reuses DST as srcA after a matmul or a reduction. ttnn 0.69.0 then reads the \
                 wrong part of the other tile, and the emulator does not; call add_tiles_init \
                 before this operation's init"
                    .into()
            });
        }
    }

    /// Checks a row sum that cuts its running total short, into the tile at `dst`.
    pub(super) fn check_row_sum(&mut self, world: &mut World, dst: u8) {
        let tiles = &mut world.nodes[self.node].pipeline.dst.summed_tiles[usize::from(dst)];
        *tiles += 1;
        if *tiles > TILES_OF_A_SOUND_ROW_SUM {
            self.warn_here(world, || {
                "sums rows over many tiles. Before ttnn 0.74 the running sum loses its low bits \
                 after each tile, as it does here, so 128 tiles come out up to a sixth too small; \
                 add the tiles first and reduce once"
                    .into()
            });
        }
    }

    #[inline]
    pub(super) fn check_vector(&mut self, world: &mut World, op: &VectorOp, is_approximate: bool) {
        let is_wide = world.nodes[self.node].pipeline.is_wide;
        if let Some(flaw) = op.flaw(is_approximate, is_wide) {
            self.warn_here(world, || format!("calls {}, which on a card {flaw}", op.name));
        }
    }

    /// What a scaler holds is known only to the data path, so this waits for the launch's end.
    pub(super) fn check_scalers(&mut self, world: &mut World) {
        for call in std::mem::take(&mut world.data.registers(self.node).misscaled_maxima) {
            self.hart.pc = call;
            self.warn_here(world, || {
                "scales a maximum by a number that is not a positive power of two. A card uses \
                 only its exponent, as the emulator does, so 0.3 scales by 0.25; reduce with a \
                 scaler of 1, and multiply afterwards"
                    .into()
            });
        }
    }
}
