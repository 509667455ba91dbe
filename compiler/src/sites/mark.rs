//! What a call does, noted on its op for the signpost pass.

use ttl_chip::Bytes;
use ttl_formats::site_map::{SiteKind, Work};

use crate::mlir::{Attr, Op};

const ATTRIBUTE: &str = "ttl.mark";
const KINDS: [SiteKind; 6] = [
    SiteKind::Work,
    SiteKind::NocWait,
    SiteKind::CbReserve,
    SiteKind::CbWait,
    SiteKind::CbPush,
    SiteKind::CbPop,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub kind: SiteKind,
    pub buffer: Option<u32>,
    pub tensor: Option<usize>,
    pub implicit: bool,
    pub work: Work,
}

fn figures(work: Work) -> [u64; 7] {
    let Work { dram_read, dram_written, l1_moved, transfers, matmul_tiles, fpu_tiles, sfpu_tiles } =
        work;
    [dram_read.0, dram_written.0, l1_moved.0, transfers, matmul_tiles, fpu_tiles, sfpu_tiles]
}

fn work_from(figure: impl Fn(usize) -> u64) -> Work {
    let [dram_read, dram_written, l1_moved] = [0, 1, 2].map(|index| Bytes(figure(index)));
    let [transfers, matmul_tiles, fpu_tiles, sfpu_tiles] = [3, 4, 5, 6].map(figure);
    Work { dram_read, dram_written, l1_moved, transfers, matmul_tiles, fpu_tiles, sfpu_tiles }
}

impl Mark {
    pub fn new(kind: SiteKind) -> Self {
        Self { kind, buffer: None, tensor: None, implicit: false, work: Work::default() }
    }

    pub fn work(work: Work) -> Self {
        Self { work, ..Self::new(SiteKind::Work) }
    }

    pub fn put_on(self, op: Op) {
        let kind = KINDS.iter().position(|&kind| kind == self.kind).unwrap_or(0);
        let mut numbers =
            vec![kind as i64, self.buffer.map_or(-1, i64::from), self.implicit.into()];
        numbers.extend(figures(self.work).map(|figure| figure as i64));
        numbers.extend(self.tensor.map(|tensor| tensor as i64));
        op.set(ATTRIBUTE, Attr::Ints(&numbers));
    }

    /// An op without a mark is plain work.
    pub fn of(op: Op) -> Self {
        match &op.ints(ATTRIBUTE)[..] {
            [kind, buffer, implicit, work @ ..] if work.len() >= 7 => Self {
                kind: KINDS.get(*kind as usize).copied().unwrap_or(SiteKind::Work),
                buffer: u32::try_from(*buffer).ok(),
                tensor: work.get(7).map(|&tensor| tensor as usize),
                implicit: *implicit != 0,
                work: work_from(|index| work[index] as u64),
            },
            _ => Self::new(SiteKind::Work),
        }
    }

    /// The mark of one site that holds both, if they can share one.
    pub fn joined(self, other: Self) -> Option<Self> {
        let buffers_differ = self.buffer.zip(other.buffer).is_some_and(|(a, b)| a != b);
        let tensors_differ = self.tensor.zip(other.tensor).is_some_and(|(a, b)| a != b);
        let is_buffer_call = !matches!(self.kind, SiteKind::Work | SiteKind::NocWait);
        (self.kind == other.kind && !buffers_differ && !tensors_differ && !is_buffer_call).then(
            || {
                let (a, b) = (figures(self.work), figures(other.work));
                let work = work_from(|index| a[index].saturating_add(b[index]));
                let (buffer, tensor) = (self.buffer.or(other.buffer), self.tensor.or(other.tensor));
                Self { buffer, tensor, work, ..self }
            },
        )
    }

    pub fn times(self, count: u64) -> Self {
        Self { work: work_from(|index| figures(self.work)[index].saturating_mul(count)), ..self }
    }
}
