//! The tools that hold one run against another.

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::Part;
use ttl_analysis::kernels::diff::{Change, DiffReport, Gate};
use ttl_analysis::listing::sorted;
use ttl_analysis::memory::MemoryDiff;
use ttl_analysis::ops::diff::OpsDiff;
use ttl_analysis::ops::report::Options;
use ttl_analysis::warning::{Warning, WarningKind};

use super::arguments::{Page, Pass, Scope};
use super::call::{Answer, Call, Source};
use super::cures;
use super::ops::{By, note_other_rows, refuse_unknown_signposts, scope};
use super::wording::{joined, operation, pick};

/// A comparison has several lists.
const USUAL_ROWS: u64 = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Pair {
    /// The earlier run, from load_report.
    handle_a: String,
    /// The later run.
    handle_b: String,
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
pub struct ByOpCode {
    #[serde(flatten)]
    pair: Pair,
    /// What to sum: device_time by default.
    #[schemars(extend("enum" = ["device_time", "op_to_op_gap", "total_percent"]))]
    by: Option<By>,
}

pub fn diff_reports(call: &mut Call<'_>, ByOpCode { pair, by }: ByOpCode) -> Answer {
    let (measure, name, unit) = by.unwrap_or_default().parts();
    ensure!(
        measure.adds_up(),
        "`by`: {name} cannot be summed; expected device_time, op_to_op_gap or total_percent"
    );
    let (before, after) = (call.snapshot(&pair.handle_a)?, call.snapshot(&pair.handle_b)?);
    call.need(Part::Ops, Source::Held)?;
    let options = pair.scope.options()?;
    let reports = before.run().like_ops(&after.run(), &options, [options.pass; 2])?;
    for (report, handle) in reports.iter().zip([&pair.handle_a, &pair.handle_b]) {
        refuse_unknown_signposts(&report.warnings).context(handle.clone())?;
    }
    call.warn(&OpsDiff::new(&reports[0], &reports[1]).warnings);
    note_other_rows(call, &reports.each_ref().map(|report| &report.selection));
    let changes = call.page("changes", measure.changes(&reports), pair.page);
    let changes = changes.iter().map(|change| {
        json!({
            "op_code": change.op_code,
            format!("{name}_before"): change.sums[0],
            format!("{name}_after"): change.sums[1],
            "delta": change.delta(),
            "count_before": change.counts[0],
            "count_after": change.counts[1],
        })
    });
    Ok(json!({
        "metric": name,
        "unit": unit,
        "before": pair.handle_a,
        "after": pair.handle_b,
        "origin": reports.each_ref().map(|report| report.origin),
        "complete": reports.each_ref().map(|report| report.totals.is_complete()),
        "scope": reports.each_ref().map(|report| scope(&report.selection, &report.passes)),
        "returned": changes.len(),
        "changes": Value::from_iter(changes),
        "delta_total": measure.delta(&reports),
    }))
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum What {
    Kernels,
    Ops,
    Memory,
}

#[derive(Deserialize, JsonSchema)]
pub struct Compare {
    #[serde(flatten)]
    pair: Pair,
    /// The default is kernels for two runs of `ttlc`, and else the first that both have of ops, kernels and memory.
    what: Option<What>,
    /// The gate, in percent, such as 5.
    fail_above: Option<f64>,
    /// As `pass`, for the earlier run alone.
    before_pass: Option<Pass>,
    /// As `pass`, for the later run alone.
    after_pass: Option<Pass>,
}

fn word(part: Part) -> &'static str {
    match part {
        Part::Ops => "ops",
        Part::Memory => "memory",
        _ => "kernels",
    }
}

pub fn compare_runs(call: &mut Call<'_>, asked: Compare) -> Answer {
    let Compare { pair, what, fail_above, before_pass, after_pass } = asked;
    ensure!(fail_above.is_none_or(|it| it >= 0.0), "`fail_above`: expected a percentage from 0 up");
    let (before, after) = (call.snapshot(&pair.handle_a)?, call.snapshot(&pair.handle_b)?);
    let (options, page) = (pair.scope.options()?, pair.page.usually(USUAL_ROWS));
    let passes = [before_pass, after_pass].map(|pass| pass.map(|pass| pass.0));
    let chooses_rows = options != Options::default() || passes != [None; 2];
    let common = before.parts_in_common(&after);
    let part = match what.or(chooses_rows.then_some(What::Ops)) {
        Some(What::Kernels) => Part::Logs,
        Some(What::Ops) => Part::Ops,
        Some(What::Memory) => Part::Memory,
        None => *common.first().with_context(|| {
            let [a, b] = [&before, &after].map(|run| Vec::from_iter(run.parts().map(word)));
            format!("nothing can be compared: the earlier run has {a:?}, and the later {b:?}")
        })?,
    };
    ensure!(
        part == Part::Ops || !chooses_rows,
        "passes, regions, signposts and `arch` apply only where `what` is ops"
    );
    call.need(part, Source::Held)?;
    if before.is_same_run(&after) {
        let message = "both handles are of one run; profile again, and then call load_report";
        call.warn([&Warning::new(WarningKind::EarlierRun, message)]);
    }
    let (before, after) = (before.run(), after.run());
    let (answer, gate) = match part {
        Part::Ops => ops(call, before.diff_ops(&after, &options, passes)?, fail_above, page)?,
        Part::Memory => memory(call, before.diff_memory(&after)?, fail_above, page),
        _ => kernels(call, before.diff_kernels(&after)?, fail_above, page),
    };
    for other in common.into_iter().filter(|&other| other != part && what.is_none()) {
        call.leave_out(format!("their {0}: pass `what` \"{0}\"", word(other)));
    }
    let gate = gate.map(|gate| {
        let failures = json!({"failures": call.page("failures of the gate", &gate.failures, page)});
        joined(pick(&gate, "fail_above_percent passed"), failures)
    });
    let (before, after) = (pair.handle_a, pair.handle_b);
    Ok(joined(answer, json!({"what": word(part), "before": before, "after": after, "gate": gate})))
}

type Compared = (Value, Option<Gate>);

fn size_of(change: &Change) -> f64 {
    (change.after.unwrap_or_default() - change.before.unwrap_or_default()).abs()
}

fn kernels(call: &mut Call<'_>, mut diff: DiffReport, gate: Option<f64>, page: Page) -> Compared {
    gate.into_iter().for_each(|percent| diff.apply_gate(percent));
    call.warn(&diff.warnings);
    let operations = sorted(&diff.operations, true, |it| Some(size_of(&it.total)));
    let fields =
        "name renamed_from shapes shapes_before grids launches before after change_percent";
    let operations = call.page("operations", operations, page).into_iter();
    let threads = diff.operations.iter().flat_map(|it| it.threads.iter().map(move |t| (it, t)));
    let lines = threads.flat_map(|(it, thread)| thread.lines.iter().map(move |l| (it, thread, l)));
    let lines = lines.filter(|(.., line)| size_of(&line.cycles) > 0.0);
    let lines = sorted(lines, true, |(.., line)| Some(size_of(&line.cycles)));
    let lines = call.page("lines", lines, page).into_iter().map(|(operation, thread, line)| {
        let whose = json!({"operation": operation.name, "risc": thread.thread});
        joined(joined(json!(line), pick(thread, "kernel complete")), whose)
    });
    let signposts = sorted(&diff.signposts, true, |it| Some(size_of(&it.cycles)));
    let answer = json!({
        "origin": [diff.before.origin, diff.after.origin],
        "unit": "cycles: of an operation's average launch, and of a line on the average node",
        "total": diff.total,
        "operations": Value::from_iter(operations.map(|operation| pick(operation, fields))),
        "lines": Value::from_iter(lines),
        "signposts": call.page("signposts", signposts, page),
    });
    (answer, diff.gate)
}

fn ops(
    call: &mut Call<'_>,
    mut diff: OpsDiff,
    gate: Option<f64>,
    page: Page,
) -> anyhow::Result<Compared> {
    refuse_unknown_signposts(&diff.warnings)?;
    gate.into_iter().for_each(|percent| diff.apply_gate(percent));
    call.warn(&diff.warnings);
    let sides = [&diff.before, &diff.after];
    note_other_rows(call, &sides.map(|side| &side.selection));
    let answer = json!({
        "origin": sides.map(|side| side.origin),
        "complete": sides.map(|side| side.totals.is_complete()),
        "scope": sides.map(|side| scope(&side.selection, &side.passes)),
        "device_time": diff.device_time,
        "gaps": diff.gaps,
        "elapsed": diff.elapsed,
        "op_codes": call.page("op_codes", &diff.op_codes, page),
        "changed_ops": call.page("changed_ops", &diff.notable, page),
        "other_parts": call.page("other_parts", &diff.parts, page),
    });
    Ok((answer, diff.gate))
}

fn memory(call: &mut Call<'_>, mut diff: MemoryDiff, gate: Option<f64>, page: Page) -> Compared {
    gate.into_iter().for_each(|percent| diff.apply_gate(percent));
    call.warn(&diff.warnings);
    let sides = [&diff.before, &diff.after];
    let changed = call.page("operations", &diff.operations, page).into_iter();
    let changed =
        changed.map(|it| joined(pick(it, "calls l1 dram l1_complete"), operation(&it.operation)));
    let failures = sides.map(|side| {
        let first = call.first("failures", &side.failures, 1, "ask memory_cures");
        Value::from_iter(first.iter().map(cures::failure))
    });
    let answer = json!({
        "origin": sides.map(|side| side.source.origin),
        "size_unit": super::memory::SIZE_UNIT,
        "l1_peaks": sides.map(|side| cures::peak(&side.peak_l1)),
        "dram_peaks": sides.map(|side| cures::peak(&side.peak_dram)),
        "failures": failures,
        "operations": Value::from_iter(changed),
        "note": "Pairs are before and after. A peak that is not `complete` is a lower bound.",
    });
    let peaks = "peak_l1 peak_dram peak_l1_small peak_trace paired_operations changed_operations";
    (joined(answer, pick(&diff, peaks)), diff.gate)
}
