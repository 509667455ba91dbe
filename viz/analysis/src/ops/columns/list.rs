//! Every column of the table of ops, in the order of the text and the page.
//!
//! A declaration gives the help, the key and type in the JSON, the value, and then the name in the
//! page's address, the title and the format. `op.row` has the cells of the CSV.

use std::sync::LazyLock;

use serde::Serialize;
use ts_rs::TS;

use super::Format::{Count, Duration, Id, Microseconds, Percent, Rate, Text};
use super::Place::{Csv, Json, Terminal};
use super::{Column, TextOptions, Value};
use crate::kernels::counters::Metric;
use crate::memory::OperationId;
use crate::ops::explore::L1Pressure;
use crate::ops::figures::{clipped, microseconds, or_blank};
use crate::ops::report::{Alike, Bound, Category, DramBasis, Op, TimeFault};
use crate::ops::{OpKind, Tensor};

columns! {
    /// The row's ID in ttl-trace ops. It sorts in the order of the run.
    id: u64 = |op| op.id, Column::new("order", "ID", Id).usual().width(54);

    name: String = |op| op.name(),
        Column::new("name", "Op", Text).usual().width(200).not_in(&[Csv, Json])
            .text(|op, options| op.label(options.view.raw_op_codes));

    category: Option<Category> = |op| op.category,
        Column::new("category", "Category", Text).width(84).not_in(&[Terminal]);

    /// Of merged chips this is the slowest, and for a collective the first.
    device: Option<u32> = |op| op.device,
        Column::new("chip", "Chip", Id).usual_if(|report| report.totals.chips > 1);

    sub_device: Option<String> = |op| short(op.sub_device.as_deref()),
        Column::new("sub_device", "Sub-device", Id).heading("SUB")
            .usual_if(|report| report.ops.iter().any(|op| op.sub_device.is_some()));

    /// The time from the kernel's earliest start to its latest end on any node.
    device_time_us: Option<f64> = |op| op.device_time_us,
        Column::new("time", "Time µs", Microseconds).usual().width(100).heading("TIME").text(time);

    /// Its share of the summed device time, without gaps.
    kernel_percent: Option<f64> = |op| op.kernel_percent,
        Column::new("share", "Share", Percent).usual().width(64);

    /// How much longer it takes on its slowest chip than on its quickest.
    chip_spread_us: Option<f64> = |op| op.chip_spread.as_ref().map(|spread| spread.range_us),
        Column::new("chip_spread", "Chip spread", Duration).width(88).not_in(&[Terminal, Csv])
            .usual_if(|report| !report.uneven_ops.is_empty());

    /// How many ops have the same name, tensors, cores and fidelity.
    alike: Option<Alike> = |op| op.alike, Column::new("count", "Alike", Count).page_only();

    /// How long the chip stood idle before the op. Long gaps are marked.
    gap_us: Option<f64> = |op| op.gap_us, Column::new("gap", "Gap", Duration).usual().width(72);

    /// The length of the op's zone on the host. A replay has that of its capture.
    host_time_us: Option<f64> = |op| op.host_time_us,
        Column::new("host", "Host time", Duration).heading("HOST").not_in(&[Csv])
            .usual_if(|report| report.files.iter().any(crate::find::is_host_zones));

    /// The cores that it used and, where that differs by op, those it could use.
    cores: Option<u32> = |op| op.cores,
        Column::new("cores", "Cores", Id).usual().width(64).text(cores);

    /// The DRAM traffic over the time, as a share of the peak. It is a lower bound, unless the
    /// emulator or a NoC trace counted it.
    dram_percent: Option<f64> = |op| op.dram_percent,
        Column::new("dram", "DRAM", Percent).usual().width(66);

    /// Its share of the peak of the cores used, at its fidelity. Only matmuls, convolutions and
    /// attention have one.
    flops_percent: Option<f64> = |op| op.flops_percent,
        Column::new("flops", "FLOPs", Percent).usual().width(66);

    /// A peak bounds an op from 65% of it. SLOW is a matmul or attention below both.
    bound: Option<Bound> = |op| op.bound, Column::new("bound", "Bound", Text).usual().width(66);

    /// Why it takes as long as it does. The op's panel gives the reason, and how sure it is.
    cause: Option<&'static str> = |op| op.cause.map(|cause| cause.kind.word()),
        Column::new("cause", "Cause", Text).usual().width(90).not_in(&[Json]);

    math_fidelity: Option<String> = |op| short(op.math_fidelity.as_deref()),
        Column::new("fidelity", "Fidelity", Text).usual().width(68).not_in(&[Csv])
            .heading("MATH").text(fidelity);

    /// Its time and gap, as a share of all times and gaps.
    total_percent: Option<f64> = |op| op.total_percent,
        Column::new("total", "With gap", Percent).heading("TOTAL");

    /// The DRAM traffic over the time. It is a lower bound, unless it was counted.
    dram_gb_per_s: Option<f64> = |op| op.dram_gb_per_s, Column::new("dram_rate", "GB/s", Rate);

    tflops: Option<f64> = |op| op.tflops, Column::new("tflops", "TFLOPs", Rate).width(72);

    datatypes: String = |op| clipped(&op.datatypes()).to_owned(),
        Column::new("types", "Types", Text).width(160).not_in(&[Csv, Json]);

    /// The time that tt-metal's performance model gives it.
    ideal_us: Option<f64> = |op| op.ideal_us(),
        Column::new("ideal", "Ideal µs", Microseconds).heading("IDEAL");

    /// The same for the arithmetic alone, on all cores.
    ideal_compute_us: Option<f64> = |op| op.ideal_compute_us(),
        Column::new("ideal_compute", "Ideal compute µs", Microseconds).not_in(&[Terminal]);

    /// The same for moving the tensors.
    ideal_bandwidth_us: Option<f64> = |op| op.by_the_model(op.row.ideal_bandwidth_ns),
        Column::new("ideal_bandwidth", "Ideal transfer µs", Microseconds).not_in(&[Terminal]);

    /// The ideal time on the cores used, as a share of the time, for ops that multiply. The
    /// ideal counts memory traffic too, so this can pass 100%.
    utilisation_percent: Option<f64> = |op| op.utilisation_percent(),
        Column::new("utilisation", "Utilisation", Percent).page_only();

    /// Where input 0 lies.
    memory: Option<String> = |op| short(op.inputs.first().and_then(Tensor::placement)),
        Column::new("memory", "Input memory", Text).width(132).page_only();

    /// A matmul's inner block and output subblock, and whether it is DRAM-sharded.
    blocks: Option<String> = |op| blocks(op),
        Column::new("blocks", "Blocks", Text).width(104).page_only();

    brisc_us: Option<f64> = |op| on_risc(op, op.row.risc_ns[0]), risc("brisc", "BRISC µs");
    ncrisc_us: Option<f64> = |op| on_risc(op, op.row.risc_ns[1]), risc("ncrisc", "NCRISC µs");
    trisc0_us: Option<f64> = |op| on_risc(op, op.row.risc_ns[2]), risc("trisc0", "TRISC0 µs");
    trisc1_us: Option<f64> = |op| on_risc(op, op.row.risc_ns[3]), risc("trisc1", "TRISC1 µs");
    trisc2_us: Option<f64> = |op| on_risc(op, op.row.risc_ns[4]), risc("trisc2", "TRISC2 µs");
    erisc_us: Option<f64> = |op| on_risc(op, op.row.ethernet_ns), risc("erisc", "ERISC µs");

    /// The kernel time of the core that is done first.
    core_min_us: Option<f64> = |op| on_risc(op, op.row.node_ns[0]), detail("core_min", "Core min µs");
    core_mean_us: Option<f64> = |op| on_risc(op, op.row.node_ns[2]), detail("core_mean", "Core mean µs");
    core_max_us: Option<f64> = |op| on_risc(op, op.row.node_ns[1]), detail("core_max", "Core max µs");

    /// From the first core's start to the last one's.
    start_spread_us: Option<f64> = |op| on_risc(op, op.row.start_spread_ns),
        detail("start_spread", "Start spread µs");

    /// How long compute waited for input, on the average core.
    input_wait_us: Option<f64> = |op| op.waits_us().map(|[input, _]| input),
        Column::new("input_wait", "Input wait µs", Microseconds).heading("IN WAIT");

    /// How long compute waited for room for its output, on the average core.
    output_wait_us: Option<f64> = |op| op.waits_us().map(|[_, output]| output),
        Column::new("output_wait", "Output wait µs", Microseconds).heading("OUT WAIT");

    /// How much of the time the matrix unit worked, by the hardware counters.
    fpu_percent: Option<f64> = |op| op.counted(Metric::Fpu),
        Column::new("fpu", "FPU", Percent);

    /// How much of the time the vector unit worked, by the hardware counters.
    sfpu_percent: Option<f64> = |op| op.counted(Metric::Sfpu), Column::new("sfpu", "SFPU", Percent);

    /// DRAM's utilisation, as tt-npe worked it out from the op's NoC trace.
    npe_dram_percent: Option<f64> = |op| op.row.npe_dram_percent,
        Column::new("npe_dram", "NPE DRAM", Percent);

    /// The NoC's utilisation, as tt-npe worked it out from the op's NoC trace.
    npe_noc_percent: Option<f64> = |op| op.row.npe_noc_percent,
        Column::new("npe_noc", "NPE NoC", Percent);

    program_hash: Option<String> = |op| short(op.row.program_hash.as_deref()),
        Column::new("hash", "Hash", Text).width(170).page_only();

    /// Whether its program was in the program cache.
    cache_hit: Option<bool> = |op| op.row.cache_hit, Column::new("cache", "Cache", Text).page_only();

    /// The global call count.
    call_count: Option<u64> = |op| op.call_count,
        Column::new("call", "Call", Id).width(76).not_in(&[Terminal]);

    /// How full L1 is at the fullest moment of its operation, circular buffers included.
    l1: Option<L1Pressure> = |op| op.operation.as_ref().and_then(|operation| operation.l1),
        Column::new("l1", "L1", Count).width(84).linked();

    /// Its operation in the memory report.
    operation_id: Option<OperationId> = |op| op.operation.as_ref().map(|operation| operation.id),
        Column::new("operation", "Operation", Id).width(76).linked();

    /// The most that one piece of advice could save of its device time. It is a modelled best case.
    saving_us: Option<f64> = |op| op.saving_us(),
        Column::new("saving", "Could save", Duration).usual().width(86).page_only();

    advice: Vec<&'static str> = |op| op.advice.iter().map(|advice| advice.kind.words().0).collect(),
        Column::new("notes", "Flags and advice", Text).usual().width(130).not_in(&[Csv, Json])
            .heading("ADVICE").text(advice);
}

