//! One operation as text.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use ttl_chip::Bytes;

use super::{
    add_resident, called, counted, exact, number, of_capacity, origin, parts_table,
    residents_table, say, section,
};
use crate::memory::call_tree::{Entry, Function, What};
use crate::memory::circular::Basis;
use crate::memory::detail::Detail;
use crate::memory::map::Map;
use crate::memory::{Memory, Tensor};
use crate::text::{
    self, Align, BOLD, DIM, PLAIN, RED, Table, UNKNOWN, heading, list, paragraph, thousands,
};

const MOST_MAP_ROWS: usize = 40;
const MOST_CALLS: usize = 80;
const MOST_FRAMES: usize = 8;
const LONGEST_ARGUMENT: usize = 240;
const DEEPEST_INDENT: usize = 12;

impl Display for Detail {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let title = called(&self.operation.reference());
        heading(
            f,
            &format!("Operation {title} of {}, {}", self.source.name, origin(&self.source)),
        )?;
        self.failures.iter().try_for_each(|failure| writeln!(f, "{failure}"))?;
        for error in self.errors.iter().filter(|_| self.failures.is_empty()) {
            paragraph(f, "", &format!("{}: {}", error.kind, error.reason), RED)?;
            writeln!(f)?;
        }
        self.write_usage(f)?;
        self.write_operands(f)?;
        self.write_l1_map(f)?;
        self.write_cores(f)?;
        match &self.calls {
            Some(calls) => write_calls(f, calls)?,
            None => section(f, "It has no readable captured graph, so its inside is unknown.")?,
        }
        self.link.iter().try_for_each(|link| link.fmt(f))?;
        self.write_call(f)
    }
}

impl Detail {
    fn write_usage(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Some(l1), Some(dram)) = (&self.l1, &self.dram) else {
            return say(f, "The report records no allocation.");
        };
        let more = |memory| if self.partly_listed.contains(&memory) { " or more" } else { "" };
        let headline = format!(
            "L1 reaches {}{} a core{}.",
            exact(l1.bytes),
            if l1.circular_basis == Basis::Unknown { " or more" } else { more(Memory::L1) },
            of_capacity(l1.bytes, self.device.capacity(Memory::L1)),
        );
        paragraph(f, "", &headline, BOLD)?;
        let gaps = l1.after.gaps.zip(l1.after.largest_free).map(|(gaps, largest)| {
            format!(", with {} and {} in the largest", counted(gaps, "gap"), exact(largest))
        });
        let (after, gaps) = (exact(l1.after.bytes), gaps.unwrap_or_default());
        say(f, &format!("Afterwards it holds {after}{gaps}."))?;
        let (most, after) = (exact(dram.bytes), exact(dram.after.bytes));
        let more = more(Memory::Dram);
        say(f, &format!("DRAM reaches {most}{more} a bank, and holds {after} afterwards."))?;
        if l1.bytes.0 > 0 {
            write!(f, "\n{}", parts_table(&l1.parts, l1.circular_basis, l1.bytes))?;
        }
        Ok(())
    }

    fn write_operands(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.inputs.is_empty() && self.outputs.is_empty() {
            return Ok(());
        }
        section(f, "Inputs and outputs")?;
        let mut table = Table::new([
            ("", Align::Left),
            ("TENSOR", Align::Wrap),
            ("MEMORY", Align::Wrap),
            ("BYTES", Align::Right),
            ("FROM", Align::Wrap),
            ("TO", Align::Wrap),
            ("NOTE", Align::Wrap),
        ])
        .indented(2);
        for (side, tensors) in [("in", &self.inputs), ("out", &self.outputs)] {
            for tensor in tensors {
                let config = tensor.spec.memory_config.as_ref().map(ToString::to_string);
                let place = tensor.memory.map(|memory| config.unwrap_or(memory.to_string()));
                let through = &self.views[&tensor.id];
                let viewed = (!through.view_consumers.is_empty())
                    .then(|| format!("{} as a view", list(&through.view_consumers, 3)));
                let own = (!tensor.consumers.is_empty()).then(|| list(&tensor.consumers, 3));
                let cells = [
                    side.to_owned(),
                    format!("{} {} {}", tensor.id, tensor.spec, tensor.spec.layout.to_lowercase()),
                    place.unwrap_or("host".to_owned()),
                    tensor.memory.map(|_| number(tensor.bytes)).unwrap_or_default(),
                    through
                        .allocated_by
                        .map_or_else(|| list(&tensor.producers, 2), |id| format!("in {id}")),
                    Vec::from_iter(own.into_iter().chain(viewed)).join("; "),
                    notes(tensor),
                ];
                table.row(PLAIN, cells);
            }
        }
        write!(f, "{}", table.without_blank_columns())
    }

    fn write_l1_map(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let maps = self.maps.iter().find(|maps| maps.memory == Memory::L1);
        let Some(Map { buffers, gaps, .. }) = maps.and_then(|maps| maps.fullest.as_ref()) else {
            return Ok(());
        };
        let circular = self.l1.as_ref().and_then(|usage| usage.parts.circular_buffers);
        let circular = circular.filter(|bytes| bytes.0 > 0);
        if buffers.is_empty() && circular.is_none() {
            return Ok(());
        }
        section(f, "L1 at its fullest, from the top")?;
        let mut table = residents_table();
        let mut gaps = gaps.iter().rev().peekable();
        let mut add_gaps_above = |table: &mut Table, address: u64| {
            while let Some(gap) = gaps.next_if(|gap| gap.start >= address) {
                let cells = [thousands(gap.start), thousands(gap.end - gap.start), String::new()];
                table.row(DIM, cells.into_iter().chain(["free".to_owned()]));
            }
        };
        for resident in buffers.iter().rev().take(MOST_MAP_ROWS) {
            add_gaps_above(&mut table, resident.address);
            add_resident(&mut table, resident);
        }
        match buffers.len().saturating_sub(MOST_MAP_ROWS) {
            0 => add_gaps_above(&mut table, 0),
            more => {
                table.row(DIM, [String::new(), String::new(), format!("{more} more in --json")])
            }
        }
        if let Some(bytes) = circular {
            let base = text::count(self.device.l1.as_ref().map(|window| window.start));
            table.row(PLAIN, [base, number(bytes), String::new(), "circular buffers".to_owned()]);
        }
        write!(f, "{}", table.without_blank_columns())
    }

    fn write_cores(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.cores.windows(2).all(|pair| pair[0].bytes == pair[1].bytes) {
            return Ok(());
        }
        let mut rows = BTreeMap::<u16, Vec<Bytes>>::new();
        self.cores.iter().for_each(|core| rows.entry(core.core.y).or_default().push(core.bytes));
        let is_inferred = self.cores.iter().flat_map(|core| &core.pieces).any(|p| p.inferred);
        let basis = if is_inferred { ", inferred from layouts" } else { "" };
        section(f, &format!("KiB of data on each core, x across and y down{basis}"))?;
        for (y, row) in rows {
            let cells: String = row.iter().map(|b| format!("{:6}", b.0.div_ceil(1024))).collect();
            paragraph(f, &format!("{y:4}:"), &cells, PLAIN)?;
        }
        Ok(())
    }

    fn write_call(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.invocation.arguments.is_empty() {
            section(f, "Arguments")?;
        }
        for argument in &self.invocation.arguments {
            let mut value: String = argument.value.chars().take(LONGEST_ARGUMENT).collect();
            let is_cut = value.len() < argument.value.len();
            value += if is_cut { "..." } else { "" };
            let name: String = text::printable(&argument.name).chars().take(40).collect();
            paragraph(f, &format!("  {name} = "), &value, PLAIN)?;
        }
        if !self.invocation.stack.is_empty() {
            section(f, "Called from")?;
        }
        for frame in self.invocation.stack.iter().take(MOST_FRAMES) {
            paragraph(
                f,
                "  ",
                &format!("{}:{} in {}", frame.file, frame.line, frame.function),
                PLAIN,
            )?;
            if !frame.code.is_empty() {
                paragraph(f, "      ", &frame.code, DIM)?;
            }
        }
        Ok(())
    }
}

