//! Perfetto's protobuf trace format, with tracks nested as chip, node and RISC.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use foldhash::HashMap;

use self::proto::*;
use super::labels::Label;
use super::timeline::{CRITICAL_PATH, Owner, TraceWriter};
use crate::track::Track;

/// The part of `perfetto_trace.proto` that we write.
mod proto {
    use prost::Message;

    pub const PACKET_FIELD: u32 = 1;
    pub const STATE_CLEARED: u32 = 1;
    pub const NEEDS_STATE: u32 = 2;
    pub const SLICE_BEGIN: i32 = 1;
    pub const SLICE_END: i32 = 2;
    pub const INSTANT: i32 = 3;
    pub const COUNTER: i32 = 4;
    pub const EXPLICIT_ORDER: i32 = 3;

    #[derive(Message)]
    pub struct TracePacket {
        #[prost(uint64, optional, tag = "8")]
        pub timestamp: Option<u64>,
        #[prost(uint32, tag = "10")]
        pub trusted_packet_sequence_id: u32,
        #[prost(message, optional, tag = "11")]
        pub track_event: Option<TrackEvent>,
        #[prost(message, optional, tag = "12")]
        pub interned_data: Option<InternedData>,
        #[prost(uint32, tag = "13")]
        pub sequence_flags: u32,
        #[prost(message, optional, tag = "60")]
        pub track_descriptor: Option<TrackDescriptor>,
    }

    #[derive(Message)]
    pub struct TrackEvent {
        #[prost(message, repeated, tag = "4")]
        pub debug_annotations: Vec<DebugAnnotation>,
        #[prost(int32, tag = "9")]
        pub kind: i32,
        #[prost(uint64, tag = "10")]
        pub name_iid: u64,
        #[prost(uint64, tag = "11")]
        pub track_uuid: u64,
        #[prost(string, tag = "23")]
        pub name: String,
        #[prost(uint64, tag = "34")]
        pub source_location_iid: u64,
        #[prost(double, optional, tag = "44")]
        pub double_counter_value: Option<f64>,
    }

    #[derive(Message)]
    pub struct DebugAnnotation {
        #[prost(string, tag = "6")]
        pub string_value: String,
        #[prost(string, tag = "10")]
        pub name: String,
    }

    #[derive(Message)]
    pub struct InternedData {
        #[prost(message, repeated, tag = "2")]
        pub event_names: Vec<EventName>,
        #[prost(message, repeated, tag = "4")]
        pub source_locations: Vec<SourceLocation>,
    }

    #[derive(Message)]
    pub struct EventName {
        #[prost(uint64, tag = "1")]
        pub iid: u64,
        #[prost(string, tag = "2")]
        pub name: String,
    }

    #[derive(Message)]
    pub struct SourceLocation {
        #[prost(uint64, tag = "1")]
        pub iid: u64,
        #[prost(string, tag = "2")]
        pub file_name: String,
        #[prost(uint32, tag = "4")]
        pub line_number: u32,
    }

    #[derive(Message)]
    pub struct TrackDescriptor {
        #[prost(uint64, tag = "1")]
        pub uuid: u64,
        #[prost(string, tag = "2")]
        pub name: String,
        #[prost(uint64, tag = "5")]
        pub parent_uuid: u64,
        #[prost(message, optional, tag = "8")]
        pub counter: Option<CounterDescriptor>,
        #[prost(int32, tag = "11")]
        pub child_ordering: i32,
        #[prost(int32, tag = "12")]
        pub sibling_order_rank: i32,
    }

    #[derive(Message)]
    pub struct CounterDescriptor {}
}

pub(super) struct Perfetto<W: Write> {
    out: BufWriter<W>,
    encoded: Vec<u8>,
    tracks: u64,
    /// Each one's own track, and the track that its counters go under.
    uuids: HashMap<Owner, (u64, u64)>,
    counters: HashMap<(Owner, String), u64>,
    selected: u64,
    /// When each zone that has begun on the selected track ends, innermost last.
    open: Vec<u64>,
}

impl<W: Write> Perfetto<W> {
    pub fn new(out: W) -> Self {
        Self {
            out: BufWriter::with_capacity(256 << 10, out),
            encoded: Vec::new(),
            tracks: 0,
            uuids: HashMap::default(),
            counters: HashMap::default(),
            selected: 0,
            open: Vec::new(),
        }
    }

    fn packet(&mut self, packet: TracePacket) -> io::Result<()> {
        self.encoded.clear();
        let packet = TracePacket { trusted_packet_sequence_id: 1, ..packet };
        prost::encoding::message::encode(PACKET_FIELD, &packet, &mut self.encoded);
        self.out.write_all(&self.encoded)
    }

    fn event(&mut self, time: u64, event: TrackEvent) -> io::Result<()> {
        self.packet(TracePacket {
            timestamp: Some(time),
            track_event: Some(event),
            sequence_flags: NEEDS_STATE,
            ..TracePacket::default()
        })
    }

