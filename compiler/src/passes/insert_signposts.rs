//! Puts a probe around each site of a kernel in EmitC.
//!
//! This is the last pass, so nothing can empty or move a site afterwards, and it serves any
//! compiler's EmitC. Sites without probes are still tagged, to map the C++ back to the source.

use std::collections::HashSet;

use ttl_formats::site_map::{Mode, ProbeKind, SiteKind};

use crate::cpp::Tag;
use crate::diagnostic::Result;
use crate::mlir::{Builder, Op, OpName, Val};
use crate::sites::{OpRun, Sites};
use crate::source::Source;

pub const NAME: &str = "insert-signposts";

/// The name of the empty zones that show what a zone costs.
const PROBE_COST_ZONE: &str = "ttl-probe-cost";
pub const PROBE_COST_ZONES: u64 = 3;

pub struct Probes {
    pub mode: Mode,
    pub kind: Option<ProbeKind>,
    /// This says whether the marker buffer has room to measure the cost of zones.
    pub calibrates: bool,
    /// This statement starts the counters, if there are any.
    pub counters_start: String,
}

pub fn run(function: Op, sites: &Sites, probes: &Probes, source: &Source<'_>) -> Result<()> {
    for &(header, line) in &sites.control {
        Builder::before(header).verbatim(&Tag::Control(line).on(""));
    }
    let mut scopes = Vec::new();
    let mut previous: Option<&OpRun> = None;
    for (index, run) in sites.runs.iter().enumerate() {
        let is_signpost = run.site.kind == SiteKind::Signpost;
        let kind = probes.kind.filter(|_| run.site.is_probed(probes.mode));
        let (opening, closing) = match kind {
            Some(ProbeKind::Zones | ProbeKind::Exact) => {
                (format!("DeviceZoneScopedN(\"{}\");", run.site.zone), "}".to_owned())
            }
            Some(ProbeKind::Counters) if is_signpost => (
                format!("ttl::counters::open({index});"),
                format!("ttl::counters::close({index});"),
            ),
            // The clock read that ended the last site starts this one.
            Some(ProbeKind::Counters) => {
                let opening = if run.follows_site { "" } else { "ttl::counters::start();" };
                (opening.to_owned(), format!("ttl::counters::charge({index});"))
            }
            None => Default::default(),
        };
        let (before, after) = (Builder::before(run.first), Builder::after(run.last));
        if previous.is_none_or(|previous| previous.site.line != run.site.line) {
            // A backslash at the end would continue the comment.
            let text = source.line_text(run.site.line).trim_end_matches(['\\', ' ']);
            before.verbatim(&format!(
                "// {}: {}",
                run.site.line,
                text.replace(char::is_control, " ")
            ));
        }
        let brace =
            matches!(kind, Some(ProbeKind::Zones | ProbeKind::Exact)).then(|| before.verbatim("{"));
        before.verbatim(&Tag::Begin(index).on(&opening));
        let end = after.verbatim(&Tag::End(index).on(&closing));
        scopes.extend(brace.map(|brace| (brace, end)));
        previous = Some(run);
    }
    // Inner scopes first, since what leaves one may have to leave the next too.
    scopes.iter().rev().for_each(|&(open, close)| let_values_out(open, close));
    let (start, end) = (function.body().first(), function.body().terminator());
    let (start, end) = (Builder::before(start).nowhere(), Builder::before(end).nowhere());
    match probes.kind {
        Some(ProbeKind::Zones) if probes.calibrates && !scopes.is_empty() => {
            for _ in 0..PROBE_COST_ZONES {
                start.verbatim(
                    &Tag::Zone.on(&format!("{{ DeviceZoneScopedN(\"{PROBE_COST_ZONE}\"); }}")),
                );
            }
        }
        Some(ProbeKind::Counters) => {
            start.verbatim(&probes.counters_start);
            end.verbatim("ttl::counters::finish();");
        }
        _ => {}
    }
    Ok(())
}

/// A zone is a C++ scope, so what is defined in it and used after it must be declared before it.
fn let_values_out(open: Op, close: Op) {
    let inside: Vec<_> = open.following().take_while(|&op| op != close).collect();
    let mut members: HashSet<_> = inside.iter().copied().collect();
    for op in inside {
        for value in op.results() {
            let is_outside = |user: &Op| {
                user.ancestor_in(open.container()).is_none_or(|user| !members.contains(&user))
            };
            let later: Vec<_> = value.users().into_iter().filter(is_outside).collect();
            if later.is_empty() || !members.contains(&op) || op.is(OpName::EmitcLiteral) {
                continue;
            }
            if is_declaration(op) {
                hoist(op, open, &mut members);
                continue;
            }
            let variable = Builder::before(open).variable(value.ty(), "");
            Builder::before(close).op(OpName::EmitcAssign, &[variable, value], &[]);
            let copy = Builder::after(close).value(OpName::EmitcLoad, &[variable], &[], value.ty());
            later.into_iter().for_each(|user| user.replace_operand(value, copy));
        }
    }
}

/// Whether `op` names something that cannot be assigned, and costs nothing to make.
fn is_declaration(op: Op) -> bool {
    matches!(op.name(), OpName::EmitcConstant | OpName::EmitcVariable | OpName::EmitcSubscript)
        || op.text("callee") == "TensorAccessor"
}

fn hoist(op: Op, before: Op, members: &mut HashSet<Op>) {
    if members.remove(&op) {
        op.operands()
            .into_iter()
            .filter_map(Val::definition)
            .for_each(|input| hoist(input, before, members));
        op.move_before(before);
    }
}
