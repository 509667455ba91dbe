//! The rates that percentages are taken of, and how the chip was told.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString, IntoStaticStr};
use ts_rs::TS;
use ttl_chip::Arch;

use crate::ops::{OpsTable, Row};
use crate::warning::{Warning, WarningKind};

/// A chip as it is sold or emulated. The CSV names only its generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Card {
    Grayskull,
    Wormhole,
    Blackhole,
    /// A Blackhole with seven of the eight DRAM controllers.
    P100,
    /// A Blackhole held to 20 cores.
    Bh20,
    N1,
}

impl FromStr for Card {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let name = name.to_ascii_lowercase();
        match (Arch::from_name(&name), name.trim_start_matches("blackhole_")) {
            (Some(Arch::Grayskull), _) => Ok(Self::Grayskull),
            (Some(Arch::Wormhole), _) | (_, "n150" | "n300") => Ok(Self::Wormhole),
            (Some(Arch::Blackhole), _) | (_, "p150" | "p150a" | "p150b" | "p150c") => {
                Ok(Self::Blackhole)
            }
            (_, "p100" | "p100a") => Ok(Self::P100),
            (_, "bh20") => Ok(Self::Bh20),
            (_, "n1") => Ok(Self::N1),
            _ => Err("expected wormhole, blackhole (or p150), p100, bh20, n1 or grayskull"),
        }
    }
}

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
    /// As in `--arch`, or as the file spells a chip that we do not know.
    pub arch: String,
    pub source: PeaksSource,
    /// The budget of a row that states none.
    pub cores: Option<u32>,
    pub dram_gb_per_s: Option<f64>,
    /// A DRAM-sharded matmul computes on one core for each DRAM bank.
    pub dram_sharded_cores: Option<u32>,
    /// From LoFi to HiFi4.
    pub tflops_per_core: Option<[f64; 4]>,
    pub l1_bytes_per_core: Option<f64>,
    /// Worked out from the rows' cycles and nanoseconds.
    pub clock_mhz: Option<f64>,
    /// The most that one op ran on.
    pub most_cores_used: Option<u32>,
}

impl Peaks {
    pub(super) fn new(table: &OpsTable, flag: Option<Card>, warnings: &mut Vec<Warning>) -> Self {
        let mut in_csv = table.rows.iter().filter_map(|row| row.arch.as_deref());
        let logged = table.logged_chip.as_ref();
        let (name, source) = match (in_csv.next(), logged.and_then(|c| c.arch_name.as_deref())) {
            (Some(name), _) => (name, PeaksSource::Csv),
            (None, Some(name)) => (name, PeaksSource::DeviceLog),
            (None, None) => ("wormhole", PeaksSource::Assumed),
        };
        let mut peaks = match flag.or(name.parse().ok()) {
            Some(card) => Self::of(card, flag.map_or(source, |_| PeaksSource::Flag)),
            None => Self { arch: crate::text::printable(name), source, ..Self::default() },
        };
        let budgets = table.rows.iter().filter_map(|row| row.available_cores);
        peaks.cores = budgets.max().or(peaks.cores);
        peaks.most_cores_used = table.rows.iter().filter_map(|row| row.cores).max();
        peaks.clock_mhz =
            clock_mhz(&table.rows).or(logged.and_then(|c| c.clock_mhz).map(f64::from));
        if let Some(other) = in_csv.find(|&other| other != name).filter(|_| flag.is_none()) {
            let message = format!("the rows name both {name} and {other}; all are held to {name}");
            warnings.push(Warning::new(WarningKind::MixedArch, crate::text::printable(&message)));
        }
        warnings.extend(peaks.doubt());
        peaks
    }

    /// The rates are tt-perf-report's, so that the two tools' percentages can be compared.
    fn of(card: Card, source: PeaksSource) -> Self {
        // A core does 4,096 operations a cycle at LoFi, and each step of fidelity is a pass more.
        let at =
            |gigahertz: f64| Some([1.0, 2.0, 3.0, 4.0].map(|passes| 4.096 * gigahertz / passes));
        // Tenstorrent publishes Wormhole's rates for 72 cores.
        let published = Some([262.0, 148.0, 74.0 * 4.0 / 3.0, 74.0].map(|chip| chip / 72.0));
        let dram = |arch: Arch| arch.chip().peak_dram_gb_per_s;
        let (name, arch, cores, dram_gb_per_s, banks, tflops_per_core) = match card {
            Card::Grayskull => ("grayskull", Arch::Grayskull, 108, dram(Arch::Grayskull), 8, None),
            Card::Wormhole => ("wormhole", Arch::Wormhole, 64, dram(Arch::Wormhole), 12, published),
            Card::Blackhole => {
                ("blackhole", Arch::Blackhole, 110, dram(Arch::Blackhole), 8, at(1.35))
            }
            Card::P100 => ("p100", Arch::Blackhole, 110, 448.0, 7, at(1.35)),
            Card::Bh20 => ("bh20", Arch::Blackhole, 20, dram(Arch::Blackhole), 8, at(1.35)),
            Card::N1 => ("n1", Arch::Blackhole, 20, 120.0, 8, at(0.65)),
        };
        Self {
            arch: name.to_owned(),
            source,
            cores: Some(cores),
            dram_gb_per_s: Some(dram_gb_per_s),
            dram_sharded_cores: Some(banks),
            tflops_per_core,
            l1_bytes_per_core: Some(arch.chip().l1_size.0 as f64),
            ..Self::default()
        }
    }

    pub(super) fn tflops(&self, fidelity: Fidelity, cores: u32) -> Option<f64> {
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
            && self.most_cores_used == Self::of(Card::Bh20, self.source).cores;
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
            Some((arch, name)) => format!("but its clock is {arch}'s: pass --arch {name}"),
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