    /// Counters come before their siblings; other tracks stand in the order of their making.
    fn track(&mut self, name: String, parent_uuid: u64, is_counter: bool) -> io::Result<u64> {
        self.tracks += 1;
        let descriptor = TrackDescriptor {
            uuid: self.tracks,
            name,
            parent_uuid,
            counter: is_counter.then_some(CounterDescriptor {}),
            child_ordering: EXPLICIT_ORDER,
            sibling_order_rank: self.tracks as i32 - if is_counter { 1 << 30 } else { 0 },
        };
        self.packet(TracePacket { track_descriptor: Some(descriptor), ..TracePacket::default() })?;
        Ok(self.tracks)
    }

    /// Ends the open zones that do not enclose one which runs from `start` to `end`.
    fn close(&mut self, start: u64, end: u64) -> io::Result<()> {
        while let Some(time) =
            self.open.pop_if(|open| *open < end || (*open <= start && start < end))
        {
            let event =
                TrackEvent { kind: SLICE_END, track_uuid: self.selected, ..TrackEvent::default() };
            self.event(time, event)?;
        }
        Ok(())
    }
}

impl<W: Write> TraceWriter for Perfetto<W> {
    const OUTER_FIRST: bool = true;

    fn begin(
        &mut self,
        title: &str,
        chips: &[u32],
        rows: &BTreeSet<Owner>,
        labels: &[Label],
    ) -> io::Result<()> {
        let mut interned = InternedData::default();
        for (label, iid) in labels.iter().zip(1..) {
            interned.event_names.push(EventName { iid, name: label.name.clone() });
            let location =
                |(file_name, line_number)| SourceLocation { iid, file_name, line_number };
            interned.source_locations.extend(label.source.clone().map(location));
        }
        self.packet(TracePacket {
            sequence_flags: STATE_CLEARED,
            interned_data: Some(interned),
            ..TracePacket::default()
        })?;
        for &chip in chips {
            let uuid = self.track(format!("Chip {chip}, {title}"), 0, false)?;
            self.uuids.insert(Owner::Chip(chip), (uuid, uuid));
            if rows.contains(&Owner::CriticalPath(chip)) {
                let path = self.track(CRITICAL_PATH.to_owned(), uuid, false)?;
                self.uuids.insert(Owner::CriticalPath(chip), (path, uuid));
            }
        }
        let tracks: Vec<Track> = rows.iter().filter_map(Owner::track).collect();
        for riscs in tracks.chunk_by(|a, b| a.place == b.place) {
            let place = riscs[0].place;
            let name = format!("Node ({},{})", place.node.x, place.node.y);
            let node = self.track(name, self.uuids[&Owner::Chip(place.chip)].0, false)?;
            for (row, name) in riscs.iter().flat_map(|&track| Owner::of_risc(track, rows)) {
                let uuid = self.track(name, node, false)?;
                self.uuids.insert(row, (uuid, node));
            }
        }
        Ok(())
    }

    fn select(&mut self, row: Owner) -> io::Result<()> {
        self.close(0, u64::MAX)?;
        self.selected = self.uuids[&row].0;
        Ok(())
    }

    fn zone(
        &mut self,
        label: &Label,
        start: u64,
        end: u64,
        launch: Option<&str>,
    ) -> io::Result<()> {
        self.close(start, end)?;
        self.open.push(end);
        let iid = label.index as u64 + 1;
        let annotations = [("launch", launch), ("code", label.code.as_deref())]
            .into_iter()
            .filter_map(|(name, value)| {
                Some(DebugAnnotation { name: name.into(), string_value: value?.into() })
            });
        let event = TrackEvent {
            kind: SLICE_BEGIN,
            track_uuid: self.selected,
            name_iid: iid,
            source_location_iid: if label.source.is_some() { iid } else { 0 },
            debug_annotations: annotations.collect(),
            ..TrackEvent::default()
        };
        self.event(start, event)
    }

    fn instant(&mut self, name: &str, time: u64) -> io::Result<()> {
        let (track_uuid, name) = (self.selected, name.to_owned());
        self.event(time, TrackEvent { kind: INSTANT, track_uuid, name, ..TrackEvent::default() })
    }

    fn counter(&mut self, owner: Owner, name: &str, time: u64, value: f64) -> io::Result<()> {
        let name = match owner {
            Owner::Chip(_) | Owner::CriticalPath(_) => name.to_owned(),
            Owner::Risc(track) | Owner::OwnZones(track) => format!("{} {name}", track.processor),
        };
        let key = (owner, name);
        let track_uuid = match self.counters.get(&key) {
            Some(&uuid) => uuid,
            None => self.track(key.1.clone(), self.uuids[&owner].1, true)?,
        };
        self.counters.insert(key, track_uuid);
        let double_counter_value = Some(value);
        let event =
            TrackEvent { kind: COUNTER, track_uuid, double_counter_value, ..TrackEvent::default() };
        self.event(time, event)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.close(0, u64::MAX)?;
        self.out.flush()
    }
}
