//! The tables of the line report, in the layout that TT-Lang's users know.

use std::collections::BTreeMap;
use std::fmt;

use ttl_chip::Cycles;
use ttl_formats::site_map::SiteKind;

use super::{Bound, Line, LinesReport, Part, Program, Thread, Verdict};
use crate::kernels::logs::Origin;
use crate::kernels::probes::ISSUE_NOTE;
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{
    self, BOLD, DIM, PLAIN, RED, Table, YELLOW, at_least, count, cycles, paragraph, percent, plural,
};
use crate::warning::WarningKind;

const ROOFLINE_WIDTH: usize = 40;

impl fmt::Display for LinesReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.operations.is_empty() {
            text::heading(f, &format!("AUTO-PROFILE REPORT, {}", self.origin.describe()))?;
            let no_data = self.warnings.iter().any(|warning| warning.kind == WarningKind::NoData);
            return writeln!(
                f,
                "{}\n",
                if no_data { "No data came back." } else { "No line has figures." }
            );
        }
        for (index, program) in self.programs.iter().enumerate() {
            self.write_caption(f, program)?;
            text::heading(
                f,
                &format!("AUTO-PROFILE REPORT of {}, {}", program.name, self.origin.describe()),
            )?;
            if self.origin == Origin::Simulated {
                let none =
                    "None. The counts are right, but a simulator does not keep a card's time.";
                paragraph(f, "Verdict  ", none, BOLD)?;
            }
            program.write_verdict(f, &self.chip)?;
            program.threads.iter().try_for_each(|thread| thread.write(f))?;
            program.write_summary(f)?;
            program.write_notes(f, index + 1 == self.programs.len())?;
        }
        self.write_operations(f)
    }
}

impl Program {
    fn write_summary(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shares = ["CYCLES", "PER NODE", "WORK", "BUFFER WAIT", "NOC WAIT"].map(|t| (t, Right));
        let mut table = Table::new([("THREAD", Left), ("KERNEL", Wrap)].into_iter().chain(shares));
        for thread in &self.threads {
            let accounted = thread.accounted();
            let share = |part| text::percentage(percent(part, accounted), 1);
            let inferred = if percent(thread.inferred_buffer_wait, accounted) >= Some(0.05) {
                "~"
            } else {
                ""
            };
            let per_node =
                (self.nodes.count > 1).then(|| count(thread.cycles.0 / thread.nodes.max(1)));
            let cells = [
                thread.thread.to_string(),
                thread.kernel.clone(),
                cycles(thread.cycles),
                per_node.unwrap_or_default(),
                format!("{inferred}{}", share(thread.work)),
                format!("{inferred}{}", share(thread.buffer_wait)),
                thread.noc_wait.map_or_else(|| text::UNKNOWN.to_owned(), share),
            ];
            table.row(PLAIN, cells);
        }
        write!(f, "\n{BOLD}THREAD SUMMARY{BOLD:#}\n{}", table.without_blank_columns())?;
        self.verdict.as_ref().map_or(Ok(()), |verdict| write_roofline(f, verdict))
    }

