//! The report as text: the answer, what it rests on, and then the tables.

use std::fmt::{self, Formatter};

use foldhash::HashMap;

use super::{DramBasis, GroupBy, Op, OpsReport, PeaksSource, tables};
use crate::kernels::logs::Origin;
use crate::ops::cause;
use crate::ops::figures::time;
use crate::text::{self, BOLD, DIM, PLAIN, YELLOW, paragraph, plural, thousands};
use crate::warning::WarningKind;

/// After a table longer than this the answer is repeated, since it has scrolled away.
const SCREEN_ROWS: usize = 40;

#[derive(Clone, Debug)]
pub struct View {
    /// How many of the slowest ops to list.
    pub top: usize,
    /// Ops with a smaller share of the device time are dimmed.
    pub min_percentage: f64,
    pub raw_op_codes: bool,
    /// Leaves out the table of every op.
    pub no_table: bool,
    /// Orders that table by device time.
    pub slowest_first: bool,
    /// Gives that table every column, however wide it gets.
    pub wide: bool,
}

impl Default for View {
    fn default() -> Self {
        Self {
            top: 10,
            min_percentage: 0.5,
            raw_op_codes: false,
            no_table: false,
            slowest_first: false,
            wide: false,
        }
    }
}

impl fmt::Display for OpsReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let by_id: HashMap<u64, &Op> = self.ops.iter().map(|op| (op.id, op)).collect();
        text::heading(f, &format!("OPS, {}", self.origin.describe()))?;
        self.write_answer(f, &by_id)?;
        writeln!(f)?;
        self.write_sources(f)?;
        self.write_passes(f)?;
        self.write_regions(f)?;
        if self.ranking.len() > 1 && self.view.top > 0 {
            let title =
                "in us; ops that are ALIKE stand once, with the slowest TIME, ranked by their SUM";
            write!(f, "\n{BOLD}SLOWEST{BOLD:#}, {title}\n{}", tables::ranking(self, &by_id))?;
        }
        cause::write_reasons(f, self, &by_id)?;
        if !self.advice.is_empty() {
            let title = "with what each could save at best (modelled; savings on one op overlap)";
            write!(f, "\n{BOLD}ADVICE{BOLD:#}, {title}\n{}", tables::advice(self))?;
        }
        if !self.summary.is_empty() {
            let by = match self.group_by {
                GroupBy::Op => "op",
                GroupBy::Memory => "op and the memory of input 0",
                GroupBy::Category => "category",
                GroupBy::Alike => "op, tensors, cores and fidelity",
            };
            let title = format!("by {by}, in us; DRAM and FLOPS are means weighted by time");
            write!(f, "\n{BOLD}SUMMARY{BOLD:#}, {title}\n{}", tables::summary(self))?;
        }
        if self.view.no_table || self.ops.is_empty() {
            return Ok(());
        }
        let order = if self.view.slowest_first { "the slowest first" } else { "as they ran" };
        let title = format!("{order}; TIME is in us, and SHARE is of the device time");
        write!(f, "\n{BOLD}ALL OPS{BOLD:#}, {title}\n{}", tables::ops(self))?;
        if self.ops.len() > SCREEN_ROWS {
            writeln!(f)?;
            self.write_answer(f, &by_id)?;
            let hint = "The ranking, advice and summary stand above; --no-table prints only those.";
            paragraph(f, "", hint, DIM)?;
        }
        Ok(())
    }
}

impl OpsReport {
    fn write_answer(&self, f: &mut Formatter<'_>, by_id: &HashMap<u64, &Op>) -> fmt::Result {
        let totals = &self.totals;
        let (Some(device_time), Some(slowest)) = (totals.device_time_us, self.slowest()) else {
            let why = self.warnings.iter().find(|warning| warning.kind == WarningKind::NoOps);
            let answer = match why {
                Some(why) => format!("Nothing to report: {}.", why.message),
                None if totals.device_ops == 0 => "Every op ran on the host.".to_owned(),
                None => format!(
                    "Nothing can be ranked: there is a device time for 0 of {}.",
                    plural(totals.device_ops as u64, "device op")
                ),
            };
            return paragraph(f, "", &answer, YELLOW);
        };
        let op = slowest;
        let answer = format!(
            "{}, ID {}: {}{}.",
            op.label(self.view.raw_op_codes),
            op.id,
            time(op.device_time_us.unwrap_or_default()),
            of_device_time(op.kernel_percent)
        );
        paragraph(f, "Slowest   ", &answer, BOLD)?;
        if let Some(alike) =
            self.ranking.first().map(|first| first.alike).filter(|alike| alike.count > 1)
        {
            let answer = format!(
                "{} runs {} times, as in ID {}: {}{}.",
                by_id[&alike.id].label(self.view.raw_op_codes),
                thousands(alike.count as u64),
                alike.id,
                time(alike.device_time_us),
                of_device_time(alike.kernel_percent)
            );
            paragraph(f, "Costliest ", &answer, BOLD)?;
        }
        paragraph(f, "Device    ", &self.device_line(device_time), PLAIN)?;
        cause::write_answer(f, self)?;
        self.write_waits(f)?;
        self.write_pass(f)?;
        self.write_remarks(f)
    }

