//! What a row tells of an op's time, in cycles and in percent of that time.

use ttl_chip::format::{TILE_SIDE, TILE_VALUES};
use ttl_chip::noc::Timing;
use ttl_chip::{Product, Risc};

use crate::ops::Tensor;
use crate::ops::report::{DramBasis, Op, Peaks, percent};

/// About how long a lone read of a tile takes, in cycles.
pub(super) const ROUND_TRIP: f64 = crate::kernels::lines::ROUND_TRIP as f64;
/// Traffic that is inferred to pass DRAM's peak by more than this was inferred wrongly.
const IMPOSSIBLE_PERCENT: f64 = 120.0;
/// The RISCs start a little apart, but the longest must span about this much of the op.
const WHOLE_PERCENT: std::ops::RangeInclusive<f64> = 50.0..=110.0;

/// When each part of a core is done. The RISCs start nearly together, so a RISC's time is its end.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    /// In ttnn's ops NCRISC reads and BRISC writes, though BRISC also fetches a matmul's weights.
    pub ncrisc: Option<f64>,
    pub brisc: Option<f64>,
    /// The last of the three TRISCs.
    pub compute: Option<f64>,
}

impl Ends {
    fn of(op: &Op) -> Option<Self> {
        let end = |risc: Risc| {
            percent(op.row.risc_ns[risc as usize].filter(|&ns| ns > 0.0), op.row.kernel_ns)
        };
        let last = |riscs: &[Risc]| riscs.iter().copied().filter_map(end).reduce(f64::max);
        last(&Risc::ALL).filter(|last| WHOLE_PERCENT.contains(last))?;
        let compute = last(&[Risc::Trisc0, Risc::Trisc1, Risc::Trisc2]);
        // A file that lacks the columns of a kernel says nothing of when that kernel ends.
        let lacks = |kernels: Option<&str>| kernels.map(|list| list == "[]");
        let computes_nothing = lacks(op.row.compute_kernels.as_deref())
            .unwrap_or(op.row.modelled || op.row.fidelity.is_none());
        let (ncrisc, brisc) = (end(Risc::Ncrisc), end(Risc::Brisc));
        let moves_nothing = lacks(op.row.data_movement_kernels.as_deref()) == Some(true);
        ((compute.is_some() || computes_nothing) && (ncrisc.or(brisc).is_some() || moves_nothing))
            .then_some(Self { ncrisc, brisc, compute })
    }

