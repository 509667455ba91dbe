//! Tells each site's own cost from its stalls.
//!
//! The emulator knows both. Probes see only RISCs: a wait for a buffer holds up the unpacker or the
//! packer at that line, and the other two wherever their queues run full. There it is taken off.

use ttl_chip::{Bytes, Cycles, Risc};
use ttl_formats::insight::{Cause, Insight};
use ttl_formats::site_map::SiteKind;

use super::collect::{SiteSum, ThreadTotals};
use super::line_site::LineSite;

/// What a site's time is made of.
#[derive(Default)]
pub(super) struct Split {
    pub stalls: Vec<(Cause, Cycles)>,
    /// Only the emulator sees the units, and the tensors of kernels that we did not compile.
    pub busy: Option<[Cycles; 4]>,
    pub moved: Vec<(usize, [Bytes; 2])>,
}

/// The buffer of a wait in a log that has no site map.
const UNKNOWN_BUFFER: u32 = u32::MAX;

pub(super) fn split(threads: &mut [ThreadTotals], insights: &[Insight]) {
    for thread in &mut *threads {
        let risc = thread.processor.risc();
        for SiteSum { site, tally, split, .. } in &mut thread.sites {
            let Some(site) = site else { continue };
            if insights.is_empty() {
                split.stalls.extend(cause_of(site, risc).map(|cause| (cause, tally.total)));
                continue;
            }
            let busy = split.busy.insert(Default::default());
            let key = risc.zip(site.index.map(|index| index as usize));
            let costs = insights.iter().filter_map(|insight| {
                let at = insight.sites.binary_search_by_key(&key, |it| Some((it.risc, it.site)));
                insight.sites.get(at.ok()?)
            });
            for cost in costs {
                busy.iter_mut().zip(cost.busy).for_each(|(sum, cycles)| *sum += cycles);
                split.stalls.extend(&cost.stalls);
                split.moved.extend(&cost.moved);
            }
        }
    }
    if insights.is_empty() {
        land_waits(threads);
    }
}

/// What a site waits for on this RISC, if waiting is all that it does.
fn cause_of(site: &LineSite, risc: Option<Risc>) -> Option<Cause> {
    let buffer = site.buffer.unwrap_or(UNKNOWN_BUFFER);
    match (site.kind, risc) {
        (SiteKind::CbWait, Some(Risc::Trisc1 | Risc::Trisc2))
        | (SiteKind::CbReserve, Some(Risc::Trisc0 | Risc::Trisc1)) => None,
        (SiteKind::CbWait, _) => Some(Cause::Input(buffer)),
        (SiteKind::CbReserve, _) => Some(Cause::Room(buffer)),
        (SiteKind::NocWait, _) if site.is_pipe => Some(Cause::Signal),
        (SiteKind::NocWait, _) => Some(Cause::Transfers),
        _ => None,
    }
}

/// A site of the compute thread, with its cycles on the unpack, math and pack RISCs.
struct Step {
    site: LineSite,
    count: u64,
    cycles: [u64; 3],
    positions: [Option<usize>; 3],
}

fn land_waits(threads: &mut [ThreadTotals]) {
    let find = |risc| threads.iter().position(|thread| thread.processor.risc() == Some(risc));
    let riscs = [Risc::Trisc0, Risc::Trisc1, Risc::Trisc2].map(find);
    let steps = steps(threads, riscs);
    let waits = |kind, on: usize| {
        let on_others =
            steps.iter().filter(move |it| it.site.kind == kind && it.site.waits_for_others);
        on_others.map(|step| step.cycles[on] as f64).sum::<f64>()
    };
    // The packer's waits for room mostly overlap the unpacker's for input.
    let beyond_input =
        (1.0 - waits(SiteKind::CbWait, 0) / waits(SiteKind::CbReserve, 2).max(1.0)).max(0.0);
    let for_room = |step: &Step| match step.site.kind {
        SiteKind::CbReserve => (step.cycles[2] as f64 * beyond_input) as u64,
        _ => 0,
    };
    let for_input = waits_that_reach_math(&steps);
    let arriving: [&dyn Fn(usize) -> u64; 3] =
        [&|at| for_room(&steps[at]), &|at| for_room(&steps[at]) + for_input[at], &|at| {
            for_input[at]
        }];
    for (on, (thread, arriving)) in riscs.into_iter().zip(arriving).enumerate() {
        let Some(thread) = thread.map(|at| &mut threads[at]) else { continue };
        let mut room: Vec<u64> = steps.iter().map(|step| step.spare(on)).collect();
        for (at, wait) in steps.iter().enumerate().filter(|(_, step)| step.site.waits_for_others) {
            let on_own_risc =
                if wait.site.kind == SiteKind::CbWait { Risc::Trisc0 } else { Risc::Trisc2 };
            let Some(cause) = cause_of(&wait.site, Some(on_own_risc)) else { continue };
            let mut rest = arriving(at);
            // What the lines after it cannot hold has landed in the next round of a loop.
            for later in (at + 1..steps.len()).chain(0..at) {
                let landed = rest.min(room[later]);
                if let Some(position) = steps[later].positions[on].filter(|_| landed > 0) {
                    thread.sites[position].split.stalls.push((cause, Cycles(landed)));
                    (rest, room[later]) = (rest - landed, room[later] - landed);
                }
            }
        }
    }
}

impl Step {
    /// How much of its time on a RISC could be a stall that began elsewhere.
    fn spare(&self, on: usize) -> u64 {
        let least = if on == 1 { self.site.least_math.0.saturating_mul(self.count) } else { 0 };
        let only_waits = matches!(self.site.kind, SiteKind::CbWait | SiteKind::CbReserve);
        if only_waits { 0 } else { self.cycles[on].saturating_sub(least) }
    }
}

/// They come in the order of the program.
fn steps(threads: &[ThreadTotals], riscs: [Option<usize>; 3]) -> Vec<Step> {
    let mut steps = std::collections::BTreeMap::new();
    for (on, thread) in riscs.into_iter().enumerate() {
        let sums = thread.iter().flat_map(|&at| threads[at].sites.iter().enumerate());
        for (position, sum) in sums {
            let Some(site) = sum.site else { continue };
            // Without a site map, a line's waits are taken to come before its work.
            let is_wait = matches!(site.kind, SiteKind::CbWait | SiteKind::CbReserve);
            let key = (site.index, site.line, !is_wait, site.kind as u8, site.implicit);
            let new = Step { site, count: 0, cycles: [0; 3], positions: [None; 3] };
            let step = steps.entry(key).or_insert(new);
            step.site.least_math = step.site.least_math.max(site.least_math);
            step.count = step.count.max(sum.tally.count.unwrap_or(0));
            step.cycles[on] = step.cycles[on].saturating_add(sum.tally.total.0);
            step.positions[on].get_or_insert(position);
        }
    }
    steps.into_values().collect()
}

/// There is one figure a step. The unpacker runs ahead, so math spends the start of such a wait on
/// earlier work.
fn waits_that_reach_math(steps: &[Step]) -> Vec<u64> {
    let (mut behind, mut landing) = (0_u64, 0_u64);
    let reach = |step: &Step| {
        let [unpack, math, _] = step.cycles;
        let landed = landing.min(step.spare(1));
        let arrives = behind.saturating_add(math - landed);
        let is_input = step.site.kind == SiteKind::CbWait && step.site.waits_for_others;
        let reaches = if is_input { unpack.saturating_sub(arrives) } else { 0 };
        behind = arrives.saturating_sub(unpack);
        landing = (landing - landed).saturating_add(reaches);
        reaches
    };
    steps.iter().map(reach).collect()
}
