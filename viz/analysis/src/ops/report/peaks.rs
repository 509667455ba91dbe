//! The rates that percentages are taken of, and how the chip was told.

use serde::Serialize;
use strum::{EnumIter, EnumString, IntoStaticStr};
use ts_rs::TS;
use ttl_chip::{Arch, Product};

use crate::ops::{OpsTable, Row};
use crate::warning::{Warning, WarningKind};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(ascii_case_insensitive)]
pub enum Fidelity {
    LoFi,
    HiFi2,
    HiFi3,
    HiFi4,
}

impl Fidelity {
    pub(super) fn of(row: &Row) -> Option<Self> {
        row.fidelity.as_deref()?.rsplit([':', '.']).next()?.parse().ok()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PeaksSource {
    Flag,
    Csv,
    DeviceLog,
    #[default]
    Assumed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Peaks {
    /// It is spelt as in `--arch`, or as the file spells a chip that we do not know.
    pub arch: String,
    pub source: PeaksSource,
    /// The budget of a row that states none.
    pub cores: Option<u32>,
    pub dram_gb_per_s: Option<f64>,
    /// A DRAM-sharded matmul computes on one core for each DRAM bank.
    pub dram_sharded_cores: Option<u32>,
    /// They go from LoFi to HiFi4.
    pub tflops_per_core: Option<[f64; 4]>,
    pub l1_bytes_per_core: Option<f64>,
    /// Worked out from the rows' cycles and nanoseconds.
    pub clock_mhz: Option<f64>,
    /// The most that one op ran on.
    pub most_cores_used: Option<u32>,
    #[serde(skip)]
    pub(in crate::ops) product: Option<Product>,
    /// Those of the chip that the clock suggests in place of the assumed one.
    #[serde(skip)]
    pub(in crate::ops) suggested: Option<Box<Peaks>>,
}

impl Peaks {
    pub(super) fn new(
        table: &OpsTable,
        flag: Option<Product>,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let mut in_csv = table.rows.iter().filter_map(|row| row.arch.as_deref());
        let logged = table.logged_chip.as_ref();
        let (name, source) = match (in_csv.next(), logged.and_then(|c| c.arch_name.as_deref())) {
            (Some(name), _) => (name, PeaksSource::Csv),
            (None, Some(name)) => (name, PeaksSource::DeviceLog),
            (None, None) => ("wormhole", PeaksSource::Assumed),
        };
        let emulated = table.rows.first().and_then(|row| row.product.as_deref()?.parse().ok());
        let product = flag.or(emulated).or(name.parse().ok().map(|card| in_a_galaxy(card, table)));
        let mut peaks = match product {
            Some(card) => Self::of(card, flag.map_or(source, |_| PeaksSource::Flag)),
            None => Self { arch: crate::text::printable(name), source, ..Self::default() },
        };
        let budgets = table.rows.iter().filter_map(|row| row.available_cores);
        peaks.most_cores_used = table.rows.iter().filter_map(|row| row.cores).max();
        // An n300 that dispatches from its Ethernet nodes has a row more for programs.
        if product == Some(Product::N300) && peaks.most_cores_used > peaks.cores {
            peaks.cores = Self::of(Product::N150, source).cores;
        }
        peaks.cores = budgets.max().or(peaks.cores);
        peaks.clock_mhz =
            clock_mhz(&table.rows).or(logged.and_then(|c| c.clock_mhz).map(f64::from));
        if let Some(other) = in_csv.find(|&other| other != name).filter(|_| flag.is_none()) {
            let message = format!("the rows name both {name} and {other}; all are held to {name}");
            warnings.push(Warning::new(WarningKind::MixedArch, crate::text::printable(&message)));
        }
        let suggested = peaks.suggested_arch().and_then(|(_, name)| name.parse().ok());
        peaks.suggested = suggested.map(|card| Box::new(Self::of(card, source)));
        warnings.extend(peaks.doubt());
        peaks
    }

    /// The rates are tt-perf-report's, so that the two tools' percentages can be compared.
    fn of(product: Product, source: PeaksSource) -> Self {
        let chip = product.chip();
        let tflops_per_core = match chip.arch {
            Arch::Grayskull => None,
            // Tenstorrent publishes Wormhole's rates for 72 cores.
            Arch::Wormhole => Some([262.0, 148.0, 74.0 * 4.0 / 3.0, 74.0].map(|all| all / 72.0)),
            Arch::Blackhole => Some([1, 2, 3, 4].map(|phases| chip.peak_node_tflops(phases))),
        };
        Self {
            arch: product.name().to_owned(),
            source,
            product: Some(product),
            cores: Some(chip.worker_grid().node_count() as u32),
            dram_gb_per_s: Some(chip.peak_dram_gb_per_s),
            dram_sharded_cores: Some(chip.dram_banks.len() as u32),
            tflops_per_core,
            l1_bytes_per_core: Some(chip.l1_size.0 as f64),
            ..Self::default()
        }
    }

    /// The peaks to draw conclusions from.
    pub(in crate::ops) fn likeliest(&self) -> &Self {
        self.suggested.as_deref().unwrap_or(self)
    }

    pub(in crate::ops) fn tflops(&self, fidelity: Fidelity, cores: u32) -> Option<f64> {
        Some(self.tflops_per_core?[fidelity as usize] * f64::from(cores))
    }

    /// Another generation than the assumed one, if the rows' clock is that generation's, and the
    /// `--arch` for it.
    pub fn suggested_arch(&self) -> Option<(Arch, &'static str)> {
        let clock = self.clock_mhz.filter(|_| self.source == PeaksSource::Assumed)?;
        let runs_at_it =
            |arch: &Arch| (clock / f64::from(arch.chip().clock_mhz) - 1.0).abs() < 0.01;
        let arch = [Arch::Grayskull, Arch::Blackhole].into_iter().find(runs_at_it)?;
        let is_held_back = arch == Arch::Blackhole
            && self.most_cores_used == Self::of(Product::Bh20, self.source).cores;
        Some((arch, if is_held_back { "bh20" } else { arch.name() }))
    }

    fn doubt(&self) -> Option<Warning> {
        if self.dram_gb_per_s.is_none() {
            let message = format!(
                "the peaks of {} are unknown, so DRAM % and FLOPs % are blank; pass --arch to use \
                 another chip's",
                self.arch
            );
            return Some(Warning::new(WarningKind::UnknownArch, message));
        }
        let remedy = match self.suggested_arch() {
            Some((arch, name)) => format!(
                "but its clock is {arch}'s, whose peaks the causes go by: pass --arch {name}"
            ),
            None => "pass --arch if it was another chip".to_owned(),
        };
        let message = format!(
            "the CSV names no chip and has no device log beside it, so percentages are of \
             Wormhole's peaks; {remedy}"
        );
        (self.source == PeaksSource::Assumed)
            .then(|| Warning::new(WarningKind::AssumedArch, message))
    }
}

/// Only a Galaxy has 32 chips on one host.
fn in_a_galaxy(card: Product, table: &OpsTable) -> Product {
    const CHIPS: usize = 32;
    let chips = foldhash::HashSet::from_iter(table.rows.iter().filter_map(|row| row.device));
    match card {
        _ if chips.len() < CHIPS * table.files.len().max(1) => card,
        Product::Wormhole => Product::Galaxy,
        Product::Blackhole => Product::BlackholeGalaxy,
        _ => card,
    }
}

/// The median over the rows, so that a broken row does not count.
fn clock_mhz(rows: &[Row]) -> Option<f64> {
    let of_row = |row: &Row| {
        let cycles = row.firmware_end_cycle?.checked_sub(row.firmware_start_cycle?)?;
        Some(1000.0 * cycles as f64 / row.firmware_ns.filter(|&ns| ns > 0.0 && cycles > 0)?)
    };
    let mut clocks = Vec::from_iter(rows.iter().filter_map(of_row));
    clocks.sort_by(f64::total_cmp);
    clocks.get(clocks.len() / 2).map(|clock| clock.round()).filter(|&clock| clock > 0.0)
}
