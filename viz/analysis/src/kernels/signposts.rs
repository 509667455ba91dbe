//! `ttl-trace signposts`: the time in each `with ttl.signpost("name")` region.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;
use ttl_formats::site_map::{Mode, ProbeKind, SiteKind, SiteMap};

use super::coverage::{Coverage, CoverageCounter};
use super::probes::{Probes, ProbesSeen};
use super::zones::totals::{Group, Totals};
use crate::Result;
use crate::kernels::logs::{Detail, Logs, Origin};
use crate::kernels::zone_site::{PerSite, SIGNPOST_PREFIX};
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{self, DIM, PLAIN, Table, at_least, count, cycles};
use crate::track::Processor;
use crate::warning::{Warning, WarningKind};

#[derive(Debug, Serialize, TS)]
pub struct SignpostsReport {
    pub origin: Origin,
    /// The operations that have signposts, if `ttlc` made the run.
    pub operations: Vec<String>,
    pub summed_over: Coverage,
    pub probes: Option<Probes>,
    /// They are in the order of the source, then by RISC.
    pub zones: Vec<Signpost>,
    /// Signposts that are in the source but have no figures.
    pub silent: Vec<SilentSignpost>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Signpost {
    pub name: String,
    pub thread: Processor,
    pub count: Option<u64>,
    /// Under zones as the device log has it; under counters the same as `net`.
    pub total: Cycles,
    /// The probes' cost is taken off, where that is known.
    pub net: Cycles,
    pub mean: Option<Cycles>,
    pub min: Option<Cycles>,
    pub max: Option<Cycles>,
    /// False if count and total are lower bounds.
    pub complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
pub struct SilentSignpost {
    pub line: u32,
    pub name: String,
    pub reason: String,
}

impl SignpostsReport {
    pub fn new(logs: &Logs) -> Result<Self> {
        let maps = logs.site_maps.of_all(&logs.launches)?;
        let mut totals = Totals::new(false);
        let mut coverage = CoverageCounter::default();
        let mut probes = ProbesSeen::default();
        let mut is_signpost = PerSite::default();
        let mut runs = 0;
        let mut scan = logs.scan(Detail::Totals, |run| {
            runs += 1;
            // A thread called `ttl_read` has line zones that only look like signposts.
            let map = run.record.and_then(|record| maps[record].as_deref());
            if map.is_some_and(|map| map.mode == Mode::Lines) {
                return;
            }
            let group = Group::of_risc(run.track.processor);
            totals.note_overflow(group, run);
            let mut found = false;
            for total in run.totals {
                let has_prefix = || run.sites[total.site].name.starts_with(SIGNPOST_PREFIX);
                if *is_signpost.get_or(total.site, has_prefix) {
                    totals.add(group, run, total);
                    found = true;
                }
            }
            if found {
                coverage.add(run);
                probes.add(run, map);
            }
        })?;

        let mut rows = totals.rows.clone();
        rows.retain(|row| !row.recorded.is_empty());
        rows.sort_by_cached_key(|row| (totals.representative(row.site, &scan.sites), row.group));
        let mut zones: Vec<Signpost> = (rows.iter())
            .map(|row| Signpost {
                name: scan.sites[row.site].name[SIGNPOST_PREFIX.len()..].to_owned(),
                thread: row.group.processor,
                count: row.shown.count,
                total: row.shown.total,
                net: row.net.total,
                mean: row.shown.mean(),
                min: row.shown.min(),
                max: row.shown.max(),
                complete: !scan.lost_rows && totals.is_complete(row, &scan.sites),
            })
            .collect();

        let mut maps: Vec<&SiteMap> = maps.iter().flatten().map(|map| &**map).collect();
        maps.retain(|map| map.mode == Mode::Signposts);
        maps.sort_by_key(|map| (&map.operation, std::ptr::from_ref(*map)));
        maps.dedup_by_key(|map| std::ptr::from_ref(*map));
        let written = written_signposts(&maps);
        zones.sort_by_cached_key(|zone| written.iter().position(|(_, name)| *name == zone.name));
        let silent = silent_signposts(&maps, &written, &zones, runs > 0);
        if zones.is_empty() && silent.is_empty() {
            let message = "no signposts were recorded; put `with ttl.signpost(\"name\"):` around \
                statements and run `ttlc --signpost-profile`, or see every zone with `ttl-trace zones`";
            let none = || Warning::new(WarningKind::NoSignposts, message);
            scan.warnings.push(if runs == 0 { logs.nothing_recorded() } else { none() });
        }
        let mut operations: Vec<String> = maps.iter().map(|map| map.operation.clone()).collect();
        operations.dedup();
        Ok(Self {
            origin: logs.origin(),
            operations,
            summed_over: coverage.finish(),
            probes: probes.finish(),
            zones,
            silent,
            warnings: scan.warnings,
        })
    }
}

/// The line and name of every signpost that has probes, in the order of the source.
fn written_signposts<'a>(maps: &[&'a SiteMap]) -> BTreeSet<(u32, &'a str)> {
    let sites = maps.iter().flat_map(|map| &map.threads).flat_map(|thread| &thread.sites);
    let signposts = sites.filter(|site| site.kind == SiteKind::Signpost);
    signposts
        .filter_map(|site| Some((site.line, site.zone.strip_prefix(SIGNPOST_PREFIX)?)))
        .collect()
}

