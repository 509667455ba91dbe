//! What the first lines of a device log say: the chip, and the columns of one of seven generations.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Arch, Chip, Cycles, Product};
use ttl_formats::launch::Card;

use crate::kernels::logs::Origin;
use crate::table::{Cells, Header, Spelling};

/// What the log says about the chip.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct ChipInfo {
    /// It is spelt as in the log, also for a chip that we do not know.
    #[serde(rename = "arch")]
    pub arch_name: Option<String>,
    #[serde(skip)]
    pub arch: Option<Arch>,
    /// The card that the emulator modelled, if `--arch` named one.
    #[serde(rename = "card", skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub modelled_card: Option<Product>,
    /// `None` also where the log says 0, as simulators' do.
    #[serde(rename = "freq_mhz")]
    pub clock_mhz: Option<u32>,
    pub max_compute_cores: Option<u32>,
    /// These are known where a launch recorded them. Some cards have one fused off.
    #[serde(skip)]
    pub dram_banks: Option<u32>,
}

impl ChipInfo {
    /// Reads `ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000, ...` or `Chip clock is at 1.2 GHz`.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        let word_after = |label: &str| {
            let rest = line.split_once(label)?.1.trim_start();
            rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c)).next()
        };
        let number_after = |label| word_after(label)?.parse::<f64>().ok();
        let clock = number_after("chip_freq[mhz]:")
            .or_else(|| number_after("chip clock is at").map(|gigahertz| gigahertz * 1000.0));
        let arch_name = word_after("arch:");
        (arch_name.is_some() || clock.is_some()).then(|| Self {
            arch: arch_name.and_then(Arch::from_name),
            arch_name: arch_name.map(str::to_owned),
            clock_mhz: clock.map(|clock| clock.round() as u32).filter(|&clock| clock > 0),
            max_compute_cores: number_after("max compute cores:").map(|cores| cores as u32),
            ..Self::default()
        })
    }

    /// A chip as it leaves the factory.
    pub fn nominal(product: Product) -> Self {
        let chip = product.chip();
        Self {
            arch_name: Some(chip.arch.log_name().to_owned()),
            arch: Some(chip.arch),
            clock_mhz: Some(chip.clock_mhz),
            max_compute_cores: Some(chip.worker_grid().node_count() as u32),
            ..Self::default()
        }
    }

    /// Adds what the card itself said. A log's own count of cores includes those that dispatch.
    pub fn on(self, card: &Card) -> Self {
        Self {
            clock_mhz: self.clock_mhz.filter(|_| !card.simulator),
            max_compute_cores: Some(u32::from(card.grid[0]) * u32::from(card.grid[1])),
            dram_banks: Some(card.dram_banks).filter(|&banks| banks > 0),
            ..self
        }
    }

    pub fn product(&self) -> Option<Product> {
        self.modelled_card.or(self.arch.map(Product::from))
    }

    pub fn floor_plan(&self) -> Option<&'static Chip> {
        self.product().map(Product::chip)
    }

    /// Where the figures come from, as in `modelled by the emulator (n300)`.
    pub fn describe(&self, origin: Origin) -> String {
        let card = self.modelled_card.map(|card| format!(" ({card})"));
        format!("{}{}", origin.describe(), card.unwrap_or_default())
    }

    pub fn dram_bank_count(&self) -> Option<u32> {
        self.dram_banks.or(self.floor_plan().map(|chip| chip.dram_banks.len() as u32))
    }

    /// The published peak of the banks that this chip has.
    pub fn peak_dram_gb_per_s(&self) -> Option<f64> {
        Some(self.floor_plan()?.peak_bank_gb_per_s() * f64::from(self.dram_bank_count()?))
    }

    pub fn microseconds(&self, cycles: Cycles) -> Option<f64> {
        Some(cycles.0 as f64 / f64::from(self.clock_mhz?))
    }

    /// Converts bytes a cycle into 10^9 bytes a second.
    pub fn gb_per_s(&self, bytes_per_cycle: f64) -> Option<f64> {
        Some(bytes_per_cycle * f64::from(self.clock_mhz?) / 1000.0)
    }

    /// `12.3 GB/s`, or bytes a cycle if the clock is unknown.
    pub fn bandwidth(&self, bytes_per_cycle: f64) -> String {
        match self.gb_per_s(bytes_per_cycle) {
            Some(rate) => format!("{rate:.1} GB/s"),
            None => format!("{bytes_per_cycle:.1} B/cycle"),
        }
    }

    pub fn percent_of_dram_peak(&self, bytes_per_cycle: f64) -> Option<f64> {
        Some(100.0 * self.gb_per_s(bytes_per_cycle)? / self.peak_dram_gb_per_s()?)
    }
}

