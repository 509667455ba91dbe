//! Sums one NoC trace, and sorts its transfers by what lies at their far end.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Arch, Bytes, Cycles, Noc, NocCoord};

use crate::Result;
use crate::input::Progress;
use crate::kernels::clock::{self, LATEST_TIME};
use crate::kernels::kernel_times::{Extent, KernelTimes};
use crate::kernels::site_table::Span;
use crate::kernels::zone_site::ZoneClass;
use crate::noc::load::Load;
use crate::noc::trace::{
    self, Action, Direction, Edge, Event, Memory, Record, Target, TraceInfo, Transfer,
};
use crate::track::Track;

/// What one RISC recorded in one trace.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RiscActivity {
    pub track: Track,
    pub events: u64,
    first: i64,
    last: i64,
    last_event: Option<i64>,
    longest_pause: u64,
    kernel_start: Option<i64>,
    kernel_end: Option<i64>,
}

impl RiscActivity {
    /// Whether the events go on until the kernel ends, which shows that none were dropped.
    pub fn lasts_to_the_end(&self) -> bool {
        let silence = self.kernel_end.zip(self.last_event).map(|(end, last)| end.abs_diff(last));
        silence.is_some_and(|silence| silence <= self.longest_pause.saturating_mul(2).max(1000))
    }

    /// How many events the whole kernel had, if they went on at the same rate.
    pub fn extrapolated_events(&self) -> Option<f64> {
        let start = self.kernel_start?;
        let (whole, recorded) =
            (self.kernel_end?.abs_diff(start), self.last_event?.abs_diff(start));
        Some(self.events as f64 * whole as f64 / recorded.max(1) as f64)
    }
}

/// One chip's trace, summed but not yet laid over a floor plan.
#[derive(Debug, Default)]
pub(crate) struct TraceSums {
    pub info: TraceInfo,
    /// The file's name, without its folder.
    pub file: String,
    pub riscs: Vec<RiscActivity>,
    /// Transfers whose size is the largest that a trace can hold.
    pub saturated: u64,
    /// The key is a direction and a node, where `None` is an unknown target.
    unicast: Vec<((Direction, Option<NocCoord>), Load)>,
    multicast: Load,
    fabric: Load,
    sizes: BTreeMap<Bytes, u64>,
    by_noc: [[u64; 2]; 2],
    barriers: [u64; 2],
    records_waits: bool,
    semaphores: u64,
}

/// What is needed only while a trace is read.
#[derive(Default)]
struct Reading {
    sums: TraceSums,
    unicast: HashMap<(Direction, Option<NocCoord>), Load>,
    positions: HashMap<Track, usize>,
    current: usize,
    first_stamp: Option<i64>,
}

impl TraceSums {
    /// Gives one for each chip in the trace.
    pub fn read(path: &Path, progress: &Progress) -> Result<Vec<Self>> {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let chips = trace::read(path, progress, |reading: &mut Reading, _, record| {
            let Reading { sums, unicast, positions, current, first_stamp } = reading;
            let (track, stamp) = (record.track(), record.time().0.min(LATEST_TIME) as i64);
            let time = clock::unwrap(stamp, *first_stamp.get_or_insert(stamp));
            if sums.riscs.get(*current).is_none_or(|risc| risc.track != track) {
                *current = *positions.entry(track).or_insert_with(|| sums.add_risc(track, time));
            }
            sums.riscs[*current].note(record, time);
            if let Record::Event(event) = record {
                sums.add_event(&event, unicast);
            }
        })?;
        let finish = |(info, Reading { sums, unicast, .. })| Self {
            info,
            file: file.to_string(),
            unicast: Vec::from_iter(unicast),
            ..sums
        };
        Ok(chips.into_iter().map(finish).collect())
    }

    fn add_risc(&mut self, track: Track, time: i64) -> usize {
        self.riscs.push(RiscActivity {
            track,
            events: 0,
            first: time,
            last: time,
            last_event: None,
            longest_pause: 0,
            kernel_start: None,
            kernel_end: None,
        });
        self.riscs.len() - 1
    }

