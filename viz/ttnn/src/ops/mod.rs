//! The ops CSV (`ops_perf_results_*.csv`): a row for each op on each chip.
