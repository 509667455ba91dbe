//! Refuses the transfers that would hang a card, or that would reach memory by mistake.

use ttl_chip::noc::{NocOperation, multicast_receivers};
use ttl_chip::{Noc, NocCoord};

use super::core::Core;
use super::data_path::Location;
use super::journal::Page;
use super::noc_calls::Command;
use super::stop::{Step, count, fault};
use super::world::{World, semaphore_offset};
use crate::MemoryMap;
use crate::grid::{Endpoint, Holder};
use crate::interface::{OF_PAGE, ZEROS, ZEROS_BYTES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Access {
    fn verb(self) -> &'static str {
        ["reads", "writes"][self as usize]
    }
}

/// Below the programs' part of L1, only the semaphores and the block of zeros are theirs to use.
#[inline(always)]
pub(super) fn check_l1(map: &MemoryMap, address: u32, bytes: u32, access: Access) -> Step {
    let (verb, end) = (access.verb(), u64::from(address) + u64::from(bytes));
    if end > map.l1_size.into() {
        let bytes = count(bytes, "byte");
        fault!("{verb} {bytes} at {address:#x}, outside L1, which ends at {:#x}", map.l1_size);
    }
    let zeros =
        || access == Access::Read && address >= ZEROS && end <= (ZEROS + ZEROS_BYTES).into();
    if address < map.l1_base && semaphore_offset(address, bytes).is_none() && !zeros() {
        let bytes = count(bytes, "byte");
        fault!(
            "{verb} {bytes} at {address:#x}, but L1 below {:#x} belongs to the firmware",
            map.l1_base
        );
    }
    Ok(())
}

impl Core<'_> {
    /// Returns the page, if the call names one of the program's tensors.
    #[inline(always)]
    pub(super) fn check_page(
        &self,
        world: &World,
        variant: u32,
        command: Command,
        access: Access,
    ) -> Step<Option<Page>> {
        if variant != OF_PAGE {
            return Ok(None);
        }
        let [address, page] = command.rest;
        let endpoint = world.plan.grid.endpoint(command.coordinates);
        let in_dram = matches!(endpoint, Some(Endpoint { holder: Holder::DramController(_), .. }));
        let tensors = &world.plan.program.tensors;
        let index = tensors.iter().position(|t| t.address == address && t.in_dram == in_dram);
        if let Some(tensor) = index.map(|index| &tensors[index]).filter(|t| page >= t.pages) {
            let (verb, pages) = (access.verb(), count(tensor.pages, "page"));
            fault!("{verb} page {} of {}, which has {pages}", page as i32, tensor.name);
        }
        Ok(index.map(|tensor| Page { tensor: tensor as u32, number: page }))
    }

    #[inline(always)]
    pub(super) fn check_remote(
        &self,
        world: &World,
        command: Command,
        access: Access,
    ) -> Step<(NocCoord, Location)> {
        let (grid, map) = (world.plan.grid, world.plan.map);
        let Command { remote: address, bytes, coordinates, .. } = command;
        let verb = access.verb();
        match grid.endpoint(coordinates) {
            _ if coordinates >> 16 != 0 => fault!("{verb} one node, but gives a multicast address"),
            Some(Endpoint { position, holder: Holder::Worker(node) }) => {
                check_l1(map, address, bytes, access)?;
                self.check_alignment(command, map.l1_alignment)?;
                Ok((position, Location::L1 { node, address }))
            }
            Some(Endpoint { position, holder: Holder::DramController(controller) }) => {
                let fits = |&(_, at): &(usize, u32)| {
                    u64::from(at) + u64::from(bytes) <= map.dram_bank_size
                };
                let Some((bank, address)) = grid.dram_bank(controller, address).filter(fits) else {
                    fault!("{verb} {} at {address:#x}, outside DRAM", count(bytes, "byte"));
                };
                let alignment =
                    if access == Access::Read { map.dram_alignment } else { map.l1_alignment };
                self.check_alignment(command, alignment)?;
                Ok((position, Location::Dram { bank: bank as u16, address }))
            }
            _ => {
                let (x, y) = (coordinates >> 4 & 63, coordinates >> 10 & 63);
                fault!("{verb} NoC position ({x}, {y}), where there is neither a worker nor DRAM")
            }
        }
    }

    #[inline(always)]
    pub(super) fn check_alignment(
        &self,
        Command { local, remote, .. }: Command,
        alignment: u32,
    ) -> Step {
        if (local ^ remote) & (alignment - 1) != 0 {
            fault!(
                "transfers between {local:#x} here and {remote:#x} there; a card shifts the data \
                 unless both lie equally far from a multiple of {alignment}"
            );
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn check_local(&self, world: &mut World, command: Command, access: Access) -> Step {
        let Command { local, bytes, .. } = command;
        let plan = world.plan;
        check_l1(plan.map, local, bytes, access)?;
        let buffers = world.nodes[self.node].buffers.iter().zip(0..);
        let holder = buffers
            .filter_map(|(buffer, index)| Some((&buffer.as_ref()?.layout, index)))
            .find(|(layout, _)| (layout.address..layout.end()).contains(&local))
            .map(|(layout, index)| (layout.end(), index));
        let tensors = plan.program.lowest_l1_tensor.unwrap_or(plan.map.l1_size);
        match holder {
            Some((end, index)) if local + bytes > end => {
                let (verb, name) = (access.verb(), self.buffer_name(index));
                fault!("{verb} {} past the end of {name}", count(local + bytes - end, "byte"))
            }
            None if (plan.map.l1_base..tensors).contains(&local) => {
                let cause = format!("{} L1 that belongs to no buffer or tensor", access.verb());
                world.warnings.insert(self.warning(&cause));
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns the operation and how many nodes it reaches.
    pub(super) fn check_multicast(
        &self,
        world: &World,
        command: Command,
        loopback: bool,
    ) -> Step<(NocOperation, u32)> {
        let (grid, [claimed, linked]) = (world.plan.grid, command.rest);
        check_l1(world.plan.map, command.remote, command.bytes, Access::Write)?;
        let corners =
            [grid.multicast_start(command.coordinates), grid.endpoint(command.coordinates)];
        let [start, end] = match corners.map(|corner| corner.map(|c| (c.position, c.holder))) {
            [Some((start, Holder::Worker(_))), Some((end, Holder::Worker(_)))] => [start, end],
            _ => fault!("multicasts to a rectangle whose corners are not both workers"),
        };
        let (low, high, first) = match command.noc {
            Noc::Noc0 => (start, end, "smaller"),
            Noc::Noc1 => (end, start, "larger"),
        };
        if low.x > high.x || low.y > high.y {
            let noc = command.noc as u8;
            fault!(
                "multicasts with the corners in the wrong order: on NoC {noc} the {first} comes first"
            );
        }
        let issuer = grid.physical(self.node);
        let receivers = multicast_receivers(grid.chip, command.noc, issuer, (start, end), loopback)
            .len() as u32;
        if receivers != claimed || receivers == 0 {
            fault!(
                "multicasts to {} (the sender {}) with num_dests = {claimed}, which hangs a card",
                count(receivers, "node"),
                if loopback { "counts, if it lies among them" } else { "never counts" }
            );
        }
        Ok((NocOperation::Multicast { start, end, loopback, linked: linked != 0 }, receivers))
    }
}
