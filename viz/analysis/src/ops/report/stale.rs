//! Finds the rows that show another launch's tensor sizes.
//!
//! tt-metal describes an op once for each program hash, and copies that description to every later
//! launch. The hash of an elementwise op or a softmax leaves sizes out, so only the time gives a
//! copy away.

use foldhash::{HashMap, HashSet};

use crate::ops::Row;

/// Launches of one elementwise op on the same sizes stay well within this factor and margin.
const FACTOR: f64 = 1.3;
const MARGIN_NS: f64 = 2000.0;

/// The ids of the rows whose time is far from that of the first row with their description.
pub(super) fn stale_sizes(rows: &[Row]) -> HashSet<u64> {
    let mut first_times = HashMap::default();
    let is_stale = |row: &&Row| {
        let hides_sizes =
            ["Binary", "Unary", "Softmax"].iter().any(|name| row.op_code.starts_with(name));
        let names_a_program = row.program_hash.is_some() || row.compute_kernels.is_some();
        let Some(time) = row.kernel_ns.filter(|_| hides_sizes && names_a_program && !row.modelled)
        else {
            return false;
        };
        let key =
            (row.device, row.program_hash.clone(), row.attributes.clone(), row.inputs.clone());
        let first: f64 = *first_times.entry(key).or_insert(time);
        time.max(first) > FACTOR * time.min(first) + MARGIN_NS
    };
    rows.iter().filter(is_stale).map(|row| row.id).collect()
}
