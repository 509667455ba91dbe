//! The whole run as text, with the answer first.

use std::fmt::{self, Display, Formatter};

use ttl_chip::Bytes;

use super::advice::only_the_last;
use super::{
    add_resident, called, counted, exact, number, of_capacity, origin, parts_table,
    residents_table, say, section, share, short,
};
use crate::memory::Memory;
use crate::memory::circular::Basis;
use crate::memory::read::stack::own_frames;
use crate::memory::summary::{CircularCoverage, Peak, Summary};
use crate::text::{
    self, Align, BOLD, DIM, PLAIN, RED, Table, at_least, heading, paragraph, thousands,
};

const MOST_FAILURES: usize = 5;
const MOST_BUFFERS: usize = 6;
const MOST_LATE_IN_L1: usize = 8;
const MOST_LATE_IN_DRAM: usize = 3;
const NEARLY_FULL_PERCENT: u64 = 90;

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        heading(f, &format!("Memory of {}, {}", self.source.name, origin(&self.source)))?;
        for failure in self.failures.iter().take(MOST_FAILURES) {
            writeln!(f, "{failure}")?;
        }
        if self.failures.len() > MOST_FAILURES {
            writeln!(f, "--json has all {} failures.\n", self.failures.len())?;
        }
        if self.peak_l1.bytes.is_some() {
            self.write_l1_peak(f)?;
            self.write_tightest(f)?;
            self.write_late(f, &self.peak_l1, MOST_LATE_IN_L1)?;
            self.write_l1_small(f)?;
            section(f, &headline(&self.peak_dram))?;
            self.write_late(f, &self.peak_dram, MOST_LATE_IN_DRAM)?;
            self.peak_trace.iter().try_for_each(|peak| section(f, &headline(peak)))?;
        } else if self.operations == 0 {
            say(f, "The report has no operations, so its peak is unknown.")?;
        } else {
            say(f, "The report records no allocation, so its peak is unknown.")?;
        }
        self.write_errors(f)?;
        self.write_footer(f)
    }
}

fn headline(peak: &Peak) -> String {
    let (memory, total) = (peak.memory, peak.total().unwrap_or_default());
    let Some(operation) = peak.operation.as_ref().filter(|_| total.0 > 0).map(called) else {
        return format!("The report shows nothing in {memory}.");
    };
    let unit = if memory == Memory::L1 { "core" } else { "bank" };
    let (more, full) =
        (if peak.complete { "" } else { " or more" }, of_capacity(total, peak.capacity));
    let figure = match peak.capacity {
        _ if peak.unlisted_bytes.0 > 0 => {
            return format!(
                "{memory} peaks at about {}{more} a {unit}{full}, in operation {operation}: {} \
                 in listed buffers, and by their shapes about {} in tensors from before the capture.",
                text::bytes(total),
                exact(peak.bytes.unwrap_or_default()),
                text::bytes(peak.unlisted_bytes),
            );
        }
        // Its size is the program's own choice, in bytes.
        Some(all) if memory == Memory::L1Small => {
            let full = share(total, Some(all));
            format!("{}{more} of {} a {unit} ({full})", number(total), exact(all))
        }
        _ => format!("{}{more} a {unit}{full}", exact(total)),
    };
    format!("{memory} peaks at {figure}, in operation {operation}.")
}

impl Summary {
    fn write_l1_peak(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let peak = &self.peak_l1;
        paragraph(f, "", &headline(peak), BOLD)?;
        let (Some(bytes), Some(parts), Some(basis)) =
            (peak.bytes, &peak.parts, peak.circular_basis)
        else {
            return Ok(());
        };
        if bytes.0 > 0 {
            write!(f, "\n{}", parts_table(parts, basis, bytes))?;
        }
        if !peak.buffers.is_empty() {
            let mut table = residents_table();
            peak.buffers.iter().take(MOST_BUFFERS).for_each(|b| add_resident(&mut table, b));
            write!(f, "\n{table}")?;
        }
        match peak.buffer_count.saturating_sub(MOST_BUFFERS) {
            0 => Ok(()),
            more => paragraph(f, "  ", &format!("and {}", counted(more, "more buffer")), DIM),
        }
    }

    fn write_l1_small(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(peak) = &self.peak_l1_small else { return Ok(()) };
        section(f, &headline(peak))?;
        let is_tight = |(held, all): (Bytes, Bytes)| 100 * held.0 >= NEARLY_FULL_PERCENT * all.0;
        match peak.total().zip(peak.capacity).is_some_and(is_tight) {
            true => say(f, "For more room there, open the device with a larger l1_small_size."),
            false => Ok(()),
        }
    }

