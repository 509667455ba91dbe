//! Tells a change from the scatter among the launches of one op.

use foldhash::HashMap;

use super::NOTABLE_PERCENT;
use super::compare::Line;
use crate::ops::report::Likeness;

/// Launches that differ by more than this share of their time are not really alike.
const MOST_SCATTER: f64 = 0.15;

struct Times {
    least_before: f64,
    most_before: f64,
    sums: [f64; 2],
}

pub(super) struct Scatter<'a>(HashMap<Likeness<'a>, Times>);

/// The times of a pair that is alike on both sides.
fn times<'a>(pair: &Line<'a>) -> Option<(Likeness<'a>, f64, f64)> {
    let (old, new) = pair[0].zip(pair[1]).filter(|(old, new)| old.likeness() == new.likeness())?;
    Some((old.likeness(), old.device_time_us?, new.device_time_us?))
}

impl<'a> Scatter<'a> {
    pub fn of(pairs: &[Line<'a>]) -> Self {
        let mut alike = HashMap::default();
        for (likeness, before, after) in pairs.iter().filter_map(times) {
            let first = Times { least_before: before, most_before: before, sums: [0.0; 2] };
            let all = alike.entry(likeness).or_insert(first);
            all.least_before = all.least_before.min(before);
            all.most_before = all.most_before.max(before);
            all.sums = [all.sums[0] + before, all.sums[1] + after];
        }
        Self(alike)
    }

    pub fn explains(&self, pair: &Line<'a>) -> bool {
        times(pair).is_some_and(|(likeness, before, after)| {
            let Times { least_before, most_before, sums: [old, new] } = self.0[&likeness];
            (after - before).abs() < (most_before - least_before).min(MOST_SCATTER * before)
                && 100.0 * (new - old).abs() < NOTABLE_PERCENT * old
        })
    }
}
