//! The line report as text: for each launch its verdict, its tables, a summary and notes.

use std::collections::BTreeMap;
use std::fmt;

use ttl_chip::Bytes;

use super::{Bound, LinesReport, OtherEnd, Program, TensorMemory, Verdict};
use crate::kernels::logs::Origin;
use crate::kernels::probes::ISSUE_NOTE;
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{self, BOLD, DIM, PLAIN, Table, count, cycles, paragraph, percent};
use crate::warning::WarningKind;

const ROOFLINE_WIDTH: usize = 40;
pub(super) const NO_ADVICE: &str = "No known change would gain 5%.";

impl fmt::Display for LinesReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.operations.is_empty() {
            text::heading(f, &format!("AUTO-PROFILE REPORT, {}", self.chip.describe(self.origin)))?;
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
                &format!(
                    "AUTO-PROFILE REPORT of {}, {}",
                    program.name,
                    self.chip.describe(self.origin)
                ),
            )?;
            if self.origin == Origin::Simulated {
                let none =
                    "None. The counts are right, but a simulator does not keep a card's time.";
                paragraph(f, "Verdict  ", none, BOLD)?;
            }
            program.write_verdict(f, &self.chip)?;
            program.write_tensors(f)?;
            program.write_tables(f, self.by_risc)?;
            program.write_summary(f)?;
            program.write_notes(f, (index + 1 == self.programs.len(), self.by_risc))?;
        }
        self.write_operations(f)
    }
}

impl Program {
    fn write_tensors(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tensors.is_empty() {
            return Ok(());
        }
        let figures = ["SIZE", "READ", "WRITTEN", "NODES"].map(|title| (title, Right));
        let columns = [("TENSOR", Wrap), ("IN", Left)].into_iter().chain(figures);
        let mut table = Table::new(columns.chain([("COPIED AT", Wrap)]));
        for tensor in &self.tensors {
            let moved = |bytes: Bytes, repeats: Option<f64>| match repeats {
                _ if bytes.0 == 0 => String::new(),
                Some(times) => format!("{times:.1}x: {}", text::bytes(bytes)),
                None => text::bytes(bytes),
            };
            let at = |OtherEnd { kernel, line }: &OtherEnd| format!("{kernel} line {line}");
            let lines: Vec<String> =
                tensor.read_by.iter().chain(&tensor.written_by).map(at).collect();
            let cells = [
                tensor.name.clone(),
                if tensor.memory == TensorMemory::Dram { "DRAM" } else { "L1" }.to_owned(),
                tensor.bytes.map_or(text::UNKNOWN.to_owned(), text::bytes),
                moved(tensor.read_bytes, tensor.repeats()[0]),
                moved(tensor.written_bytes, tensor.repeats()[1]),
                count(tensor.reading_nodes.max(tensor.writing_nodes)),
                if lines.is_empty() { String::new() } else { text::list(&lines, 3) },
            ];
            table.row(PLAIN, cells);
        }
        write!(f, "\n{}", table.without_blank_columns())
    }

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
        let computes = self.compute.iter().any(|line| line.units.is_none());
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

    fn write_notes(
        &self,
        f: &mut fmt::Formatter<'_>,
        (is_last, by_risc): (bool, bool),
    ) -> fmt::Result {
        let lines = || self.threads.iter().flat_map(|thread| &thread.lines);
        let marks = [
            (
                !by_risc && self.verdict.is_some(),
                "SAVES is the share of the launch that would go if the line were free; a wait's \
                 stands at what it waits for.",
            ),
            (self.verdict.as_ref().is_some_and(|verdict| verdict.advice.is_empty()), NO_ADVICE),
            (self.threads.iter().any(|thread| !thread.complete), ">= marks a lower bound."),
            (lines().any(|line| !line.resolved), "\"tiny\" is less than the probes can resolve."),
            (
                by_risc && lines().any(|line| !line.exact_range && line.max.is_some())
                    || self.savings_inferred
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
