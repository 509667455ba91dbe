//! Weighs the clues. Each rule speaks only where the clues leave no other reading.

use ttl_chip::Risc;
use ttl_chip::format::TILE_VALUES;

use super::CauseBasis::{self, Inferred, Measured, Modelled};
use super::CauseKind::{
    self, Compute, Dram, FewCores, Matrix, Mixed, OtherChips, Reader, Startup, Uneven, Writer,
};
use super::clues::{Clues, DramSource, ROUND_TRIP, is_sharded_in_l1, tiles_wide};
use super::words::Evidence;
use super::{Cause, compute, movement};
use crate::kernels::counters::{Finding, Unit};
use crate::ops::Tensor;
use crate::ops::report::{Attributes, BOUND_PERCENT, Category, percent};

/// A kernel of one tile takes up to this many cycles, and one of a few tiles a core twice as many.
const STARTUP_CYCLES: f64 = 3500.0;
const FEW_TILES: f64 = 4.0;
/// Cores are too few where there are cores, and tiles, for this many times as many.
const SPREAD: f64 = 4.0;
/// Work is uneven where the mean core is done by this share of the slowest one's time.
const UNEVEN_PERCENT: f64 = 55.0;
/// A RISC that is done by this share of the time leaves much of it to the others.
const EARLY_PERCENT: f64 = 65.0;
/// A reader that is done by this share cannot have held up compute for most of the time.
const VERY_EARLY_PERCENT: f64 = 35.0;
/// Above the second share of the time compute is the cause, and below the first it is not.
const COMPUTE_PERCENT: [f64; 2] = [40.0, 60.0];
/// A kernel may take this many times the typical cost of its kind.
const MOST_OVER_TYPICAL: f64 = 3.0;

type Verdict = (CauseKind, CauseBasis, Evidence);

pub(super) fn decide(clues: &Clues<'_>) -> Option<Cause> {
    let rules = [
        collective, at_a_peak, too_short, uneven, waits, ends_alone, rereads, estimated, by_backlog,
    ];
    let verdict = rules.iter().find_map(|rule| rule(clues));
    let on_a_core = verdict.map(|(kind, ..)| kind);
    let evidence = verdict.map(|(.., evidence)| evidence);
    let cores = few_cores(clues, on_a_core);
    let (kind, basis) = match (cores, verdict) {
        (Some(_), _) => (FewCores, Inferred),
        (None, Some((kind, Measured, _))) if clues.op.row.modelled => (kind, Modelled),
        (None, Some((kind, basis, _))) => (kind, basis),
        (None, None) => return None,
    };
    Some(Cause { kind, basis, on_a_core, evidence, cores })
}

fn few_cores(clues: &Clues<'_>, on_a_core: Option<CauseKind>) -> Option<[u32; 2]> {
    let (op, cores, available) = (clues.op, clues.cores?, clues.available_cores?);
    // Only an output's tiles can be shared out among a matmul's cores.
    let outputs = || Some(op.outputs.first()?.elements()? / TILE_VALUES as f64);
    let tiles = if op.multiplies() { outputs()? } else { clues.tiles()? / op.tiles_together() };
    // DRAM's own limit would be met first.
    let has_room = clues.dram_percent() * 2.0 < BOUND_PERCENT;
    // Those of a DRAM-sharded matmul are fixed, and weights for a resident input come no faster.
    let awaits_weights = on_a_core == Some(Reader)
        && op.multiplies()
        && op.inputs.first().is_some_and(is_sharded_in_l1);
    let is_in_vain = op.matmul.is_some_and(|config| config.dram_sharded)
        || awaits_weights
        || matches!(on_a_core, Some(OtherChips | Dram | Startup));
    (SPREAD * cores <= available.min(tiles) && has_room && !is_in_vain)
        .then_some([cores as u32, available as u32])
}

fn collective(clues: &Clues<'_>) -> Option<Verdict> {
    (clues.op.category == Some(Category::Collective)).then_some((
        OtherChips,
        Inferred,
        Evidence::Collective,
    ))
}

/// What the counters say of the whole op. They count only while the math thread runs.
fn counted(clues: &Clues<'_>) -> Option<Finding> {
    let row = &clues.op.row;
    let runs = percent(row.risc_ns[Risc::Trisc1 as usize], row.kernel_ns);
    Finding::of(&row.counters).filter(|finding| {
        !matches!(finding, Finding::Busy(..)) || runs.is_none_or(|runs| runs > EARLY_PERCENT)
    })
}