    fn write_tightest(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.tightest.is_empty() {
            return Ok(());
        }
        section(f, "Tightest operations in L1")?;
        let mut table = Table::new([
            ("OP", Align::Right),
            ("NAME", Align::Wrap),
            ("LINE", Align::Wrap),
            ("CALLS", Align::Right),
            ("BYTES", Align::Right),
            ("FULL", Align::Right),
            ("CIRCULAR", Align::Right),
            ("LARGEST FREE", Align::Right),
        ])
        .indented(2);
        let mut any_inferred = false;
        for tight in &self.tightest {
            let (usage, operation) = (&tight.usage, &tight.operation);
            let is_inferred = usage.circular_basis == Basis::Inferred;
            any_inferred |= is_inferred;
            let at_most = if usage.circular_basis == Basis::Unknown { "<=" } else { "" };
            let cells = [
                operation.id.to_string(),
                short(&operation.name).to_owned(),
                operation.location.as_ref().map(ToString::to_string).unwrap_or_default(),
                if tight.calls > 1 { thousands(tight.calls as u64) } else { String::new() },
                at_least(number(usage.bytes), usage.circular_basis != Basis::Unknown),
                share(usage.bytes, self.peak_l1.capacity),
                format!(
                    "{}{}",
                    if is_inferred { "~" } else { "" },
                    number(usage.parts.circular_buffers)
                ),
                usage
                    .largest_free
                    .map(|free| format!("{at_most}{}", number(free)))
                    .unwrap_or_default(),
            ];
            table.row(PLAIN, cells);
        }
        write!(f, "{}", table.without_blank_columns())?;
        if any_inferred {
            paragraph(f, "  ", "~ inferred from an identical launch", DIM)?;
        }
        Ok(())
    }

    fn write_late(&self, f: &mut Formatter<'_>, peak: &Peak, most: usize) -> fmt::Result {
        let memory = peak.memory;
        if peak.late_tensors == 0 {
            let is_worth_saying = memory == Memory::L1 && peak.buffer_count > 0;
            return if is_worth_saying { section(f, &peak.advice("")) } else { Ok(()) };
        }
        section(f, &peak.advice(""))?;
        let mut table = Table::new([
            ("TENSOR", Align::Wrap),
            ("ALIKE", Align::Right),
            ("BYTES", Align::Right),
            ("IDLE OPS", Align::Right),
            ("OFF PEAK", Align::Right),
            ("FREE IT AFTER", Align::Wrap),
        ])
        .indented(2);
        for late in self.late_tensors.iter().filter(|late| late.memory == memory).take(most) {
            let tensor = late.tensor_ids.first().zip(late.tensor.as_ref());
            let alike = late.tensor_ids.len() as u64;
            let after = late.last_use.iter().map(called).chain(only_the_last(late.reading_calls));
            let cells = [
                tensor.map_or("none".to_owned(), |(id, spec)| format!("{id} {spec}")),
                if alike > 1 { thousands(alike) } else { String::new() },
                number(late.bytes),
                thousands(late.idle_operations),
                number(late.off_peak),
                Vec::from_iter(after).join(", "),
            ];
            table.row(PLAIN, cells);
        }
        write!(f, "{}", table.without_blank_columns())
    }

    fn write_errors(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.errors.is_empty() {
            section(f, &format!("{} not about memory", counted(self.errors.len(), "error")))?;
        }
        for error in self.errors.iter().take(MOST_FAILURES) {
            let id = error.operation_id.map(|id| format!("{id} ")).unwrap_or_default();
            let place =
                own_frames(&error.stack).next().map(|at| format!(" ({at})")).unwrap_or_default();
            let line = format!("{id}{}{place}: {}", error.operation_name, error.reason);
            paragraph(f, "  ", &line, RED)?;
        }
        Ok(())
    }

    fn write_footer(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let source = &self.source;
        let rank = match source.ranks.len() {
            1 => String::new(),
            ranks => format!(" of rank {} (one of {ranks})", source.rank),
        };
        writeln!(f)?;
        let counts = format!(
            "{}, {} ({} sharded) and {} on {}{rank}.",
            counted(self.operations, "operation"),
            counted(self.tensors, "tensor"),
            thousands(self.sharded_tensors as u64),
            counted(self.buffers, "buffer"),
            counted(source.chips, "chip"),
        );
        let hint = if self.operations > 0 { " --op N shows one." } else { "" };
        paragraph(f, "", &(counts + hint), DIM)?;
        let CircularCoverage { recorded, inferred, unknown } = self.circular_buffers;
        if inferred + unknown > 0 {
            let bound = if unknown > 0 { ", whose L1 figures are lower bounds" } else { "" };
            let kinds = [("recorded", recorded), ("inferred", inferred), ("unknown", unknown)];
            let present = kinds.into_iter().filter(|&(_, count)| count > 0);
            let parts =
                present.map(|(how, count)| format!("{how} for {}", counted(count, "operation")));
            let coverage =
                format!("Circular buffers are {}{bound}.", text::list(&Vec::from_iter(parts), 3));
            paragraph(f, "", &coverage, DIM)?;
        }
        self.link.iter().try_for_each(|link| paragraph(f, "", &link.to_string(), DIM))
    }
}