fn notes(tensor: &Tensor) -> String {
    let flags =
        [(tensor.late_deallocation, "freed late"), (tensor.high_consumer, "many consumers")];
    let flags = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned());
    let comparisons = tensor.comparisons.iter().map(|comparison| {
        format!(
            "{} PCC {} {}",
            if comparison.global { "global" } else { "local" },
            comparison.actual_pcc.map_or(UNKNOWN.to_owned(), |pcc| format!("{pcc:.5}")),
            if comparison.matches { "passes" } else { "FAILS" }
        )
    });
    flags.chain(comparisons).collect::<Vec<_>>().join(", ")
}

fn write_calls(f: &mut Formatter<'_>, calls: &[Entry]) -> fmt::Result {
    section(f, "Inside it")?;
    let columns = [("CALL", Align::Wrap), ("BYTES", Align::Right), ("L1 BUFFERS", Align::Right)];
    let mut table = Table::new(columns).indented(2);
    for entry in calls.iter().take(MOST_CALLS) {
        let indent = "  ".repeat(entry.depth.min(DEEPEST_INDENT));
        let (verb, memory, address, bytes) = match entry.what {
            What::Allocate { memory, address, bytes } => ("allocate", memory, address, bytes),
            What::Free { memory, address, bytes } => ("free", memory, address, bytes),
            What::Function(ref function) => {
                add_function(&mut table, &indent, function);
                continue;
            }
        };
        let total = (memory == Memory::L1).then(|| number(entry.l1_buffers));
        let call = format!("{indent}{verb} {memory} at {}", thousands(address));
        table.row(PLAIN, [call, number(bytes), total.unwrap_or_default()]);
    }
    if calls.len() > MOST_CALLS {
        table.row(DIM, [format!("{} more in --json", calls.len() - MOST_CALLS)]);
    }
    write!(f, "{}", table.without_blank_columns())
}

fn add_function(table: &mut Table, indent: &str, function: &Function) {
    let (style, end) = match (function.completed, function.circular_basis) {
        (false, _) => (RED, " (threw)"),
        _ if function.idle_reshape => (PLAIN, " (changes nothing)"),
        (true, Basis::NoProgram) => (PLAIN, ""),
        (true, _) => (BOLD, ""),
    };
    table.row(style, [format!("{indent}{}{end}", function.name)]);
    if function.circular_basis == Basis::Unknown {
        table.row(DIM, [format!("{indent}  circular buffers not recorded"), UNKNOWN.to_owned()]);
    }
    let mut by_cores = BTreeMap::<_, (usize, Bytes)>::new();
    for buffer in &function.circular_buffers {
        let key = (buffer.aliases_tensor, buffer.cores.to_string(), buffer.chip);
        let (count, bytes) = by_cores.entry(key).or_default();
        (*count, *bytes) = (*count + 1, *bytes + buffer.bytes);
    }
    let basis = if function.circular_basis == Basis::Inferred { ", inferred" } else { "" };
    for ((aliases, cores, _), (count, bytes)) in by_cores {
        let what = counted(count, "circular buffer");
        let alias = if aliases { ", in a tensor's memory" } else { "" };
        let call = format!("{indent}  {what} on {cores}{alias}{basis}");
        table.row(if aliases { DIM } else { PLAIN }, [call, number(bytes)]);
    }
}
