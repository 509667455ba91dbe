//! Turns the cells of one record into a [`Row`].

use std::borrow::Cow;

use csv::ByteRecord;
use foldhash::HashSet;

use super::header::Header;
use super::sheet::FORMULA_STARTS;
use super::write::HOST_MARK;
use super::{OpKind, Row, Tensor, Text, cell, columns as c};
use crate::warning::Examples;

/// Stores a cell that is not blank. `None` means that it is unreadable.
type Store = fn(&mut Row, &str, &mut Texts) -> Option<()>;

fn set<T>(field: &mut Option<T>, value: Option<T>) -> Option<()> {
    *field = Some(value?);
    Some(())
}

fn small(cell: &str) -> Option<u32> {
    cell::whole(cell)?.try_into().ok()
}

/// tt-metal writes 0 where it has no count.
fn set_cores(field: &mut Option<u32>, cell: &str) -> Option<()> {
    *field = Some(small(cell)?).filter(|&cores| cores > 0);
    Some(())
}

/// An id or a time stamp is worthless without its last digits.
fn exact(cell: &str) -> Option<u64> {
    cell.parse().ok().or_else(|| cell::whole(cell).filter(|_| !cell::is_rounded(cell)))
}

const FIELDS: &[(&str, Store)] = &[
    (c::CALL_COUNT, |row, cell, _| set(&mut row.call_count, exact(cell))),
    (c::DEVICE, |row, cell, _| set(&mut row.device, small(cell))),
    (c::SUB_DEVICE, |row, cell, texts| {
        let number = cell::whole(cell).map(|number| number.to_string());
        set(&mut row.sub_device, texts.of(number.as_deref().unwrap_or(cell)))
    }),
    (c::ARCH, |row, cell, texts| set(&mut row.arch, texts.of(cell))),
    (c::ATTRIBUTES, |row, cell, texts| set(&mut row.attributes, texts.of(cell))),
    (c::FIDELITY, |row, cell, texts| set(&mut row.fidelity, texts.of(cell))),
    (c::CORES, |row, cell, _| set_cores(&mut row.cores, cell)),
    (c::AVAILABLE_CORES, |row, cell, _| set_cores(&mut row.available_cores, cell)),
    (c::HOST_START, |row, cell, _| set(&mut row.host_start_ns, exact(cell))),
    (c::HOST_TIME, |row, cell, _| set(&mut row.host_ns, cell::count_like(cell))),
    (c::FIRMWARE_START, |row, cell, _| set(&mut row.firmware_start_cycle, exact(cell))),
    (c::FIRMWARE_END, |row, cell, _| set(&mut row.firmware_end_cycle, exact(cell))),
    (c::FIRMWARE_TIME, |row, cell, _| set(&mut row.firmware_ns, cell::count_like(cell))),
    (c::GAP, |row, cell, _| set(&mut row.gap_ns, cell::count_like(cell))),
    (c::KERNEL_TIME, |row, cell, _| set(&mut row.kernel_ns, cell::count_like(cell))),
    (c::RISC_TIMES[0], |row, cell, _| set(&mut row.risc_ns[0], cell::count_like(cell))),
    (c::RISC_TIMES[1], |row, cell, _| set(&mut row.risc_ns[1], cell::count_like(cell))),
    (c::RISC_TIMES[2], |row, cell, _| set(&mut row.risc_ns[2], cell::count_like(cell))),
    (c::RISC_TIMES[3], |row, cell, _| set(&mut row.risc_ns[3], cell::count_like(cell))),
    (c::RISC_TIMES[4], |row, cell, _| set(&mut row.risc_ns[4], cell::count_like(cell))),
    (c::ETHERNET_TIME, |row, cell, _| set(&mut row.ethernet_ns, cell::count_like(cell))),
    (c::TRACE_ID, |row, cell, _| set(&mut row.trace_id, exact(cell))),
    (c::REPLAY, |row, cell, _| set(&mut row.replay, exact(cell))),
    (c::PROGRAM_HASH, |row, cell, texts| set(&mut row.program_hash, texts.of(cell))),
    (c::CACHE_HIT, |row, cell, _| set(&mut row.cache_hit, cell::flag(cell))),
    (c::COMPUTE_KERNELS, |row, cell, texts| set(&mut row.compute_kernels, texts.of(cell))),
    ("COMPUTE KERNEL PATH", |row, cell, texts| set(&mut row.compute_kernels, texts.of(cell))),
    (c::DATA_MOVEMENT_KERNELS, |row, cell, texts| {
        set(&mut row.data_movement_kernels, texts.of(cell))
    }),
    ("DATA MOVEMENT KERNEL PATH", |row, cell, texts| {
        set(&mut row.data_movement_kernels, texts.of(cell))
    }),
    (c::IDEAL_COMPUTE_TIME, |row, cell, _| set(&mut row.ideal_compute_ns, cell::count_like(cell))),
    (c::IDEAL_TIME, |row, cell, _| set(&mut row.ideal_ns, cell::count_like(cell))),
    (c::NPE_NOC, |row, cell, _| set(&mut row.npe_noc_percent, cell::fraction(cell))),
    (c::NPE_DRAM, |row, cell, _| set(&mut row.npe_dram_percent, cell::fraction(cell))),
    (c::NPE_CONGESTION, |row, cell, _| set(&mut row.npe_congestion_percent, cell::fraction(cell))),
    (c::ORIGIN, |row, cell, _| {
        row.modelled = cell.eq_ignore_ascii_case(c::MODELLED);
        Some(())
    }),
];

