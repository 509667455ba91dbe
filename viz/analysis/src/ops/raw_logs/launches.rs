//! What a chip measured of one launch, whichever file it comes from.

use std::ops::{Index, IndexMut};

use strum::{EnumCount, IntoStaticStr, VariantArray};

use crate::kernels::counters::Reading;
use crate::ops::Text;

/// Each has the title of its column in tt-metal's C++ report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
pub(super) enum Figure {
    #[strum(serialize = "DEVICE FW START CYCLE")]
    FirmwareStart,
    #[strum(serialize = "DEVICE FW END CYCLE")]
    FirmwareEnd,
    #[strum(serialize = "OP TO OP LATENCY [ns]")]
    Gap,
    #[strum(serialize = "OP TO OP LATENCY BR/NRISC START [ns]")]
    MoversGap,
    #[strum(serialize = "DEVICE FW DURATION [ns]")]
    Firmware,
    #[strum(serialize = "DEVICE KERNEL DURATION [ns]")]
    Kernel,
    #[strum(serialize = "DEVICE KERNEL DURATION DM START [ns]")]
    FromMovers,
    #[strum(serialize = "DEVICE KERNEL DURATION PER CORE MIN [ns]")]
    QuickestCore,
    #[strum(serialize = "DEVICE KERNEL DURATION PER CORE MAX [ns]")]
    SlowestCore,
    #[strum(serialize = "DEVICE KERNEL DURATION PER CORE AVG [ns]")]
    MeanCore,
    #[strum(serialize = "DEVICE KERNEL FIRST TO LAST START [ns]")]
    FirstToLastStart,
    #[strum(serialize = "DEVICE BRISC KERNEL DURATION [ns]")]
    Brisc,
    #[strum(serialize = "DEVICE NCRISC KERNEL DURATION [ns]")]
    Ncrisc,
    #[strum(serialize = "DEVICE TRISC0 KERNEL DURATION [ns]")]
    Trisc0,
    #[strum(serialize = "DEVICE TRISC1 KERNEL DURATION [ns]")]
    Trisc1,
    #[strum(serialize = "DEVICE TRISC2 KERNEL DURATION [ns]")]
    Trisc2,
    #[strum(serialize = "DEVICE ERISC KERNEL DURATION [ns]")]
    Erisc,
    #[strum(serialize = "DEVICE COMPUTE CB WAIT FRONT [ns]")]
    WaitFront,
    #[strum(serialize = "DEVICE COMPUTE CB RESERVE BACK [ns]")]
    ReserveBack,
    #[strum(serialize = "DISPATCH TOTAL CQ CMD OP TIME [ns]")]
    Dispatch,
    #[strum(serialize = "DISPATCH GO SEND WAIT TIME [ns]")]
    DispatchWait,
    #[strum(serialize = "CORE COUNT")]
    Cores,
    #[strum(serialize = "AVAILABLE WORKER CORE COUNT")]
    AvailableCores,
    #[strum(serialize = "SUB DEVICE ID")]
    SubDevice,
    #[strum(serialize = "DEVICE KERNEL START CYCLE")]
    KernelStart,
    #[strum(serialize = "DEVICE KERNEL END CYCLE")]
    KernelEnd,
    #[strum(serialize = "DEVICE KERNEL DM START CYCLE")]
    MoversStart,
    #[strum(serialize = "DEVICE KERNEL DM END CYCLE")]
    MoversEnd,
}

impl Figure {
    /// These stand side by side in an ops CSV, in this order.
    pub const TIMES: &[Self] = Self::VARIANTS.split_at(Self::Cores as usize).0;
    pub const COUNTS: [Self; 3] = [Self::Cores, Self::AvailableCores, Self::SubDevice];

    pub fn title(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct LaunchFigures {
    pub chip: u32,
    pub call_count: u64,
    pub trace: Option<u64>,
    /// Which replay of the trace this is, from 1.
    pub replay: Option<u64>,
    /// Only the C++ report has these two.
    pub arch: Option<Text>,
    pub name: Option<Text>,
    /// The chip's clock, if the launch comes from a device log.
    pub clock_mhz: Option<u32>,
    /// Only a device log has them.
    pub counters: Vec<Reading>,
    pub figures: [Option<i64>; Figure::COUNT],
}

impl Index<Figure> for LaunchFigures {
    type Output = Option<i64>;

    fn index(&self, figure: Figure) -> &Option<i64> {
        &self.figures[figure as usize]
    }
}

impl IndexMut<Figure> for LaunchFigures {
    fn index_mut(&mut self, figure: Figure) -> &mut Option<i64> {
        &mut self.figures[figure as usize]
    }
}

impl LaunchFigures {
    /// What tells it from the other launches of a run.
    pub fn key(&self) -> (u32, u64, Option<u64>, Option<u64>) {
        (self.chip, self.call_count, self.trace, self.replay)
    }

    pub fn start(&self) -> Option<i64> {
        self[Figure::KernelStart].or(self[Figure::FirmwareStart])
    }

    /// The C++ report does not name the clock, but gives the firmware's time in both units.
    pub fn ns_per_cycle(&self) -> Option<f64> {
        self.clock_mhz.map(|mhz| 1000.0 / f64::from(mhz)).or_else(|| {
            let cycles = self[Figure::FirmwareEnd]?.checked_sub(self[Figure::FirmwareStart]?)?;
            let time = self[Figure::Firmware]?;
            (cycles > 0 && time > 0).then(|| time as f64 / cycles as f64)
        })
    }
}
