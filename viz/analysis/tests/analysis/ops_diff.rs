//! Two runs are paired op by op, however long and however unlike they are.

use fastrand::Rng;
use ttl_analysis::ops::diff::OpsDiff;
use ttl_analysis::ops::report::{OpsReport, Options};
use ttl_analysis::ops::{OpsTable, Row};

fn report(names: &[String]) -> OpsReport {
    let row = |(name, id): (&String, u64)| Row {
        id,
        op_code: name.as_str().into(),
        kernel_ns: Some(1000.0),
        ..Row::default()
    };
    let rows = Vec::from_iter(names.iter().zip(2..).map(row));
    OpsReport::new(&OpsTable { rows: rows.into(), ..OpsTable::default() }, &Options::default())
}

fn random_ops(seed: u64, count: usize) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| format!("Op{}", random.u8(..200))).collect()
}

fn pairs(before: &[String], after: &[String]) -> Vec<(u64, u64)> {
    let diff = OpsDiff::new(&report(before), &report(after));
    let mut pairs = Vec::from_iter(diff.ops.iter().filter_map(|op| op.id_before.zip(op.id_after)));
    assert_eq!(diff.ops.len() + pairs.len(), before.len() + after.len());
    pairs.sort_unstable();
    pairs
}

#[test]
fn a_long_run_with_added_ops_keeps_all_its_pairs() {
    let layers = Vec::from_iter(random_ops(1, 40).into_iter().cycle().take(20_000));
    let with_extra = |layer: &[String]| [layer, &["Added".to_owned()]].concat();
    let changed = Vec::from_iter(layers.chunks(40).flat_map(with_extra));
    let expected = Vec::from_iter((0..20_000).map(|at| (2 + at, 2 + at + at / 40)));
    assert_eq!(pairs(&layers, &changed), expected);
}

#[test]
fn unlike_runs_pair_only_like_ops_in_order_and_the_same_way_each_time() {
    let (before, after) = (random_ops(1, 6000), random_ops(2, 6000));
    let found = pairs(&before, &after);
    assert!(found.len() > 100 && found.is_sorted_by(|a, b| a.1 < b.1));
    assert!(found.iter().all(|&(old, new)| before[old as usize - 2] == after[new as usize - 2]));
    assert_eq!(found, pairs(&before, &after));
}
