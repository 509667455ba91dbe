//! The tools that ask about a run's zones, launches and source lines.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::Part;
use ttl_analysis::kernels::lines::Annotated;
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_analysis::run::{LaunchRow, Launches};
use ttl_analysis::text::list;

use super::arguments::{Page, Whole};
use super::call::{Answer, Call, Source};
use super::ops::OfRun;
use super::wording::{joined, pick};

pub fn zone_timings(call: &mut Call<'_>, asked: OfRun) -> Answer {
    let logs = call.run(&asked.handle, Part::Logs, Source::Files)?.logs()?;
    let mut report = ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
    report.keep_top(usize::MAX);
    call.warn(&report.warnings);
    let zones = call.page("zones", &report.zones, asked.page).into_iter().map(|zone| {
        json!({
            "zone": zone.name,
            "risc": zone.thread,
            "occurrences": zone.count,
            "cores": zone.nodes,
            "total_cycles": zone.total,
            "mean_cycles": zone.mean(),
            "max_cycles": zone.max,
            "total_us": report.chip.microseconds(zone.total),
            "complete": zone.complete,
        })
    });
    Ok(json!({
        "origin": report.origin,
        "arch": report.chip.arch_name,
        "clock_mhz": report.chip.clock_mhz,
        "returned": zones.len(),
        "zones": Value::from_iter(zones),
        "note": "Totals are summed over cores and launches, and are not elapsed time. One that is \
                 not `complete` is a lower bound.",
    }))
}

/// The launches of the operation with this name, or all, the slowest first.
fn slowest<'a>(launches: &'a Launches, name: Option<&str>) -> anyhow::Result<Vec<&'a LaunchRow>> {
    let is_named = |row: &&LaunchRow| name.is_none() || row.name.as_deref() == name;
    let mut rows = Vec::from_iter(launches.all.iter().filter(is_named));
    if let Some(name) = name.filter(|_| rows.is_empty()) {
        let names = BTreeSet::from_iter(launches.all.iter().filter_map(|row| row.name.as_ref()));
        ensure!(!names.is_empty(), "these logs do not name their launches; leave out `name`");
        bail!("the launches are of {}; none is of `{name}`", list(&Vec::from_iter(names), 30));
    }
    rows.sort_by_key(|row| Reverse(row.cycles));
    Ok(rows)
}

#[derive(Deserialize, JsonSchema)]
pub struct Listed {
    /// From load_report.
    handle: String,
    /// Only the launches of the operation with this name.
    name: Option<String>,
    #[serde(flatten)]
    page: Page,
}

pub fn kernel_launches(call: &mut Call<'_>, asked: Listed) -> Answer {
    let launches = call.run(&asked.handle, Part::Logs, Source::Files)?.launches()?;
    call.warn(launches.warnings());
    let rows = slowest(&launches, asked.name.as_deref())?;
    let shown = call.page("launches", &rows, asked.page).into_iter().map(|row| {
        let ids = json!({"op_id": row.row, "operation_id": row.operation});
        joined(pick(row, "launch name cycles micros nodes chip has_lines"), ids)
    });
    Ok(json!({
        "origin": launches.origin(),
        "launch_count": rows.len(),
        "launches": Value::from_iter(shown),
    }))
}

#[derive(Deserialize, JsonSchema)]
pub struct AskedLaunch {
    /// From load_report.
    handle: String,
    /// A number from kernel_launches. The default is the slowest launch.
    launch: Option<Whole>,
    /// Take the slowest launch of the operation with this name.
    name: Option<String>,
}

