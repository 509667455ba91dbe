//! What a trace loses because its nodes are in each other's way.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{ChipError, Cycles};

use super::replay::Replay;

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Congestion {
    /// How much sooner the last transfer would end if each node had the NoC and DRAM to itself.
    pub congestion_cycles: Cycles,
    /// A transfer lasts from its issue to its end.
    pub mean_transfer_cycles: Option<Cycles>,
    pub mean_uncongested_transfer_cycles: Option<Cycles>,
}

/// When something ends in the crowd, and when it would alone.
#[derive(Clone, Copy, Default)]
struct Ends {
    crowded: Cycles,
    alone: Cycles,
}

impl Congestion {
    /// The recorded issue times already contain the waits at earlier barriers, so running each
    /// node alone is not enough: what a RISC would have saved at each barrier is added up.
    pub(super) fn of(replay: &Replay) -> Result<Self, ChipError> {
        let recording = &replay.recording;
        let mut batches = vec![Ends::default(); recording.batches.len()];
        let mut total = Ends::default();
        for ((issue, outcome), alone) in
            replay.issues.iter().zip(&replay.outcomes).zip(replay.completions_alone()?)
        {
            let ends = &mut batches[issue.batch as usize];
            (ends.crowded, ends.alone) =
                (ends.crowded.max(outcome.completed), ends.alone.max(alone));
            total.crowded += outcome.completed.saturating_sub(issue.time);
            total.alone += alone.saturating_sub(issue.time);
        }
        let mut order: Vec<_> = recording.batches.iter().zip(batches).collect();
        order.sort_by_key(|(batch, _)| (batch.thread, batch.waits_from));
        let mut uncongested = Cycles(0);
        for of_thread in order.chunk_by(|a, b| a.0.thread == b.0.thread) {
            let thread = &recording.threads[of_thread[0].0.thread as usize];
            let (mut saved, mut free_at) = (Cycles(0), Cycles(0));
            for (batch, ends) in of_thread {
                uncongested = uncongested.max(ends.alone.saturating_sub(saved));
                if batch.has_barrier {
                    let waits_from = thread.since_start(batch.waits_from).max(free_at);
                    // No more can be saved than the barrier really took.
                    let recorded = batch.ended_at.map(|time| thread.since_start(time));
                    free_at =
                        recorded.map_or(ends.crowded, |end| end.min(ends.crowded)).max(waits_from);
                    saved += free_at.saturating_sub(ends.alone.max(waits_from));
                }
            }
        }
        let mean = |total: Cycles| total.0.checked_div(replay.issues.len() as u64).map(Cycles);
        Ok(Self {
            congestion_cycles: replay.estimated_cycles().saturating_sub(uncongested),
            mean_transfer_cycles: mean(total.crowded),
            mean_uncongested_transfer_cycles: mean(total.alone),
        })
    }
}
