//! What a Tensix's hardware counters say of a launch, under the names of tt-metal's columns.

use serde::Serialize;
use ts_rs::TS;

macro_rules! metrics {
    ($($metric:ident = $label:literal, $words:literal;)*) => {
        /// A share of the observed cycles in percent, unless it [is a ratio](Metric::is_ratio).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
        #[serde(rename_all = "snake_case")]
        #[ts(rename = "CounterMetric")]
        pub enum Metric { $($metric),* }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$metric),*];

            /// The titles of its columns begin with this.
            pub fn label(self) -> &'static str {
                [$($label),*][self as usize]
            }

            pub fn words(self) -> &'static str {
                [$($words),*][self as usize]
            }
        }
    };
}

metrics! {
    Fpu = "FPU Util", "FPU";
    Sfpu = "SFPU Util", "SFPU";
    Math = "MATH Util", "FPU or SFPU";
    BothUnits = "FPU SFPU Overlap", "FPU and SFPU at once";
    Unpacker0 = "Unpacker0 Busy T0 Util", "unpacker 0";
    Unpacker1 = "Unpacker1 Busy T0 Util", "unpacker 1";
    Packer = "Packer Utilization", "packer";
    L1UnpackerPort = "L1 Unpacker Port Util", "L1 port of the unpacker";
    L1Noc0Ports = "NOC Ring 0 Util", "L1 ports of NoC 0";
    L1Noc1Ports = "NOC Ring 1 Util", "L1 ports of NoC 1";
    UnpackStall = "Thread 0 Stall Rate", "unpack thread stalled";
    MathStall = "Thread 1 Stall Rate", "math thread stalled";
    PackStall = "Thread 2 Stall Rate", "pack thread stalled";
    UnpackAwaitsSrcA = "SrcA Clear Wait", "unpack waits for room in SrcA";
    UnpackAwaitsSrcB = "SrcB Clear Wait", "unpack waits for room in SrcB";
    MathAwaitsSrcA = "SrcA Valid Wait", "math waits for SrcA";
    MathAwaitsSrcB = "SrcB Valid Wait", "math waits for SrcB";
    MathAwaitsSfpu = "SFPU Idle Wait T1", "math waits for the SFPU";
    MathAwaitsPack = "Semaphore Full Wait T1", "math waits for pack";
    PackAwaitsMath = "Semaphore Zero Wait T2", "pack waits for math";
    DataHazard = "Data Hazard Stall Rate", "math held by a data hazard";
    L1Backpressure = "L1 Unpacker Backpressure", "L1 holds back the unpacker";
    MathReady = "MATH Instrn Avail Rate T1", "math instruction ready";
    UnpackIssue = "T0 Instrn Issue Rate", "unpack thread issues";
    MathIssue = "T1 Instrn Issue Rate", "math thread issues";
    PackIssue = "T2 Instrn Issue Rate", "pack thread issues";
    MathToUnpack = "Compute-to-Unpack Ratio", "math over unpack";
}

impl Metric {
    pub fn is_ratio(self) -> bool {
        self == Self::MathToUnpack
    }

    /// Whether it is the time in which a unit works.
    pub fn is_utilisation(self) -> bool {
        self <= Self::L1Noc1Ports
    }

    /// Whether it is time that is lost. Such waits overlap, so they do not add up.
    pub fn is_stall(self) -> bool {
        (Self::UnpackStall..=Self::L1Backpressure).contains(&self)
    }

    /// The title of each of its columns, with the figure that the column holds.
    pub fn columns(self) -> impl Iterator<Item = (String, FigureOf)> {
        let unit = if self.is_ratio() { "ratio" } else { "%" };
        let over_cores: [(&str, FigureOf); 4] = [
            ("Min", |reading| &mut reading.min),
            ("Median", |reading| &mut reading.median),
            ("Max", |reading| &mut reading.max),
            ("Avg", |reading| &mut reading.mean),
        ];
        let on_grid = ["FPU", "SFPU", "Math"].get(self as usize).map(|name| {
            let figure: FigureOf = |reading| &mut reading.full_grid;
            (format!("Avg {name} util on full grid (%)"), figure)
        });
        let titled = |(name, figure)| (format!("{} {name} ({unit})", self.label()), figure);
        over_cores.map(titled).into_iter().chain(on_grid)
    }
}

pub type FigureOf = fn(&mut Reading) -> &mut Option<f64>;

/// One metric over the cores that were counted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "CounterReading")]
pub struct Reading {
    pub metric: Metric,
    pub min: Option<f64>,
    pub median: Option<f64>,
    pub max: Option<f64>,
    pub mean: Option<f64>,
    /// This is a share of all the chip's cores and the whole kernel time, so idle cores count too.
    pub full_grid: Option<f64>,
}

impl Reading {
    pub fn unknown(metric: Metric) -> Self {
        Self { metric, min: None, median: None, max: None, mean: None, full_grid: None }
    }

    /// The figure that stands for the cores. Older files have no mean.
    pub fn typical(&self) -> Option<f64> {
        self.mean.or(self.median)
    }

    /// The reading of `metric` in a list, which gains it if need be.
    pub fn among(readings: &mut Vec<Self>, metric: Metric) -> &mut Self {
        let at =
            readings.iter().rposition(|reading| reading.metric == metric).unwrap_or_else(|| {
                readings.push(Self::unknown(metric));
                readings.len() - 1
            });
        &mut readings[at]
    }
}
