//! Seeded property tests of whole reports: no cell, config or graph causes a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::report_survival::{
    damaged_database_survives, graph_capture_survives, memory_report_survives, ops_report_survives,
};

const OPS: &str = include_str!("../fixtures/ops_perf_results.csv");
const GRAPH: &str = include_str!("../fixtures/captured_graph.json");
const CAPTURE: &str = include_str!("../fixtures/graph_capture.json");
const CALLS: &str = include_str!("../fixtures/graph_capture.python_io.json");
const CONFIGS: &str = include_str!("../fixtures/memory_configs.txt");

/// Where arithmetic, memory or a reader of numbers gives out.
#[rustfmt::skip]
const ODD_NUMBERS: &[&str] = &[
    "0", "1", "-1", "255", "65535", "4294967295", "1099511627775", "9007199254740992",
    "9223372036854775807", "-9223372036854775808", "18446744073709551615", "1e308", "1e-320",
    "0.5", "null",
];

fn changes() -> impl Strategy<Value = Vec<(Index, &'static str)>> {
    prop::collection::vec((any::<Index>(), select(ODD_NUMBERS)), 1..12)
}

/// `text` with some of its numbers replaced.
fn changed(text: &str, changes: &[(Index, &str)]) -> String {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let mut runs = Vec::from_iter(runs.map(|run| str::from_utf8(run).unwrap()));
    // The digits in `L1` and `INPUT_0` are parts of names.
    let is_number = |&at: &usize| {
        runs[at - 1].ends_with([' ', ',', ':', '=', '[', '{', '(', '"', '\'', ';', '-'])
    };
    let numbers = Vec::from_iter((1..runs.len()).filter(is_number));
    for (which, number) in changes {
        runs[*which.get(&numbers)] = number;
    }
    runs.concat()
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::with_cases(400)
    })]

    #[test]
    fn an_ops_csv_with_odd_numbers(changes in changes()) {
        ops_report_survives(tempfile::tempdir()?.path(), changed(OPS, &changes).as_bytes());
    }

    #[test]
    fn an_ops_csv_with_any_bytes_in_it(at: Index, length in 0..40_usize, junk: Vec<u8>) {
        let (mut text, start) = (OPS.as_bytes().to_vec(), at.index(OPS.len()));
        text.splice(start..OPS.len().min(start + length), junk);
        ops_report_survives(tempfile::tempdir()?.path(), &text);
    }

    #[test]
    fn a_graph_capture_with_odd_numbers(in_capture in changes(), in_calls in changes()) {
        let few = &in_capture[..in_capture.len().min(3)];
        let (capture, calls) = (changed(CAPTURE, few), changed(CALLS, &in_calls[..1]));
        graph_capture_survives(tempfile::tempdir()?.path(), capture.as_bytes(), calls.as_bytes());
    }

    #[test]
    fn a_database_with_bytes_overwritten(damage in prop::collection::vec(any::<u8>(), 3..12)) {
        damaged_database_survives(tempfile::tempdir()?.path(), &damage);
    }

    #[test]
    fn a_memory_report_with_odd_numbers(
        config in select(Vec::from_iter(CONFIGS.lines())), in_config in changes(), in_graph in changes(),
    ) {
        let (config, graph) = (changed(config, &in_config[..1]), changed(GRAPH, &in_graph));
        memory_report_survives(tempfile::tempdir()?.path(), &config, &graph);
    }
}
