//! The constant tiles that broadcasts and reductions need, which a kernel makes as it starts.

use super::units::Units;
use crate::diagnostic::Result;
use crate::kernel::Kernel;
use crate::mlir::Builder;
use crate::tile_plan::{Action, Step};

pub const ZEROS: i64 = 0;
pub const ONES: i64 = 1;
/// Ones in the first column, and zeros in the others.
pub const FIRST_COLUMN: i64 = 2;

#[derive(Clone, Copy)]
pub struct Constants {
    pub buffer: usize,
    tiles: i64,
}

impl Constants {
    pub fn needed_by<'s>(
        steps: impl Iterator<Item = &'s Step>,
        kernel: &mut Kernel<'_>,
    ) -> Result<Option<Self>> {
        let needs = steps.filter_map(|step| match step.action {
            Action::Broadcast | Action::Reduce => Some((ONES, step.op)),
            Action::SumRows => Some((FIRST_COLUMN, step.op)),
            _ => None,
        });
        let Some((last, op)) = needs.min_by_key(|&(tile, _)| -tile) else { return Ok(None) };
        // The matrix unit takes both operands to be as narrow as one of them.
        let (format, tiles) = (kernel.dst.scratch_format(false), last + 1);
        let buffer = kernel.buffers.shared("constants", format, tiles);
        Ok(Some(Self { buffer: buffer.map_err(|error| kernel.locate(error, op))?, tiles }))
    }

    pub fn make(self, at: Builder, units: &mut Units<'_, '_>) {
        self.push(at, units, 2, |units| {
            units.init_vector(at, "eltwise_unary/fill.h", "fill_tile_init");
            at.call("fill_tile", &[at.number(ZEROS), at.literal("0.0f")]);
            at.call("fill_tile", &[at.number(ONES), at.literal("1.0f")]);
        });
        let name = units.name(at, self.buffer);
        at.call("cb_wait_front", &[name, at.number(2)]);
        if self.tiles > FIRST_COLUMN {
            // The packer zeroes all but the result of a reduction.
            self.push(at, units, 1, |units| {
                let reduce = units.reduce_from(at, [self.buffer; 2], "MAX", "ROW");
                at.call(&reduce, &[name, name, at.number(ONES), at.number(ONES), at.number(0)]);
            });
            at.call("reduce_uninit", &[name]);
            at.call("cb_wait_front", &[name, at.number(self.tiles)]);
        }
    }

    /// Pushes the first `count` tiles of DST, once `compute` has filled them.
    fn push(
        self,
        at: Builder,
        units: &mut Units<'_, '_>,
        count: i64,
        compute: impl FnOnce(&mut Units<'_, '_>),
    ) {
        let name = units.name(at, self.buffer);
        at.call("cb_reserve_back", &[name, at.number(count)]);
        at.call("tile_regs_acquire", &[]);
        compute(units);
        at.call("tile_regs_commit", &[]);
        at.call("tile_regs_wait", &[]);
        units.pack_format(at, self.buffer);
        for tile in (0..count).map(|tile| at.number(tile)) {
            at.call("pack_tile<true>", &[tile, name, tile]);
        }
        at.call("tile_regs_release", &[]);
        at.call("cb_push_back", &[name, at.number(count)]);
    }

    pub fn discard(self, at: Builder, units: &Units<'_, '_>) {
        at.call("cb_pop_front", &[units.name(at, self.buffer), at.number(self.tiles)]);
    }
}
