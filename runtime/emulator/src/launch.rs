//! What a launch takes and gives.

use std::ops::ControlFlow;
use std::path::PathBuf;

use ttl_chip::{Bytes, Cycles};
use ttl_formats::claim::Position;
use ttl_formats::race::Race;

#[derive(Default)]
pub struct LaunchOptions<'a> {
    /// The chips that run the program, each on its own memory. Empty means all.
    pub chips: Vec<usize>,
    pub profiler: Profiler,
    /// Where the profiler's files and the counters of `exact` probes go. Made when first needed.
    pub logs: PathBuf,
    /// Where the launches that `logs` already holds have left off, even those of another machine.
    pub after: Option<Position>,
    /// The `op_name` of NoC traces. May be empty.
    pub operation: String,
    /// What messages call the last so many tensors of a `generic_op`. Any before them are the
    /// launcher's own.
    pub tensor_names: Vec<String>,
    /// Called as the kernels begin and end, and about ten times a second in between. `Break` cancels the launch.
    pub progress: Option<&'a mut dyn FnMut(Progress) -> ControlFlow<()>>,
    /// Takes each line of `DPRINT`, in the order of modelled time, when the launch has ended or
    /// failed. With `None` printing is compiled out.
    pub print: Option<&'a mut dyn FnMut(&str)>,
}

/// tt-metal's profiler switches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profiler {
    /// `TT_METAL_DEVICE_PROFILER`: record zones and append them to `profile_log_device.csv`.
    pub zones: bool,
    /// `TT_METAL_DEVICE_PROFILER_NOC_EVENTS`: write NoC traces too. Implies `zones`.
    pub noc_events: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Modelled time since the launch began, on the chip that has got furthest.
    pub cycles: Cycles,
    /// The part of the launch that is done, when it can be estimated. It is 1 only at the end.
    pub fraction: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Launched {
    /// The launch's id in tt-metal's files, one a chip.
    pub run_host_ids: Vec<u64>,
    /// They run from the first kernel's start to the last one's end, on the slowest chip.
    pub cycles: Cycles,
    /// The start and the length of the first kernel that it added to the device log.
    pub first_kernel: Option<(u64, Cycles)>,
    /// What the kernels read from DRAM and wrote to it, one a chip.
    pub dram_bytes: Vec<Bytes>,
    /// The files that `exact` probes wrote, relative to the logs folder, one a chip.
    pub counters: Vec<String>,
    pub races: Vec<Race>,
    /// An estimate of the code that the fullest node would hold on a card.
    pub code_bytes: usize,
    /// Where each of the program's circular buffers lay.
    pub buffer_addresses: Vec<u64>,
    /// Where the next launch begins.
    pub position: Option<Position>,
    /// Things that a card would let pass but that are probably mistakes.
    pub warnings: Vec<String>,
}
