//! Advice on a thread's own instructions and arithmetic.

use std::collections::BTreeSet;

use ttl_chip::Cycles;
use ttl_formats::launch_plan::MathFidelity;
use ttl_formats::site_map::SiteKind;

use super::{Case, Proposal, lines, times};
use crate::kernels::lines::line_site::MATMUL_PASS_CYCLES;
use crate::kernels::lines::{Bound, ComputeLine, OtherEnd, Resource, Units};
use crate::text::percent;

/// Beyond blocks of this many tiles, their fixed costs no longer fall much.
const SMALL_BLOCK: u32 = 4;
/// How many times as large the advice makes them.
const GROWTH: u64 = 4;
/// Fixed costs are worth a change at this share of the limiting thread's busy time.
const NOTABLE_OVERHEAD: f64 = 0.25;
/// The units are the limit of any arrangement when they work for this share of the launch.
const AT_LIMIT: f64 = 0.75;
/// About what a statement costs beside its tiles, where the units cannot be seen.
const STEP_CYCLES: f64 = 100.0;
/// A larger tile is of float32, whose author wants every bit.
const BFLOAT16_TILE_BYTES: u64 = 2048;
/// A line stands out when half of it is this share of the launch.
const COSTLY: f64 = 0.15;

/// The time of its busiest unit, or of the math RISC where units cannot be seen.
fn cost_of(line: &ComputeLine) -> Cycles {
    line.units.map_or(line.own_cycles, |units| units.busiest())
}

impl Case<'_> {
    /// Gives the slowest node's time if each line were as fast as its busiest unit. Only the
    /// emulator knows.
    pub(super) fn units_need(&self) -> Option<Cycles> {
        let each = self.facts.compute.iter().map(|line| Some(line.units?.busiest()));
        let all: Cycles = each.sum::<Option<_>>()?;
        Some(self.facts.on_slowest(self.facts.math_thread()?, all.0 as f64))
    }

    fn costliest_line(&self) -> Option<&ComputeLine> {
        let costliest = self.facts.compute.iter().max_by_key(|line| line.saving_cycles);
        costliest.filter(|_| self.verdict.bound == Bound::Compute)
    }

    /// The launch's time with half of a line's work gone.
    fn with_half_of(&self, line: &ComputeLine) -> Option<Cycles> {
        let cost = cost_of(line);
        let half = self.facts.on_slowest(self.facts.math_thread()?, cost.0 as f64 / 2.0);
        Some(self.facts.time.saturating_sub(half.min(line.saving_cycles)))
    }
}

/// Each block costs a fixed time to reserve, set up, hand from unit to unit, and push.
pub(super) fn small_blocks(case: &Case<'_>) -> Proposal {
    let (facts, thread) = (case.facts, case.limiting);
    let (largest, size) = case.largest_block()?;
    let busy = facts.busiest(|processor| processor == thread.thread);
    let releases =
        || thread.parts().filter(|(_, it)| matches!(it.kind, SiteKind::CbPush | SiteKind::CbPop));
    let (overhead, spent_on) = if thread.thread.is_compute() {
        // A push ends each step.
        let pushes = releases().filter(|(_, part)| part.kind == SiteKind::CbPush);
        let steps: f64 = pushes.map(|(_, part)| part.count.unwrap_or(0) as f64).sum();
        let guess = || facts.on_slowest(thread, steps * STEP_CYCLES).min(busy);
        (
            case.units_need().map_or_else(guess, |units| busy.saturating_sub(units)),
            "setting up each step and handing it from unit to unit. Fewer statements help too",
        )
    } else {
        let all = thread.other + releases().map(|(_, part)| part.cycles).sum();
        (facts.on_slowest(thread, all.0 as f64), "loop control and on releasing buffers")
    };
    let repeats = releases().filter_map(|(_, part)| part.count).max()? / thread.nodes.max(1);
    let share = percent(overhead, busy)?;
    let applies = matches!(case.verdict.resource, Resource::TransferIssue | Resource::Math)
        && largest <= SMALL_BLOCK
        && repeats >= GROWTH
        && share >= 100.0 * NOTABLE_OVERHEAD
        && thread.complete;
    let message = format!(
        "Take larger steps, with blocks {GROWTH} times as large: with at most {size} a block, `{}` \
         spends {share:.0}% of its busy time on {spent_on}.",
        thread.kernel
    );
    let after = facts.time.saturating_sub(Cycles(overhead.0 - overhead.0 / GROWTH));
    applies.then(|| (message, after.max(case.moving())))
}

