//! How long a launch would have taken without its probes.

use ttl_chip::Cycles;

use super::collect::ThreadTotals;
use super::nodes::NodeLoads;

pub(super) fn duration(loads: &NodeLoads, _threads: &[ThreadTotals]) -> Option<Cycles> {
    let busiest = loads.slowest().iter().max_by_key(|load| load.busy())?;
    Some(loads.duration().saturating_sub(busiest.probe_total))
}