fn short(text: Option<&str>) -> Option<String> {
    text.map(|text| clipped(text).to_owned())
}

fn time(op: &Op, _: &TextOptions<'_>) -> String {
    match op.time_fault {
        Some(TimeFault::Implausible) => "implausible".to_owned(),
        _ if op.kind == OpKind::Signpost => String::new(),
        _ => microseconds(op.device_time_us),
    }
}

fn cores(op: &Op, options: &TextOptions<'_>) -> String {
    match op.cores.zip(op.available_cores).filter(|_| options.with_budget) {
        Some((cores, available)) => format!("{cores}/{available}"),
        None => or_blank(op.cores),
    }
}

fn fidelity(op: &Op, options: &TextOptions<'_>) -> String {
    or_blank(op.math_fidelity.as_ref().filter(|_| options.view.wide || op.multiplies()))
}

/// The advice about the host is left out, since a long gap shows in its own column.
fn advice(op: &Op, _: &TextOptions<'_>) -> String {
    let kinds = op.advice.iter().map(|advice| advice.kind);
    let own = kinds.filter(|kind| kind.is_about_the_device());
    Vec::from_iter(own.map(|kind| kind.words().0)).join(" ")
}

fn blocks(op: &Op) -> Option<String> {
    let config =
        op.matmul.filter(|config| config.inner_block.or(config.subblock_height).is_some())?;
    let [inner, height, width] =
        [config.inner_block, config.subblock_height, config.subblock_width].map(crate::text::count);
    Some(format!("{inner}, {height}x{width}{}", if config.dram_sharded { ", DRAM" } else { "" }))
}

fn risc(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Microseconds).heading(&name.to_uppercase())
}

fn detail(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Microseconds).not_in(&[Terminal])
}

fn on_risc(op: &Op, ns: Option<f64>) -> Option<f64> {
    let is_trusted = |ns: &f64| *ns >= 0.0 && op.time_fault != Some(TimeFault::Implausible);
    ns.filter(is_trusted).map(|ns| ns / 1000.0)
}
