//! The opening of a launch's report: the answer, before the tables.

use std::fmt;

use super::{Bound, Dram, Math, Nodes, Program, Resource, Verdict};
use crate::kernels::device_log::ChipInfo;
use crate::text::{self, BOLD, GREEN, PLAIN, WIDTH, paragraph, plural, share, thousands};

const NODES_NAMED: usize = 3;

fn label(text: &str) -> String {
    format!("{text:<9}")
}

impl Program {
    pub(super) fn write_verdict(&self, f: &mut fmt::Formatter<'_>, chip: &ChipInfo) -> fmt::Result {
        let mut time = text::duration(self.duration, chip.clock_mhz);
        time += &format!(" on {}", plural(self.nodes.count, "node"));
        time.extend((self.nodes.chips > 1).then(|| format!(" of {} chips", self.nodes.chips)));
        if let Some(unprobed) = self.unprobed_duration.filter(|&it| it != self.duration) {
            time += &format!("; about {} without the probes (inferred)", text::cycles(unprobed));
        }
        let Some(verdict) = &self.verdict else {
            return paragraph(f, &label("Time"), &time, PLAIN);
        };
        paragraph(f, &label("Verdict"), &self.headline(verdict), BOLD)?;
        paragraph(f, &label("Time"), &time, PLAIN)?;
        write_hot_lines(f, verdict, self.savings_inferred)?;
        for (name, finding) in self.findings(verdict, chip) {
            paragraph(f, &label(name), &finding, PLAIN)?;
        }
        for (index, advice) in verdict.advice.iter().enumerate() {
            let title = label(if index == 0 { "Advice" } else { "" });
            let number = (verdict.advice.len() > 1).then(|| format!("{}. ", index + 1));
            paragraph(f, &(title + &number.unwrap_or_default()), &advice.message, GREEN)?;
        }
        Ok(())
    }

    /// What the verdict rests on, each with its label.
    pub(super) fn findings(
        &self,
        verdict: &Verdict,
        chip: &ChipInfo,
    ) -> Vec<(&'static str, String)> {
        let dram =
            verdict.dram.as_ref().map(|dram| describe_dram(dram, chip, self.savings_inferred));
        let math = verdict.math.as_ref().map(|math| describe_math(math, &self.nodes));
        let unknown = || match verdict.complete {
            true => "unknown: the logs do not say what each line does".to_owned(),
            false => "unknown: zones were dropped".to_owned(),
        };
        let mut findings = vec![("DRAM", dram.unwrap_or_else(unknown))];
        findings.extend(verdict.l1_bytes.filter(|bytes| bytes.0 > 0).map(|bytes| {
            let rate = bytes.0 as f64 / (self.duration.0.max(1) * self.nodes.chips.max(1)) as f64;
            ("L1", format!("{} over the NoC ({})", chip.bandwidth(rate), text::bytes(bytes)))
        }));
        if self.threads.iter().any(|thread| thread.thread.is_compute()) {
            findings.push(("Math", math.unwrap_or_else(unknown)));
        }
        findings.extend(describe_nodes(&self.nodes).map(|nodes| ("Nodes", nodes)));
        findings.extend(self.expected_error.map(|error| ("Accuracy", error.to_string())));
        findings
    }

    pub(crate) fn headline(&self, verdict: &Verdict) -> String {
        let (bound, role) = match (verdict.bound, verdict.thread.risc()) {
            (Bound::Compute, _) => ("Compute", "compute thread"),
            (_, Some(ttl_chip::Risc::Ncrisc)) => ("Memory", "reader"),
            (_, Some(ttl_chip::Risc::Brisc)) => ("Memory", "writer"),
            _ => ("Memory", "data mover"),
        };
        let resource = match verdict.resource {
            Resource::DramLatency => "DRAM latency",
            Resource::DramBandwidth => "DRAM bandwidth",
            Resource::DramHotSpot => "queues at a few DRAM banks or links",
            Resource::NocLatency => "NoC latency",
            Resource::Pipes => "pipes, whose ends wait for each other",
            Resource::NocBandwidth => "the bandwidth of a node's NoC link",
            Resource::TransferIssue => "the instructions that issue transfers",
            Resource::DataMovement => "data movement",
            Resource::Math => "math",
            Resource::UnevenWork => "uneven work",
        };
        let place = match self.nodes.slowest {
            Some(node) if verdict.resource == Resource::UnevenWork => format!(" on node {node}"),
            _ => String::new(),
        };
        let close: Vec<String> =
            verdict.close_behind.iter().map(|name| format!("`{name}`")).collect();
        let close = if close.is_empty() {
            String::new()
        } else {
            format!(", with {} close behind", text::list(&close, 4))
        };
        let basis =
            if verdict.complete { "" } else { " This is inferred from the zones that were kept." };
        // On a shared resource, how long one thread is busy depends on where its node lies.
        if verdict.resource == Resource::DramBandwidth {
            return format!(
                "{bound} bound, limited by {resource}, which all nodes share. The {role} `{}` ({}) \
                 is the busiest thread of the slowest node.{basis}",
                verdict.kernel, verdict.thread
            );
        }
        format!(
            "{bound} bound, limited by {resource}: the {role} `{}` ({}) is busy {:.0}% of the \
             time{place}{close}.{basis}",
            verdict.kernel, verdict.thread, verdict.busy_percent
        )
    }
}

