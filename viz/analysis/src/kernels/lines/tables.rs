//! A thread's table of lines, in the layout that TT-Lang's users know.

use std::collections::BTreeMap;
use std::fmt;

use anstyle::Style;
use ttl_chip::Cycles;
use ttl_formats::site_map::SiteKind;

use super::{ComputeLine, Line, Part, Program, StallCause, Thread};
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{
    self, BOLD, DIM, PLAIN, RED, Table, YELLOW, at_least, count, cycles, paragraph, percent, plural,
};

/// Unless the tables are by RISC, a smaller part of a thread's time gets no row under its line, and
/// a smaller saving is not shown.
pub(super) const NOTABLE_PERCENT: f64 = 1.0;
const NOTABLE_SAVING_PERCENT: f64 = 0.5;

impl Program {
    pub(super) fn write_tables(&self, f: &mut fmt::Formatter<'_>, by_risc: bool) -> fmt::Result {
        let (compute, movers): (Vec<_>, Vec<_>) =
            self.threads.iter().partition(|thread| thread.thread.is_compute() && !by_risc);
        for thread in movers {
            thread.write_title(f, &thread.thread.to_string(), &[thread])?;
            thread.write_inferred_stall(f)?;
            write!(f, "{}", self.table(thread, by_risc).without_blank_columns())?;
        }
        let Some(longest) = compute.iter().max_by_key(|thread| thread.cycles) else {
            return Ok(());
        };
        longest.write_title(f, "TRISC", &compute)?;
        write!(f, "{}", self.compute_table(longest).without_blank_columns())
    }

    pub(super) fn saving_percent(&self, saving: Cycles) -> Option<f64> {
        self.verdict.as_ref().and(percent(saving, self.time))
    }

    pub(super) fn saving_cell(&self, saving: Cycles) -> String {
        let notable = self.saving_percent(saving).filter(|&share| share >= NOTABLE_SAVING_PERCENT);
        let about = if self.savings_inferred { "~" } else { "" };
        notable.map(|share| format!("{about}{share:.0}%")).unwrap_or_default()
    }

    /// The two hottest lines stand out.
    fn style_of(&self, thread: &Thread, line: u32) -> Style {
        let hottest = self.verdict.iter().flat_map(|verdict| &verdict.lines).zip([RED, YELLOW]);
        let mut own = hottest.filter(|(hot, _)| (&hot.kernel, hot.line) == (&thread.kernel, line));
        own.next().map_or(PLAIN, |(_, style)| style)
    }

    fn table(&self, thread: &Thread, by_risc: bool) -> Table {
        let place = [("LINE", Left), ("%TIME", Right), ("CYCLES", Right), ("SOURCE", Wrap)];
        let figures = ["COUNT", "MEAN", if by_risc { "RANGE" } else { "SAVES" }];
        let mut table = Table::new(place.into_iter().chain(figures.map(|title| (title, Right))));
        let is_notable = |part| by_risc || percent(part, thread.cycles) >= Some(NOTABLE_PERCENT);
        for (number, source) in thread.rows(thread.lines.iter().map(|line| line.line)) {
            let measured = thread.lines.binary_search_by_key(&number, |line| line.line);
            let Ok(line) = measured.map(|at| &thread.lines[at]) else {
                let source = thread.with_silence(number, source);
                table.row(DIM, [number.to_string(), String::new(), String::new(), source]);
                continue;
            };
            let parts = line.parts_worth_showing().into_iter().filter(|it| is_notable(it.cycles));
            let blocked = line.stalls.iter().find(|stall| stall.cause == StallCause::BusyNoc);
            let blocked = blocked.filter(|stall| is_notable(stall.cycles));
            let details = parts.map(|part| {
                let of_which = blocked.filter(|_| part.kind == SiteKind::Work).map(|stall| {
                    let share = percent(stall.cycles, part.cycles).unwrap_or(0.0).min(100.0);
                    format!(", {share:.0}% of it held up by the NoC")
                });
                thread.part_cells(part, describe(part) + &of_which.unwrap_or_default())
            });
            let mut details: Vec<_> = details.collect();
            let mut cells = thread.line_cells(line, source.clone());
            if !by_risc {
                details.iter_mut().for_each(|cells| cells.truncate(6));
                cells.resize(6, String::new());
                cells.push(self.saving_cell(line.saving_cycles));
            }
            table.row(self.style_of(thread, number), cells);
            add_details(&mut table, (3, &source), details);
        }
        let other = if thread.complete {
            "other (loop control, set-up)"
        } else {
            "other, and not recorded"
        };
        table.row(
            DIM,
            [String::new(), thread.share(thread.other), cycles(thread.other), other.to_owned()],
        );
        table
    }