/// One copy of each text.
#[derive(Default)]
struct Texts(HashSet<Text>);

impl Texts {
    fn of(&mut self, text: &str) -> Option<Text> {
        if let Some(known) = self.0.get(text) {
            return Some(known.clone());
        }
        let text = Text::from(text);
        self.0.insert(text.clone());
        Some(text)
    }

    /// For the names of an enum, which are in capitals and may follow the enum's own name.
    fn constant(&mut self, cell: &str) -> Option<Text> {
        match cell.bytes().any(|byte| byte.is_ascii_lowercase()) {
            true => self.of(&cell.rsplit([':', '.']).next()?.to_ascii_uppercase()),
            false => self.of(cell),
        }
    }
}

struct TensorColumns {
    axes: [Option<usize>; 4],
    /// Layout, datatype and memory.
    texts: [Option<usize>; 3],
}

impl TensorColumns {
    fn all(header: &Header, side: &str) -> Vec<Self> {
        let of_slot = |slot: usize| {
            let find = |name: &str| header.position(&format!("{side}_{slot}_{name}"));
            let axes = c::AXES.map(|axis| find(&format!("{axis}{}", c::PADDED)).or(find(axis)));
            let texts = ["LAYOUT", "DATATYPE", "MEMORY"].map(find);
            axes.iter().chain(&texts).any(Option::is_some).then_some(Self { axes, texts })
        };
        (0..).map_while(of_slot).collect()
    }
}

pub(super) struct Decoder<'a> {
    header: &'a Header,
    op_code: Option<usize>,
    op_type: Option<usize>,
    fields: Vec<(usize, Store)>,
    tensors: [Vec<TensorColumns>; 2],
    texts: Texts,
    pub unreadable: Examples,
}

/// The text of a cell without padding, unless it is blank.
fn text(record: &ByteRecord, column: Option<usize>) -> Option<Cow<'_, str>> {
    let bytes = record.get(column?).filter(|bytes| !bytes.is_empty())?;
    let text = match std::str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(bare(text)),
        Err(_) => Cow::Owned(bare(&String::from_utf8_lossy(bytes)).to_owned()),
    };
    (!cell::is_blank(&text)).then_some(text)
}

