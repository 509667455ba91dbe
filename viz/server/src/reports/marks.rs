//! The names by which a report's files are known without reading them.

use std::path::Path;

use ttl_analysis::input::plain_name;

use super::Kind;

/// How a name begins and ends, less any `.gz` or `.zst`.
pub(crate) const MARKS: [(&str, &str, Kind); 7] = [
    ("db", ".sqlite", Kind::Memory),
    ("ops_perf_results", ".csv", Kind::Ops),
    ("profile_log_device", ".csv", Kind::Logs),
    ("launches", ".jsonl", Kind::Logs),
    ("noc_trace", ".json", Kind::Noc),
    ("", ".npeviz", Kind::Noc),
    ("cluster_descriptor", ".yaml", Kind::Cluster),
];

pub(crate) fn kind_by_name(file: &Path) -> Option<Kind> {
    let name = plain_name(file);
    let fits =
        |(start, end, _): &(&str, &str, Kind)| name.starts_with(start) && name.ends_with(end);
    MARKS.into_iter().find(fits).map(|(.., kind)| kind)
}