    fn device_line(&self, device_time: f64) -> String {
        let totals = &self.totals;
        let ops = plural(totals.device_ops as u64, "op");
        let mut line = match totals.is_complete() {
            true => format!("{} in {ops}", time(device_time)),
            false => format!(
                "at least {}: only {} of {ops} have a time",
                time(device_time),
                thousands(totals.timed_ops as u64)
            ),
        };
        let least = if totals.dram_basis == Some(DramBasis::LowerBound) { "at least " } else { "" };
        line.extend(
            totals.dram_gb_per_s.map(|rate| format!(", moving {least}{rate:.0} GB/s of DRAM")),
        );
        line.extend(totals.dram_percent.map(|percent| format!(" ({percent:.1}% of the peak)")));
        match (totals.dram_basis, totals.counted_dram_ops as u64) {
            (Some(DramBasis::Emulated), _) => line += ", as the emulator carried it",
            (Some(DramBasis::Traced), _) => line += ", from NoC traces",
            (Some(DramBasis::LowerBound), counted @ 1..) => {
                let counted = plural(counted, "op");
                line += &format!("; it is counted for {counted}, and a lower bound for the rest");
            }
            _ => {}
        }
        line + "."
    }

    fn write_waits(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let totals = &self.totals;
        if let Some(gaps) = totals.gap_us {
            let mut line = format!("{} between ops", time(gaps));
            line.extend(
                totals.gap_percent().map(|part| format!(", {part:.1}% of device time and gaps")),
            );
            let verdict = totals.gap_verdict();
            line.extend(verdict.map(|verdict| format!(": the chip {verdict}")));
            line.push('.');
            paragraph(f, "Gaps      ", &line, if verdict.is_some() { YELLOW } else { PLAIN })?;
        }
        let overlap = totals.overlap_us.filter(|&overlap| overlap >= 0.05);
        if let Some(elapsed) = totals.elapsed_us.filter(|_| totals.timed_ops > 1) {
            let mut line = text::at_least(time(elapsed), totals.is_complete());
            line += " from the first kernel's start to the last one's end";
            line += if totals.chips > 1 { ", on the chip that took longest" } else { "" };
            line.extend(overlap.map(|overlap| {
                format!("; ops overlap, so the summed device time counts {} twice", time(overlap))
            }));
            paragraph(f, "Elapsed   ", &(line + "."), PLAIN)?;
        }
        if totals.host_ops > 0 {
            let mut line = plural(totals.host_ops as u64, "op") + " ran on the host";
            line.extend(totals.host_time_us.map(|host| format!(", for {}", time(host))));
            paragraph(f, "Host      ", &(line + "."), PLAIN)?;
        }
        Ok(())
    }

    fn write_sources(&self, f: &mut Formatter<'_>) -> fmt::Result {
        paragraph(f, "File      ", &self.files.join(", "), PLAIN)?;
        if !self.not_read.is_empty() {
            let line = format!("{}; open it in the Tracy profiler", text::list(&self.not_read, 3));
            paragraph(f, "Not read  ", &line, PLAIN)?;
        }
        if let Some(line) = self.rows_line() {
            paragraph(f, "Rows      ", &line, PLAIN)?;
        }
        let assumed = self.peaks.source == PeaksSource::Assumed;
        paragraph(f, "Peaks     ", &self.peaks_line(), if assumed { YELLOW } else { PLAIN })
    }

    fn rows_line(&self) -> Option<String> {
        let selection = &self.selection;
        let ends = [("after", &selection.after), ("before", &selection.before)];
        let mut ends = Vec::from_iter(ends.iter().filter_map(|(word, signpost)| {
            signpost.as_ref().map(|s| format!("{word} the signpost `{}` (ID {})", s.name, s.id))
        }));
        ends.extend(selection.region.iter().map(|name| format!("in the region `{name}`")));
        ends.extend(
            self.pass().filter(|_| !ends.is_empty()).map(|pass| format!("in pass {}", pass.index)),
        );
        let mut sentences = Vec::new();
        if !ends.is_empty() && selection.rows < selection.rows_in_file {
            sentences.push(format!(
                "{} of {}, {}{}.",
                thousands(selection.rows as u64),
                thousands(selection.rows_in_file as u64),
                ends.join(" and "),
                if selection.region.is_none() { "; --ignore-signposts takes all" } else { "" }
            ));
        }
        if self.ops.iter().any(|op| op.row_ids.len() > 1) {
            sentences.push(format!(
                "{} chips merged: an op takes its slowest chip's time, a collective the mean.",
                self.totals.chips
            ));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn peaks_line(&self) -> String {
        let peaks = &self.peaks;
        let source = match peaks.source {
            PeaksSource::Flag => "from --arch",
            PeaksSource::Csv => "from the CSV",
            PeaksSource::DeviceLog => "from the device log",
            PeaksSource::Assumed => "assumed",
        };
        let Some(dram) = peaks.dram_gb_per_s else {
            return format!("{}, {source}: unknown; pass --arch.", peaks.arch);
        };
        let mut line = format!("{}, {source}: DRAM {dram} GB/s", peaks.arch);
        line.extend(peaks.cores.map(|cores| format!(", {cores} cores")));
        line.extend(
            peaks.tflops_per_core.map(|[lofi, .., hifi4]| {
                format!(" of {hifi4:.2} (HiFi4) to {lofi:.2} (LoFi) TFLOPs")
            }),
        );
        if let Some((arch, name)) = peaks.suggested_arch() {
            line += &format!(". But the clock is {arch}'s: pass --arch {name}");
        } else if peaks.arch == "blackhole"
            && peaks.source != PeaksSource::Flag
            && self.origin != Origin::Modelled
        {
            line += ". A P100 needs --arch p100";
        }
        line + "."
    }
}

fn of_device_time(percent: Option<f64>) -> String {
    percent.map(|percent| format!(", {percent:.1}% of the device time")).unwrap_or_default()
}
