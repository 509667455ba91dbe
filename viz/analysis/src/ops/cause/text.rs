//! The causes in the report's text: a line of the answer, and the reasons of the slowest ops.

use std::fmt::{self, Formatter};

use foldhash::HashMap;
use itertools::Itertools;
use ttl_chip::Risc;

use super::{MainCauses, what_to_record};
use crate::kernels::counters;
use crate::ops::figures::microseconds;
use crate::ops::report::{Op, OpsReport};
use crate::text::{BOLD, DIM, PLAIN, paragraph};

pub(in crate::ops) fn write_answer(f: &mut Formatter<'_>, report: &OpsReport) -> fmt::Result {
    let Some(MainCauses { shares, inferred_percent: inferred }) = MainCauses::of(report) else {
        return Ok(());
    };
    let mut parts = shares.iter().filter_map(|it| Some(format!("{} {:.0}%", it.word, it.percent?)));
    let mut line = format!("{} of the device time", parts.join(", "));
    line.extend(inferred.map(|percent| format!("; the causes of {percent:.0}% are inferred")));
    paragraph(f, "Causes    ", &(line + "."), PLAIN)
}

pub(in crate::ops) fn write_reasons(
    f: &mut Formatter<'_>,
    report: &OpsReport,
    by_id: &HashMap<u64, &Op>,
) -> fmt::Result {
    let ops =
        Vec::from_iter(report.ranking.iter().take(report.view.top).map(|it| by_id[&it.alike.id]));
    let Some(width) = ops.iter().map(|op| op.id.to_string().len()).max() else { return Ok(()) };
    let title =
        "with each row's times in us; a RISC's includes its waits, and ideal is tt-metal's model";
    writeln!(f, "\n{BOLD}WHY{BOLD:#}, {title}")?;
    let indent = " ".repeat(width + 2);
    for op in &ops {
        let reason = match op.cause {
            Some(cause) => format!("{} ({}). {cause}", cause.kind.word(), cause.basis.word()),
            None => "unknown. The row does not tell.".to_owned(),
        };
        let line = format!("{}: {reason}", op.label(report.view.raw_op_codes));
        paragraph(f, &format!("{:>width$}  ", op.id), &line, PLAIN)?;
        let figures = figures(op);
        if !figures.is_empty() {
            paragraph(f, &indent, &figures, DIM)?;
        }
    }
    let hints = ops.iter().filter_map(|op| Some((what_to_record(op)?, op.id)));
    for (hint, ids) in hints.into_group_map().into_iter().sorted() {
        let line = format!("To learn more of ID {}: {hint}", crate::text::list(&ids, 5));
        paragraph(f, "", &line, PLAIN)?;
    }
    Ok(())
}

/// The row's measured columns, and tt-metal's model.
fn figures(op: &Op) -> String {
    let row = &*op.row;
    let listed = |figures: &[(&str, Option<f64>)], show: fn(f64) -> String| {
        figures.iter().filter_map(|(name, it)| Some(format!("{name} {}", show((*it)?)))).join(", ")
    };
    let us: fn(f64) -> String = |ns| microseconds(Some(ns / 1000.0));
    let share: fn(f64) -> String = |percent| format!("{percent:.1}%");
    let names = ["BRISC", "NCRISC", "TRISC0", "TRISC1", "TRISC2"];
    let riscs = Risc::ALL.map(|risc| (names[risc as usize], row.risc_ns[risc as usize]));
    let riscs = Vec::from_iter(riscs.into_iter().chain([("ERISC", row.ethernet_ns)]));
    let [least, most, mean] = row.node_ns.map(|ns| ns.filter(|_| row.cores > Some(1)));
    let [units, stalls] = counters::in_a_line(&row.counters);
    let npe = [
        ("DRAM", row.npe_dram_percent),
        ("NoC", row.npe_noc_percent),
        ("multicast", row.npe_multicast_percent),
        ("congestion", row.npe_congestion_percent),
    ];
    let [input, output] = [0, 1].map(|at| op.waits_us().map(|waits| 1000.0 * waits[at]));
    let parts = [
        ("", listed(&riscs, us)),
        ("", listed(&[("ideal", op.ideal_us().map(|us| 1000.0 * us))], us)),
        ("cores: ", listed(&[("least", least), ("mean", mean), ("most", most)], us)),
        ("compute waits for: ", listed(&[("input", input), ("output", output)], us)),
        ("busy: ", units),
        ("stalls: ", stalls),
        ("tt-npe: ", listed(&npe, share)),
    ];
    let known = parts.into_iter().filter(|(_, figures)| !figures.is_empty());
    known.map(|(label, figures)| format!("{label}{figures}")).join("; ")
}