    fn add_event(
        &mut self,
        event: &Event<'_>,
        unicast: &mut HashMap<(Direction, Option<NocCoord>), Load>,
    ) {
        match event.action {
            Action::Transfer(Transfer { direction, target, bytes, saturated, fabric }) => {
                let flow = match target {
                    _ if fabric.is_some() => &mut self.fabric,
                    Target::Rectangle(..) => &mut self.multicast,
                    Target::Node(node) => unicast.entry((direction, Some(node))).or_default(),
                    Target::Unknown => unicast.entry((direction, None)).or_default(),
                };
                flow.add(Load::one(bytes));
                self.saturated += u64::from(saturated);
                if bytes.0 > 0 {
                    *self.sizes.entry(bytes).or_default() += 1;
                }
                if let Some(noc) = event.noc {
                    self.by_noc[direction as usize][noc as usize] += 1;
                }
            }
            Action::Barrier { direction, edge } => {
                self.records_waits = true;
                if let Some(direction) = direction.filter(|_| edge != Some(Edge::End)) {
                    self.barriers[direction as usize] += 1;
                }
            }
            Action::Flush => self.records_waits = true,
            Action::Semaphore { .. } => self.semaphores += 1,
            Action::SetState | Action::Other => {}
        }
    }

    /// The nodes that used the NoC.
    pub fn issuers(&self) -> Vec<NocCoord> {
        let active = self.riscs.iter().filter(|risc| risc.events > 0);
        active.map(|risc| risc.track.place.node).sorted().dedup().collect()
    }

    pub fn targets(&self) -> impl Iterator<Item = NocCoord> {
        self.unicast.iter().filter_map(|((_, node), _)| *node)
    }

    /// It runs from the first record to the last.
    pub(in crate::kernels) fn extent(&self) -> Option<Extent> {
        let mut extent = None;
        for risc in &self.riscs {
            let duration = Cycles(risc.last.abs_diff(risc.first));
            Extent::widen(&mut extent, Span { start: risc.first, duration });
        }
        extent
    }

    /// Only the data movers have times, since a trace has no compute kernel zones.
    pub(in crate::kernels) fn kernel_times(&self) -> KernelTimes {
        let mut times = KernelTimes::default();
        for risc in &self.riscs {
            times.add_node(risc.track.place.node);
            if let Some((start, end)) = risc.kernel_start.zip(risc.kernel_end) {
                times.add(risc.track, Span { start, duration: Cycles(end.abs_diff(start)) });
            }
        }
        times
    }

