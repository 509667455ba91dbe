//! What runs are called, by links and by people.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

/// These say nothing about a run.
const USUAL: [&str; 9] = [
    ".logs",
    "db.sqlite",
    "generated",
    "graph_capture.json",
    "profile_log_device.csv",
    "profiler",
    "reports",
    "ttnn",
    "tuning.json",
];
const MOST_PARTS: usize = 4;

/// FNV-1a, which unlike the standard library's hash is the same in every release.
pub fn id_of(path: &Path) -> String {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = path.as_os_str().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xffff_ffff_ffff)
}

/// The last part of the path that is not the same for every run.
pub fn name_of(path: &Path) -> String {
    run_names(path, false).swap_remove(0)
}

/// Such as `2026_01_02_03_04_05`.
pub(super) fn date_in(name: &str) -> Option<&str> {
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d{4}(_\d\d){5}").expect("the pattern is valid"));
    DATE.find(name).map(|date| date.as_str())
}

/// Ever longer names for a run, to be tried until one is its alone. Never empty.
pub fn run_names(path: &Path, among_others: bool) -> Vec<String> {
    let all = Vec::from_iter(path.iter().rev().map(|part| part.to_string_lossy()));
    let is_telling = |part: &&str| !USUAL.contains(part) && *part != "/";
    let mut parts = Vec::from_iter(all.iter().map(|part| &**part).filter(is_telling));
    if parts.is_empty() || (among_others && path.ends_with(".logs")) {
        parts.insert(0, if path.ends_with(".logs") { "latest logs" } else { "report" });
    }
    // tt-metal writes `reports/<name>/<date>`, and a plain name says nothing without its folder.
    let is_dated = parts[0].chars().all(|c| c.is_ascii_digit() || c == '_')
        && all.get(2).is_some_and(|above| above == "reports");
    let shortest = 1 + usize::from(is_dated || parts[0] == "ops_perf_results.csv");
    let name = |length| Vec::from_iter(parts[..length].iter().rev().copied()).join("/");
    (shortest.min(parts.len())..=parts.len().min(MOST_PARTS)).map(name).collect()
}

/// For each list of names, the first that no other list has, or else a numbered one.
pub fn distinct_names(wishes: &[Vec<String>]) -> Vec<String> {
    let mut wanted = HashMap::<&str, usize>::new();
    wishes.iter().flatten().for_each(|name| *wanted.entry(name).or_default() += 1);
    let mut taken = HashSet::new();
    let choose = |names: &Vec<String>| {
        let name = names.iter().find(|name| wanted[name.as_str()] == 1).unwrap_or(&names[0]);
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        let free = numbered.filter(|name| !wanted.contains_key(name.as_str()));
        let mut choices = std::iter::once(name.clone()).chain(free);
        choices.find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    wishes.iter().map(choose).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_much_of_the_path_as_tells_a_run_from_the_others() {
        let cases = [
            ("/m/generated/ttnn/reports/bert_dec25_1200", "bert_dec25_1200"),
            ("/m/generated/profiler/reports/bert/2026_01_02_03_04_05", "bert/2026_01_02_03_04_05"),
            ("/m/generated/profiler/reports/2026_01_02_03_04_06", "2026_01_02_03_04_06"),
            ("/m/generated/profiler/.logs", "latest logs"),
            ("/m/before/run", "before/run"),
            ("/m/after/run/db.sqlite", "after/run"),
            ("/m/sweep/ops_perf_results.csv", "sweep/ops_perf_results.csv"),
            ("/twin/ttnn", "twin"),
            ("/twin/profiler", "twin (2)"),
            ("/generated", "report"),
        ];
        let wishes = cases.map(|(path, _)| run_names(path.as_ref(), true));
        assert_eq!(distinct_names(&wishes), cases.map(|(_, name)| name));
        assert_eq!(name_of("/home/model/generated/profiler/.logs".as_ref()), "model");
    }
}
