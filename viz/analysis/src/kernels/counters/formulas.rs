//! Each metric from one node's counts, as tt-metal's `tt_llk_perf` defines it.

use ttl_chip::Cycles;

use super::Metric;

const FPU: &str = "FPU_COUNTER";
const SFPU: &str = "SFPU_COUNTER";
const MATH: &str = "MATH_COUNTER";
const UNPACKER_0: &str = "UNPACK0_BUSY_THREAD0";
const UNPACKER_1: &str = "UNPACK1_BUSY_THREAD0";
const MATH_READY: &str = "MATH_INSTRN_AVAILABLE_1";

enum Formula {
    /// The mean share of their observed cycles, over those of the counters that were recorded.
    Share(&'static [&'static str]),
    /// The share of the second counter's cycles that the first lacks.
    Refused([&'static str; 2]),
    /// It is worked out from the shares of all three counters.
    OfShares([&'static str; 3], fn([f64; 3]) -> Option<f64>),
}

fn formula(metric: Metric) -> Formula {
    use Formula::{OfShares, Refused, Share};
    match metric {
        Metric::Fpu => Share(&[FPU]),
        Metric::Sfpu => Share(&[SFPU]),
        Metric::Math => Share(&[MATH]),
        Metric::BothUnits => {
            OfShares([FPU, SFPU, MATH], |[fpu, sfpu, either]| Some((fpu + sfpu - either).max(0.0)))
        }
        Metric::Unpacker0 => Share(&[UNPACKER_0]),
        Metric::Unpacker1 => Share(&[UNPACKER_1]),
        Metric::Packer => Share(&["PACKER_BUSY"]),
        Metric::L1UnpackerPort => Share(&["L1_0_UNPACKER_0"]),
        Metric::L1Noc0Ports => Share(&[
            "L1_0_NOC_RING0_OUTGOING_0",
            "L1_0_NOC_RING0_OUTGOING_1",
            "L1_0_NOC_RING0_INCOMING_0",
            "L1_0_NOC_RING0_INCOMING_1",
            "L1_2_NOC_RING0_OUTGOING_2",
            "L1_2_NOC_RING0_OUTGOING_3",
            "L1_2_NOC_RING0_INCOMING_2",
            "L1_2_NOC_RING0_INCOMING_3",
        ]),
        Metric::L1Noc1Ports => Share(&[
            "L1_1_NOC_RING1_OUTGOING_0",
            "L1_1_NOC_RING1_OUTGOING_1",
            "L1_1_NOC_RING1_INCOMING_0",
            "L1_1_NOC_RING1_INCOMING_1",
            "L1_3_NOC_RING1_OUTGOING_2",
            "L1_3_NOC_RING1_OUTGOING_3",
            "L1_3_NOC_RING1_INCOMING_2",
            "L1_3_NOC_RING1_INCOMING_3",
        ]),
        Metric::UnpackStall => Share(&["THREAD_STALLS_0"]),
        Metric::MathStall => Share(&["THREAD_STALLS_1"]),
        Metric::PackStall => Share(&["THREAD_STALLS_2"]),
        Metric::UnpackAwaitsSrcA => Share(&["WAITING_FOR_SRCA_CLEAR"]),
        Metric::UnpackAwaitsSrcB => Share(&["WAITING_FOR_SRCB_CLEAR"]),
        Metric::MathAwaitsSrcA => Share(&["WAITING_FOR_SRCA_VALID"]),
        Metric::MathAwaitsSrcB => Share(&["WAITING_FOR_SRCB_VALID"]),
        Metric::MathAwaitsSfpu => Share(&["WAITING_FOR_SFPU_IDLE_1"]),
        Metric::MathAwaitsPack => Share(&["WAITING_FOR_NONFULL_SEM_1"]),
        Metric::PackAwaitsMath => Share(&["WAITING_FOR_NONZERO_SEM_2"]),
        Metric::DataHazard => Refused(["MATH_NOT_D2S_STALLED", "MATH_INSTRN_AVAILABLE"]),
        Metric::L1Backpressure => Refused(["L1_0_UNPACKER_0_GRANT", "L1_0_UNPACKER_0"]),
        Metric::MathReady => Share(&[MATH_READY]),
        Metric::UnpackIssue => Share(&["THREAD_INSTRUCTIONS_0"]),
        Metric::MathIssue => Share(&["THREAD_INSTRUCTIONS_1"]),
        Metric::PackIssue => Share(&["THREAD_INSTRUCTIONS_2"]),
        Metric::MathToUnpack => {
            OfShares([MATH, UNPACKER_0, UNPACKER_1], |[math, first, second]| {
                (first + second > 0.0).then(|| math / (first + second))
            })
        }
    }
}

/// Today's name of a counter that some metric needs.
pub(super) fn counter_named(name: &str) -> Option<&'static str> {
    // Some logs give the number in tt-metal's enum, of which only the first three have never moved.
    let aliases = [("1", FPU), ("2", SFPU), ("3", MATH), ("FPU_INSTRN_AVAILABLE_1", MATH_READY)];
    let name = aliases.iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1);
    let among = |counters: &[&'static str]| counters.iter().copied().find(|&known| known == name);
    Metric::ALL.iter().find_map(|&metric| match formula(metric) {
        Formula::Share(counters) => among(counters),
        Formula::Refused(counters) => among(&counters),
        Formula::OfShares(counters, _) => among(&counters),
    })
}

/// Each counter has its own observed cycles, since a log may join several runs of the program.
struct Count {
    counter: &'static str,
    value: u64,
    observed: Cycles,
}

/// One node's counts in one launch.
#[derive(Default)]
pub(super) struct Counts(Vec<Count>);

impl Counts {
    /// A later reading of a counter takes the place of an earlier one, as in tt-metal's report.
    pub fn add(&mut self, counter: &'static str, value: u64, observed: Cycles) {
        self.0.retain(|count| count.counter != counter);
        self.0.push(Count { counter, value, observed });
    }

    pub fn observed(&self) -> Cycles {
        self.0.iter().map(|count| count.observed).max().unwrap_or_default()
    }

    fn count(&self, counter: &str) -> Option<&Count> {
        self.0.iter().find(|count| count.counter == counter)
    }

    fn share(&self, counter: &str) -> Option<f64> {
        self.count(counter).map(|count| 100.0 * count.value as f64 / count.observed.0 as f64)
    }

    pub fn figure(&self, metric: Metric) -> Option<f64> {
        match formula(metric) {
            Formula::Share(counters) => {
                let shares = Vec::from_iter(counters.iter().filter_map(|name| self.share(name)));
                (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
            }
            Formula::Refused([granted, asked]) => {
                let asked = self.share(asked).filter(|&asked| asked > 0.0)?;
                Some(100.0 * (1.0 - self.share(granted)? / asked).max(0.0))
            }
            Formula::OfShares([a, b, c], figure) => {
                figure([self.share(a)?, self.share(b)?, self.share(c)?])
            }
        }
    }

    /// The busy cycles behind those metrics that are also given for the full grid.
    pub fn arithmetic_cycles(&self, metric: Metric) -> Option<f64> {
        let units = [(Metric::Fpu, FPU), (Metric::Sfpu, SFPU), (Metric::Math, MATH)];
        let (_, counter) = units.into_iter().find(|unit| unit.0 == metric)?;
        Some(self.count(counter)?.value as f64)
    }
}