    /// Without a floor plan, only nodes that ran a kernel are known to be L1.
    pub fn traffic(&self, arch: Option<Arch>) -> Traffic {
        let chip = arch.map(Arch::chip);
        let ran_kernel = |node| self.riscs.iter().any(|risc| risc.track.place.node == node);
        let [mut dram, mut l1] = [[Load::default(); 2]; 2];
        let [mut host, mut other] = [Load::default(); 2];
        let [mut dram_nodes, mut l1_nodes] = [HashSet::default(), HashSet::default()];
        for &((direction, node), flow) in &self.unicast {
            match node.map(|node| (node, Memory::at(node, arch))) {
                Some((node, Memory::Dram)) => {
                    dram[direction as usize].add(flow);
                    dram_nodes.insert(node);
                }
                Some((_, Memory::Host)) => host.add(flow),
                Some((node, memory)) if memory == Memory::L1 || ran_kernel(node) => {
                    l1[direction as usize].add(flow);
                    l1_nodes.insert(node);
                }
                _ => other.add(flow),
            }
        }
        let banks: HashSet<usize> =
            dram_nodes.iter().filter_map(|&n| chip?.dram_bank_at(n)).collect();
        let by_noc =
            |counts: [u64; 2]| Noc::ALL.into_iter().zip(counts).filter(|n| n.1 > 0).collect();
        let waits = |count| self.records_waits.then_some(count);
        Traffic {
            dram_bytes_read: dram[0].bytes,
            dram_bytes_written: dram[1].bytes,
            l1_bytes_read: l1[0].bytes,
            l1_bytes_written: l1[1].bytes,
            multicast_bytes: self.multicast.bytes,
            fabric_bytes: self.fabric.bytes,
            host_bytes: host.bytes,
            other_bytes: other.bytes,
            dram_read_count: dram[0].transfers,
            dram_write_count: dram[1].transfers,
            l1_read_count: l1[0].transfers,
            l1_write_count: l1[1].transfers,
            multicast_count: self.multicast.transfers,
            fabric_count: self.fabric.transfers,
            host_count: host.transfers,
            other_count: other.transfers,
            read_barriers: waits(self.barriers[0]),
            write_barriers: waits(self.barriers[1]),
            semaphore_events: waits(self.semaphores).or(Some(self.semaphores).filter(|&n| n > 0)),
            dram_channels: dram_nodes.len() as u64,
            dram_banks: banks.len() as u64,
            l1_targets: l1_nodes.len() as u64,
            transfer_sizes: self.sizes.clone(),
            noc_reads: by_noc(self.by_noc[0]),
            noc_writes: by_noc(self.by_noc[1]),
        }
    }
}

impl RiscActivity {
    fn note(&mut self, record: Record<'_>, time: i64) {
        (self.first, self.last) = (self.first.min(time), self.last.max(time));
        match record {
            Record::Event(_) => {
                self.events += 1;
                let pause = self.last_event.replace(time).map_or(0, |last| time.abs_diff(last));
                self.longest_pause = self.longest_pause.max(pause);
            }
            Record::Zone(zone) if ZoneClass::of(zone.name) == ZoneClass::Kernel => {
                match zone.edge {
                    Edge::Start => self.kernel_start = Some(time),
                    Edge::End => self.kernel_end = Some(time),
                }
            }
            Record::Zone(_) => {}
        }
    }
}

/// The NoC traffic of one launch on one chip. The first names are those of TT-Lang's summary.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct Traffic {
    pub dram_bytes_read: Bytes,
    pub dram_bytes_written: Bytes,
    pub l1_bytes_read: Bytes,
    pub l1_bytes_written: Bytes,
    pub multicast_bytes: Bytes,
    pub dram_read_count: u64,
    pub dram_write_count: u64,
    pub l1_read_count: u64,
    pub l1_write_count: u64,
    /// `None` when this tt-metal does not record barriers.
    pub read_barriers: Option<u64>,
    pub write_barriers: Option<u64>,
    /// The DRAM nodes addressed. Blackhole reaches a bank at another node on each NoC.
    pub dram_channels: u64,
    pub transfer_sizes: BTreeMap<Bytes, u64>,
    pub dram_banks: u64,
    pub l1_targets: u64,
    pub multicast_count: u64,
    /// What is sent to other chips.
    pub fabric_bytes: Bytes,
    pub fabric_count: u64,
    /// What goes over PCIe.
    pub host_bytes: Bytes,
    pub host_count: u64,
    /// What goes to or from a place that the trace does not give or the floor plan does not know.
    pub other_bytes: Bytes,
    pub other_count: u64,
    pub semaphore_events: Option<u64>,
    pub noc_reads: BTreeMap<Noc, u64>,
    pub noc_writes: BTreeMap<Noc, u64>,
}

impl Traffic {
    pub fn dram_bytes(&self) -> Bytes {
        self.dram_bytes_read + self.dram_bytes_written
    }

    pub fn all_bytes(&self) -> Bytes {
        let on_chip = self.l1_bytes_read + self.l1_bytes_written + self.multicast_bytes;
        self.dram_bytes() + on_chip + self.fabric_bytes + self.host_bytes + self.other_bytes
    }
}