fn bare(text: &str) -> &str {
    let text = text.trim();
    // Quotes after padding are not CSV's, so the reader left them.
    let text = text.strip_prefix('"').and_then(|t| t.strip_suffix('"')).map_or(text, str::trim);
    text.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(text)
}

impl<'a> Decoder<'a> {
    pub fn new(header: &'a Header) -> Self {
        let present = |&(name, store): &(&str, Store)| Some((header.position(name)?, store));
        Self {
            header,
            op_code: header.position(c::OP_CODE),
            op_type: header.position(c::OP_TYPE),
            fields: FIELDS.iter().filter_map(present).collect(),
            tensors: ["INPUT", "OUTPUT"].map(|side| TensorColumns::all(header, side)),
            texts: Texts::default(),
            unreadable: Examples::default(),
        }
    }

    pub fn op_code<'r>(&self, record: &'r ByteRecord) -> Option<Cow<'r, str>> {
        text(record, self.op_code)
    }

    /// Whether the record says what kind of op it is, in a file whose rows do.
    pub fn has_op_type(&self, record: &ByteRecord) -> bool {
        self.op_type.is_none() || text(record, self.op_type).is_some()
    }

    pub fn row(&mut self, record: &ByteRecord, id: u64, line: u64) -> Row {
        let op_code = self.op_code(record).unwrap_or(Cow::Borrowed("(unnamed)"));
        let op_type = text(record, self.op_type).unwrap_or_default();
        let is_type = |name: &str| op_type.eq_ignore_ascii_case(name);
        let kind = if is_type("signpost") {
            OpKind::Signpost
        } else if is_type("python_fallback") || is_type("tt_dnn_cpu") || op_code.contains(HOST_MARK)
        {
            OpKind::Host
        } else {
            OpKind::Device
        };
        let op_code = self.texts.of(&op_code).unwrap_or_default();
        let mut row = Row { id, op_code, kind, ..Row::default() };
        for index in 0..self.fields.len() {
            let (column, store) = self.fields[index];
            if let Some(cell) = text(record, Some(column))
                && store(&mut row, &cell, &mut self.texts).is_none()
            {
                self.note_unreadable(line, column, &cell);
            }
        }
        [row.inputs, row.outputs] = [0, 1].map(|side| self.tensors(record, side, line));
        row
    }

    /// Up to the last slot that is filled, so that each tensor keeps its index.
    fn tensors(&mut self, record: &ByteRecord, side: usize, line: u64) -> Vec<Tensor> {
        let is_filled = |slot: &TensorColumns| {
            [slot.axes[3], slot.texts[2]].into_iter().any(|column| text(record, column).is_some())
        };
        let count = self.tensors[side].iter().rposition(is_filled).map_or(0, |last| last + 1);
        (0..count).map(|slot| self.tensor(record, side, slot, line)).collect()
    }

    fn tensor(&mut self, record: &ByteRecord, side: usize, slot: usize, line: u64) -> Tensor {
        let TensorColumns { axes, texts } = self.tensors[side][slot];
        let sizes = axes.map(|column| {
            let cell = text(record, column)?;
            let size = cell::dimension(&cell);
            if size.is_none() {
                self.note_unreadable(line, column?, &cell);
            }
            size
        });
        let whole = |[w, z, y, x]: [Option<u64>; 4]| Some([w?, z?, y?, x?]);
        let [layout, datatype, memory] =
            texts.map(|column| self.texts.constant(&text(record, column)?));
        Tensor {
            padded: whole(sizes.map(|size| Some(size?.0))),
            logical: whole(sizes.map(|size| size?.1)),
            layout,
            datatype,
            memory,
        }
    }

    fn note_unreadable(&mut self, line: u64, column: usize, cell: &str) {
        self.unreadable.add(|| {
            let start = crate::text::printable(&String::from_iter(cell.chars().take(30)));
            let note = if cell::is_rounded(cell) { ", rounded by a spreadsheet" } else { "" };
            format!("line {line}, {}: `{start}`{note}", self.header.names[column])
        });
    }
}
