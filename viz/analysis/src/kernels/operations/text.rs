//! The table of operations, and the line that ties a launch's reports to its row.

use std::fmt;

use super::{Operation, Signature};
use crate::kernels::lines::{Resource, Verdict};
use crate::kernels::logs::Origin;
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{self, BOLD, DIM, PLAIN, Table, count, cycles, paragraph, percentage, plural};

impl Verdict {
    /// What limits the launch, in a few words.
    pub fn brief(&self) -> &'static str {
        match self.resource {
            Resource::DramLatency => "DRAM latency",
            Resource::DramBandwidth => "DRAM bandwidth",
            Resource::DramHotSpot => "DRAM hot spot",
            Resource::NocLatency => "NoC latency",
            Resource::Pipes => "pipes",
            Resource::NocBandwidth => "NoC bandwidth",
            Resource::TransferIssue => "issuing copies",
            Resource::DataMovement => "data movement",
            Resource::Math => "math",
            Resource::UnevenWork => "uneven work",
        }
    }
}

/// It stands above the reports of a launch.
pub struct Caption<'a> {
    pub launch: u64,
    pub signature: &'a Signature,
    pub test: Option<&'a str>,
}

impl fmt::Display for Caption<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It is not wrapped, so that it can be searched for and pasted.
        if let Some(test) = self.test {
            writeln!(f, "{BOLD}Test {}{BOLD:#}", text::printable(test))?;
        }
        paragraph(f, "", &format!("Launch {}: {}", self.launch, self.signature.describe()), BOLD)
    }
}

pub(super) struct OperationsTable<'a> {
    pub operations: &'a [Operation],
    pub origin: Origin,
    pub clock_mhz: Option<u32>,
    /// How many launches have a report of their own above it.
    pub reported: u64,
}

impl OperationsTable<'_> {
    /// The others share one row.
    pub const MOST_ROWS: usize = 40;

    fn table(&self) -> Table {
        let names = [("OPERATION", Wrap), ("SHAPES", Wrap), ("GRID", Left)];
        let figures = ["FIRST", "LAUNCHES", "TOTAL", "SHARE", "MEAN", "SPREAD"].map(|t| (t, Right));
        let mut table = Table::new(names.into_iter().chain(figures).chain([("VERDICT", Left)]));
        let (listed, others) = self.operations.split_at(self.operations.len().min(Self::MOST_ROWS));
        for operation in listed {
            let repeats = |figure| if operation.launches > 1 { figure } else { String::new() };
            let cells = [
                operation.name.clone(),
                operation.signature.describe_tensors(),
                operation.signature.describe_grid(),
                operation.first_launch.to_string(),
                count(operation.launches),
                cycles(operation.cycles),
                percentage(operation.percent, 1),
                repeats(cycles(operation.mean())),
                repeats(percentage(operation.spread_percent, 1)),
                operation.verdict.unwrap_or_default().to_owned(),
            ];
            table.row(PLAIN, cells);
        }
        if !others.is_empty() {
            let name = [format!("{} more", count(others.len() as u64))];
            let figures = [
                count(others.iter().map(|its| its.launches).sum::<u64>()),
                cycles(others.iter().map(|its| its.cycles).sum::<ttl_chip::Cycles>()),
                percentage(others.iter().map(|its| its.percent).sum(), 1),
            ];
            table.row(DIM, name.into_iter().chain(vec![String::new(); 3]).chain(figures));
        }
        table.without_blank_columns()
    }
}

impl fmt::Display for OperationsTable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.operations.is_empty() {
            return Ok(());
        }
        text::heading(f, &format!("OPERATIONS by total cycles, {}", self.origin.describe()))?;
        writeln!(f, "{}", self.table())?;
        let launches: u64 = self.operations.iter().map(|operation| operation.launches).sum();
        let total = self.operations.iter().map(|operation| operation.cycles).sum();
        let time = text::duration(total, self.clock_mhz);
        paragraph(f, "", &format!("{time} in {}.", plural(launches, "launch")), PLAIN)?;
        if self.reported < launches {
            let note = "--launches all prints the report of every launch, and --only NAME keeps to \
                one operation.";
            paragraph(f, "", note, DIM)?;
        }
        writeln!(f)
    }
}
