//! Turns one chip's JSON objects into records, following each RISC's stored NoC state.

use std::path::Path;

use foldhash::HashMap;
use ttl_chip::{Arch, Bytes, Cycles, Noc, NocCoord, NodeKind};

use super::event::{Action, Direction, Edge, Event, Fabric, Record, Target, Transfer, ZoneMarker};
use super::object::{Object, coord};
use super::{TraceInfo, TraceName};
use crate::track::{LaunchId, Place, Processor, Track};
use crate::warning::{Examples, Warning, WarningKind};

/// The sizes at which the 8-bit and the 12-bit count of 32-byte chunks stop.
const SATURATED_SIZES: [u64; 2] = [8_160, 131_040];

/// No fabric packet's header is larger.
const HEADER_BYTES: u32 = 64;

/// What an event type does, before its operands are looked at.
enum Kind {
    Moves(Direction),
    MovesWithState(Direction),
    SetsState(Direction),
    Fabric,
    Semaphore,
    Is(Action),
    Unknown,
}

fn kind_of(type_name: &str) -> Kind {
    use Direction::{Read, Write};
    let barrier = |direction, edge| Kind::Is(Action::Barrier { direction, edge });
    match type_name {
        "READ" => Kind::Moves(Read),
        "WRITE_" | "WRITE" | "WRITE_WITH_TRID" | "WRITE_INLINE" | "WRITE_MULTICAST" => {
            Kind::Moves(Write)
        }
        "READ_WITH_STATE" | "READ_WITH_STATE_AND_TRID" | "READ_DRAM_SHARDED_WITH_STATE" => {
            Kind::MovesWithState(Read)
        }
        "WRITE_WITH_STATE" | "WRITE_WITH_TRID_WITH_STATE" => Kind::MovesWithState(Write),
        "READ_SET_STATE" | "READ_DRAM_SHARDED_SET_STATE" => Kind::SetsState(Read),
        "WRITE_SET_STATE" | "WRITE_WITH_TRID_SET_STATE" => Kind::SetsState(Write),
        "READ_SET_TRID" | "WRITE_SET_TRID" => Kind::Is(Action::SetState),
        "READ_BARRIER_START" => barrier(Some(Read), Some(Edge::Start)),
        "READ_BARRIER_END" => barrier(Some(Read), Some(Edge::End)),
        "READ_BARRIER" | "READ_BARRIER_WITH_TRID" => barrier(Some(Read), None),
        "WRITE_BARRIER_START" => barrier(Some(Write), Some(Edge::Start)),
        "WRITE_BARRIER_END" => barrier(Some(Write), Some(Edge::End)),
        "WRITE_BARRIER" | "WRITE_BARRIER_WITH_TRID" => barrier(Some(Write), None),
        "FULL_BARRIER" | "ATOMIC_BARRIER" => barrier(None, None),
        "WRITE_FLUSH" | "WRITE_FLUSH_WITH_TRID" => Kind::Is(Action::Flush),
        "FABRIC_UNICAST_ATOMIC_INC" | "FABRIC_MULTICAST_ATOMIC_INC" => {
            Kind::Is(Action::Semaphore { target: None })
        }
        name if name.starts_with("SEMAPHORE_") => Kind::Semaphore,
        name if name.starts_with("FABRIC_ROUTING") => Kind::Is(Action::Other),
        name if name.starts_with("FABRIC_") => Kind::Fabric,
        _ => Kind::Unknown,
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    info: TraceInfo,
    /// Each NoC interface has its own command buffers for reads and for writes.
    stored: HashMap<(Track, Option<Noc>, Direction), (Target, u32)>,
    /// The processor of the record before.
    processor: Option<Processor>,
    kernel_starts: u64,
    kernel_starts_at_zero: u64,
    unknown_types: Examples,
    stateless: Examples,
    /// The size of a RISC's last event, if that was a write to what may be an Ethernet node.
    to_ethernet: HashMap<Track, u32>,
    /// The sum of those that a fabric write of only a header followed.
    payloads: Bytes,
}

impl Decoder {
    pub fn new(name: &TraceName, chip: u32) -> Self {
        let info = TraceInfo {
            chip,
            launch: LaunchId {
                run_host_id: name.run_host_id.unwrap_or(0),
                replay: name.replay,
                repeat: 0,
            },
            op_name: name.op_name.clone(),
            ..TraceInfo::default()
        };
        Self { info, ..Self::default() }
    }

    pub fn decode(
        &mut self,
        object: &Object<'_>,
        visit: &mut impl FnMut(&TraceInfo, Record<'_>),
    ) -> Result<(), String> {
        if self.info.records == 0 {
            self.identify(object);
        }
        self.info.records += 1;
        if !self.processor.is_some_and(|last| last.is_named(&object.proc)) {
            self.processor = Processor::named(&object.proc);
        }
        let processor =
            self.processor.ok_or_else(|| format!("`{}` is not the name of a RISC", object.proc))?;
        let place = Place { chip: self.info.chip, node: NocCoord { x: object.sx, y: object.sy } };
        let track = Track { place, processor };
        if !object.type_name.is_empty() {
            self.event(object, track, visit);
            return Ok(());
        }
        let edge = match &*object.zone_phase {
            "ZONE_START" | "begin" => Edge::Start,
            "ZONE_END" | "end" => Edge::End,
            "" => return Err("this object has neither `type` nor `zone_phase`".to_owned()),
            // Sum zones have no place in time; the device log has their totals.
            _ => return Ok(()),
        };
        if edge == Edge::Start && object.zone.ends_with("-KERNEL") {
            self.kernel_starts += 1;
            self.kernel_starts_at_zero +=
                u64::from(object.timestamp == 0 && object.zone_phase == "begin");
        }
        let time = Cycles(object.timestamp);
        visit(&self.info, Record::Zone(ZoneMarker { track, time, name: &object.zone, edge }));
        Ok(())
    }

    fn identify(&mut self, first: &Object<'_>) {
        self.info.launch.run_host_id = first.run_host_id.unwrap_or(self.info.launch.run_host_id);
        if !first.op_name.is_empty() {
            self.info.op_name = Some(first.op_name.to_string());
        }
    }

    fn event(
        &mut self,
        object: &Object<'_>,
        track: Track,
        visit: &mut impl FnMut(&TraceInfo, Record<'_>),
    ) {
        let noc = match &*object.noc {
            "NOC_0" | "NOC0" => Some(Noc::Noc0),
            "NOC_1" | "NOC1" => Some(Noc::Noc1),
            _ => None,
        };
        let kind = kind_of(&object.type_name);
        self.note_payload(&kind, object, track);
        let mut emit = |action| {
            visit(
                &self.info,
                Record::Event(Event {
                    track,
                    time: Cycles(object.timestamp),
                    type_name: &object.type_name,
                    noc,
                    virtual_channel: object.vc.and_then(|channel| channel.try_into().ok()),
                    action,
                }),
            );
        };
        let transfer = |direction, target, size: u32, fabric| {
            let saturated = SATURATED_SIZES.contains(&size.into());
            let bytes = Bytes(size.into());
            Action::Transfer(Transfer { direction, target, bytes, saturated, fabric })
        };
        let size = object.num_bytes.unwrap_or(0);
        match kind {
            Kind::Is(action) => emit(action),
            Kind::Moves(direction) => emit(transfer(direction, object.target(), size, None)),
            Kind::Semaphore => emit(Action::Semaphore { target: coord(object.dx, object.dy) }),
            Kind::SetsState(direction) => {
                self.stored.insert((track, noc, direction), (object.target(), size));
                emit(Action::SetState);
            }
            Kind::MovesWithState(direction) => {
                let stored = self.stored.get(&(track, noc, direction)).copied();
                // The variants with a transaction id decode their coordinates from a local address.
                let own = Some(object.target())
                    .filter(|own| *own != Target::Unknown && !object.type_name.contains("TRID"));
                let (target, stored_size) = stored.or(own.zip(Some(0))).unwrap_or_else(|| {
                    self.stateless.add(|| format!("{} of {track}", object.type_name));
                    (Target::Unknown, 0)
                });
                emit(transfer(direction, target, if size > 0 { size } else { stored_size }, None));
            }
            Kind::Fabric => {
                let fabric = Some(
                    (object.fabric_send.as_ref())
                        .map_or(Fabric { eth_channel: None, hops: None }, |send| send.fabric()),
                );
                match object.dst.as_deref() {
                    None | Some([]) => {
                        emit(transfer(Direction::Write, object.target(), size, fabric))
                    }
                    Some(parts) => parts.iter().for_each(|part| {
                        let target = coord(part.dx, part.dy).map_or(Target::Unknown, Target::Node);
                        let size = part.num_bytes.unwrap_or(size);
                        emit(transfer(Direction::Write, target, size, fabric));
                    }),
                }
            }
            Kind::Unknown => {
                self.unknown_types.add(|| format!("{} of {track}", object.type_name));
                emit(Action::Other);
            }
        }
    }

    /// Older builds record a fabric packet as a plain write of its payload, and then its header.
    fn note_payload(&mut self, kind: &Kind, object: &Object<'_>, track: Track) {
        let size = object.num_bytes.unwrap_or(0);
        let before =
            if self.to_ethernet.is_empty() { None } else { self.to_ethernet.remove(&track) };
        match (kind, before) {
            (Kind::Fabric, Some(payload)) if size <= HEADER_BYTES => {
                self.payloads += Bytes(payload.into())
            }
            (Kind::Moves(Direction::Write), _) if size > HEADER_BYTES => {
                let is_ethernet = |node| {
                    matches!(Arch::Wormhole.chip().node_kind(node), Some(NodeKind::Ethernet { .. }))
                };
                if coord(object.dx, object.dy).is_some_and(is_ethernet) {
                    self.to_ethernet.insert(track, size);
                }
            }
            _ => {}
        }
    }

    pub fn finish(mut self, path: &Path) -> TraceInfo {
        let file = path.display();
        let unknown = self.unknown_types.warning(WarningKind::UnknownEvent, |count, list| {
            format!("{file}: events of an unknown type count as moving nothing ({count}): {list}")
        });
        let stateless = self.stateless.warning(WarningKind::MissingState, |count, list| {
            format!(
                "{file}: transfers use a stored target and size that the trace never set \
                 ({count}): {list}"
            )
        });
        self.info.warnings = [unknown, stateless].into_iter().flatten().collect();
        self.info.complete = self.info.warnings.is_empty();
        self.info.warnings.extend((self.payloads.0 > 0).then(|| {
            let message = format!(
                "{file}: its fabric writes record only headers, so the bytes to other chips are a \
                 lower bound; {} of the L1 writes go to Ethernet nodes just before, and are \
                 probably their payloads",
                crate::text::bytes(self.payloads)
            );
            Warning::new(WarningKind::FabricHeadersOnly, message)
        }));
        self.info.relative_time =
            self.kernel_starts > 0 && self.kernel_starts == self.kernel_starts_at_zero;
        self.info
    }
}
