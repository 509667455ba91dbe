//! Advice on copies of row-major tensors whose bytes a RISC has to move by itself.

use ttl_formats::site_map::SiteKind;

use super::{Case, Proposal};
use crate::kernels::lines::{Line, Thread};
use crate::text::percent;

/// About the most that it takes to find a row and start its transfer.
const ISSUE_CYCLES: u64 = 80;

pub(super) fn unaligned_rows(case: &Case<'_>) -> Proposal {
    let (facts, thread) = (case.facts, case.limiting);
    // The compiler adds a stage only where it cannot prove that the rows are aligned.
    let mut buffers = facts.map?.buffers.iter();
    buffers.find(|buffer| buffer.added_by_compiler && buffer.name.ends_with("_stage"))?;
    let shifting = |line: &Line| {
        let mut copied = line.moved.iter().filter_map(|moved| facts.tensors.get(moved.tensor));
        let work = || line.parts.iter().filter(|part| part.kind == SiteKind::Work);
        let issuing = work().map(|part| part.work.transfers.saturating_mul(ISSUE_CYCLES)).sum();
        let all: u64 = work().map(|part| part.cycles.0).sum();
        if copied.any(|tensor| !tensor.is_tiled) { all.saturating_sub(issuing) } else { 0 }
    };
    let in_all = |thread: &Thread| thread.lines.iter().map(shifting).sum::<u64>();
    let line = thread.lines.iter().max_by_key(|line| shifting(line))?;
    let message = format!(
        "Align the rows: `{}` spends {:.0}% of its busy time on shifting bytes, which the NoC \
         cannot do, most at line {}. Let each slice begin at a multiple of {} bytes in its row, \
         and make a block's rows a multiple of that long.",
        thread.kernel,
        percent(ttl_chip::Cycles(in_all(thread)), thread.noc_wait? + thread.work)?,
        line.line,
        facts.floor_plan()?.dram_alignment.0,
    );
    let saving = facts.on_slowest(thread, in_all(thread) as f64);
    Some((message, facts.time.saturating_sub(saving).max(case.moving()).max(case.computing())))
}
