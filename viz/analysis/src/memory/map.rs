//! One bank at one moment of an operation: its buffers and the gaps between them.

use std::ops::Range;

use serde::Serialize;
use ttl_chip::Bytes;

use super::buffer::{Moment, Resident};
use super::failure::Failure;
use super::{Device, Memory, MemoryReport, OperationId, usage};
use crate::Result;

#[derive(Debug, Serialize)]
pub struct Maps {
    pub memory: Memory,
    pub before: Map,
    /// Only where the operation's fullest moment is known.
    pub fullest: Option<Map>,
    pub after: Map,
}

/// Buffers and gaps come by rising address.
#[derive(Debug, Default, Serialize)]
pub struct Map {
    pub buffers: Vec<Resident>,
    pub gaps: Vec<Range<u64>>,
    /// Where the fullest core's circular buffers lie.
    pub circular: Option<Range<u64>>,
    /// This sums the buffers and circular buffers.
    pub bytes: Bytes,
    /// `None` if the memory's extent is unknown.
    pub largest_free: Option<Bytes>,
}

impl MemoryReport {
    pub(crate) fn maps_of(&self, id: OperationId, device: &Device, memory: Memory) -> Result<Maps> {
        let at = self.position_or_error(id)?;
        let map = |moment, circular| self.map_at(at, moment, device, memory, circular);
        let usage = self.usage_on(id, device, memory);
        Ok(Maps {
            memory,
            before: map(self.operations[at].start, Bytes(0)),
            fullest: usage.map(|u| map(u.moment, u.parts.circular_buffers.unwrap_or_default())),
            after: map(self.operations[at].end, Bytes(0)),
        })
    }

    /// All that was held when the allocation failed, of which its blockers may be a part.
    pub(crate) fn map_at_failure(&self, failure: &Failure) -> Map {
        let device = self.device(failure.device);
        let map = |(at, moment)| self.map_at(at, moment, device, failure.memory, Bytes(0));
        failure.when.map(map).unwrap_or_default()
    }

    fn map_at(
        &self,
        at: usize,
        moment: Moment,
        device: &Device,
        memory: Memory,
        circular: Bytes,
    ) -> Map {
        let buffers = self.residents(at, moment, device.id, memory);
        let window = device.window(memory);
        let Range { start, end } = window.clone().unwrap_or_default();
        let taken = buffers.iter().map(Resident::span);
        let gaps = Vec::from_iter(usage::gaps(start + circular.0..end, taken));
        let largest = gaps.iter().map(|gap| gap.end - gap.start).max().unwrap_or(0);
        Map {
            circular: (circular.0 > 0).then_some(start..start + circular.0),
            bytes: circular + buffers.iter().map(|buffer| buffer.bytes).sum::<Bytes>(),
            largest_free: window.map(|_| Bytes(largest)),
            buffers,
            gaps,
        }
    }
}
