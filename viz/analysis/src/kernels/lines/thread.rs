//! Turns one RISC's site totals into source lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use ttl_chip::{Bytes, Cycles};
use ttl_formats::insight::Cause;
use ttl_formats::site_map::{self, Silence, SiteKind, SiteMap, SourceFile, Work};

use super::collect::{SiteSum, ThreadTotals};
use super::line_site::{LineSite, other_ends, waits_for_buffer};
use super::nodes::{NodeLoads, RiscLoad};
use super::tensors::Moved;
use super::{Line, Part, SilentLine, Stall, Thread, Units};
use crate::kernels::site_table::Tally;

/// The probes' own jitter, as a fraction of their cost. A mean below it is not told from nothing.
const RESOLUTION: u64 = 4;

/// Launches of one kernel share its text, by file, function and lines with figures.
pub(super) type Listings = HashMap<(usize, String, Vec<u32>), Arc<[(u32, String)]>>;

type Entry<'a> = (&'a LineSite, &'a Tally, &'a SiteSum);

pub(super) fn build(
    totals: &ThreadTotals,
    loads: &NodeLoads,
    map: Option<&SiteMap>,
    given_source: Option<&SourceFile>,
    listings: &mut Listings,
) -> Thread {
    let mapped = map.and_then(|map| Some((map, totals.processor.thread_in(map)?)));
    let source = mapped.map(|(map, thread)| &map.sources[thread.source]).or(given_source);
    let mut by_line: BTreeMap<u32, Vec<Entry<'_>>> = BTreeMap::new();
    for sum in totals.sites.iter().filter(|sum| !sum.tally.is_empty()) {
        if let Some(site) = &sum.site {
            by_line.entry(site.line).or_default().push((site, &sum.tally, sum));
        }
    }
    let listing = source.map_or_else(Arc::default, |source| {
        let key = (
            std::ptr::from_ref(source).addr(),
            totals.kernel.clone(),
            by_line.keys().copied().collect(),
        );
        let build = |key: &(_, _, Vec<u32>)| listing(source, &totals.kernel, mapped, &key.2);
        listings.entry(key).or_insert_with_key(build).clone()
    });
    let resolution = totals.probe_costs.mean().map_or(0, |cost| cost.0.div_ceil(RESOLUTION));
    let lines: Vec<Line> = (by_line.into_iter())
        .map(|(number, entries)| {
            let text = listing.binary_search_by_key(&number, |(number, _)| *number).ok();
            let source = text.map(|at| listing[at].1.trim().to_owned());
            let how = (resolution, totals.processor.is_compute());
            let own_on_slowest = own_on_slowest(totals, loads, &entries);
            Line { source, own_on_slowest, ..line(number, entries, mapped, how) }
        })
        .collect();

    let loads = loads.of(totals.processor);
    let sum = |part: fn(&RiscLoad) -> Cycles| loads.clone().map(part).sum::<Cycles>();
    let overflowed: Vec<_> = loads.clone().filter(|l| l.overflowed).map(|l| l.place).collect();
    let complete = totals.matched && overflowed.is_empty();
    let knows_noc_waits = mapped.is_some() || !listing.is_empty() || totals.processor.is_compute();
    Thread {
        thread: totals.processor,
        kernel: totals.kernel.clone(),
        file: source.filter(|_| !listing.is_empty()).map(|source| source.path.clone()),
        nodes: loads.clone().count() as u64,
        cycles: sum(RiscLoad::cycles),
        complete,
        overflowed,
        work: sum(RiscLoad::work),
        buffer_wait: sum(|load| load.buffer_wait + load.inferred_wait),
        inferred_buffer_wait: sum(|l| if l.knows_its_wait { Cycles(0) } else { l.inferred_wait }),
        noc_wait: knows_noc_waits.then(|| sum(|load| load.noc_wait)),
        other: sum(RiscLoad::cycles).saturating_sub(sum(|load| load.recorded)),
        silent_lines: mapped.map_or_else(Vec::new, |(_, thread)| {
            silent_lines(thread, &lines, complete, lines.iter().any(|line| line.count.is_none()))
        }),
        lines,
        observed: totals.observed,
        listing,
    }
}