    /// `thread` is any of the compute RISCs.
    fn compute_table(&self, thread: &Thread) -> Table {
        let figures = ["COUNT", "OWN", "UNPACK", "MATRIX", "VECTOR", "PACK", "STALL", "SAVES"];
        let place = [("LINE", Left), ("SOURCE", Wrap)];
        let mut table = Table::new(place.into_iter().chain(figures.map(|title| (title, Right))));
        let complete = self.threads.iter().all(|it| it.complete || !it.thread.is_compute());
        let figure =
            |sum: Cycles| if sum.0 > 0 { at_least(cycles(sum), complete) } else { String::new() };
        for (number, source) in thread.rows(self.compute.iter().map(|line| line.line)) {
            let measured = self.compute.binary_search_by_key(&number, |line| line.line);
            let Ok(line) = measured.map(|at| &self.compute[at]) else {
                table.row(DIM, [number.to_string(), thread.with_silence(number, source)]);
                continue;
            };
            let ComputeLine { own_cycles, units, stall_cycles, stalls, saving_cycles, .. } = line;
            let executions = line.count.map(|it| at_least(count(it), complete));
            let mut cells =
                vec![number.to_string(), source.clone(), executions.unwrap_or_default()];
            cells.push(if units.is_none() { figure(*own_cycles) } else { String::new() });
            cells.extend(units.unwrap_or_default().all().map(figure));
            cells.extend([figure(*stall_cycles), self.saving_cell(*saving_cycles)]);
            table.row(self.style_of(thread, number), cells);
            let notable = stalls
                .iter()
                .filter(|it| percent(it.cycles, thread.cycles) >= Some(NOTABLE_PERCENT));
            let details = notable.map(|stall| {
                let mut cells = vec![String::new(); 8];
                cells[1] = format!("waits for {}", stall.describe());
                cells.extend((stall.cycles != *stall_cycles).then(|| figure(stall.cycles)));
                cells
            });
            add_details(&mut table, (1, &source), details.collect());
        }
        table
    }
}

/// Hangs rows under a line, whose source stands in `column`.
fn add_details(table: &mut Table, (column, source): (usize, &str), details: Vec<Vec<String>>) {
    let (indent, last) = (source.len() - source.trim_start().len(), details.len());
    for (mut cells, position) in details.into_iter().zip(1..) {
        let branch = if position == last { "╰─" } else { "├─" };
        cells[column] = format!("{:indent$}{branch} {}", "", cells[column]);
        table.row(DIM, cells);
    }
}

impl Thread {
    /// `riscs` are those that the table covers.
    fn write_title(
        &self,
        f: &mut fmt::Formatter<'_>,
        name: &str,
        riscs: &[&Thread],
    ) -> fmt::Result {
        let summed =
            (self.nodes > 1).then(|| format!(", summed over {}", plural(self.nodes, "node")));
        let file = self.file.as_deref().and_then(|file| file.rsplit('/').next());
        let title = format!(
            "THREAD: {name} [{}]{} ({} cycles{})",
            self.kernel,
            file.map(|file| format!(" in {file}")).unwrap_or_default(),
            cycles(self.cycles),
            summed.unwrap_or_default()
        );
        writeln!(f)?;
        paragraph(f, "", &title, BOLD)?;
        for risc in riscs.iter().filter(|risc| !risc.overflowed.is_empty()) {
            let message = format!(
                "{}'s marker buffer overflowed on node {}: its figures are lower bounds. \
                 `ttlc --probes counters` has no such limit.",
                risc.thread,
                text::list(&risc.overflowed, 4)
            );
            paragraph(f, "", &message, YELLOW)?;
        }
        Ok(())
    }

    fn write_inferred_stall(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stalled = percent(self.lines.iter().map(Line::inherited_stall).sum(), self.accounted());
        if let Some(stalled @ 5.0..) = stalled {
            let message = format!(
                "~{stalled:.0}% of this is a stall while another compute RISC waits for a buffer, \
                 and not the lines' own cost."
            );
            paragraph(f, "", &message, DIM)?;
        }
        Ok(())
    }

    /// The source, with a row too for each of `measured`.
    fn rows(&self, measured: impl Iterator<Item = u32>) -> BTreeMap<u32, String> {
        measured.map(|number| (number, String::new())).chain(self.dedented_listing()).collect()
    }

    fn with_silence(&self, number: u32, source: String) -> String {
        let silent = self.silent_lines.iter().find(|silent| silent.line == number);
        source + &silent.map(|silent| format!("  # {}", silent.reason)).unwrap_or_default()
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
        let is_blocked = self.stalls.iter().any(|stall| stall.cause == StallCause::BusyNoc);
        match parts[..] {
            [only] if only.kind == SiteKind::NocWait => Vec::new(),
            [only] if only.kind == SiteKind::Work && !is_blocked => Vec::new(),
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