/// Arithmetic that is done again on the same blocks: in a loop that does not change them, or on
/// tiles that the node reads again.
pub(super) fn repeated_math(case: &Case<'_>) -> Proposal {
    let (facts, map, thread) = (case.facts, case.facts.map?, case.facts.math_thread()?);
    let waits = |buffer: u32| {
        let name = map.buffer(buffer).map(|buffer| &buffer.name);
        let parts = thread
            .parts()
            .filter(|(_, it)| it.kind == SiteKind::CbWait && it.buffer.as_ref() == name);
        parts.map(|(_, part)| part.count.unwrap_or(0) as f64).sum::<f64>()
    };
    let sites = || map.threads.iter().flat_map(|thread| &thread.sites);
    let read_again = |buffer: u32| {
        let sources = sites().filter(|it| it.buffer == Some(buffer)).filter_map(|site| site.tensor);
        let each = sources.map(|tensor| {
            // Each of the buffers that a tensor is read into may get its tiles only once.
            let fed = sites().filter(|site| site.tensor == Some(tensor)).map(|site| site.buffer);
            let factor = facts.tensors.get(tensor).and_then(|tensor| tensor.read_again());
            (factor.unwrap_or(1.0) / BTreeSet::from_iter(fed).len() as f64).max(1.0)
        });
        each.reduce(f64::min).unwrap_or(1.0)
    };
    let (mut spared, mut fewest, mut ends) = (0.0, f64::INFINITY, Vec::new());
    for part in &map.arithmetic {
        let Some(line) = facts.compute.iter().find(|line| line.line == part.line) else { continue };
        let distinct = match part.buffers[..] {
            [only] => waits(only) / read_again(only),
            _ => part.buffers.iter().map(|&buffer| waits(buffer)).fold(0.0, f64::max),
        };
        let factor = line.count? as f64 / distinct.max(1.0);
        if factor >= 2.0 {
            let cost = cost_of(line);
            spared += cost.0 as f64 * part.share * (1.0 - 1.0 / factor);
            fewest = fewest.min(factor);
            ends.push(OtherEnd { kernel: thread.kernel.clone(), line: part.line });
        }
    }
    let message = format!(
        "Compute it once: arithmetic at {} is done {} on the same tiles. Move it out of the loop, \
         with the read of its input if that is in the loop too, and keep the result.",
        lines(&ends),
        times(fewest)
    );
    let after = facts.time.saturating_sub(facts.on_slowest(thread, spared));
    let applies = case.verdict.bound == Bound::Compute && !ends.is_empty();
    let others = facts.movers().map(|mover| facts.on_slowest(mover, mover.work.0 as f64));
    applies.then(|| (message, others.fold(after.max(case.moving()), Cycles::max)))
}

/// HiFi2 leaves out one bit of a bfloat16 on the left of `@`, and nothing of narrower types.
pub(super) fn lower_fidelity(case: &Case<'_>) -> Proposal {
    let (facts, map, thread) = (case.facts, case.facts.map?, case.facts.math_thread()?);
    let passes = (map.math_fidelity as u64).checked_sub(MathFidelity::HiFi2 as u64)?;
    let (mut spared, mut ends) = (Cycles(0), Vec::new());
    for line in facts.compute {
        let parts = thread.parts().filter(|(other, _)| other.line == line.line);
        let tiles: u64 = parts.map(|(_, part)| part.work.matmul_tiles).sum();
        let most = Cycles(tiles.saturating_mul(passes * MATMUL_PASS_CYCLES));
        // The line then goes at the pace of its unpacking or packing, if that is slower.
        let slack = |units: Units| units.busiest().saturating_sub(units.unpack.max(units.pack));
        spared += line.units.map_or(most, slack).min(most);
        ends.extend(
            (tiles > 0).then(|| OtherEnd { kernel: thread.kernel.clone(), line: line.line }),
        );
    }
    let mut own = map.buffers.iter().filter(|buffer| !buffer.added_by_compiler);
    let applies = case.verdict.bound == Bound::Compute
        && own.all(|buffer| buffer.tile_size.0 <= BFLOAT16_TILE_BYTES);
    let message = format!(
        "If the last bit of a bfloat16 may go, pass `math_fidelity=\"HiFi2\"` to `@ttl.operation`: \
         the products at {} then take 2 passes of the matrix unit, and not {}.",
        lines(&ends),
        map.math_fidelity as u64
    );
    let after = facts.time.saturating_sub(facts.on_slowest(thread, spared.0 as f64));
    applies.then(|| (message, after.max(case.moving())))
}

/// Advises on a line in a loop whose time goes to the vector unit's functions.
pub(super) fn costly_line(case: &Case<'_>) -> Proposal {
    let (line, thread) = (case.costliest_line()?, case.facts.math_thread()?);
    let after = case.with_half_of(line).filter(|&after| after <= case.scaled(1.0 - COSTLY))?;
    let mut parts = thread.parts().filter(|(other, _)| other.line == line.line);
    let in_vector_unit = line.units.map_or_else(
        || parts.any(|(_, part)| part.work.sfpu_tiles > 0),
        |units| 2 * units.vector.0 > units.busiest().0,
    );
    let message = format!(
        "Line {} takes {:.0}% of the launch, in the vector unit. Halve its work: if its input \
         is a broadcast, apply the function before that. Else write it with a cheaper one, such as \
         `exp(x, approx=True)`, which is off by up to 4%.",
        line.line,
        percent(line.saving_cycles, case.facts.time)?
    );
    (in_vector_unit && line.count.is_none_or(|count| count > thread.nodes))
        .then_some((message, after))
}

pub(super) fn at_limit(case: &Case<'_>) -> Proposal {
    let fills_chip = 2 * case.nodes_a_chip() > case.facts.chip_nodes()?;
    let is_busy = case.units_need().unwrap_or_else(|| case.computing()) >= case.scaled(AT_LIMIT);
    let line = case.costliest_line().filter(|_| fills_chip && is_busy)?;
    let message = format!(
        "This is at the limit of the compute units for the arithmetic as written. Only less or \
         cheaper arithmetic will help: halve that of line {}.",
        line.line
    );
    Some((message, case.with_half_of(line)?))
}
