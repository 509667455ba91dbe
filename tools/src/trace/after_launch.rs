//! What `ttlc` prints: the reports of the chosen launches, and the table that ends the run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ttl_analysis::kernels::lines::{LinesReport, Verdict};
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::kernels::operations::{
    Caption, Choice, ClosingReport, Reported, Signature, Signatures,
};
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::summary::SummaryReport;
use ttl_analysis::kernels::zone_site::ZoneClass;
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_formats::launch::Launch;

use super::console;

/// Which reports to print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reports {
    pub lines: bool,
    /// Whether the lines have a table for each RISC.
    pub by_risc: bool,
    pub signposts: bool,
    /// Printed only if the kernels have zones of their own.
    pub zones: bool,
    pub summary: bool,
}

/// It is told of each launch of one process, once the launch has its record.
pub struct RunPrinter {
    folder: PathBuf,
    signatures: Signatures,
    /// A program may turn a profiler on after its first launches.
    reported: HashMap<Reports, Reported>,
    verdicts: HashMap<Signature, &'static str>,
    warned: Vec<Warning>,
    /// The launches that the run's earlier processes left in the folder.
    earlier: u64,
    /// Those and this process's.
    launches: u64,
    /// This process's launches that had reports to print, and those of them that were chosen.
    profiled: u64,
    printed: u64,
    /// Only pytest knows when the terminal is free, and its workers have none.
    reports_of_tests: String,
}

impl RunPrinter {
    /// Comes before the process's first launch is recorded in `folder`.
    pub fn new(folder: &Path) -> Self {
        let earlier = Launch::load_all(folder).map_or(0, |all| all.launches.len() as u64);
        Self {
            folder: folder.to_owned(),
            signatures: Signatures::new(folder),
            reported: HashMap::new(),
            verdicts: HashMap::new(),
            warned: Vec::new(),
            earlier,
            launches: earlier,
            profiled: 0,
            printed: 0,
            reports_of_tests: String::new(),
        }
    }

    /// Reads nothing of a launch that is not chosen, nor anything of the earlier ones.
    pub fn after_launch(
        &mut self,
        launch: &Launch,
        reports: Reports,
        choice: &Choice,
    ) -> anyhow::Result<()> {
        self.launches += 1;
        if reports == Reports::default() {
            return Ok(());
        }
        self.profiled += 1;
        let signature = self.signatures.of(launch);
        let reported = self.reported.entry(reports).or_default();
        if !choice.takes(&signature, launch.test.as_deref(), reported) {
            return Ok(());
        }
        self.printed += 1;
        self.print_reports(launch, signature, reports)
    }

    /// The reports, since the last call, of the launches that tests made. They were not printed.
    pub fn take_reports_of_tests(&mut self) -> String {
        std::mem::take(&mut self.reports_of_tests)
    }

    fn print_reports(
        &mut self,
        launch: &Launch,
        signature: Signature,
        reports: Reports,
    ) -> anyhow::Result<()> {
        let logs = Logs::open_launch(&self.folder, launch)?;
        let test = launch.test.as_deref();
        let caption = Caption { launch: self.launches, signature: &signature, test };
        let mut caption = (self.launches > 1 || test.is_some()).then(|| caption.to_string());
        let mut warned = Vec::new();
        let mut print = |report: &dyn std::fmt::Display, warnings: &[Warning]| {
            let text = format!("{}{report}", caption.take().unwrap_or_default());
            let warnings = unheard(warnings, &mut warned);
            if test.is_none() {
                return console::print_text(&text, &warnings);
            }
            self.reports_of_tests += &console::as_one_text(&text, &warnings);
            Ok(())
        };
        if reports.lines {
            let mut report = LinesReport::new(&logs, None)?;
            report.by_risc = reports.by_risc;
            // The caption has it already.
            report.programs.iter_mut().for_each(|program| program.test = None);
            // The launch itself has warned of these.
            report.warnings.retain(|warning| warning.kind != WarningKind::Race);
            let verdict = report.programs.first().and_then(|program| program.verdict.as_ref());
            if let Some(verdict) = verdict.map(Verdict::brief) {
                self.verdicts.entry(signature).or_insert(verdict);
            }
            print(&report, &report.warnings)?;
        }
        if reports.signposts {
            let report = SignpostsReport::new(&logs)?;
            print(&report, &report.warnings)?;
        }
        if reports.zones {
            let mut report = ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
            // The rows without a count are the lines of `exact` probes, which have their own report.
            report.zones.retain(|zone| zone.count.is_some());
            if report.zones.iter().any(|zone| ZoneClass::of(&zone.name) == ZoneClass::User) {
                print(&report, &report.warnings)?;
            }
        }
        if reports.summary {
            let report = SummaryReport::new(&logs, &[])?;
            print(&report, &report.warnings)?;
        }
        self.warned.append(&mut warned);
        Ok(())
    }

    /// Prints the table of operations, and the warnings of the launches that had no report.
    pub fn close(mut self, choice: &Choice) -> anyhow::Result<()> {
        let repeats_the_report = self.launches == 1 && self.printed == 1;
        if self.profiled == 0 || (repeats_the_report && choice.only.len() < 2) {
            return Ok(());
        }
        let verdict_of = |signature: &Signature| self.verdicts.get(signature).copied();
        let mut report = ClosingReport::new(&self.folder, choice, verdict_of)?;
        report.reported = self.earlier + self.printed;
        report.warnings.retain(|_| self.printed < self.profiled);
        let table = if repeats_the_report { String::new() } else { report.to_string() };
        console::print_text(&table, &unheard(&report.warnings, &mut self.warned))?;
        report.unknown_names.inspect(|message| console::note(format_args!("warning: {message}")));
        Ok(())
    }
}

fn unheard(warnings: &[Warning], warned: &mut Vec<Warning>) -> Vec<Warning> {
    let new: Vec<Warning> = warnings.iter().filter(|w| !warned.contains(*w)).cloned().collect();
    warned.extend(new.clone());
    new
}
