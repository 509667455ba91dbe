//! The performance report: an ops CSV with a row for each launch and chip, and a copy of the logs
//! that its call counts lead to, since the next run replaces the originals.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use anyhow::Context;
use ttl_analysis::kernels::logs::{Detail, Logs};
use ttl_chip::{Bytes, NocCoord};
use ttl_emulator::stand_in::journal::EndedLaunch;
use ttl_formats::memory_db::{Call, Memory, MemoryLayout, TensorRecord};
use ttl_formats::ops_csv::{self, OpKind, Row, Tensor};
use ttl_formats::{counters, launch};

/// The rows lack their times, which [`write`] takes from the device log.
pub fn rows(name: &str, call: &Call, launch: &EndedLaunch) -> Vec<Row> {
    let is_input =
        |tensor: &&TensorRecord| call.outputs.iter().all(|output| output.id != tensor.id);
    let row = |((&chip, &call_count), dram): ((&usize, &u64), &Bytes)| Row {
        op_code: name.into(),
        call_count: Some(call_count),
        device: Some(chip as u32),
        modelled: true,
        emulated_dram_bytes: Some(dram.0),
        fidelity: launch.fidelity.map(|fidelity| format!("{fidelity:?}").into()),
        inputs: call.inputs.iter().filter(is_input).map(|t| tensor(t, chip)).collect(),
        outputs: call.outputs.iter().map(|t| tensor(t, chip)).collect(),
        ..Row::default()
    };
    launch.chips.iter().zip(&launch.run_host_ids).zip(&launch.dram_bytes).map(row).collect()
}

fn tensor(tensor: &TensorRecord, chip: usize) -> Tensor {
    let config = tensor.place.as_ref().map(|place| &place.config);
    let memory = config.and_then(|config| config.memory).unwrap_or(Memory::Dram);
    let layout = config.and_then(|config| config.layout).unwrap_or(MemoryLayout::Interleaved);
    let place = format!("DEV_{chip}_{memory}_{}", layout.name());
    Tensor::new(&tensor.shape, &tensor.layout, &tensor.dtype, &place)
}

/// When one launch's kernels ran on one chip, in cycles.
#[derive(Default)]
struct Times {
    by_risc: [Option<Range<i64>>; 5],
    nodes: HashMap<NocCoord, Range<i64>>,
}

fn union(a: Range<i64>, b: Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

pub fn write(folder: &Path, logs: &Path, mut rows: Vec<Row>) -> anyhow::Result<()> {
    let opened = Logs::open(logs)?;
    let mut launches = HashMap::<u64, Times>::new();
    opened.scan(Detail::Frames, |run| {
        if let Some((kernel, risc)) = run.kernel.zip(run.track.processor.risc()) {
            let times = launches.entry(run.launch.run_host_id).or_default();
            let (all, this) = (&mut times.by_risc[risc as usize], kernel.start..kernel.end());
            *all = Some(all.take().into_iter().fold(this.clone(), union));
            let node = times.nodes.entry(run.track.place.node).or_insert(this.clone());
            *node = union(node.clone(), this);
        }
    })?;
    let product = opened.chip_info().product().context("no launch was recorded")?;
    let chip = product.chip();
    let nanoseconds =
        |span: &Range<i64>| (span.end - span.start) as f64 * 1e3 / f64::from(chip.clock_mhz);
    let grid = chip.worker_grid();
    for row in rows.iter_mut().filter(|row| row.kind == OpKind::Device) {
        row.arch = Some(chip.arch.log_name().into());
        row.product = Some(product.name().into());
        row.available_cores = Some(grid.node_count() as u32);
        let Some(times) = row.call_count.and_then(|count| launches.get(&count)) else { continue };
        row.cores = Some(times.nodes.len() as u32);
        let nodes = || times.nodes.values().map(nanoseconds);
        let mean = nodes().sum::<f64>() / times.nodes.len() as f64;
        row.node_ns = [nodes().reduce(f64::min), nodes().reduce(f64::max), Some(mean)];
        row.risc_ns = times.by_risc.each_ref().map(|span| span.as_ref().map(nanoseconds));
        row.kernel_ns =
            times.by_risc.iter().flatten().cloned().reduce(union).as_ref().map(nanoseconds);
    }

    let failed = || format!("cannot copy the logs to {}", folder.display());
    fs::create_dir_all(folder).with_context(failed)?;
    let named = [
        ttl_analysis::kernels::device_log::FILE_NAME,
        launch::FILE_NAME,
        counters::FOLDER,
        "topology.json",
    ];
    let kernels: BTreeSet<_> =
        opened.launches.iter().map(|launch| Path::new(&launch.kernels)).collect();
    let traces = opened.traces().iter().filter_map(|trace| trace.file_name().map(Path::new));
    for name in named.into_iter().map(Path::new).chain(kernels).chain(traces) {
        copy(&logs.join(name), &folder.join(name)).with_context(failed)?;
    }
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    Ok(ops_csv::write(&folder.join(format!("ops_perf_results_{name}.csv")), &rows)?)
}

/// A file or a folder, if it is there.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if from.is_file() {
        fs::copy(from, to)?;
    }
    Ok(())
}
