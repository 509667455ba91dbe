//! The text of a comparison.

use std::fmt;

use anstyle::Style;

use super::{Change, DiffReport, Gate, LineDiff, NOTABLE_PERCENT, OperationDiff, Trend};
use crate::kernels::operations::Signature;
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{self, Align, BOLD, DIM, GREEN, PLAIN, RED, Table, at_least, paragraph};

const FIGURES: [(&str, Align); 3] = [("BEFORE", Right), ("AFTER", Right), ("CHANGE", Right)];
/// From here on a factor is easier to read.
const TENFOLD_PERCENT: f64 = 900.0;

/// An operation's name, tensors and grid, with those that were others before.
pub(super) fn title(earlier: Option<&Signature>, latest: &Signature) -> String {
    let parts = |its: &Signature| {
        let grid = its.grid.map(|_| format!("grid {}", its.describe_grid()));
        [its.name.clone(), its.describe_tensors(), grid.unwrap_or_default()]
    };
    let both = earlier.into_iter().flat_map(parts).zip(parts(latest));
    let changed = both.filter(|(old, new)| old != new && !old.is_empty() && !new.is_empty());
    match Vec::from_iter(changed.map(|(old, _)| old)).join(", ") {
        was if was.is_empty() => latest.describe(),
        was => format!("{} (was {was})", latest.describe()),
    }
}

fn launches([before, after]: [u64; 2]) -> String {
    match before == after {
        true => text::count(after),
        false => format!("{} -> {}", text::count(before), text::count(after)),
    }
}

impl Change {
    fn cells(&self, complete: bool) -> [String; 3] {
        let figure =
            |cycles: Option<f64>| at_least(text::count(cycles.map(|c| c.round() as u64)), complete);
        let change = match (self.before, self.after, self.change_percent) {
            (None, Some(_), _) => "added".to_owned(),
            (Some(_), None, _) => "removed".to_owned(),
            (.., Some(percent @ TENFOLD_PERCENT..)) if complete => {
                format!("x{}", text::count((1.0 + percent / 100.0).round() as u64))
            }
            (.., Some(percent)) if complete => format!("{percent:+.1}%"),
            _ => text::UNKNOWN.to_owned(),
        };
        [figure(self.before), figure(self.after), change]
    }

    fn style(&self) -> Style {
        match self.trend {
            Some(Trend::Slower) => RED,
            Some(Trend::Faster) => GREEN,
            None => PLAIN,
        }
    }
}

impl fmt::Display for DiffReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::heading(f, "DIFF, in cycles")?;
        for (label, run) in [("Before  ", &self.before), ("After   ", &self.after)] {
            paragraph(f, label, &format!("{}, {}", run.path, run.origin.describe()), PLAIN)?;
        }
        if !self.operations.is_empty() {
            write!(
                f,
                "\n{BOLD}KERNELS{BOLD:#}, on the slowest node of the average launch\n{}",
                self.kernels()
            )?;
        }
        let is_alone = self.operations.len() == 1;
        self.operations.iter().try_for_each(|operation| operation.write_lines(f, is_alone))?;
        if !self.signposts.is_empty() {
            let mut table =
                Table::new([("NAME", Wrap), ("THREAD", Left)].into_iter().chain(FIGURES));
            for signpost in &self.signposts {
                let names = [signpost.name.clone(), signpost.thread.to_string()];
                table.row(
                    signpost.cycles.style(),
                    names.into_iter().chain(signpost.cycles.cells(signpost.complete)),
                );
            }
            write!(f, "\n{BOLD}SIGNPOSTS{BOLD:#}, summed over the run\n{table}")?;
        }
        self.gate.iter().try_for_each(|gate| write!(f, "\n{gate}"))
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (outcome, style) = match self.passed {
            true => ("passed".to_owned(), GREEN),
            false => (format!("FAILED: {}", text::list(&self.failures, 8)), RED),
        };
        paragraph(f, "", &format!("Gate at {}%: {outcome}.", self.fail_above_percent), style)
    }
}

impl DiffReport {
    fn kernels(&self) -> Table {
        let mut table = Table::new(
            [("OPERATION", Wrap)].into_iter().chain(FIGURES).chain([("LAUNCHES", Right)]),
        );
        let repeats = self.total.launches.iter().any(|&launches| launches > 1);
        for operation in &self.operations {
            let launches = repeats.then(|| launches(operation.launches));
            let cells = [operation.title.clone()].into_iter().chain(operation.cycles.cells(true));
            table.row(operation.cycles.style(), cells.chain(launches));
            let is_notable =
                |percent: f64| self.operations.len() == 1 || percent.abs() >= NOTABLE_PERCENT;
            let has_threads = operation.cycles.change_percent.is_some_and(is_notable);
            for thread in operation.threads.iter().filter(|_| has_threads) {
                let kernel = thread.kernel.as_ref().map(|kernel| format!(" [{kernel}]"));
                let name = format!("  {}{}", thread.thread, kernel.unwrap_or_default());
                table.row(DIM, [name].into_iter().chain(thread.cycles.cells(true)));
            }
        }
        if repeats {
            let cells = ["Total of all launches".to_owned()].into_iter();
            let cells = cells.chain(self.total.cycles.cells(true));
            table.row(self.total.cycles.style(), cells.chain([launches(self.total.launches)]));
        }
        table.without_blank_columns()
    }
}

impl OperationDiff {
    /// How many of its lines are listed. `None` if it has none to compare.
    pub(super) fn lines_in_words(&self) -> Option<String> {
        let lines = || self.threads.iter().flat_map(|thread| &thread.lines);
        let (listed, all) = (lines().filter(|line| line.listed).count(), lines().count());
        (all > 0).then(|| {
            format!("{listed} of {all} changed by {NOTABLE_PERCENT}% of their thread or more")
        })
    }

    /// Among several operations, one whose lines are as they were is passed over.
    fn write_lines(&self, f: &mut fmt::Formatter<'_>, is_alone: bool) -> fmt::Result {
        let mut table = Table::new(
            [("THREAD", Left), ("LINE", Left), ("SOURCE", Wrap)].into_iter().chain(FIGURES),
        );
        let mut listed = 0;
        for thread in &self.threads {
            for line in thread.lines.iter().filter(|line| line.listed) {
                listed += 1;
                let names = [
                    thread.thread.to_string(),
                    line.numbers(),
                    line.source.clone().unwrap_or_default(),
                ];
                table.row(
                    line.cycles.style(),
                    names.into_iter().chain(line.cycles.cells(thread.complete)),
                );
            }
        }
        let Some(tally) = self.lines_in_words().filter(|_| listed > 0 || is_alone) else {
            return Ok(());
        };
        writeln!(f)?;
        let title = format!("LINES of {}, on the average node: {tally}", self.title);
        paragraph(f, "", &title, BOLD)?;
        if listed == 0 { Ok(()) } else { write!(f, "{}", table.without_blank_columns()) }
    }
}

impl LineDiff {
    fn numbers(&self) -> String {
        match (self.line_before, self.line_after) {
            (Some(before), Some(after)) if before != after => format!("{before}->{after}"),
            (before, after) => after.or(before).map(|line| line.to_string()).unwrap_or_default(),
        }
    }
}
