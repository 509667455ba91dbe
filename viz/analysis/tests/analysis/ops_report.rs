//! The command and the page show the same columns, groups and comparisons of ops.

use serde_json::{Value, json};
use tempfile::TempDir;
use ttl_analysis::Run;
use ttl_analysis::ops::diff::{Folding, OpsDiff};
use ttl_analysis::ops::explore::Filter;
use ttl_analysis::ops::report::{GroupBy, IdRange, OpsReport, Options};
use ttl_analysis::ops::{COLUMNS, OpRow};
use ttl_analysis::run::OpsScope;

/// Each op is its name, its time and the gap before it, in nanoseconds.
fn run(ops: &[(&str, &str, u32)]) -> (TempDir, Run) {
    let mut text = "OP CODE,DEVICE KERNEL DURATION [ns],OP TO OP LATENCY [ns]\n".to_owned();
    text.extend(ops.iter().map(|(name, time, gap)| format!("{name},{time},{gap}\n")));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ops_perf_results.csv"), text).unwrap();
    let run = Run::open(folder.path()).unwrap();
    (folder, run)
}

fn report(run: &Run) -> OpsReport {
    OpsReport::new(&run.ops().unwrap(), &Options::default())
}

fn words(text: impl ToString) -> String {
    let plain = anstream::adapter::strip_str(&text.to_string()).to_string();
    Vec::from_iter(plain.split_whitespace()).join(" ")
}

#[test]
fn a_column_is_in_the_text_the_csv_the_json_and_the_page_and_sorts_it() {
    let (_folder, run) = run(&[("A", "1000", 0), ("B", "4000", 2500), ("C", "5000", 700)]);
    let report = report(&run);
    assert!(words(&report).contains("ID OP TIME SHARE GAP"));
    assert!(words(&report).contains("3 B 4.0 40.0% 2.5 us"));
    assert_eq!(json!(report)["ops"][1]["gap_us"], 2.5);

    let mut file = Vec::new();
    report.write_csv_of(&report.ops, true, &mut file).unwrap();
    let mut reader = csv::Reader::from_reader(&file[..]);
    let gap = reader.headers().unwrap().iter().position(|title| title == "Op-to-Op Gap").unwrap();
    assert_eq!(&reader.records().nth(1).unwrap().unwrap()[gap], "2.5");

    let explorer = run.explore_ops(&OpsScope::default()).unwrap();
    let column = COLUMNS.iter().find(|column| column.name == "gap");
    let rows = explorer.listed(&Filter::default(), column, false).into_iter().map(OpRow::of);
    assert_eq!(Vec::from_iter(rows.map(|row| row.gap_us)), [Some(0.7), Some(2.5), None]);
}

#[test]
fn no_two_columns_share_a_name_or_a_title() {
    for (at, column) in COLUMNS.iter().enumerate() {
        let mut earlier = COLUMNS[..at].iter();
        assert!(!earlier.any(|other| other.name == column.name || other.title == column.title));
    }
}

#[test]
fn a_share_of_no_time_is_unknown() {
    let (_folder, run) = run(&[("A", "0", 0), ("B", "0", 0)]);
    let report = report(&run);
    let diff = OpsDiff::new(&report, &report);
    assert!(words(&report).contains("Gaps 0.0 us between ops. "));
    for text in [words(&report), words(&diff)] {
        assert!(!text.contains("0%") && !text.contains("NaN"), "{text}");
    }
    let explorer = run.explore_ops(&OpsScope::default()).unwrap();
    let charts = explorer.charts(&explorer.matching(&Filter::default()));
    let summary = run.ops_summary(&OpsScope::default()).unwrap();
    let mut left = vec![json!(report), json!(diff), json!(summary), json!(charts)];
    while let Some(value) = left.pop() {
        match value {
            Value::Array(items) => left.extend(items),
            Value::Object(fields) => {
                for (key, field) in fields {
                    assert!(!key.ends_with("percent") || field.is_null(), "{key} is {field}");
                    left.push(field);
                }
            }
            _ => {}
        }
    }
}

#[test]
fn the_chip_is_said_to_wait_only_if_every_time_is_known() {
    for (time, waits) in [("1000", true), ("", false), ("90000", false)] {
        let (_folder, run) = run(&[("A", "1000", 0), ("B", time, 50_000)]);
        let page = json!(run.explore_ops(&OpsScope::default()).unwrap().slowest());
        assert_eq!(words(report(&run)).contains("mostly waits for the host"), waits);
        assert_eq!(page["gap_verdict"].is_string(), waits);
    }
}

#[test]
fn each_group_of_the_page_has_the_commands_figures_and_a_filter_for_its_ops() {
    let (_folder, run) = run(&[("A", "1000", 0), ("B", "6000", 0), ("A", "3000", 0)]);
    let explorer = run.explore_ops(&OpsScope::default()).unwrap();
    for group_by in [GroupBy::Op, GroupBy::Memory, GroupBy::Alike] {
        let options = Options { group_by, ..Options::default() };
        let summary = OpsReport::new(&run.ops().unwrap(), &options).summary;
        let stacks = explorer.stack(&explorer.matching(&Filter::default()), group_by);
        for group in [&summary[1], &stacks[1].group] {
            assert_eq!((&*group.name, group.count, group.percent), ("A", 2, Some(40.0)));
        }
        let mut filter = Filter::default();
        stacks[1].only.iter().for_each(|term| filter.allow(term).unwrap());
        filter.like = stacks[1].like;
        assert_eq!(Vec::from_iter(explorer.matching(&filter).iter().map(|op| op.id)), [2, 4]);
    }
}

#[test]
fn a_comparison_keeps_what_was_added_within_its_range_or_anywhere_without_one() {
    let (_first, before) = run(&[("A", "1000", 0), ("B", "2000", 0), ("C", "4000", 0)]);
    let after =
        [("A", "1000", 0), ("X", "500", 0), ("B", "1000", 0), ("C", "4000", 0), ("Y", "250", 0)];
    let (_second, after) = run(&after);
    let differences = |id_range| {
        let scope =
            OpsScope { options: Options { id_range, ..Options::default() }, ..OpsScope::default() };
        let compared =
            before.compare_ops((&[&after], 0), &scope, &Filter::default(), Folding::None);
        Vec::from_iter(compared.unwrap().ops.iter().filter_map(|op| op.runs[1].time.difference_us))
    };
    assert_eq!(differences(None), [0.0, 0.5, -1.0, 0.0, 0.25]);
    assert_eq!(differences(Some(IdRange { first: 2, last: 3 })), [0.0, 0.5, -1.0]);
}