    /// The earlier of the data movers, and the later.
    pub fn movers(self) -> [f64; 2] {
        let [a, b] = [self.ncrisc, self.brisc].map(|end| end.unwrap_or(0.0));
        [a.min(b), a.max(b)]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DramUse {
    pub percent: f64,
    pub source: DramSource,
    /// The card whose peak it is, where that is not the one of the report's percentages.
    pub card: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DramSource {
    Counted,
    TtNpe,
    Tensors,
    RereadMask,
    RereadKeys,
}

pub(super) struct Clues<'a> {
    pub op: &'a Op,
    pub cycles: f64,
    pub cores: Option<f64>,
    pub available_cores: Option<f64>,
    pub ends: Option<Ends>,
    pub dram: Option<DramUse>,
    /// This is a share of the matrix unit's peak on the cores used.
    pub matrix_percent: Option<f64>,
    /// The bytes that a core's link carries in a cycle.
    pub link_rate: Option<f64>,
}

impl<'a> Clues<'a> {
    pub fn of(op: &'a Op, shown: &Peaks) -> Option<Self> {
        let time_us = op.device_time_us.filter(|&time| time > 0.0)?;
        let peaks = shown.likeliest();
        let own_clock = peaks.product.map(|card| f64::from(card.chip().clock_mhz));
        let cores = op.cores.map(f64::from);
        let available_cores = op.row.available_cores.or(peaks.cores).map(f64::from);
        let peak = op.fidelity.zip(op.cores).and_then(|(fidelity, n)| peaks.tflops(fidelity, n));
        // tt-metal's model gives the time on all cores. It is sound only for ops that multiply.
        let modelled =
            op.ideal_compute_us().filter(|_| op.multiplies() || op.op_code.contains("Conv"));
        let modelled = || percent(Some(modelled? * available_cores? / cores?), Some(time_us));
        let card = peaks.product.map(Product::name).filter(|_| peaks.arch != shown.arch);
        Some(Self {
            op,
            cycles: time_us * shown.clock_mhz.or(own_clock).unwrap_or(1000.0),
            cores,
            available_cores,
            ends: Ends::of(op),
            dram: dram_use(op, peaks, time_us).map(|(percent, source)| DramUse {
                percent,
                source,
                card,
            }),
            matrix_percent: percent(op.tflops, peak).or_else(modelled),
            link_rate: peaks.product.and_then(|card| Some(Timing::of(card.arch()).ok()?.link_rate)),
        })
    }

    pub fn dram_percent(&self) -> f64 {
        self.dram.map_or(0.0, |dram| dram.percent)
    }

    pub fn percent_of(&self, cycles: f64) -> f64 {
        100.0 * cycles / self.cycles
    }

    pub fn cycles_in(&self, percent: f64) -> f64 {
        self.cycles * percent / 100.0
    }

    pub fn is_named(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.op.op_code.contains(word))
    }

    /// The tensors that the op streams through its cores: the first input, and the outputs. An op
    /// that picks from its input streams no more than its output.
    pub fn streamed(&self) -> impl Iterator<Item = &'a Tensor> + use<'a> {
        let inputs = usize::from(!self.op.reads_a_part());
        self.op.inputs.iter().take(inputs).chain(&self.op.outputs)
    }

    /// Those of the larger of the first input and the outputs together.
    pub fn tiles(&self) -> Option<f64> {
        let input = self.op.inputs.first().filter(|_| !self.op.reads_a_part());
        let outputs = self.op.outputs.iter().filter_map(Tensor::elements).reduce(|a, b| a + b);
        let most = input.and_then(Tensor::elements).into_iter().chain(outputs).reduce(f64::max)?;
        Some((most / TILE_VALUES as f64).ceil()).filter(|&tiles| tiles > 0.0)
    }

    pub fn tiles_a_core(&self) -> Option<f64> {
        Some((self.tiles()? / self.cores?).ceil())
    }
}

pub(super) fn tiles_wide(tensor: &Tensor) -> Option<f64> {
    Some(tensor.padded?[3].div_ceil(TILE_SIDE).max(1) as f64)
}

pub(super) fn is_sharded_in_l1(tensor: &Tensor) -> bool {
    tensor.placement().is_some_and(|place| place.starts_with("L1") && place.ends_with("SHARDED"))
}

fn dram_use(op: &Op, peaks: &Peaks, time_us: f64) -> Option<(f64, DramSource)> {
    let of_peak = |bytes: f64| percent(Some(bytes / time_us / 1e3), peaks.dram_gb_per_s);
    if op.dram_basis.is_some_and(|basis| basis != DramBasis::LowerBound) {
        return Some((of_peak(op.dram_bytes?)?, DramSource::Counted));
    }
    let from_npe = op.row.npe_dram_percent.map(|percent| (percent, DramSource::TtNpe));
    let possible = |bytes| of_peak(bytes).filter(|&percent| percent <= IMPOSSIBLE_PERCENT);
    // Newer kernels pass keys and values from core to core, which shows as traffic that cannot be.
    let reread = op.attention.and_then(|it| {
        let is_mask = it.mask_bytes > it.key_bytes;
        let most = if is_mask { DramSource::RereadMask } else { DramSource::RereadKeys };
        let without_keys =
            || possible(it.mask_bytes + op.dram_bytes?).filter(|_| it.mask_bytes > 0.0);
        let all = possible(it.dram_bytes()).map(|percent| (percent.min(100.0), most));
        all.or_else(|| Some((without_keys()?, DramSource::RereadMask)))
    });
    let least = op.dram_bytes.and_then(possible).map(|percent| (percent, DramSource::Tensors));
    let larger = |a: (f64, _), b: (f64, _)| if b.0 > a.0 { b } else { a };
    least.into_iter().chain(from_npe.or(reread)).reduce(larger)
}
