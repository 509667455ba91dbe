//! What a trace recorded, before any model: who issued what and when, and who waited until when.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ttl_chip::{Bytes, Cycles, Noc, NocCoord};

use super::zones::Zones;
use crate::Result;
use crate::input::Progress;
use crate::kernels::clock;
use crate::noc::pool::Pool;
use crate::noc::trace::{self, Action, Direction, Edge, Event, Fabric, Record, Target, TraceInfo};
use crate::track::Track;
use crate::warning::{Examples, Warning, WarningKind};

/// No launch starts its nodes seconds apart, so a node that far off has a skewed clock.
const SKEW: i64 = 1 << 31;
/// A barrier with nothing to wait for takes less than this, even with the slowest tracing.
const BACK_TO_BACK: i64 = 250;
/// What an atomic changes.
const WORD: Bytes = Bytes(4);

/// One chip's part of a trace.
#[derive(Default)]
pub(super) struct Recording {
    pub path: PathBuf,
    pub info: TraceInfo,
    pub names: Pool<str>,
    pub threads: Vec<Thread>,
    pub commands: Vec<Command>,
    pub batches: Vec<Batch>,
    /// Whether some size is the largest that the trace can hold.
    pub saturated: bool,
    thread_numbers: HashMap<Track, u32>,
}

/// One RISC of one node.
pub(super) struct Thread {
    pub track: Track,
    pub zones: Zones,
    first: i64,
    pub last: i64,
    kernel_end: Option<i64>,
    /// Its clock's reading at the trace's first event.
    origin: i64,
    /// Each NoC and direction has a batch that no barrier has ended, and a last one with data.
    open: [[Option<u32>; 2]; 2],
    latest: [[Option<u32>; 2]; 2],
    last_ended: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Read,
    Write,
    Atomic,
}

pub(super) struct Command {
    pub time: i64,
    pub thread: u32,
    pub batch: u32,
    pub zone: Option<u32>,
    pub type_name: u32,
    pub noc: Option<Noc>,
    pub verb: Verb,
    pub target: Target,
    pub bytes: Bytes,
    pub fabric: Option<Fabric>,
}

/// The transfers that one barrier waits for.
pub(super) struct Batch {
    pub thread: u32,
    /// The barrier's start or, without one, the last command.
    pub waits_from: i64,
    pub has_barrier: bool,
    pub ended_at: Option<i64>,
    /// The RISC waited for a semaphore first, so the barrier's end says little of the transfers.
    waited_for_more: bool,
}

/// The time from the first event to the last completed transfer.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub cycles: Cycles,
    pub is_upper_bound: bool,
}

impl Thread {
    /// `time` on this thread's clock, counted from the trace's first event.
    pub fn since_start(&self, time: i64) -> Cycles {
        Cycles((time - self.origin).max(0) as u64)
    }
}

impl Recording {
    /// Gives one for each chip in the trace.
    pub fn read(path: &Path, progress: &Progress) -> Result<Vec<Self>> {
        let chips = trace::read(path, progress, |recording: &mut Self, _, record| {
            let track = record.track();
            if track.processor.name().is_empty() && matches!(record, Record::Zone(_)) {
                return;
            }
            let stamp = record.time().0.min(clock::LATEST_TIME) as i64;
            let first = recording.threads.first();
            let time = first.map_or(stamp, |thread| clock::unwrap(stamp, thread.first));
            let known = recording.thread_numbers.get(&track).copied();
            let thread = known.unwrap_or_else(|| recording.add_thread(track, time));
            recording.add(record, thread, time);
        })?;
        let finish = |(info, recording)| {
            let mut recording = Self { path: path.to_owned(), info, ..recording };
            recording.align_clocks();
            recording
        };
        Ok(chips.into_iter().map(finish).collect())
    }

    /// `None` if the trace shows neither a barrier nor a kernel's end after some transfer.
    pub fn measured(&self) -> Option<Measured> {
        let mut latest: Option<Measured> = None;
        for thread in &self.threads {
            for &batch in thread.latest.iter().flatten().flatten() {
                let batch = &self.batches[batch as usize];
                let cycles = thread.since_start(batch.ended_at.or(thread.kernel_end)?);
                if latest.is_none_or(|latest| cycles > latest.cycles) {
                    latest = Some(Measured {
                        cycles,
                        is_upper_bound: batch.ended_at.is_none() || batch.waited_for_more,
                    });
                }
            }
        }
        latest
    }

