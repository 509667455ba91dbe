//! The pack RISC's part of tile operations: from DST to circular buffers, and giving DST back.

use ttl_formats::insight::Unit;

use super::core::Core;
use super::data_path::Work;
use super::journal::Awaited;
use super::stop::{Step, Wait, count, fault};
use super::world::World;
use crate::interface::WHOLE_UNIT;
use crate::tile::{Direction, PackSettings};

impl Core<'_> {
    pub(super) fn pack_format(&mut self, world: &mut World, variant: u32, buffer: u32) -> Step {
        let format = self.buffer(&mut world.nodes, buffer)?.layout.format;
        let packer = &mut world.nodes[self.node].pipeline.packer;
        if variant & WHOLE_UNIT != 0 {
            (packer.format, packer.mask) = (Some(format), None);
        } else if packer.format.is_some() {
            packer.format = Some(format);
        }
        self.configure_unit(variant, self.costs.calls.pack_start, self.costs.calls.pack_format);
        Ok(())
    }

    pub(super) fn pack_accumulate(&mut self, world: &mut World, enable: u32) {
        world.nodes[self.node].pipeline.packer.accumulate = enable != 0;
        self.enqueue_step(self.costs.calls.pack_accumulate);
    }

    /// `dimension` is a `ReduceDim` plus one, or zero for no mask.
    pub(super) fn pack_mask(&mut self, world: &mut World, dimension: u32) {
        world.nodes[self.node].pipeline.packer.mask =
            Direction::from_code(dimension.wrapping_sub(1));
        self.enqueue_step(self.costs.calls.pack_mask);
    }

    pub(super) fn pack(
        &mut self,
        world: &mut World,
        placed: bool,
        [index, target, tile]: [u32; 3],
    ) -> Step {
        let pipeline = &world.nodes[self.node].pipeline;
        let (packer, section) = (&pipeline.packer, pipeline.dst.pack_section());
        if !packer.holds_dst {
            fault!("calls pack_tile without tile_regs_wait");
        }
        let dst = pipeline.dst.locate(section, index, 1)?;
        let Some(format) = packer.format else {
            fault!("calls pack_tile before compute_kernel_hw_startup or a long init");
        };
        if packer.mask.is_some() && !pipeline.dst.reduced[section] {
            fault!("packs a whole tile while a reduction's mask is on; call reduce_uninit first");
        }
        let settings = PackSettings { format, accumulate: packer.accumulate, mask: packer.mask };

        let (buffer, name) = (self.buffer(&mut world.nodes, target)?, || self.buffer_name(target));
        self.check_tiles(buffer, target)?;
        if buffer.layout.format != format {
            fault!(
                "packs into the {} tiles of {}, but the packer is set up for {}; \
                 call pack_reconfig_data_format first",
                buffer.layout.format.name(),
                name(),
                format.name()
            );
        }
        let (tile, left) =
            (if placed { tile } else { buffer.packed }, buffer.layout.pages - buffer.back.page);
        if tile >= left {
            fault!(
                "packs tile {} of {}, which ends {} from its back",
                tile as i32,
                name(),
                count(left, "tile")
            );
        }
        if buffer.freed_at(tile + 1).is_none_or(|(freed, _)| freed > self.unit_time()) {
            world.scheduler.turn(self.unit_time())?;
            fault!(
                "packs tile {tile} of {} over one that has not been popped; reserve it first",
                name()
            );
        }
        buffer.packed += u32::from(!placed);
        let (address, bytes) =
            (buffer.address(buffer.back.page + tile), format.tile_bytes() as u32);

        let cycles = self.costs.units.pack(bytes.into(), settings.accumulate);
        let end = self.enqueue(self.costs.calls.pack, None, (cycles, Some(Unit::Packer)));
        world.data.push(Work::Pack { node: self.node as u16, dst, address, settings });
        world.written(self.node, address, bytes, end);
        Ok(())
    }

    pub(super) fn dst_wait(&mut self, world: &mut World) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        let dst = &pipeline.dst;
        if dst.commits == dst.releases {
            return pipeline.sleep(self, Wait::CommittedDst);
        }
        let (time, trail) = (dst.committed_at[dst.pack_section()], dst.trails[dst.pack_section()]);
        self.take_over(Awaited { time, trail, cause: Unit::Matrix });
        pipeline.packer.holds_dst = true;
        Ok(())
    }

    pub(super) fn dst_release(&mut self, world: &mut World) -> Step {
        let pipeline = &mut world.nodes[self.node].pipeline;
        if !std::mem::take(&mut pipeline.packer.holds_dst) {
            fault!("calls tile_regs_release without tile_regs_wait");
        }
        let dst = &mut pipeline.dst;
        let section = dst.pack_section();
        dst.released_at[section] =
            self.enqueue_step(self.costs.calls.release) + self.costs.units.hand_over;
        self.leave(&mut dst.trails[section]);
        dst.reduced[section] = false;
        dst.releases += 1;
        let tiles = dst.section_tiles as u8;
        dst.summed_tiles[section * usize::from(tiles)..][..tiles.into()].fill(0);
        world.data.push(Work::Clear {
            node: self.node as u16,
            first: section as u8 * tiles,
            tiles,
        });
        world.scheduler.wake_all(self.node, &mut pipeline.sleepers);
        Ok(())
    }
}
