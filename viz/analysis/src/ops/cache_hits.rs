//! Whether to believe PROGRAM CACHE HIT. Some tt-metal builds write `False` in every row.

use foldhash::HashSet;

use super::Row;

/// Each launch's position, in the host's order, and whether its chip had run its program before.
/// A replay repeats the cells of its capture and builds nothing, so it is left out.
pub(super) fn launches(rows: &[Row]) -> Vec<(usize, bool)> {
    let is_launch = |&at: &usize| rows[at].replay.is_none() && rows[at].program_hash.is_some();
    let mut order = Vec::from_iter((0..rows.len()).filter(is_launch));
    order.sort_by_key(|&at| rows[at].host_start_ns);
    let mut seen = HashSet::default();
    let is_repeat = |at: usize| !seen.insert((rows[at].device, rows[at].program_hash.as_deref()));
    order.iter().copied().zip(order.iter().copied().map(is_repeat)).collect()
}

/// Makes the repeats' misses unknown if nothing ever hit, though most repeats took the host less
/// than half of its quickest build. With the cache really off, each takes about as long as that.
pub(super) fn forget_false_misses(rows: &mut [Row]) {
    let says = |hit| rows.iter().any(|row| row.cache_hit == Some(hit));
    if says(true) || !says(false) {
        return;
    }
    let launches = launches(rows);
    // A mesh's rows of one launch come all at once, so only one chip's are timed.
    let chip = launches.first().map(|&(at, _)| rows[at].device);
    let timed = launches.iter().filter(|&&(at, _)| Some(rows[at].device) == chip);
    let (mut builds, mut repeats) = (Vec::new(), Vec::new());
    for (&(before, _), &(at, is_repeat)) in timed.clone().zip(timed.skip(1)) {
        let step =
            rows[at].host_start_ns.zip(rows[before].host_start_ns).map(|(at, from)| at - from);
        if is_repeat { &mut repeats } else { &mut builds }.extend(step);
    }
    let Some(quickest_build) = builds.into_iter().min() else { return };
    if 2 * repeats.iter().filter(|&&step| step < quickest_build / 2).count() > repeats.len() {
        for (at, _) in launches.into_iter().filter(|&(_, is_repeat)| is_repeat) {
            rows[at].cache_hit = None;
        }
    }
}
