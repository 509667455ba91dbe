//! What the device profiler records on one RISC.

use ttl_chip::Noc;

use super::core::Core;
use super::noc_calls::noc;
use super::stop::Step;
use crate::interface::NocEvent;

/// Of the marker buffer's 256 slots, the firmware keeps six.
const FREE_SLOTS: u32 = 250;

#[derive(Default)]
pub(crate) struct Recording {
    pub markers: Vec<Marker>,
    /// These bypass the marker buffer, so none is lost.
    pub noc_events: Vec<TracedEvent>,
    slots: u32,
    /// The zones that the kernel is in; `None` for one that did not fit.
    open: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Marker {
    pub time: u64,
    /// The address of the text that names the zone, its file and its line.
    pub site: u32,
    pub kind: MarkerKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkerKind {
    Start,
    End,
    Data(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TracedEvent {
    pub time: u64,
    pub event: NocEvent,
    pub noc: Noc,
    /// The upper word of the NoC address.
    pub coordinates: u32,
    pub bytes: u32,
}

impl Core<'_> {
    /// A zone takes the slot for its end as it opens, so once the buffer is full, new zones vanish
    /// whole and open ones still close.
    pub(super) fn zone_start(&mut self, site: u32) {
        let site = self.take_two_slots().then_some(site);
        self.recording.open.push(site);
        self.mark(site, MarkerKind::Start);
    }

    pub(super) fn zone_end(&mut self) {
        let site = self.recording.open.pop().flatten();
        self.mark(site, MarkerKind::End);
    }

    pub(super) fn zone_data(&mut self, site: u32, data: u64) {
        let site = self.take_two_slots().then_some(site);
        self.mark(site, MarkerKind::Data(data));
    }

    pub(super) fn trace_noc(
        &mut self,
        event: NocEvent,
        [_, coordinates, bytes, number]: [u32; 4],
    ) -> Step {
        let time = self.hart.time + self.costs.noc_event.0;
        self.recording.noc_events.push(TracedEvent {
            time,
            event,
            noc: noc(number)?,
            coordinates,
            bytes,
        });
        self.hart.time = time + self.costs.noc_event.1;
        Ok(())
    }

    fn take_two_slots(&mut self) -> bool {
        let fits = self.recording.slots + 2 <= FREE_SLOTS;
        self.recording.slots += 2 * u32::from(fits);
        fits
    }

    fn mark(&mut self, site: Option<u32>, kind: MarkerKind) {
        let Some(site) = site else {
            self.hart.time += self.costs.dropped_marker;
            return;
        };
        let time = self.hart.time + self.costs.marker.0;
        self.recording.markers.push(Marker { time, site, kind });
        self.hart.time = time + self.costs.marker.1;
    }
}
