//! The tables of the text report.

use anstyle::Style;
use foldhash::HashMap;

use super::{Bound, Op, OpsReport, TimeFault};
use crate::ops::OpKind;
use crate::ops::figures::{microseconds, or_blank, share, time};
use crate::text::Align::{self, Left, Right, Wrap};
use crate::text::{self, BOLD, DIM, GREEN, PLAIN, RED, Table, YELLOW, thousands};

const ROOFLINE: [(&str, Align); 4] =
    [("CORES", Right), ("DRAM", Right), ("FLOPS", Right), ("BOUND", Left)];

fn roofline(op: &Op, with_budget: bool) -> [String; 4] {
    let cores = match op.cores.zip(op.available_cores).filter(|_| with_budget) {
        Some((cores, available)) => format!("{cores}/{available}"),
        None => or_blank(op.cores),
    };
    [cores, share(op.dram_percent), share(op.flops_percent), or_blank(op.bound.map(Bound::name))]
}

fn budgets_vary(report: &OpsReport) -> bool {
    let mut budgets = report.ops.iter().filter_map(|op| op.available_cores);
    budgets.next().is_some_and(|first| budgets.any(|budget| budget != first))
}

fn style(op: &Op, min_percentage: f64) -> Style {
    match op.bound {
        _ if op.kind == OpKind::Signpost => BOLD,
        _ if op.kind == OpKind::Host || op.time_fault.is_some() => RED,
        _ if op.kernel_percent.is_some_and(|share| share < min_percentage) => DIM,
        Some(Bound::Slow) => YELLOW,
        Some(_) => GREEN,
        None => PLAIN,
    }
}

/// The words of its advice. A long gap shows in its own column.
fn advice_words(op: &Op) -> String {
    let kinds = op.advice.iter().map(|advice| advice.kind);
    let own = kinds.filter(|kind| kind.is_about_the_device());
    Vec::from_iter(own.map(|kind| kind.words().0)).join(" ")
}

pub(super) fn ranking(report: &OpsReport, by_id: &HashMap<u64, &Op>) -> Table {
    let names = [("ID", Right), ("OP", Wrap), ("TIME", Right), ("ALIKE", Right), ("SHARE", Right)];
    let mut table = Table::new(names.into_iter().chain(ROOFLINE).chain([("ADVICE", Wrap)]));
    let with_budget = budgets_vary(report);
    for alike in report.ranking.iter().take(report.view.top) {
        let op = by_id[&alike.id];
        let cells = [
            op.id.to_string(),
            op.label(report.view.raw_op_codes),
            microseconds(op.device_time_us),
            or_blank((alike.count > 1).then(|| format!("x{}", alike.count))),
            share(alike.kernel_percent),
        ];
        let cells = cells.into_iter().chain(roofline(op, with_budget)).chain([advice_words(op)]);
        table.row(style(op, 0.0), cells);
    }
    table.without_blank_columns()
}

pub(super) fn advice(report: &OpsReport) -> Table {
    let columns = [("ADVICE", Left), ("SAVES", Right), ("SHARE", Right), ("OPS", Right)];
    let mut table = Table::new(columns.into_iter().chain([("WHAT TO DO", Wrap)]));
    for advice in &report.advice {
        let part = advice.percent_of(&report.totals);
        let cells = [
            advice.kind.words().0.to_owned(),
            advice.saving_us.map_or(text::UNKNOWN.to_owned(), time),
            share(part),
            thousands(advice.op_ids.len() as u64),
            format!("{} ID {}.", advice.message, text::list(&advice.op_ids, 3)),
        ];
        let is_minor = part.is_some_and(|part| part < report.view.min_percentage);
        table.row(if is_minor { DIM } else { PLAIN }, cells);
    }
    table.without_blank_columns()
}

pub(super) fn summary(report: &OpsReport) -> Table {
    let mut table = Table::new([
        ("CHIP", Right),
        ("OP", Wrap),
        ("KIND", Left),
        ("OPS", Right),
        ("TIME", Right),
        ("SHARE", Right),
        ("DRAM", Right),
        ("FLOPS", Right),
        ("FLOPS RANGE", Right),
    ]);
    for group in &report.summary {
        let (flops, category) = (group.flops_percent, group.category.name());
        let range = flops.filter(|flops| flops.deviation.is_some());
        let cells = [
            or_blank(group.device),
            group.label(report.view.raw_op_codes),
            or_blank((category != group.name).then_some(category)),
            thousands(group.count as u64),
            microseconds(group.device_time_us),
            share(group.percent),
            share(group.dram_percent),
            share(flops.map(|flops| flops.weighted_mean)),
            or_blank(range.map(|flops| format!("{:.1}-{:.1}%", flops.min, flops.max))),
        ];
        let is_minor = group.percent.is_some_and(|part| part < report.view.min_percentage);
        table.row(if is_minor { DIM } else { PLAIN }, cells);
    }
    table.without_blank_columns()
}

pub(super) fn ops(report: &OpsReport) -> Table {
    let view = &report.view;
    let free = if view.wide { Left } else { Wrap };
    let names = [("ID", Right), ("OP", free), ("CHIP", Right), ("SUB", Right)];
    let times = [("TIME", Right), ("SHARE", Right), ("GAP", Right)];
    let wide = [("TOTAL", Right), ("GB/S", Right), ("TFLOPS", Right), ("TYPES", Left)];
    let columns = names.into_iter().chain(times).chain(ROOFLINE).chain([("MATH", Left)]);
    let mut table = Table::new(columns.chain(wide).chain([("ADVICE", free)]));
    let mut ops = Vec::from_iter(&report.ops);
    if view.slowest_first {
        ops.sort_by_key(|op| op.rank.unwrap_or(usize::MAX));
    }
    let with_budget = view.wide || budgets_vary(report);
    for op in ops {
        let cells = [
            op.id.to_string(),
            op.label(view.raw_op_codes),
            or_blank(op.device.filter(|_| view.wide || report.totals.chips > 1)),
            or_blank(op.sub_device.as_ref()),
            match op.time_fault {
                Some(TimeFault::Implausible) => "implausible".to_owned(),
                _ if op.kind == OpKind::Signpost => String::new(),
                _ => microseconds(op.device_time_us),
            },
            share(op.kernel_percent),
            or_blank(op.gap_us.map(time)),
        ];
        let fidelity = or_blank(op.math_fidelity.as_ref().filter(|_| view.wide || op.multiplies()));
        let wide = view.wide.then(|| {
            let figure =
                |figure: Option<f64>| or_blank(figure.map(|figure| format!("{figure:.1}")));
            [share(op.total_percent), figure(op.dram_gb_per_s), figure(op.tflops), op.datatypes()]
        });
        let cells = cells.into_iter().chain(roofline(op, with_budget)).chain([fidelity]);
        let cells = cells.chain(wide.unwrap_or_default()).chain([advice_words(op)]);
        table.row(style(op, view.min_percentage), cells);
    }
    table.without_blank_columns()
}