impl AskedLaunch {
    /// Its lines, and the fields that say which launch it is and how it was measured.
    fn open(&self, call: &mut Call<'_>) -> anyhow::Result<(Arc<Annotated>, Value)> {
        let run = call.run(&self.handle, Part::Logs, Source::Files)?;
        let launches = run.launches()?;
        let named = slowest(&launches, self.name.as_deref())?;
        let with_lines = Vec::from_iter(named.iter().copied().filter(|row| row.has_lines));
        let row = match self.launch {
            Some(number) => launches.get(number.0 as usize)?,
            None => with_lines.first().copied().context(
                "no launch has figures by line. Record them with `ttlc --auto-profile PROGRAM.py`; \
                 zone_timings and kernel_launches need none",
            )?,
        };
        if with_lines.iter().all(|other| other.launch != row.launch) {
            let numbers = Vec::from_iter(with_lines.iter().map(|row| row.launch));
            let others = if numbers.is_empty() { "none".to_owned() } else { list(&numbers, 20) };
            let (number, of) = (row.launch, self.name.as_deref().unwrap_or("this run"));
            bail!("launch {number} is not among those of {of} with figures by line: {others}");
        }
        if launches.all.len() > 1 {
            let others = launches.all.len() - 1;
            call.leave_out(format!("{others} other launches: kernel_launches lists them"));
        }
        let lines = run.lines_of(row.launch)?;
        call.warn(launches.warnings().iter().chain(&lines.warnings));
        let cycles = lines.cycles.or(row.cycles);
        let about = json!({"origin": launches.origin(), "cycles": cycles, "notes": lines.notes});
        Ok((lines, joined(pick(row, "launch name nodes"), about)))
    }
}

pub fn kernel_verdict(call: &mut Call<'_>, asked: AskedLaunch) -> Answer {
    let (lines, about) = asked.open(call)?;
    let verdict = lines.verdict.as_ref().context("too little was recorded for a verdict")?;
    let hottest = verdict.lines.iter().map(|hot| {
        let listing = lines.listings.iter().find(|listing| listing.kernel == hot.kernel);
        let file = json!({"file": listing.map(|listing| &listing.file)});
        joined(pick(hot, "kernel line source saving_cycles saving_percent"), file)
    });
    let findings = lines.findings.iter().map(|(label, text)| format!("{label}: {text}"));
    call.leave_out("the other lines, and why each stalls: ask kernel_lines");
    let answer = json!({
        "verdict": lines.headline,
        "findings": Value::from_iter(findings),
        "hottest_lines": Value::from_iter(hottest),
        "advice_basis": "Each saving is inferred, for that change alone.",
    });
    Ok(joined(joined(answer, pick(verdict, "bound resource complete advice")), about))
}

#[derive(Deserialize, JsonSchema)]
pub struct Lines {
    #[serde(flatten)]
    launch: AskedLaunch,
    /// Only the thread whose Python function has this name.
    kernel: Option<String>,
    #[serde(flatten)]
    page: Page,
}

pub fn kernel_lines(call: &mut Call<'_>, asked: Lines) -> Answer {
    let (lines, about) = asked.launch.open(call)?;
    let is_wanted = |name: &String| asked.kernel.as_ref().is_none_or(|wanted| wanted == name);
    let listings = Vec::from_iter(lines.listings.iter().filter(|it| is_wanted(&it.kernel)));
    let names = Vec::from_iter(lines.listings.iter().map(|listing| &listing.kernel));
    ensure!(!listings.is_empty(), "`kernel`: this launch has {}", list(&names, 20));
    let (mut threads, mut rows) = (Vec::new(), Vec::new());
    for listing in listings {
        let fields = "risc complete work_percent buffer_wait_percent noc_wait_percent \
                      inferred_percent";
        let riscs = Value::from_iter(listing.riscs.iter().map(|risc| pick(risc, fields)));
        threads.push(json!({"kernel": listing.kernel, "file": listing.file, "riscs": riscs}));
        for row in &listing.rows {
            let heat = row.heat.iter().zip(&listing.riscs);
            rows.extend(heat.filter_map(|(heat, risc)| {
                Some((&listing.kernel, risc, &row.text, &heat.as_ref()?.figures))
            }));
        }
    }
    rows.sort_by_key(|(.., line)| Reverse((line.saving_cycles, line.own_cycles)));
    let rows =
        call.page("lines", rows, asked.page).into_iter().map(|(kernel, risc, text, line)| {
            let stalls = line.stalls.iter().map(|stall| pick(stall, "cause buffer cycles"));
            let more = json!({
                "kernel": kernel,
                "risc": risc.risc,
                "source": text.as_deref().map(str::trim),
                "stalls": Value::from_iter(stalls),
            });
            joined(pick(line, "line count cycles own_cycles stall_cycles saving_cycles"), more)
        });
    let answer = json!({
        "threads": threads,
        "lines": Value::from_iter(rows),
        "note": "A line's cycles and count are summed over nodes, and are lower bounds where its \
                 RISC is not `complete`. Its saving is of the launch, and holds for all its RISCs \
                 together.",
    });
    Ok(joined(answer, about))
}