/// Picks the nearest among the resources that are near their peak.
fn at_a_peak(clues: &Clues<'_>) -> Option<Verdict> {
    let dram = clues.dram.filter(|dram| dram.percent >= BOUND_PERCENT).map(|dram| {
        let basis = if dram.source == DramSource::Counted { Measured } else { Inferred };
        (dram.percent, (Dram, basis, Evidence::Dram(dram)))
    });
    let unit = match counted(clues) {
        Some(finding @ Finding::Busy(unit, percent)) => {
            let kind = if unit == Unit::Fpu { Matrix } else { Compute };
            Some((percent, (kind, Measured, Evidence::Counters(finding))))
        }
        _ => (clues.matrix_percent.filter(|&percent| percent >= BOUND_PERCENT))
            .map(|percent| (percent, (Matrix, Inferred, Evidence::Matrix { percent }))),
    };
    dram.into_iter().chain(unit).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, verdict)| verdict)
}

fn too_short(clues: &Clues<'_>) -> Option<Verdict> {
    let has_few = !clues.op.multiplies() && clues.tiles_a_core().is_some_and(|n| n <= FEW_TILES);
    let has_few = has_few && clues.dram_percent() < movement::CONTENDED_PERCENT;
    (clues.cycles <= STARTUP_CYCLES * if has_few { 2.0 } else { 1.0 }).then_some((
        Startup,
        Inferred,
        Evidence::Startup { cycles: clues.cycles },
    ))
}

fn uneven(clues: &Clues<'_>) -> Option<Verdict> {
    let [_, longest, mean] = clues.op.row.node_ns;
    let mean = percent(mean, longest).filter(|&mean| mean > 0.0 && mean <= UNEVEN_PERCENT)?;
    Some((Uneven, Measured, Evidence::Uneven { mean }))
}

/// Compute's own waits for its buffers settle which side holds up the other.
fn waits(clues: &Clues<'_>) -> Option<Verdict> {
    let [input, output] = clues.op.waits_us()?.map(|us| percent(Some(us), clues.op.device_time_us));
    let (input, output) = (input?, output?);
    let runs = clues.ends.and_then(|ends| ends.compute).unwrap_or(100.0);
    // A full output buffer stops the unpacker too, so the two waits overlap.
    let kind = match runs - input.max(output) {
        _ if runs <= EARLY_PERCENT => return None,
        working if working >= COMPUTE_PERCENT[1] => Compute,
        working if working >= COMPUTE_PERCENT[0] => Mixed,
        _ if output > input => Writer,
        _ => Reader,
    };
    Some((kind, Measured, Evidence::Waits { input, output }))
}

/// One part runs on long after the others have ended.
fn ends_alone(clues: &Clues<'_>) -> Option<Verdict> {
    let ends = clues.ends?;
    let [first_mover, last_mover] = ends.movers();
    let compute = ends.compute.unwrap_or(0.0);
    if compute > last_mover && last_mover <= VERY_EARLY_PERCENT {
        return Some((Compute, Measured, Evidence::ComputesAlone { movers_end: last_mover }));
    }
    let others_end = first_mover.max(compute);
    if others_end <= EARLY_PERCENT && last_mover > EARLY_PERCENT {
        let risc = if ends.brisc >= ends.ncrisc { Risc::Brisc } else { Risc::Ncrisc };
        // Where the input is sharded there was nothing to read, so the end of that tells nothing.
        let has_read = !clues.op.inputs.first().is_some_and(is_sharded_in_l1);
        if ends.compute.is_some() || (has_read && first_mover > 0.0 && risc == Risc::Brisc) {
            return Some((Writer, Measured, Evidence::WritesAlone { risc, others_end }));
        }
    }
    ends.compute.is_none().then(|| moving(clues, None))
}

fn moving(clues: &Clues<'_>, compute: Option<f64>) -> Verdict {
    let (kind, evidence) = movement::part(clues, compute);
    let is_shown = matches!(evidence, Evidence::Movement { computes: false, .. });
    (kind, if is_shown { Measured } else { Inferred }, evidence)
}

/// Unless it is sharded or uses Welford's method, a group norm reads a tile three times for each
/// group that the tile has a part of, and waits for each read.
fn rereads(clues: &Clues<'_>) -> Option<Verdict> {
    const PASSES: f64 = 3.0;
    let input = clues.op.inputs.first().filter(|_| clues.is_named(&["GroupNorm"]))?;
    let attributes = Attributes::of(&clues.op.row);
    let times = PASSES * (attributes.number("num_groups")? as f64 / tiles_wide(input)?).max(1.0);
    let cycles = clues.cycles / clues.tiles_a_core()? / times;
    let reads_again = !is_sharded_in_l1(input) && attributes.flag("use_welford") != Some(true);
    // Compute waits for each block, so what the round trips leave of the time is its own.
    let kind = match 100.0 * ROUND_TRIP / cycles {
        reading if !reads_again || !(30.0..150.0).contains(&reading) => return None,
        reading if reading >= COMPUTE_PERCENT[1] => CauseKind::Latency,
        _ => Mixed,
    };
    Some((kind, Inferred, Evidence::Rereads { times, cycles }))
}

