//! A pipe net as the constants that `prelude/pipes.hpp` works from.

use crate::nets::{End, Net};
use crate::request::{Pipe, Target};

/// Each landing slot and each credit has two counters, which the NoC wants 16 bytes apart.
const CONTROL_BYTES_PER_SLOT: u64 = 32;

/// The net's buffer: the counters of all slots, then a block for each landing slot.
pub struct Layout<'a> {
    net: &'a Net,
    landings: Vec<u32>,
    credits: Vec<u32>,
    block_bytes: u64,
}

fn count(slots: &[u32]) -> u64 {
    slots.iter().max().map_or(0, |&highest| u64::from(highest) + 1)
}

impl<'a> Layout<'a> {
    pub fn new(net: &'a Net, block_bytes: u64) -> Self {
        Self {
            net,
            landings: net.slots(End::Destination),
            credits: net.slots(End::Source),
            block_bytes,
        }
    }

    fn control_bytes(&self) -> u64 {
        ((count(&self.landings) + count(&self.credits)) * CONTROL_BYTES_PER_SLOT)
            .next_multiple_of(64)
    }

    pub fn bytes(&self) -> u64 {
        self.control_bytes() + count(&self.landings) * self.block_bytes
    }

    /// The net's index is also its semaphore's.
    pub fn declare(&self, index: usize, buffer: &str, target: &Target) -> String {
        let on_noc = |[x, y]: [u32; 2]| {
            format!("{}, {}", target.worker_x[x as usize], target.worker_y[y as usize])
        };
        let row = |number: usize, pipe: &Pipe| {
            let siblings = self.net.pipes.iter().filter(|other| other.source == pipe.source);
            let listeners: u32 = siblings.map(|other| other.receivers()).sum();
            let [source, first, last] = [pipe.source, pipe.first, pipe.last].map(on_noc);
            let (landing, credit, receivers) =
                (self.landings[number], self.credits[number], pipe.receivers());
            let loops_back = pipe.has_end(End::Destination, pipe.source);
            format!(
                "    {{{source}, {first}, {last}, {landing}, {credit}, {receivers}, {loops_back}, {listeners}}},\n"
            )
        };
        let numbered = || self.net.pipes.iter().enumerate();
        let parts = numbered()
            .flat_map(|(number, pipe)| pipe.parts().into_iter().map(move |part| (number, part)));
        let parts = parts.filter(|_| self.net.has_ragged_pipes());
        let pipes = numbered().map(|(number, pipe)| (number, *pipe)).chain(parts);
        let pipes = pipes.map(|(number, pipe)| row(number, &pipe));
        let (landings, credits) = (count(&self.landings), count(&self.credits));
        let (pipes, control, block) =
            (pipes.collect::<String>(), self.control_bytes(), self.block_bytes);
        format!(
            "constexpr ttl::Pipe net{index}_pipes[] = {{\n{pipes}}};\n\
             constexpr ttl::Net net{index} = {{net{index}_pipes, {buffer}, {index}, {landings}, {credits}, {control}, {block}}};\n"
        )
    }
}
