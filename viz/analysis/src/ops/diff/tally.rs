//! How many ops came, went or changed, in the words of both the text and the page.

use serde::Serialize;
use ts_rs::TS;

use super::{ComparedOps, NOTABLE_PERCENT};
use crate::text::thousands;

#[derive(Debug, Serialize, TS)]
pub struct Tally {
    pub changed: String,
    /// `None` if chance explains none of them.
    pub by_chance: Option<String>,
}

impl Tally {
    pub fn of(ops: &[&ComparedOps]) -> Self {
        let moved = ops.iter().filter(|op| op.runs.iter().any(|run| run.time.is_notable())).count();
        let listed = ops.iter().filter(|op| op.is_notable()).count();
        let [all, count, by_chance] =
            [ops.len(), moved, moved - listed].map(|count| thousands(count as u64));
        Self {
            changed: format!(
                "{count} of {all} came, went or changed by {NOTABLE_PERCENT}% or more"
            ),
            by_chance: (moved > listed)
                .then(|| format!("Within their usual scatter, and not listed: {by_chance}.")),
        }
    }
}