/// All parts run to the end, so what decides is how long compute should take.
fn estimated(clues: &Clues<'_>) -> Option<Verdict> {
    let (op, estimate) = (clues.op, compute::estimate(clues));
    if matches!(counted(clues), Some(Finding::AllIdle(_))) {
        return Some(moving(clues, estimate.filter(|&it| it < COMPUTE_PERCENT[0])));
    }
    if let Some(verdict) = after_the_reader(clues, estimate) {
        return Some(verdict);
    }
    let Some(estimate) = estimate else {
        // An add takes less than its tiles take to arrive, however many there are.
        let is_fed = op.inputs.first().is_some_and(|input| !is_sharded_in_l1(input));
        let is_light = || compute::backlog(clues).is_some_and(|it| it < 2.0 * ROUND_TRIP);
        let adds = compute::only_adds(clues) || (compute::is_elementwise(clues) && is_light());
        return (is_fed && adds).then(|| moving(clues, None));
    };
    // Compute cannot have worked for longer than it ran.
    let percent = estimate.min(clues.ends.and_then(|ends| ends.compute).unwrap_or(100.0));
    Some(if percent >= COMPUTE_PERCENT[1] {
        (Compute, Inferred, Evidence::Estimate { percent })
    } else if percent >= COMPUTE_PERCENT[0] && clues.dram_percent() < movement::CONTENDED_PERCENT {
        (Mixed, Inferred, Evidence::Estimate { percent })
    } else {
        moving(clues, Some(percent))
    })
}

/// The input has arrived early, so the rest is compute's or the writer's.
fn after_the_reader(clues: &Clues<'_>, estimate: Option<f64>) -> Option<Verdict> {
    let (op, ends) = (clues.op, clues.ends?);
    let reader_ends = ends.ncrisc.filter(|&end| end <= VERY_EARLY_PERCENT)?;
    let is_resident = op.inputs.first().is_some_and(is_sharded_in_l1);
    // BRISC fetches weights in step with the input's blocks, but a resident input has no steps.
    if op.multiplies() && is_resident || clues.dram_percent() >= movement::CONTENDED_PERCENT {
        return None;
    }
    let writes = ends.brisc.is_some() && !op.outputs.first().is_some_and(is_sharded_in_l1);
    let slow_writes = writes && movement::page_by_page_percent(clues)? >= COMPUTE_PERCENT[1];
    match estimate {
        Some(it) if it * MOST_OVER_TYPICAL < COMPUTE_PERCENT[0] && !op.multiplies() => {
            Some((Writer, Inferred, Evidence::HeldByWriter { reader_ends, compute: it }))
        }
        _ if slow_writes && !op.multiplies() => None,
        _ => Some((Compute, Inferred, Evidence::FedEarly { reader_ends })),
    }
}

/// Of an unknown kernel, only the order of the ends speaks. Pages pile up before the slowest part,
/// so that part goes on for some pages' time after the part before it has ended.
fn by_backlog(clues: &Clues<'_>) -> Option<Verdict> {
    let (op, ends, backlog) = (clues.op, clues.ends?, compute::backlog(clues)?);
    let (a_tile, a_page) = (clues.cycles / clues.tiles_a_core()?, movement::cycles_a_page(clues)?);
    let writing = clues.cycles_in(ends.movers()[1] - ends.compute?);
    let could_be_moving = movement::page_by_page_percent(clues)? >= COMPUTE_PERCENT[1];
    let compute_keeps_up = backlog < a_page.min(2.0 * ROUND_TRIP);
    let writer_lags = could_be_moving && writing >= (1.5 * a_tile).max(backlog / 3.0);
    let is_contended = clues.dram_percent() >= movement::CONTENDED_PERCENT;
    let dram_holds_up = is_contended && (backlog < 2.0 * a_tile || writing >= backlog / 3.0);
    if compute_keeps_up || writer_lags || dram_holds_up || movement::is_near_a_limit(clues) {
        return Some(moving(clues, None));
    }
    // A kernel with a second large input may read either many times, as a matmul does.
    let first = op.inputs.first()?.elements()?;
    let is_large = |input: &&Tensor| input.elements().is_some_and(|size| size >= first / 4.0);
    let has_one_input = op.inputs.iter().filter(is_large).count() == 1;
    let is_unhurried = !could_be_moving && !is_contended;
    (has_one_input && is_unhurried && backlog >= 3.0 * a_tile && writing < backlog / 3.0)
        .then_some((Compute, Inferred, Evidence::ComputeLags { cycles: backlog, a_tile }))
}
