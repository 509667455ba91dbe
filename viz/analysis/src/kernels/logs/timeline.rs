//! The emulator's own timeline of a launch on one chip, which is read a piece at a time.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ttl_chip::Cycles;
use ttl_formats::counters::RiscCounters;
use ttl_formats::inside;
use ttl_formats::site_map::{ProbeKind, SiteMap};
use ttl_formats::timeline::{Chunk, Reader};

use super::counters::site_ids;
use crate::kernels::clock::LATEST_TIME;
use crate::kernels::site_table::{RiscRun, Span, Zone};
use crate::kernels::zone_site::ZoneSites;
use crate::track::{LaunchId, Place, Processor, Track};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct TimelineFile {
    path: PathBuf,
    pub record: usize,
    pub launch: LaunchId,
    pub chip: u32,
    /// When the kernels began.
    start: i64,
    /// Of the critical path's chunks, once the zones are read.
    path_offsets: Vec<u64>,
}

impl TimelineFile {
    /// `None` if the file is gone. It is large, and the sums stand without it.
    pub(super) fn open(
        folder: &Path,
        name: &str,
        (record, launch, chip): (usize, LaunchId, u32),
        start: i64,
    ) -> Result<Option<Self>> {
        match inside(folder, name.as_ref()) {
            Err(Error::Read { cause, .. }) if cause.kind() == std::io::ErrorKind::NotFound => {
                Ok(None)
            }
            path => {
                Ok(Some(Self { path: path?, record, launch, chip, start, path_offsets: vec![] }))
            }
        }
    }

    fn span(&self, start: u64, end: u64) -> Span {
        let [start, end] = [start, end].map(|time| time.min(LATEST_TIME));
        Span { start: self.start + start as i64, duration: Cycles(end.saturating_sub(start)) }
    }

    /// Hands `sink` the zones of `riscs`, in pieces that have no totals.
    pub(super) fn zones(
        &mut self,
        riscs: &[RiscCounters],
        map: &SiteMap,
        sites: &mut ZoneSites,
        sink: &mut impl FnMut(&RiscRun<'_>),
    ) -> Result<()> {
        let ids: Vec<_> = map.threads.iter().map(|thread| site_ids(thread, sites)).collect();
        // For each RISC its kernel's length, and by site the time so far of the zones inside.
        let state = |risc: &RiscCounters| ((risc.node, risc.risc), (risc.kernel.0, Vec::new()));
        let mut states: HashMap<_, _> = riscs.iter().map(state).collect();
        let damaged = |problem: &str| Error::Inconsistent {
            path: self.path.clone(),
            problem: problem.into(),
        };
        let unknown = || damaged("it has a zone that its counters do not");
        let mut piece = Vec::new();
        let mut reader = Reader::open(&self.path, 0)?;
        let mut is_whole = false;
        while let (offset, Some(chunk)) = (reader.offset, reader.next_chunk()?) {
            let (node, risc, mut end, zones) = match chunk {
                Chunk::Zones { node, risc, after, zones } => (node, risc, after, zones),
                Chunk::CriticalPath(legs) => {
                    self.path_offsets.push(offset);
                    is_whole = legs.last().is_some_and(|first| first.start == 0);
                    continue;
                }
            };
            let thread = map.threads.iter().position(|it| it.role.riscs().contains(&risc));
            let (thread, (kernel, inner)) =
                thread.zip(states.get_mut(&(node, risc))).ok_or_else(unknown)?;
            inner.resize(ids[thread].len(), Cycles(0));
            piece.clear();
            for zone in zones {
                let index = zone.site as usize;
                let site = *ids[thread].get(index).ok_or_else(unknown)?;
                end = end.saturating_add(zone.step);
                // A unit may still be at work when its RISC has ended.
                let span =
                    self.span(end.saturating_sub(zone.duration).min(*kernel), end.min(*kernel));
                let own = span.duration.saturating_sub(std::mem::take(&mut inner[index]));
                if let Some(parent) = map.threads[thread].sites[index].parent {
                    inner[parent] += span.duration;
                }
                piece.push(Zone { site, span, own });
            }
            sink(&RiscRun {
                track: Track { place: Place { chip: self.chip, node }, processor: risc.into() },
                launch: self.launch,
                record: Some(self.record),
                probes: ProbeKind::Exact,
                kernel: None,
                probe_cost: None,
                observed: None,
                overflowed: false,
                timeline_cut: false,
                totals: &[],
                zones: &piece,
                data: &[],
                sites,
            });
        }
        is_whole.then_some(()).ok_or_else(|| damaged("it ends early"))
    }

    /// Hands `sink` the threads on which the launch's end depends, in order and a piece at a time.
    pub fn critical_path(
        &self,
        mut sink: impl FnMut(&[(Track, Span)]) -> Result<()>,
    ) -> Result<()> {
        for &offset in self.path_offsets.iter().rev() {
            let chunk = Reader::open(&self.path, offset)?.next_chunk()?;
            let Some(Chunk::CriticalPath(legs)) = chunk else { continue };
            let placed = legs.iter().rev().filter(|leg| leg.duration > 0).map(|leg| {
                let place = Place { chip: self.chip, node: leg.node };
                let span = self.span(leg.start, leg.start.saturating_add(leg.duration));
                (Track { place, processor: Processor::from(leg.risc) }, span)
            });
            sink(&placed.collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
