//! The text about a run's parts: its passes, its regions and its chips.

use std::fmt::{self, Formatter};

use itertools::Itertools;

use super::pass_lines::span;
use super::{OpsReport, percent};
use crate::ops::figures::{microseconds, or_blank, share, time};
use crate::ops::passes::{Pass, PassKind};
use crate::text::Align::{Left, Right, Wrap};
use crate::text::{self, BOLD, DIM, PLAIN, Table, YELLOW, paragraph, thousands};

const MOST_LINES: usize = 40;

impl OpsReport {
    /// The one pass that is reported, if the run has others.
    pub fn pass(&self) -> Option<&Pass> {
        self.passes.get(self.selection.pass? - 1).filter(|_| self.passes.len() > 1)
    }

    /// `pass 3 of 4 (warm)`.
    pub fn pass_in_words(&self) -> Option<String> {
        let pass = self.pass()?;
        Some(format!("pass {} of {} ({})", pass.index, self.passes.len(), pass.kind.name()))
    }

    pub(super) fn write_pass(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(pass) = self.pass() else {
            let summed = self.passes.iter().filter(|pass| pass.selected).count();
            let line = format!("{summed} are summed; --pass N takes one.");
            return if summed > 1 { paragraph(f, "Passes    ", &line, PLAIN) } else { Ok(()) };
        };
        let what = match pass.kind {
            PassKind::Compile => "which compiles",
            PassKind::Warm => "a warm one",
            PassKind::Replay => "a replay of a trace",
        };
        let mut line = format!("{} of {}, {what}", pass.index, self.passes.len());
        let family = Vec::from_iter(self.passes.iter().filter(|other| other.is_like(pass)));
        if let Some(span) = span(&family, |pass| pass.device_time_us).filter(|_| family.len() > 1) {
            let typical = if self.selection.is_typical { "the median" } else { "one" };
            line += &format!(": {typical} of {} that take {}", family.len(), in_words(span, time));
        }
        paragraph(f, "Pass      ", &(line + ". --pass all sums them."), PLAIN)
    }

    pub(super) fn write_remarks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for remarks in self.remarks() {
            let more = (remarks.more > 0).then(|| format!("--json has {} more.", remarks.more));
            let lines = remarks.sentences.into_iter().map(|(sentence, _)| sentence).chain(more);
            let style = if remarks.label == "Chips" { PLAIN } else { YELLOW };
            for (at, line) in lines.enumerate() {
                let label = if at == 0 { remarks.label } else { "" };
                paragraph(f, &format!("{label:10}"), &line, style)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_passes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.passes.len() < 2 {
            return Ok(());
        }
        let names = [("PASS", Left), ("KIND", Left), ("FROM ID", Right), ("OPS", Right)];
        let mut table =
            Table::new(names.into_iter().chain([("TIME", Right), ("GAPS", Right), ("", Left)]));
        let lines = self.pass_lines(None);
        let figure = |span: Option<[f64; 2]>| {
            span.map_or(text::UNKNOWN.into(), |span| in_words(span, |us| microseconds(Some(us))))
        };
        for line in lines.iter().take(MOST_LINES) {
            let cells = [
                line.numbers.clone(),
                line.kind.clone(),
                line.first_id.to_string(),
                thousands(line.device_ops as u64),
                text::at_least(figure(line.device_time_us), line.complete),
                figure(line.gap_us),
                or_blank(line.reported.then_some("reported")),
            ];
            table.row(if line.reported { BOLD } else { PLAIN }, cells);
        }
        if let Some(outside) = self.outside_passes_us {
            table.row(
                DIM,
                ["(outside)", "", "", "", &microseconds(Some(outside))].map(String::from),
            );
        }
        let how = match self.passes.iter().filter(|pass| pass.kind == PassKind::Replay).count() {
            0 => ", inferred from how the ops repeat",
            _ => "",
        };
        write!(f, "\n{BOLD}PASSES{BOLD:#}, in us{how}\n{}", table.without_blank_columns())?;
        write_rest(f, lines.len())
    }

    pub(super) fn write_regions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let regions = Vec::from_iter(self.regions.iter().filter(|region| region.device_ops > 0));
        if regions.is_empty() {
            return Ok(());
        }
        let figures = ["TIMES", "OPS", "TIME", "SHARE"].map(|title| (title, Right));
        let mut table =
            Table::new([("REGION", Wrap)].into_iter().chain(figures).chain([("", Left)]));
        for region in regions.iter().take(MOST_LINES) {
            let cells = [
                "  ".repeat(region.depth) + &region.name,
                or_blank((region.count > 1).then(|| format!("x{}", region.count))),
                thousands(region.device_ops as u64),
                text::at_least(microseconds(region.device_time_us), region.complete),
                share(region.percent),
                or_blank((!region.selected).then_some("not reported")),
            ];
            table.row(if region.selected { PLAIN } else { DIM }, cells);
        }
        if let outside @ Some(_) = self.outside_regions_us {
            let part = share(percent(outside, self.totals.device_time_us));
            table
                .row(PLAIN, ["(outside)", "", "", &microseconds(outside), &part].map(String::from));
        }
        let title = "between signposts, in us, with those within them; --region NAME takes one";
        write!(f, "\n{BOLD}REGIONS{BOLD:#}, {title}\n{}", table.without_blank_columns())?;
        write_rest(f, regions.len())
    }
}

/// The least and the greatest of a figure, or one where they read the same.
fn in_words(span: [f64; 2], word: fn(f64) -> String) -> String {
    span.map(word).iter().dedup().join(" to ")
}

fn write_rest(f: &mut Formatter<'_>, lines: usize) -> fmt::Result {
    match lines.saturating_sub(MOST_LINES) {
        0 => Ok(()),
        more => paragraph(f, "", &format!("--json has {more} more."), DIM),
    }
}
