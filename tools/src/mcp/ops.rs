//! The tools that ask about one run's ops.

use std::sync::Arc;

use anyhow::{Context, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::memory::Method;
use ttl_analysis::ops::explore::Explorer;
use ttl_analysis::ops::report::{Op, OpsReport, Options, Selection};
use ttl_analysis::ops::{Measure, Pass, ProgramCache};
use ttl_analysis::run::OpsScope;
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_analysis::{Part, Run};

use super::arguments::{Page, Scope, Whole};
use super::call::{Answer, Call, Source};
use super::op_fields::{Group, Included, MOST_DETAILED};
use super::wording::{self, joined, pick};

const MOST_ADVICE: usize = 5;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    #[default]
    DeviceTime,
    OpToOpGap,
    TotalPercent,
    Flops,
    Dram,
    Cores,
}

impl By {
    /// The figure, its name in an answer, and its unit.
    pub fn parts(self) -> (Measure, &'static str, &'static str) {
        match self {
            Self::DeviceTime => (Measure::DeviceTime, "device_time", "microseconds"),
            Self::OpToOpGap => (Measure::Gap, "op_to_op_gap", "microseconds"),
            Self::TotalPercent => (Measure::TotalPercent, "total_percent", "% of times and gaps"),
            Self::Flops => (Measure::Tflops, "flops", "TFLOP/s"),
            Self::Dram => (Measure::DramRate, "dram", "GB/s, a lower bound unless it was counted"),
            Self::Cores => (Measure::Cores, "cores", "cores"),
        }
    }
}

/// The commands warn of an unknown signpost and go on. An agent would take that for its answer.
pub fn refuse_unknown_signposts(warnings: &[Warning]) -> anyhow::Result<()> {
    match warnings.iter().find(|warning| warning.kind == WarningKind::UnknownSignpost) {
        Some(warning) => bail!("{}", warning.message.replace(" is ignored, since", ":")),
        None => Ok(()),
    }
}

fn explore(call: &mut Call<'_>, run: &Run, options: Options) -> anyhow::Result<Arc<Explorer>> {
    let explorer = run.explore_ops(&OpsScope { options, ..OpsScope::default() })?;
    explorer.report.check()?;
    refuse_unknown_signposts(&explorer.report.warnings)?;
    call.warn(&explorer.report.warnings);
    Ok(explorer)
}

fn whole_file() -> Options {
    Options { ignore_signposts: true, ..Options::default() }
}

/// Which rows the figures are of.
pub fn scope(selection: &Selection, passes: &[Pass]) -> Value {
    let pass = passes.iter().find(|pass| Some(pass.index) == selection.pass);
    let mut scope = json!({
        "pass": selection.pass,
        "pass_kind": pass.map(|pass| pass.kind),
        "passes_in_file": passes.len(),
        "region": selection.region,
        "after_signpost": selection.after.as_ref().map(|signpost| &signpost.name),
        "before_signpost": selection.before.as_ref().map(|signpost| &signpost.name),
        "rows": selection.rows,
        "rows_in_file": selection.rows_in_file,
    });
    scope.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
    scope
}

pub fn note_other_rows(call: &mut Call<'_>, selections: &[&Selection]) {
    if selections.iter().any(|selection| selection.rows < selection.rows_in_file) {
        call.leave_out("the rows outside `scope`: `ignore_signposts` true takes the whole file");
    }
}

fn about(call: &mut Call<'_>, report: &OpsReport) -> Value {
    note_other_rows(call, &[&report.selection]);
    json!({
        "origin": report.origin,
        "scope": scope(&report.selection, &report.passes),
        "complete": report.totals.is_complete(),
    })
}