fn write_hot_lines(
    f: &mut fmt::Formatter<'_>,
    verdict: &Verdict,
    is_inferred: bool,
) -> fmt::Result {
    let places: Vec<String> =
        verdict.lines.iter().map(|hot| format!("{} line {}", hot.kernel, hot.line)).collect();
    let width = places.iter().map(|place| text::width(place)).max().unwrap_or(0);
    for (index, (hot, place)) in verdict.lines.iter().zip(places).enumerate() {
        let title = label(if index == 0 { "Hottest" } else { "" });
        let source = hot.source.as_deref().unwrap_or_default();
        let gap = " ".repeat(width + 2 - text::width(&place));
        let saving = format!("{}{:.0}%", if is_inferred { "~" } else { "" }, hot.saving_percent);
        let row = format!("{title}saves {saving:>4}  {place}{gap}{source}");
        writeln!(f, "{}", text::clip(&row, WIDTH))?;
    }
    Ok(())
}

fn describe_dram(dram: &Dram, chip: &ChipInfo, is_inferred: bool) -> String {
    let basis = match dram.traced {
        true => ", from NoC traces",
        false if is_inferred => ", inferred from copy counts",
        false => "",
    };
    let repeated = dram.needed_bytes.filter(|needed| dram.bytes.0 as f64 > 1.05 * needed.0 as f64);
    let needed = repeated.map(|needed| format!("; {} would do", text::bytes(needed)));
    let peak = dram
        .percent_of_peak
        .zip(chip.peak_dram_gb_per_s())
        .map(|(percent, peak)| format!(", {} of the chip's {peak:.0} GB/s", share(percent)));
    let (rate, bytes) = (chip.bandwidth(dram.bytes_per_cycle), text::bytes(dram.bytes));
    let reach = dram.reachable_percent_of_peak.zip(dram.percent_of_peak);
    let reach = reach.filter(|(reach, now)| *now >= reach / 2.0 && reach > now);
    let reach = reach.map(|(reach, _)| format!(", where {reach:.0}% is within reach"));
    let [peak, reach, needed] = [peak, reach, needed].map(Option::unwrap_or_default);
    format!("{rate}{peak}{reach} ({bytes}{basis}{needed})")
}

fn describe_math(math: &Math, nodes: &Nodes) -> String {
    let kinds = [(math.matmul_tiles, "matmul"), (math.fpu_tiles, "FPU"), (math.sfpu_tiles, "SFPU")];
    let kinds: Vec<String> = kinds
        .iter()
        .filter(|kind| kind.0 > 0)
        .map(|(n, kind)| format!("{} {kind}", thousands(*n)))
        .collect();
    if kinds.is_empty() {
        return "no arithmetic in the matrix or vector unit".to_owned();
    }
    let used = (math.percent_of_nodes_used > math.percent_of_chip).then(|| {
        format!(
            ", {} on the {} used",
            share(math.percent_of_nodes_used),
            if nodes.count == 1 { "node" } else { "nodes" }
        )
    });
    let (chip, tiles) = (share(math.percent_of_chip), text::list(&kinds, 3));
    format!("{chip} of the chip's peak{} (inferred from {tiles} tiles)", used.unwrap_or_default())
}

fn describe_nodes(nodes: &Nodes) -> Option<String> {
    let slow = nodes.slow.first().map(|slowest| {
        let times = slowest.cycles.0 as f64 / nodes.median_cycles.0.max(1) as f64;
        let work = if nodes.equal_work { " with no more work" } else { "" };
        let up_to = if nodes.slow.len() > 1 { "up to " } else { "" };
        format!(
            "Slow, at {up_to}{times:.1} times the median{work}: {}.",
            text::list(&nodes.slow, NODES_NAMED)
        )
    });
    let idle = (!nodes.idle.is_empty())
        .then(|| format!("Idle: {}.", text::list(&nodes.idle, NODES_NAMED)));
    let sentences: Vec<String> = slow.into_iter().chain(idle).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
