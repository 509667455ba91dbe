//! Read requests and acknowledgements. A lone header slips in between the flits of other lanes, so
//! it waits for no wire.

use super::Routers;
use crate::noc::lanes::{LANES, request_port};
use crate::noc::packet::{Header, Kind, Progress, Report};
use crate::noc::route::Port;
use crate::noc::slab::Id;

impl Routers {
    /// Takes it over the links on which it need not queue, and returns their number.
    pub(super) fn slip_through(
        &mut self,
        header: Header,
        (route, length): (u32, u8),
        now: u64,
    ) -> u8 {
        let route = &self.routes.lanes[route as usize..][..usize::from(length)];
        let request = header.kind == Kind::ReadRequest;
        let is_clear = |&&first: &&u16| {
            let lane = usize::from(first + header.kind.lane());
            self.lanes[lane].is_clear()
                || !request
                    && first / LANES % 4 != Port::Inject as u16
                    && self.lanes[lane + 1].is_clear()
        };
        let mut clear = route.iter().take_while(is_clear).count();
        let port = &mut self.lanes[request_port(header.to, Port::Eject)];
        if clear == route.len() && request {
            match port.space {
                0 => clear -= 1,
                _ => port.space -= 1,
            }
        }
        // It needs the buffer before the first link that is not clear.
        let passed = if clear == route.len() { clear } else { clear.saturating_sub(1) };
        for &lane in &route[..passed] {
            self.wires[usize::from(lane / LANES)].book(now, 1, self.limits.pace);
        }
        if passed > 0 && header.announce {
            self.reports.push(Report { header, progress: Progress::Started, time: now });
        }
        passed as u8
    }

    /// Moves it as far as there is room. Then it has arrived, or sleeps.
    #[inline(never)]
    pub(super) fn header_turn(&mut self, id: Id, now: u64) {
        self.extend(id, now);
        let packet = &mut self.packets[id];
        let (path, rear, mut reached) = (packet.path(&self.routes), packet.tail, packet.head);
        let (header, length) = (packet.header, packet.length);
        if reached > rear && (reached < length || header.kind == Kind::ReadRequest) {
            // The buffers before the last are empty, or the head would not have got past them.
            reached -= u8::from(self.lanes[path.lane(reached - 1)].space == 0);
            if reached > rear {
                self.lanes[path.lane(reached - 1)].space -= 1;
            }
        }
        if reached > rear {
            for link in rear..reached {
                self.wires[path.wire(link)].book(now, 1, self.limits.pace);
            }
            if rear > packet.first {
                self.give_room(path.lane(rear - 1), 1);
            }
            if reached == length {
                self.report_delivery(header, length, now + 1);
            }
            self.release(id, reached, now);
        }
        self.rest(id);
    }
}
