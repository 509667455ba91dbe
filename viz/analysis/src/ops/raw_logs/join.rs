//! Pairs the host's ops with the chips' launches, and puts them in the order of an ops CSV.

use foldhash::{HashMap, HashSet};

use super::host_zones::HostZones;
use super::launches::{Figure, LaunchFigures};
use super::messages::Host;

/// One row of the CSV, as positions in the host's lists and among the launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Line {
    /// It ran on the host, was only recorded in a trace, or has lost its launch.
    Op(usize),
    Launched {
        op: usize,
        launch: usize,
    },
    /// No message tells of it.
    Unnamed(usize),
    Signpost(usize),
}

impl Line {
    pub fn op(self) -> Option<usize> {
        match self {
            Self::Op(op) | Self::Launched { op, .. } => Some(op),
            _ => None,
        }
    }

    pub fn launch(self) -> Option<usize> {
        match self {
            Self::Launched { launch, .. } | Self::Unnamed(launch) => Some(launch),
            _ => None,
        }
    }
}

/// What comes first among the rows of one moment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Called(usize),
    Replayed {
        chip: u32,
        call_count: u64,
    },
    /// It has the moment of an earlier launch, and this is its place on its chip.
    Following(usize),
    Signpost,
}

/// Also gives each launch its replay and its gaps, where its file had none.
pub(super) fn lines(
    host: &Host,
    zones: &HostZones,
    launches: &mut Vec<LaunchFigures>,
) -> Vec<Line> {
    // A report that was appended to twice has the same launch twice.
    let mut seen = HashSet::default();
    launches.retain(|launch| seen.insert((launch.key(), launch.start())));
    launches.sort_by_key(|launch| (launch.chip, launch.start()));
    let owners = owners(host, launches);
    let called = |op: usize| {
        let start = zones.of(&host.ops[op]).map_or(host.ops[op].time, |zone| zone.start);
        (start, Turn::Called(op))
    };

    let mut lines = Vec::with_capacity(host.ops.len() + launches.len());
    let mut has_run = vec![false; host.ops.len()];
    let mut latest = HashMap::default();
    for (at, (launch, owner)) in launches.iter().zip(owners).enumerate() {
        let LaunchFigures { chip, call_count, .. } = *launch;
        let line = match owner {
            Some(op) => Line::Launched { op, launch: at },
            None if call_count != 0 && launch[Figure::Kernel].is_some() => Line::Unnamed(at),
            None => continue,
        };
        let moment = match launch.replay {
            Some(replay) => (launch.trace)
                .and_then(|trace| host.replays_of(trace, chip).get(replay.checked_sub(1)? as usize))
                .map(|&time| (time, Turn::Replayed { chip, call_count })),
            None => owner.inspect(|&op| has_run[op] = true).map(called),
        };
        let before = latest.entry(chip).or_insert(0);
        // A replay cannot come before its capture.
        let earliest = owner.map_or(0, |op| called(op).0).max(*before);
        let moment = moment.unwrap_or((earliest, Turn::Following(at)));
        *before = moment.0;
        lines.push((moment, line));
    }
    let others = (0..host.ops.len()).filter(|&op| !has_run[op]);
    lines.extend(others.map(|op| (called(op), Line::Op(op))));
    let signposts = host.signposts.iter().enumerate();
    lines.extend(signposts.map(|(at, post)| ((post.time, Turn::Signpost), Line::Signpost(at))));
    lines.sort_unstable();
    let lines = Vec::from_iter(lines.into_iter().map(|(_, line)| line));
    add_gaps(&lines, launches);
    lines
}

/// The op of each launch. The launches are in the order in which they ran.
fn owners(host: &Host, launches: &mut [LaunchFigures]) -> Vec<Option<usize>> {
    // The ops with one chip and call count, and how many of their launches have been seen.
    let mut calls = HashMap::<_, (Vec<usize>, usize)>::default();
    for (at, op) in host.ops.iter().enumerate() {
        if let Some(key) = op.chip.zip(op.call_count) {
            calls.entry(key).or_default().0.push(at);
        }
    }
    let owner = |launch: &mut LaunchFigures| {
        let (ops, seen) = calls.get_mut(&(launch.chip, launch.call_count))?;
        let last = ops[ops.len() - 1];
        if launch.replay.is_some_and(|replay| replay > 0) {
            let recorded = ops.iter().copied().rfind(|&op| host.ops[op].trace == launch.trace);
            return recorded.or(Some(last));
        }
        let op = ops.get(*seen).copied().unwrap_or(last);
        *seen += 1;
        // Older device logs do not number the replays, so they are counted.
        if let Some(trace) = host.ops[op].trace.filter(|_| launch.clock_mhz.is_some()) {
            let replay = seen.saturating_sub(ops.len()) + 1;
            (launch.trace, launch.replay) = (Some(trace), Some(replay as u64));
        }
        Some(op)
    };
    launches.iter_mut().map(owner).collect()
}

/// A gap runs from the end of the chip's previous row. As in tt-metal's CSV, it is 0 for a chip's
/// first, and for a row of the C++ report that has no cycles.
fn add_gaps(lines: &[Line], launches: &mut [LaunchFigures]) {
    let gaps = [
        (Figure::Gap, Figure::KernelStart, Figure::KernelEnd),
        (Figure::MoversGap, Figure::MoversStart, Figure::MoversEnd),
    ];
    let mut chips = HashMap::<u32, (Option<f64>, [Option<i64>; 2])>::default();
    for at in lines.iter().filter_map(|line| line.launch()) {
        let launch = &mut launches[at];
        let (ns_per_cycle, ends) = chips.entry(launch.chip).or_default();
        *ns_per_cycle = ns_per_cycle.or_else(|| launch.ns_per_cycle());
        for ((gap, start, end), previous) in gaps.into_iter().zip(ends) {
            let cycles = launch[start].zip(*previous).map(|(start, end)| start.saturating_sub(end));
            let time = cycles.zip(*ns_per_cycle).map(|(cycles, each)| cycles as f64 * each);
            let zero = (launch[start].is_some() || launch.clock_mhz.is_none()).then_some(0);
            launch[gap] = launch[gap].or(time.map(|time| time.round_ties_even() as i64)).or(zero);
            *previous = launch[end].or(*previous);
        }
    }
}