    /// Every position that a command names on this chip.
    pub fn targets(&self) -> impl Iterator<Item = NocCoord> + '_ {
        self.commands.iter().filter_map(|command| match command.target {
            Target::Node(node) => Some(node),
            // A rectangle's corners need not be nodes that receive.
            Target::Rectangle(..) | Target::Unknown => None,
        })
    }

    fn add_thread(&mut self, track: Track, time: i64) -> u32 {
        self.thread_numbers.insert(track, self.threads.len() as u32);
        self.threads.push(Thread {
            track,
            zones: Zones::default(),
            first: time,
            last: time,
            kernel_end: None,
            origin: 0,
            open: Default::default(),
            latest: Default::default(),
            last_ended: None,
        });
        self.threads.len() as u32 - 1
    }

    fn add(&mut self, record: Record<'_>, number: u32, time: i64) {
        let thread = &mut self.threads[number as usize];
        (thread.first, thread.last) = (thread.first.min(time), thread.last.max(time));
        match record {
            Record::Zone(marker) if marker.edge == Edge::Start => {
                thread.zones.enter(self.names.add(marker.name), time)
            }
            Record::Zone(marker) => {
                thread.zones.leave(self.names.add(marker.name), time);
                if marker.name.ends_with("-KERNEL") {
                    thread.kernel_end = Some(time);
                }
            }
            Record::Event(event) => self.add_event(&event, number, time),
        }
    }

    fn add_event(&mut self, event: &Event<'_>, thread: u32, time: i64) {
        let (verb, target, bytes, fabric) = match event.action {
            Action::Transfer(transfer) => {
                self.saturated |= transfer.saturated;
                let verb =
                    if transfer.direction == Direction::Read { Verb::Read } else { Verb::Write };
                (verb, transfer.target, transfer.bytes, transfer.fabric)
            }
            Action::Semaphore { .. } if event.type_name == "SEMAPHORE_WAIT" => {
                for &batch in self.threads[thread as usize].open.iter().flatten().flatten() {
                    self.batches[batch as usize].waited_for_more = true;
                }
                return;
            }
            Action::Semaphore { target: Some(node) } if event.type_name != "SEMAPHORE_SET" => {
                (Verb::Atomic, Target::Node(node), WORD, None)
            }
            Action::Barrier { direction, edge } if event.type_name != "ATOMIC_BARRIER" => {
                return self.add_barrier(thread, event.noc, direction, edge, time);
            }
            _ => return,
        };
        let batch = self.open_batch(thread, event.noc, verb, time);
        self.commands.push(Command {
            time,
            thread,
            batch,
            zone: self.threads[thread as usize].zones.innermost(),
            type_name: self.names.add(event.type_name),
            noc: event.noc,
            verb,
            target,
            bytes,
            fabric,
        });
    }

    fn open_batch(&mut self, number: u32, noc: Option<Noc>, verb: Verb, time: i64) -> u32 {
        let thread = &mut self.threads[number as usize];
        let (noc, direction) = (noc.unwrap_or(Noc::Noc0) as usize, usize::from(verb != Verb::Read));
        // A barrier that is recorded only by its start has ended by now.
        let open =
            thread.open[noc][direction].filter(|&batch| !self.batches[batch as usize].has_barrier);
        let fresh = Batch {
            thread: number,
            waits_from: time,
            has_barrier: false,
            ended_at: None,
            waited_for_more: false,
        };
        let batch = open.unwrap_or(self.batches.len() as u32);
        match self.batches.get_mut(batch as usize) {
            Some(batch) => *batch = fresh,
            None => self.batches.push(fresh),
        }
        thread.open[noc][direction] = Some(batch);
        // Nothing need wait for a semaphore's update, so its end is not looked for.
        if verb != Verb::Atomic {
            thread.latest[noc][direction] = Some(batch);
        }
        batch
    }

    fn add_barrier(
        &mut self,
        thread: u32,
        noc: Option<Noc>,
        direction: Option<Direction>,
        edge: Option<Edge>,
        time: i64,
    ) {
        let thread = &mut self.threads[thread as usize];
        if let Some(batch) = thread.last_ended.map(|batch| &mut self.batches[batch as usize]) {
            // As in tt-npe's measure, barriers back to back are one wait.
            let follows = batch.ended_at.is_some_and(|end| time - end <= BACK_TO_BACK);
            if follows && edge == Some(Edge::End) && thread.open == [[None; 2]; 2] {
                batch.ended_at = Some(time);
            }
        }
        // Some generations give a barrier the RISC's usual NoC, whichever it waits on.
        let in_use = |noc: &Noc| thread.open[*noc as usize].iter().any(Option::is_some);
        let noc = noc.filter(in_use);
        for on in Noc::ALL.into_iter().filter(|&on| noc.is_none_or(|noc| noc == on)) {
            for (open, of) in
                thread.open[on as usize].iter_mut().zip([Direction::Read, Direction::Write])
            {
                let Some(batch) =
                    open.filter(|_| direction.is_none_or(|direction| direction == of))
                else {
                    continue;
                };
                let batch = &mut self.batches[batch as usize];
                if edge == Some(Edge::End) {
                    batch.ended_at = Some(time);
                    thread.last_ended = open.take();
                } else if !batch.has_barrier {
                    batch.waits_from = time;
                }
                batch.has_barrier = true;
            }
        }
    }

    /// Sets each thread's origin. A node with a skewed clock is taken to start with the others.
    fn align_clocks(&mut self) {
        let mut starts: HashMap<NocCoord, i64> = HashMap::default();
        for thread in &self.threads {
            let start = starts.entry(thread.track.place.node).or_insert(thread.first);
            *start = thread.first.min(*start);
        }
        let mut sorted: Vec<_> = starts.iter().map(|(&node, &start)| (start, node)).collect();
        sorted.sort();
        let Some(&(median, _)) = sorted.get(sorted.len() / 2) else { return };
        let is_skewed = |start: i64| (start - median).abs() > SKEW;
        let origin = sorted
            .iter()
            .map(|&(start, _)| start)
            .find(|&start| !is_skewed(start))
            .unwrap_or(median);
        for thread in &mut self.threads {
            let start = starts[&thread.track.place.node];
            thread.origin = if is_skewed(start) { start } else { origin };
        }
        let mut skewed = Examples::default();
        sorted
            .iter()
            .filter(|&&(start, _)| is_skewed(start))
            .for_each(|(_, node)| skewed.add(|| node.to_string()));
        let warning: Option<Warning> = skewed.warning(WarningKind::SkewedClock, |count, list| {
            format!("{}: nodes whose clock is seconds away from the others' are taken to start with them ({count}): {list}", self.path.display())
        });
        self.info.warnings.extend(warning);
    }
}
