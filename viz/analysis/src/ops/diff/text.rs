//! The text of a comparison of two ops CSVs.

use std::fmt;

use anstyle::Style;

use super::{Change, OpDiff, OpsDiff, parts};
use crate::ops::figures::{microseconds, or_blank, time};
use crate::text::Align::{self, Left, Right, Wrap};
use crate::text::{self, BOLD, GREEN, PLAIN, RED, Table, paragraph, plural, thousands};

const FIGURES: [(&str, Align); 4] =
    [("BEFORE", Right), ("AFTER", Right), ("DIFFERENCE", Right), ("CHANGE", Right)];

const MOST_OPS: usize = 20;
const MOST_FAILURES: usize = 50;

impl Change {
    fn cells(&self) -> [String; 4] {
        let change = match (self.before_us, self.after_us, self.change_percent) {
            (.., Some(percent)) => format!("{percent:+.1}%"),
            (None, ..) if self.difference_us.is_some() => "added".to_owned(),
            (_, None, _) if self.difference_us.is_some() => "removed".to_owned(),
            _ => text::UNKNOWN.to_owned(),
        };
        let sign = if self.difference_us > Some(0.0) { "+" } else { "" };
        let difference = format!("{sign}{}", microseconds(self.difference_us));
        [microseconds(self.before_us), microseconds(self.after_us), difference, change]
    }

    fn style(&self) -> Style {
        match self.difference_us {
            _ if !self.is_notable() => PLAIN,
            Some(0.0..) => RED,
            _ => GREEN,
        }
    }

    fn sentence(&self, complete: [bool; 2]) -> String {
        let side = |us: Option<f64>, complete| {
            us.map_or("unknown".to_owned(), |us| text::at_least(time(us), complete))
        };
        let change = or_blank(self.change_percent.map(|percent| format!(" ({percent:+.1}%)")));
        let (before, after) = (side(self.before_us, complete[0]), side(self.after_us, complete[1]));
        format!("{before} -> {after}{change}")
    }
}

impl fmt::Display for OpsDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::heading(f, "DIFF of ops, in us")?;
        let complete = [&self.before, &self.after].map(|run| run.totals.is_complete());
        paragraph(
            f,
            "Device   ",
            &self.device_time.sentence(complete),
            self.device_time.style().bold(),
        )?;
        for (label, change) in [("Gaps     ", &self.gaps), ("Elapsed  ", &self.elapsed)] {
            paragraph(f, label, &change.sentence(complete), PLAIN)?;
        }
        writeln!(f)?;
        for (label, run) in [("Before   ", &self.before), ("After    ", &self.after)] {
            let ops = plural(run.totals.device_ops as u64, "device op");
            let ops = ops + &or_blank(run.part.as_ref().map(|part| format!(" in {part}")));
            paragraph(f, label, &format!("{}: {ops}, {}", run.path, run.origin.describe()), PLAIN)?;
        }
        self.write_ops(f)?;
        if !self.op_codes.is_empty() {
            write!(f, "\n{BOLD}BY OP CODE{BOLD:#}, summed\n{}", self.op_code_table())?;
        }
        self.write_parts(f)?;
        self.write_gate(f)
    }
}

impl OpsDiff {
    fn write_ops(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changed = &self.notable;
        let shown = match changed.len() > MOST_OPS {
            true => format!("; the {MOST_OPS} largest differences"),
            false => String::new(),
        };
        writeln!(f, "\n{BOLD}OPS{BOLD:#}: {}{shown}", self.tally.changed)?;
        self.tally.by_chance.iter().try_for_each(|line| paragraph(f, "", line, PLAIN))?;
        let names = [("ID", Left), ("OP", Wrap), ("OPS", Right)];
        let mut table =
            Table::new(names.into_iter().chain(FIGURES).chain([("ALSO CHANGED", Wrap)]));
        for op in changed.iter().take(MOST_OPS) {
            let cells = [op.ids(), op.name.clone(), thousands(op.count as u64)]
                .into_iter()
                .chain(op.time.cells());
            table.row(op.time.style(), cells.chain([op.changes.join("; ")]));
        }
        if changed.is_empty() { Ok(()) } else { write!(f, "{}", table.without_blank_columns()) }
    }

    fn write_parts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.parts.is_empty() {
            return Ok(());
        }
        let mut table = Table::new([("PART", Wrap)].into_iter().chain(FIGURES));
        for part in parts::largest(&self.parts) {
            table.row(part.time.style(), [part.name.clone()].into_iter().chain(part.time.cells()));
        }
        write!(f, "\n{BOLD}BESIDE THAT PASS{BOLD:#}, each once\n{table}")
    }

    fn write_gate(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(gate) = &self.gate else { return Ok(()) };
        if gate.passed {
            return write!(f, "\n{gate}");
        }
        writeln!(f, "\n{RED}Gate at {}%: FAILED{RED:#}", gate.fail_above_percent)?;
        let grown = self.evidence.above(gate.fail_above_percent).into_iter().map(|growth| {
            format!(
                "{}: {} -> {}",
                growth.in_words(),
                time(growth.before_us),
                time(growth.after_us)
            )
        });
        // A line is not wrapped, so that a search of a CI log finds all of it.
        let lines = grown.chain(self.evidence.unknown.iter().cloned()).take(MOST_FAILURES);
        let more = gate.failures.len().checked_sub(MOST_FAILURES).filter(|&more| more > 0);
        let mut lines = lines.chain(more.map(|more| format!("--json has {more} more")));
        lines.try_for_each(|line| writeln!(f, "  {RED}{}{RED:#}", text::printable(&line)))
    }

    fn op_code_table(&self) -> Table {
        let mut table = Table::new([("OP", Wrap), ("OPS", Right)].into_iter().chain(FIGURES));
        for group in &self.op_codes {
            let counts = match group.counts.map(|count| thousands(count as u64)) {
                [before, after] if before == after => after,
                [before, after] => format!("{before} -> {after}"),
            };
            let cells = [group.name.clone(), counts].into_iter().chain(group.time.cells());
            table.row(group.time.style(), cells);
        }
        table
    }
}

impl OpDiff {
    fn ids(&self) -> String {
        match (self.id_before, self.id_after) {
            (Some(before), Some(after)) if before != after => format!("{before}->{after}"),
            (before, after) => or_blank(after.or(before)),
        }
    }
}