/// Whether ops and the memory report's operations are matched, and how surely.
pub fn link(call: &mut Call<'_>, run: &Run) -> Value {
    if !(run.has(Part::Memory) && run.has(Part::Ops)) {
        return json!({"status": "unavailable"});
    }
    let link = match run.attempted_link() {
        Ok(link) => link,
        Err(error) => return json!({"status": "unavailable", "reason": error.to_string()}),
    };
    let coverage = &link.coverage;
    if link.is_doubtful() {
        let message = format!(
            "the ops CSV and the memory report seem to be of different runs, and are not linked: \
             only {} of {} rows match",
            coverage.linked_rows, coverage.device_rows
        );
        call.warn([&Warning::new(WarningKind::DoubtfulLink, message)]);
        return json!({"status": "unlinked"});
    }
    call.warn(&link.unlike_sizes);
    let matched_on = match coverage.method {
        Method::CallCount => "call count",
        Method::Order => "the order of names (inferred)",
    };
    json!({"status": "linked", "matched_on": matched_on, "matched_rows": coverage.linked_rows})
}

#[derive(Deserialize, JsonSchema)]
pub struct TopOps {
    /// From load_report.
    handle: String,
    /// What to rank by: device_time by default. op_to_op_gap is the idle time before an op.
    by: Option<By>,
    /// Groups of fields to add to each row. There are then 25 rows at most.
    include: Option<Vec<Group>>,
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    page: Page,
}

pub fn top_ops(call: &mut Call<'_>, asked: TopOps) -> Answer {
    let run = call.run(&asked.handle, Part::Ops, Source::Held)?;
    let report = &explore(call, &run, asked.scope.options()?)?.report;
    let (measure, name, unit) = asked.by.unwrap_or_default().parts();
    let groups = asked.include.unwrap_or_default();
    let page = if groups.is_empty() { asked.page } else { asked.page.at_most(MOST_DETAILED) };
    let included = Included::new(&groups, &report.ops);
    let ranked = call.page("ops", measure.rank(report), page);
    let row = |op: &&Op| joined(json!({name: measure.of(op)}), included.row(op));
    let mut answer = json!({
        "metric": name,
        "unit": unit,
        "device_time_unit": "microseconds",
        "op_count": report.totals.device_ops + report.totals.host_ops,
        "returned": ranked.len(),
        "ops": Value::from_iter(ranked.iter().map(row)),
        "operation_link": link(call, &run),
    });
    if measure.adds_up() {
        answer[format!("{name}_total")] = json!(measure.total(report));
    }
    if !groups.is_empty() {
        answer["empty_in_report"] = json!(included.empty);
    }
    Ok(joined(answer, about(call, report)))
}

#[derive(Deserialize, JsonSchema)]
pub struct OfRun {
    /// From load_report.
    pub handle: String,
    #[serde(flatten)]
    pub page: Page,
}

pub fn program_cache(call: &mut Call<'_>, asked: OfRun) -> Answer {
    let run = call.run(&asked.handle, Part::Ops, Source::Held)?;
    let report = &explore(call, &run, whole_file())?.report;
    let ProgramCache { total, op_codes } = ProgramCache::new(report);
    let rows = call.page("op_codes", &op_codes, asked.page);
    let rows = rows.iter().map(|(code, counts)| joined(json!({"op_code": code}), json!(counts)));
    let mut answer = json!({
        "origin": report.origin,
        "repeat_hit_percent": total.hit_percent(),
        "op_code_count": op_codes.len(),
        "returned": rows.len(),
        "op_codes": Value::from_iter(rows),
        "recompiled": call.page("recompiled", &report.recompiled, asked.page),
    });
    if total.calls == 0 {
        answer["caveat"] = "No row has a program hash, so nothing could be counted.".into();
    } else if total.repeat_unrecorded > 0 {
        answer["caveat"] = "An unrecorded repeat is neither hit nor miss: its cell is blank, it \
                            is a replay, or the file says False throughout though the host was \
                            too quick to have built anything."
            .into();
    }
    Ok(joined(answer, json!(total)))
}

#[derive(Deserialize, JsonSchema)]
pub struct Overview {
    /// From load_report.
    handle: String,
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    page: Page,
}

