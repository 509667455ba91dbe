//! `DPRINT` and `DEVICE_PRINT`: puts together the lines that one RISC prints.

use super::core::Core;
use super::stop::{Step, fault};
use super::world::World;
use crate::format::{TILE_VALUES, face_index};
use crate::interface::{LOCAL_RAM, Print};
use crate::toolchain::c_string;

/// Keeps a kernel that prints in a long loop from using up the host's memory.
const MAX_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Printer {
    /// Each with the time at which it ended.
    lines: Vec<(u64, String)>,
    line: String,
    bytes: usize,
    stream: Style,
    /// What is left of a `DEVICE_PRINT`'s format, from its next placeholder on.
    format: String,
}

#[derive(Clone, Copy, Default)]
struct Style {
    radix: u32,
    width: usize,
    zeros: bool,
    precision: Option<usize>,
    fixed: bool,
}

impl Style {
    /// Reads what stands between a placeholder's braces, such as `:08x` or `:.3f`.
    fn parse(placeholder: &str) -> Self {
        let spec = placeholder.split_once(':').map_or("", |(_, spec)| spec);
        let numbers = spec.trim_matches(|c: char| !c.is_ascii_digit() && c != '.');
        let (width, precision) = numbers.split_once('.').unwrap_or((numbers, ""));
        Self {
            radix: [('x', 16), ('X', 16), ('o', 8), ('b', 2)]
                .into_iter()
                .find_map(|(letter, radix)| spec.ends_with(letter).then_some(radix))
                .unwrap_or(10),
            width: width.parse::<u8>().map_or(0, usize::from),
            zeros: width.starts_with('0'),
            precision: precision.parse::<u8>().ok().map(usize::from),
            fixed: spec.ends_with('f'),
        }
    }

    fn integer(self, bits: u64, signed: bool) -> String {
        let bits32 =
            if signed && i32::try_from(bits as i64).is_ok() { bits & 0xFFFF_FFFF } else { bits };
        match self.radix {
            16 => format!("{bits32:x}"),
            8 => format!("{bits32:o}"),
            2 => format!("{bits32:b}"),
            _ if signed => (bits as i64).to_string(),
            _ => bits.to_string(),
        }
    }

    /// As a C++ stream does: six significant digits, unless told otherwise.
    fn float(self, value: f32) -> String {
        let precision = self.precision.unwrap_or(6);
        if self.fixed {
            return format!("{value:.precision$}");
        }
        let rounded: f64 = format!("{value:.*e}", precision.max(1) - 1).parse().unwrap_or(f64::NAN);
        if rounded == 0.0 || !rounded.is_finite() || (1e-4..1e9).contains(&rounded.abs()) {
            rounded.to_string().to_lowercase()
        } else {
            format!("{rounded:e}")
        }
    }
}

impl Printer {
    fn write(&mut self, text: &str, time: u64) {
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            return;
        }
        for piece in text.split_inclusive('\n') {
            self.line += piece.trim_end_matches('\n');
            if piece.ends_with('\n') {
                self.lines.push((time, std::mem::take(&mut self.line)));
            }
        }
    }

    /// Writes a format up to its next placeholder, and keeps the rest.
    fn continue_format(&mut self, mut format: &str, time: u64) {
        while let Some(at) =
            format.find(['{', '}']).filter(|&at| format[at + 1..].starts_with(&format[at..=at]))
        {
            self.write(&format[..=at], time);
            format = &format[at + 2..];
        }
        let (text, rest) = format.split_at(format.find('{').unwrap_or(format.len()));
        self.write(text, time);
        self.format = rest.to_owned();
    }

    fn value(&mut self, time: u64, text: impl FnOnce(Style) -> String) {
        let format = std::mem::take(&mut self.format);
        let (style, rest) = match format.split_once('}') {
            Some((placeholder, rest)) => (Style::parse(placeholder), rest),
            None => (self.stream, ""),
        };
        let (text, width) = (text(style), style.width);
        self.write(
            &if style.zeros { format!("{text:0>width$}") } else { format!("{text:>width$}") },
            time,
        );
        self.continue_format(rest, time);
    }

    pub fn finish(mut self, time: u64) -> Vec<(u64, String)> {
        if !self.line.is_empty() {
            self.lines.push((time, self.line));
        }
        if self.bytes > MAX_BYTES {
            self.lines
                .push((time, format!("(all after the first {} MiB is left out)", MAX_BYTES >> 20)));
        }
        self.lines
    }
}

impl Core<'_> {
    #[cold]
    pub(super) fn print(&mut self, kind: Print, bits: u64) {
        self.hart.time += self.costs.print;
        let (printer, time, word) = (&mut self.printer, self.hart.time, bits as u32);
        let in_local_ram = self.hart.local_ram.get(word.wrapping_sub(LOCAL_RAM) as usize..);
        let text =
            || c_string(in_local_ram.or(self.thread.image.host_text(word)).unwrap_or_default());
        match kind {
            Print::Text => printer.value(time, |_| text().into()),
            Print::Format => printer.continue_format(&text(), time),
            Print::Character if word == u32::from(b'\n') && printer.format.is_empty() => {
                printer.write("\n", time)
            }
            Print::Character => printer.value(time, |_| char::from(word as u8).into()),
            Print::Signed => printer.value(time, |style| style.integer(bits, true)),
            Print::Unsigned => printer.value(time, |style| style.integer(bits, false)),
            Print::Float => printer.value(time, |style| style.float(f32::from_bits(word))),
            Print::Radix => printer.stream.radix = word,
            Print::Width => printer.stream.width = usize::from(word as u8),
            Print::Precision => printer.stream.precision = Some(usize::from(word as u8)),
            Print::Fixed => printer.stream.fixed = word != 0,
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn print_tile(&mut self, world: &mut World, arguments: [u32; 8]) -> Step {
        let [index, tile, rows, columns, from_back, end_rows, untilize, _] = arguments;
        let buffer = self.buffer(&mut world.nodes, index)?;
        let page =
            tile.saturating_add(if from_back != 0 { buffer.back.page } else { buffer.front.page });
        let format = buffer.layout.format;
        if page >= buffer.layout.pages || (buffer.layout.page_size as usize) < format.tile_bytes() {
            fault!("prints tile {tile} of {}, which has no such tile", self.buffer_name(index));
        }
        let address = buffer.address(page);
        let mut values = [0.0; TILE_VALUES];
        format.decode_faces(world.l1(self.node, address, format.tile_bytes() as u32), &mut values);

        let slice = |packed: u32| {
            let [first, end, step, _] = packed.to_le_bytes().map(usize::from);
            (first..end.min(32)).step_by(step.max(1))
        };
        self.hart.time += self.costs.print * slice(rows).len() as u64;
        self.printer.value(self.hart.time, |style| {
            let row = |row: usize| {
                let at = |column| {
                    if untilize != 0 { face_index(row, column) } else { row * 32 + column }
                };
                slice(columns)
                    .map(|column| style.float(values[at(column)]))
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            slice(rows).map(row).collect::<Vec<_>>().join(if end_rows != 0 { "\n" } else { " " })
        });
        Ok(())
    }
}