    /// How the figures were taken. `is_last` also gives what is the same for every launch.
    pub(super) fn notes(&self, is_last: bool) -> Vec<String> {
        let mut host_ops: BTreeMap<&str, u64> = BTreeMap::new();
        self.host_ops.iter().for_each(|name| *host_ops.entry(name).or_default() += 1);
        let host_ops: Vec<String> = (host_ops.into_iter())
            .map(
                |(name, times)| {
                    if times > 1 { format!("{name} (x{times})") } else { name.to_owned() }
                },
            )
            .collect();
        let computes = self.threads.iter().any(|thread| thread.thread.is_compute());
        let notes = [
            self.probes.as_ref().map(|probes| probes.describe("subtracted")),
            (!host_ops.is_empty())
                .then(|| format!("Ran on the host, not profiled: {}.", text::list(&host_ops, 8))),
            self.noc_traced.then(|| {
                "Recording NoC events adds to the lines that copy; profile without \
                --perf-dump for their own cost."
                    .to_owned()
            }),
            (!self.assumptions.is_empty()).then(|| self.assumptions.join(" ")),
            (is_last && computes).then(|| ISSUE_NOTE.to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }

    fn write_notes(&self, f: &mut fmt::Formatter<'_>, is_last: bool) -> fmt::Result {
        let lines = || self.threads.iter().flat_map(|thread| &thread.lines);
        let marks = [
            (self.threads.iter().any(|thread| !thread.complete), ">= marks a lower bound."),
            (lines().any(|line| !line.resolved), "\"tiny\" is less than the probes can resolve."),
            (
                lines().any(|line| !line.exact_range && line.max.is_some())
                    || self.threads.iter().any(|thread| thread.inferred_buffer_wait.0 > 0),
                "~ marks an inferred figure.",
            ),
        ];
        let marks: Vec<&str> = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let mut notes = self.notes(is_last);
        notes.extend((!marks.is_empty()).then(|| marks.join(" ")));
        writeln!(f)?;
        notes.iter().try_for_each(|note| paragraph(f, "", note, DIM))?;
        writeln!(f)
    }
}

fn write_roofline(f: &mut fmt::Formatter<'_>, verdict: &Verdict) -> fmt::Result {
    let (memory, compute) = (verdict.memory_cycles, verdict.compute_cycles);
    let shares =
        [percent(memory, memory + compute), percent(memory.min(compute), memory.max(compute))];
    let [Some(of_both), Some(of_larger)] = shares else { return Ok(()) };
    let position = (of_both / 100.0 * (ROOFLINE_WIDTH - 1) as f64).round() as usize;
    let (left, right) = ("─".repeat(position), "─".repeat(ROOFLINE_WIDTH - 1 - position));
    let lead = 100.0 - of_larger;
    let bound = if verdict.bound == Bound::Memory { "memory" } else { "compute" };
    writeln!(
        f,
        "\n{BOLD}ROOFLINE{BOLD:#}  {lead:.0}% {bound} bound, by the slowest node's cycles without waits for other threads"
    )?;
    writeln!(f, "Compute {} ├{left}●{right}┤ {} Memory", cycles(compute), cycles(memory))
}

impl Thread {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summed =
            (self.nodes > 1).then(|| format!(", summed over {}", plural(self.nodes, "node")));
        let file = self.file.as_deref().and_then(|file| file.rsplit('/').next());
        let title = format!(
            "THREAD: {} [{}]{} ({} cycles{})",
            self.thread,
            self.kernel,
            file.map(|file| format!(" in {file}")).unwrap_or_default(),
            cycles(self.cycles),
            summed.unwrap_or_default()
        );
        writeln!(f)?;
        paragraph(f, "", &title, BOLD)?;
        if !self.overflowed.is_empty() {
            let message = format!(
                "{}'s marker buffer overflowed on node {}: its figures are lower bounds. \
                 `ttlc --probes counters` has no such limit.",
                self.thread,
                text::list(&self.overflowed, 4)
            );
            paragraph(f, "", &message, YELLOW)?;
        }
        let stalled = percent(self.inferred_buffer_wait, self.accounted());
        if let Some(stalled @ 5.0..) = stalled {
            let message = format!(
                "~{stalled:.0}% of this is a stall while another compute RISC waits for a buffer, \
                 and not the lines' own cost."
            );
            paragraph(f, "", &message, DIM)?;
        }
        write!(f, "{}", self.table().without_blank_columns())
    }

    fn table(&self) -> Table {
        let place = [("LINE", Left), ("%TIME", Right), ("CYCLES", Right), ("SOURCE", Wrap)];
        let mut table =
            Table::new(place.into_iter().chain(["COUNT", "MEAN", "RANGE"].map(|t| (t, Right))));
        let mut hottest: Vec<Cycles> =
            self.lines.iter().filter(|l| l.resolved).map(|l| l.cycles).collect();
        hottest.sort_by(|a, b| b.cmp(a));
        let mut rows: BTreeMap<u32, String> =
            self.lines.iter().map(|l| (l.line, String::new())).collect();
        rows.extend(self.dedented_listing());
        for (number, source) in rows {
            let measured = self.lines.binary_search_by_key(&number, |line| line.line);
            let Ok(line) = measured.map(|at| &self.lines[at]) else {
                let silent = self.silent_lines.iter().find(|silent| silent.line == number);
                let reason =
                    silent.map(|silent| format!("  # {}", silent.reason)).unwrap_or_default();
                table
                    .row(DIM, [number.to_string(), String::new(), String::new(), source + &reason]);
                continue;
            };
            let rank = hottest.iter().position(|&hot| hot == line.cycles && hot.0 > 0);
            let style = rank.and_then(|rank| [RED, YELLOW].get(rank).copied()).unwrap_or(PLAIN);
            let indent = source.len() - source.trim_start().len();
            table.row(style, self.line_cells(line, source));
            let parts = line.parts_worth_showing();
            for (index, part) in parts.iter().enumerate() {
                let branch = if index + 1 == parts.len() { "╰─" } else { "├─" };
                table.row(
                    DIM,
                    self.part_cells(part, format!("{:indent$}{branch} {}", "", describe(part))),
                );
            }
        }
        let other =
            if self.complete { "other (loop control, set-up)" } else { "other, and not recorded" };
        table.row(
            DIM,
            [String::new(), self.share(self.other), cycles(self.other), other.to_owned()],
        );
        table
    }

    /// Indentation is halved, to leave room for the figures.
    fn dedented_listing(&self) -> impl Iterator<Item = (u32, String)> {
        let indent = |text: &str| text.len() - text.trim_start().len();
        let outermost = self.listing.iter().map(|(_, text)| indent(text)).min().unwrap_or(0);
        self.listing.iter().map(move |(number, text)| {
            let depth = (indent(text) - outermost).div_ceil(2).min(16);
            (*number, format!("{:depth$}{}", "", text.trim_start()))
        })
    }

    fn share(&self, part: Cycles) -> String {
        text::percentage(percent(part, self.cycles), 1)
    }

    fn line_cells(&self, line: &Line, source: String) -> Vec<String> {
        let about = if line.exact_range { "" } else { "~" };
        if line.count.is_none() {
            let [number, share, total] =
                [line.line.to_string(), self.share(line.cycles), cycles(line.cycles)];
            return vec![number, share, total, source];
        }
        let (mean, range) = match line.resolved {
            true => (cycles(line.mean()), range(line.min, line.max, about)),
            false => ("tiny".to_owned(), String::new()),
        };
        vec![
            line.line.to_string(),
            self.share(line.cycles),
            at_least(cycles(line.cycles), self.complete),
            source,
            at_least(count(line.count), self.complete),
            mean,
            range,
        ]
    }

    fn part_cells(&self, part: &Part, description: String) -> Vec<String> {
        let mean =
            part.count.filter(|&n| n > 0).map(|n| (part.cycles.0 as f64 / n as f64).round() as u64);
        let mut cells = vec![
            String::new(),
            String::new(),
            at_least(cycles(part.cycles), self.complete),
            description,
            at_least(count(part.count), self.complete),
            count(mean),
            range(part.min, part.max, ""),
        ];
        cells.truncate(if part.count.is_some() { 7 } else { 4 });
        cells
    }
}

impl Line {
    /// Buffer operations that are another compute RISC's cost nothing here, and are left out.
    fn parts_worth_showing(&self) -> Vec<&Part> {
        let parts: Vec<&Part> = self.parts.iter().filter(|part| part.cycles.0 > 0).collect();
        match parts[..] {
            [only] if matches!(only.kind, SiteKind::Work | SiteKind::NocWait) => Vec::new(),
            _ if !self.resolved => Vec::new(),
            _ => parts,
        }
    }
}

fn range(min: Option<Cycles>, max: Option<Cycles>, about: &str) -> String {
    match min.zip(max) {
        Some((min, max)) if min == max => cycles(min),
        Some((min, max)) => format!("{about}{}-{}", cycles(min), cycles(max)),
        None => text::UNKNOWN.to_owned(),
    }
}

fn describe(part: &Part) -> String {
    let (name, ended) = match part.kind {
        SiteKind::Work | SiteKind::Signpost => return "work".to_owned(),
        SiteKind::NocWait if part.pipe => return "pipe".to_owned(),
        SiteKind::NocWait => return "NoC wait".to_owned(),
        SiteKind::CbReserve => ("cb_reserve", "freed by"),
        SiteKind::CbWait => ("cb_wait", "filled by"),
        SiteKind::CbPush => ("cb_push", ""),
        SiteKind::CbPop => ("cb_pop", ""),
    };
    let mut words = name.to_owned();
    words.extend(part.buffer.as_ref().map(|buffer| format!(" {buffer}")));
    words.extend(part.implicit.then_some(" (implicit)"));
    let ends: Vec<String> =
        part.other_end.iter().map(|end| format!("{} line {}", end.kernel, end.line)).collect();
    if !ends.is_empty() {
        words += &format!(", {ended} {}", text::list(&ends, 2));
    }
    words
}