/// Where each column is. They are found by name, since three generations have 13 of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub separator: u8,
    pub columns: usize,
    pub chip: usize,
    pub x: usize,
    pub y: usize,
    pub processor: usize,
    pub time: usize,
    pub timer_id: Option<usize>,
    pub data: Option<usize>,
    pub run_host_id: Option<usize>,
    /// The trace id and its counter.
    pub replay: Option<(usize, usize)>,
    /// The zone name and the marker type, which the oldest logs lack.
    pub name_and_type: Option<(usize, usize)>,
    pub source_line: Option<usize>,
    pub source_file: Option<usize>,
    pub meta: Option<usize>,
    /// The streaming profiler wrote the log. It has no limit on zones.
    pub streaming: bool,
}

impl Layout {
    /// The error is a clause that follows "but".
    pub fn of(header: &Header) -> Result<Self, String> {
        let find = |name| header.position(name);
        let kind = header.require("type").or_else(|missing| find("zone phase").ok_or(missing));
        let name_and_type =
            match kind.is_ok() || find("zone name").or(find("source line")).is_some() {
                true => Some((header.require("zone name")?, kind?)),
                false => header.require("timer_id").map(|_| None)?,
            };
        let streaming = find("logical_x").is_some();
        Ok(Self {
            separator: header.separator,
            columns: header.names.len(),
            chip: header.require("PCIe slot")?,
            x: header.require("core_x")?,
            y: header.require("core_y")?,
            processor: header.require("RISC processor type")?,
            time: header.require("time[cycles since reset]")?,
            timer_id: find("timer_id"),
            data: find("data").or(find("stat value")),
            // The streaming profiler writes the process id as the run host ID.
            run_host_id: if streaming {
                find("trace id")
            } else {
                find("run host ID").or(find("run ID"))
            },
            replay: find("trace id").zip(find("trace id counter")).filter(|_| !streaming),
            name_and_type,
            source_line: find("source line"),
            source_file: find("source file"),
            meta: find("meta data"),
            streaming,
        })
    }

    /// Learns how the log spells numbers from some of its rows. They are parsed out of order later,
    /// so they cannot teach each other then.
    pub fn spelling(&self, rows: &[u8]) -> Spelling {
        let (mut spelling, mut cells) = (Spelling::new(self.separator), Cells::new(self.separator));
        let always = [self.chip, self.x, self.y, self.time].map(Some);
        let columns = always.into_iter().chain([self.timer_id, self.run_host_id]).flatten();
        for row in rows.split_inclusive(|&byte| byte == b'\n').filter(|row| row.ends_with(b"\n")) {
            cells.split(row.trim_ascii_end());
            columns.clone().for_each(|at| _ = spelling.whole::<u64>(&cells.text(at)));
        }
        spelling.settle();
        spelling
    }

    /// The column of the zone name, if the columns stand as tt-metal writes them: four for the
    /// track, the timer id, the time, the data, the launch's ids, and then the site.
    pub fn name_column_in_usual_order(&self) -> Option<usize> {
        let (name, kind) = self.name_and_type?;
        let ids = [self.run_host_id, self.replay.map(|r| r.0), self.replay.map(|r| r.1)];
        let site = [Some(kind), self.source_line, self.source_file, self.meta];
        (self.separator == b','
            && [self.chip, self.x, self.y, self.processor, self.time] == [0, 1, 2, 3, 5]
            && (self.timer_id, self.data) == (Some(4), Some(6))
            && ids.into_iter().flatten().all(|column| column < name)
            && site.into_iter().flatten().all(|column| column > name)
            && name > 6)
            .then_some(name)
    }
}