fn silent_signposts(
    maps: &[&SiteMap],
    written: &BTreeSet<(u32, &str)>,
    zones: &[Signpost],
    any_data: bool,
) -> Vec<SilentSignpost> {
    let threads = maps.iter().flat_map(|map| &map.threads);
    let fused =
        threads.flat_map(|thread| &thread.inseparable_signposts).map(|signpost| SilentSignpost {
            line: signpost.line,
            name: signpost.name.clone(),
            reason: format!(
                "it is not separable, as its work is fused into line {}",
                signpost.fused_into
            ),
        });
    let reason = match zones.iter().all(|zone| zone.complete) {
        true => "it was never entered",
        false => "it was never entered, or only after the marker buffer was full",
    };
    let unseen =
        written.iter().filter(|(_, name)| any_data && zones.iter().all(|z| z.name != *name));
    let unseen = unseen.map(|&(line, name)| SilentSignpost {
        line,
        name: name.into(),
        reason: reason.into(),
    });
    BTreeSet::from_iter(fused.chain(unseen)).into_iter().collect()
}

impl fmt::Display for SignpostsReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = match text::list(&self.operations, 3) {
            names if names.is_empty() => names,
            names => format!(" of {names}"),
        };
        text::heading(f, &format!("SIGNPOST PROFILE{of}, {}", self.origin.describe()))?;
        let has_net = self.zones.iter().any(|zone| zone.net != zone.total);
        if self.zones.is_empty() {
            writeln!(f, "No signpost has figures.")?;
        } else {
            writeln!(f, "Cycles, summed over {}.\n\n{}", self.summed_over, self.table(has_net))?;
        }
        for silent in &self.silent {
            let SilentSignpost { name, line, reason } = silent;
            text::paragraph(
                f,
                "",
                &format!("{name} (line {line}) has no figures: {reason}."),
                PLAIN,
            )?;
        }
        let place = if has_net { "subtracted in NET" } else { "subtracted" };
        let follows_units =
            self.probes.as_ref().is_some_and(|it| it.kind == Some(ProbeKind::Exact));
        let notes = [
            self.probes.as_ref().filter(|_| !self.operations.is_empty()).map(|p| p.describe(place)),
            self.zones
                .iter()
                .any(|zone| !zone.complete)
                .then(|| ">= marks a lower bound.".to_owned()),
            self.zones
                .iter()
                .any(|zone| zone.thread.is_compute() && !follows_units)
                .then(|| super::probes::ISSUE_NOTE.to_owned()),
        ];
        notes.iter().flatten().try_for_each(|note| text::paragraph(f, "", note, DIM))?;
        writeln!(f)
    }
}

impl SignpostsReport {
    fn table(&self, has_net: bool) -> Table {
        let figures = ["COUNT", "TOTAL", "AVG", "MIN", "MAX", "NET"].map(|title| (title, Right));
        let mut table = Table::new([("NAME", Wrap), ("THREAD", Left)].into_iter().chain(figures));
        for zone in &self.zones {
            let cells = [
                zone.name.clone(),
                zone.thread.to_string(),
                at_least(count(zone.count), zone.complete),
                at_least(cycles(zone.total), zone.complete),
                cycles(zone.mean),
                cycles(zone.min),
                cycles(zone.max),
            ];
            let net = has_net.then(|| at_least(cycles(zone.net), zone.complete));
            table.row(PLAIN, cells.into_iter().chain(net));
        }
        table.without_blank_columns().indented(2)
    }
}