fn line(
    number: u32,
    mut entries: Vec<Entry<'_>>,
    mapped: Option<(&SiteMap, &site_map::Thread)>,
    (resolution, is_compute): (u64, bool),
) -> Line {
    entries.sort_by_key(|(site, ..)| (site.instance, site.index));
    let instances = || entries.chunk_by(|a, b| a.0.instance == b.0.instance);
    let ranges: Option<Vec<_>> = instances().map(range_of_one_execution).collect();
    let ranges = ranges.unwrap_or_default();
    let mut all = Tally::EMPTY;
    entries.iter().for_each(|(_, tally, _)| all.merge(tally));

    let mut groups: Vec<Vec<Entry<'_>>> = Vec::new();
    for entry in &entries {
        let key = |site: &LineSite| {
            (site.kind, site.implicit, site.buffer.filter(|_| site.kind != SiteKind::Work))
        };
        match groups.iter_mut().find(|group| key(group[0].0) == key(entry.0)) {
            Some(group) => group.push(*entry),
            None => groups.push(vec![*entry]),
        }
    }
    let stalls = stalls(&entries, mapped);
    let stall_cycles = all.total.min(stalls.iter().map(|stall| stall.cycles).sum());
    let busy = entries.iter().map(|(.., sum)| sum.split.busy.map(Units::from));
    Line {
        own_cycles: all.total.saturating_sub(stall_cycles),
        stall_cycles,
        stalls,
        saving_cycles: Cycles(0),
        units: busy.sum::<Option<Units>>().filter(|_| is_compute),
        moved: entries.iter().flat_map(|entry| moved(entry, mapped)).collect(),
        own_on_slowest: None,
        line: number,
        source: None,
        count: instances()
            .map(executions)
            .try_fold(0u64, |sum, count| Some(sum.saturating_add(count?))),
        cycles: all.total,
        min: ranges.iter().map(|range| range.0).min(),
        max: ranges.iter().map(|range| range.1).max(),
        exact_range: instances()
            .all(|sites| matches!(sites, [(site, ..)] if site.entries_per_execution == 1)),
        resolved: entries
            .iter()
            .any(|(_, tally, _)| tally.mean().is_none_or(|mean| mean.0 >= resolution)),
        parts: groups.iter().map(|group| part(group, mapped)).collect(),
    }
}