pub fn passes_and_regions(call: &mut Call<'_>, asked: Overview) -> Answer {
    let run = call.run(&asked.handle, Part::Ops, Source::Held)?;
    let (report, page) = (&explore(call, &run, asked.scope.options()?)?.report, asked.page);
    let passes = call.page("passes", &report.passes, page).into_iter();
    let regions = call.page("regions", &report.regions, page).into_iter();
    let mut seen = std::collections::HashSet::new();
    let signposts = report.selection.signposts.iter().map(|signpost| &signpost.name);
    let how = "op_cause gives each op's own";
    let advice = call.first("advice", &report.advice, MOST_ADVICE, how).iter().map(|advice| {
        json!({
            "message": advice.message,
            "saving_us_at_best": advice.saving_us,
            "op_count": advice.op_ids.len(),
            "first_op_ids": &advice.op_ids[..advice.op_ids.len().min(3)],
        })
    });
    let pass_fields = "index kind device_time_us gap_us device_ops complete selected";
    let region_fields = "name path count device_ops device_time_us percent complete selected";
    let totals = "device_ops timed_ops host_ops chips device_time_us gap_us compile_gap_us \
                  host_time_us elapsed_us";
    let answer = json!({
        "advice": Value::from_iter(advice),
        "totals": pick(&report.totals, totals),
        "gap_verdict": report.totals.gap_verdict(),
        "passes": Value::from_iter(passes.map(|pass| pick(pass, pass_fields))),
        "outside_passes_us": report.outside_passes_us,
        "regions": Value::from_iter(regions.map(|region| pick(region, region_fields))),
        "outside_regions_us": report.outside_regions_us,
        "signposts": call.page("signposts", signposts.filter(|name| seen.insert(*name)), page),
        "causes": call.page("causes", &report.causes, page),
    });
    Ok(joined(answer, about(call, report)))
}

#[derive(Deserialize, JsonSchema)]
pub struct OpCause {
    /// From load_report.
    handle: String,
    /// An op's `id` from top_ops, not an `operation_id`. The default is the slowest op.
    id: Option<Whole>,
    /// Groups of fields to add.
    include: Option<Vec<Group>>,
    /// The card whose peaks count, such as "n150" or "p150", if a warning says it was assumed.
    arch: Option<String>,
}

pub fn op_cause(call: &mut Call<'_>, asked: OpCause) -> Answer {
    let run = call.run(&asked.handle, Part::Ops, Source::Held)?;
    let arch = asked.arch.map(|name| name.parse::<ttl_chip::Product>()).transpose()?;
    let usual = OpsScope { options: Options { arch, ..Options::default() }, ..OpsScope::default() };
    let typical = run.explore_ops(&usual)?;
    let slowest = || typical.report.slowest().map(|op| op.id).context("no op has a device time");
    let id = asked.id.map_or_else(slowest, |id| Ok(id.0))?;
    let detail = json!(run.op_detail(&usual, id)?);
    let options = if typical.find(id).is_some() { Options::default() } else { whole_file() };
    let explorer = explore(call, &run, Options { arch, ..options })?;
    let (op, report) = (explorer.find(id).context("that row is no op")?, &explorer.report);
    let groups = [vec![Group::Utilisation], asked.include.unwrap_or_default()].concat();
    let advice = op.advice.iter().map(
        |advice| json!({"message": advice.kind.words().1, "saving_us_at_best": advice.saving_us}),
    );
    let memory = op.operation.as_ref().map(|_| run.memory()).transpose()?;
    let operation = op.operation.as_ref().zip(memory.as_ref());
    let operation = operation.and_then(|(its, memory)| memory.operation(its.id));
    let mut tensors = |side: &str| {
        let all = detail[side].as_array().map_or(&[][..], Vec::as_slice);
        json!(call.first(side, all, 6, "`ttl-trace ops --json` has them"))
    };
    let answer = json!({
        "inputs": tensors("inputs"),
        "outputs": tensors("outputs"),
        "origin": report.origin,
        "scope": scope(&report.selection, &report.passes),
        "op": Included::new(&groups, std::slice::from_ref(op)).row(op),
        "device_time_unit": "microseconds",
        "alike": op.alike,
        "cause": op.cause,
        "to_record": detail["to_record"],
        "advice": Value::from_iter(advice),
        "operation": operation.map(|its| wording::operation(&its.reference())),
        "operation_link": link(call, &run),
    });
    Ok(answer)
}
