//! The table that ends a run of `ttlc`. It reads each launch's time, and not its lines.

use std::fmt;
use std::path::Path;

use foldhash::HashSet;
use ttl_chip::Cycles;
use ttl_formats::site_map::{Mode, ProbeKind};

use super::text::OperationsTable;
use super::{Choice, Operation, Ranking, Signature, Signatures};
use crate::Result;
use crate::find::LogFiles;
use crate::kernels::coverage::LaunchKey;
use crate::kernels::lines::{LinesReport, Verdict};
use crate::kernels::logs::{Detail, Logs, Origin};
use crate::kernels::summary::SummaryReport;
use crate::warning::Warning;

#[derive(Debug)]
pub struct ClosingReport {
    operations: Vec<Operation>,
    origin: Origin,
    clock_mhz: Option<u32>,
    /// How many launches have had a report of their own.
    pub reported: u64,
    /// What to say of names in `--only` that the run lacks. If it has none of them, all its
    /// operations are listed.
    pub unknown_names: Option<String>,
    /// Those of all launches.
    pub warnings: Vec<Warning>,
}

impl ClosingReport {
    /// `verdict_of` gives the verdicts that are known already, so that no launch is analysed twice.
    pub fn new(
        folder: &Path,
        choice: &Choice,
        verdict_of: impl Fn(&Signature) -> Option<&'static str>,
    ) -> Result<Self> {
        let logs = Logs::read(&LogFiles::in_folder(folder)?, Vec::new())?;
        let (durations, mut warnings) = durations(&logs)?;
        let (mut ranking, mut signatures) = (Ranking::default(), Signatures::new(folder));
        for (record, (launch, cycles)) in logs.launches.iter().zip(durations).enumerate() {
            if let Some(cycles) = cycles {
                ranking.add(LaunchKey::Record(record), signatures.of(launch), cycles);
            }
        }
        let mut operations = ranking.finish();
        let unknown_names = choice.unknown_names(operations.iter().map(|its| &*its.name));
        if operations.iter().any(|operation| choice.wants(&operation.name)) {
            operations.retain(|operation| choice.wants(&operation.name));
        }

        let mut others = Vec::new();
        for operation in operations.iter_mut().take(OperationsTable::MOST_ROWS) {
            operation.verdict = verdict_of(&operation.signature);
            if let (None, LaunchKey::Record(record)) = (operation.verdict, operation.first) {
                operation.verdict = analyse(&logs, record, &mut others)?;
            }
        }
        // Only a card drops NoC events.
        if logs.origin() != Origin::Modelled && !logs.traces().is_empty() {
            others.splice(..0, SummaryReport::new(&logs, &[])?.warnings);
        }
        let mut kinds = HashSet::from_iter(warnings.iter().map(|warning| warning.kind));
        warnings.extend(others.into_iter().filter(|warning| kinds.insert(warning.kind)));
        let (origin, clock_mhz) = (logs.origin(), logs.chip_info().clock_mhz);
        Ok(Self { operations, origin, clock_mhz, reported: 0, unknown_names, warnings })
    }
}

/// The longest kernel of each launch record, as its line report gives it.
fn durations(logs: &Logs) -> Result<(Vec<Option<Cycles>>, Vec<Warning>)> {
    // Counters time a kernel without their own set-up, which the device log includes.
    let counted = |record: usize| logs.launches[record].probes == Some(ProbeKind::Counters);
    let detail = match (0..logs.launches.len()).any(counted) {
        true => Detail::Totals,
        false => Detail::Index,
    };
    let mut longest = vec![[None; 2]; logs.launches.len()];
    let scan = logs.scan(detail, |run| {
        if let Some((record, kernel)) = run.record.zip(run.kernel) {
            let longest = &mut longest[record][usize::from(run.probes == ProbeKind::Counters)];
            *longest = Some(kernel.duration).max(*longest);
        }
    })?;
    Ok((longest.into_iter().map(|[logged, counted]| counted.or(logged)).collect(), scan.warnings))
}

fn analyse(
    logs: &Logs,
    record: usize,
    warnings: &mut Vec<Warning>,
) -> Result<Option<&'static str>> {
    let launch = &logs.launches[record];
    if logs.site_maps.of(launch)?.is_none_or(|map| map.mode != Mode::Lines) {
        return Ok(None);
    }
    let report =
        LinesReport::new(&logs.only_record(record, launch.device_log_bytes.clone()), None)?;
    warnings.extend(report.warnings);
    Ok(report.programs.first().and_then(|program| program.verdict.as_ref()).map(Verdict::brief))
}

impl fmt::Display for ClosingReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ref operations, origin, clock_mhz, reported, .. } = *self;
        OperationsTable { operations, origin, clock_mhz, reported }.fmt(f)
    }
}