/// Where work is uneven, the slowest node has all of some lines and only its share of others.
/// Stalls are known only for all nodes together, so they are shared out as the waits are.
fn own_on_slowest(
    totals: &ThreadTotals,
    loads: &NodeLoads,
    entries: &[Entry<'_>],
) -> Option<Cycles> {
    let (place, _) = totals.longest?;
    let is_it = |load: &&RiscLoad| (load.place, load.processor) == (place, totals.processor);
    let slowest = loads.slowest().iter().find(is_it).filter(|load| load.pieces == 1)?;
    let waits = |load: &RiscLoad| load.accounted().saturating_sub(load.work()).0 as f64;
    let share = waits(slowest) / loads.of(totals.processor).map(waits).sum::<f64>().max(1.0);
    let own = entries.iter().map(|(_, tally, sum)| {
        let stalled: Cycles = sum.split.stalls.iter().map(|&(_, cycles)| cycles).sum();
        let own = sum.in_longest.saturating_sub(Cycles((stalled.0 as f64 * share) as u64));
        own.min(tally.total.saturating_sub(stalled))
    });
    Some(Cycles((own.sum::<Cycles>().0 as f64 * slowest.scale()) as u64))
}

/// The longest first.
fn stalls(entries: &[Entry<'_>], mapped: Option<(&SiteMap, &site_map::Thread)>) -> Vec<Stall> {
    let mut by_cause = BTreeMap::<Cause, Cycles>::new();
    for &(cause, cycles) in entries.iter().flat_map(|(.., sum)| &sum.split.stalls) {
        *by_cause.entry(cause).or_default() += cycles;
    }
    let described = by_cause.into_iter().map(|(cause, cycles)| Stall::new(cause, cycles, mapped));
    let mut stalls: Vec<Stall> = described.filter(|stall| stall.cycles.0 > 0).collect();
    stalls.sort_by_key(|stall| std::cmp::Reverse(stall.cycles));
    stalls
}

/// As the emulator saw it, or else as the site's count implies.
fn moved(
    (site, tally, sum): &Entry<'_>,
    mapped: Option<(&SiteMap, &site_map::Thread)>,
) -> Vec<Moved> {
    let with_nodes = |&(tensor, bytes)| Moved { tensor, bytes, nodes: sum.nodes };
    if sum.split.busy.is_some() {
        return sum.split.moved.iter().map(with_nodes).collect();
    }
    let inferred = || {
        let (thread, index) = (mapped?.1, site.index? as usize);
        let (site, mut work) = (thread.sites.get(index)?, Work::default());
        add_work(&mut work, &site.work, tally.count?);
        // A copy fills a block that was reserved, and empties one that was waited for.
        let holders = thread.sites[..index].iter().filter(|it| it.buffer == site.buffer);
        let held = holders.map(|it| it.kind).rfind(|&kind| waits_for_buffer(kind));
        let mut bytes = [work.dram_read, work.dram_written];
        bytes[usize::from(held == Some(SiteKind::CbWait))] += work.l1_moved;
        Some((site.tensor?, bytes))
    };
    inferred().iter().map(with_nodes).collect()
}

fn executions(instance: &[Entry<'_>]) -> Option<u64> {
    let each = instance.iter().filter_map(|(site, tally, _)| {
        Some(tally.count?.div_ceil(site.entries_per_execution.into()))
    });
    each.max()
}

/// The least and the most that the pieces of one execution can add up to.
fn range_of_one_execution(instance: &[Entry<'_>]) -> Option<(Cycles, Cycles)> {
    let executions = executions(instance)?;
    instance.iter().try_fold((Cycles(0), Cycles(0)), |(least, most), (site, tally, _)| {
        let entries = u64::from(site.entries_per_execution);
        let always = u64::from(tally.count? >= executions.saturating_mul(entries));
        let least = least + Cycles(tally.min()?.0.saturating_mul(entries * always));
        Some((least, most + Cycles(tally.max()?.0.saturating_mul(entries))))
    })
}

fn part(group: &[Entry<'_>], mapped: Option<(&SiteMap, &site_map::Thread)>) -> Part {
    let first = group[0].0;
    let in_map = |site: &LineSite| mapped?.1.sites.get(site.index? as usize);
    let mut all = Tally::EMPTY;
    let mut work = Work::default();
    for (site, tally, _) in group {
        all.merge(tally);
        if let Some((site, entries)) = in_map(site).zip(tally.count) {
            add_work(&mut work, &site.work, entries);
        }
    }
    let ends =
        mapped.zip(in_map(first)).map(|((map, _), site)| other_ends(map, site.kind, site.buffer));
    let buffer = mapped.zip(first.buffer).and_then(|((map, _), index)| map.buffer(index));
    Part {
        kind: first.kind,
        implicit: first.implicit,
        pipe: first.is_pipe,
        buffer: buffer.map(|buffer| buffer.name.clone()),
        count: all.count,
        cycles: all.total,
        min: all.min(),
        max: all.max(),
        other_end: ends.unwrap_or_default(),
        work,
    }
}

pub(super) fn add_work(sum: &mut Work, work: &Work, times: u64) {
    let add = |sum: &mut u64, each: u64| *sum = sum.saturating_add(each.saturating_mul(times));
    let add_bytes = |sum: &mut Bytes, each: Bytes| add(&mut sum.0, each.0);
    add_bytes(&mut sum.dram_read, work.dram_read);
    add_bytes(&mut sum.dram_written, work.dram_written);
    add_bytes(&mut sum.l1_moved, work.l1_moved);
    add(&mut sum.transfers, work.transfers);
    add(&mut sum.matmul_tiles, work.matmul_tiles);
    add(&mut sum.fpu_tiles, work.fpu_tiles);
    add(&mut sum.sfpu_tiles, work.sfpu_tiles);
}

/// `may_be_compiled_out`: without zones, a line leaves no trace if the C++ compiler folds it away
/// or it is another compute RISC's.
fn silent_lines(
    thread: &site_map::Thread,
    lines: &[Line],
    complete: bool,
    may_be_compiled_out: bool,
) -> Vec<SilentLine> {
    let unseen = match (complete, may_be_compiled_out) {
        (false, _) => "not recorded",
        (true, true) => "no cycles",
        (true, false) => "never ran",
    };
    let sites = thread.sites.iter().filter(|site| site.kind != SiteKind::Signpost);
    let mut reasons: BTreeMap<u32, String> =
        sites.map(|site| (site.line, unseen.to_owned())).collect();
    for silent in &thread.silent_lines {
        reasons.entry(silent.line).or_insert_with(|| match silent.reason {
            Silence::Dead => "dead code".to_owned(),
            Silence::Constant => "no code: resolved when compiling".to_owned(),
            Silence::MergedInto(line) => format!("merged into line {line}"),
            Silence::FusedInto(line) => format!("fused into line {line}"),
            Silence::InlinedAt(line) => format!("inlined: see line {line}"),
        });
    }
    lines.iter().for_each(|line| drop(reasons.remove(&line.line)));
    reasons.into_iter().map(|(line, reason)| SilentLine { line, reason }).collect()
}

/// The thread's function, and the lines of inlined helpers that have figures.
fn listing(
    source: &SourceFile,
    kernel: &str,
    mapped: Option<(&SiteMap, &site_map::Thread)>,
    measured: &[u32],
) -> Arc<[(u32, String)]> {
    let numbered = || (1u32..).zip(source.text.lines());
    let definition = format!("def {kernel}(");
    let function = mapped.map(|(map, thread)| super::shown_lines::of(map, thread)).or_else(|| {
        let above = numbered().take(*measured.first()? as usize);
        let (first, _) = above.filter(|(_, text)| text.contains(&definition)).last()?;
        Some((first..=*measured.last()?).collect())
    });
    let Some(function) = function else { return Arc::default() };
    let shown = numbered().filter(|(number, text)| {
        !text.trim().is_empty()
            && (function.contains(number) || measured.binary_search(number).is_ok())
    });
    shown.map(|(number, text)| (number, text.trim_end().replace('\t', "    "))).collect()
}
