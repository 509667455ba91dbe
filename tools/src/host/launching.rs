//! A launch from its beginning to its record in `launches.jsonl`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use ttl_analysis::kernels::logs::Logs;
use ttl_emulator::Launched;
use ttl_formats::launch::{self, Device, Launch, Tensor};

use super::card::{self, device_log_size};
use super::kernel_folder::KernelFolder;
use super::logs_folder::{LogsFolder, is_same_folder};
use super::request::{BeginLaunch, EndLaunch, Settings};

pub struct Launching {
    /// The name of the kernel folder.
    pub kernels: String,
    pub tensors: Vec<Tensor>,
    /// What the emulator said, once it has run.
    pub emulated: Option<Launched>,
    on_card: Option<card::Before>,
    /// Where the emulator's NoC traces are wanted too.
    noc_traces: Option<PathBuf>,
    log_size: u64,
}

impl Launching {
    pub fn begin(begin: BeginLaunch, logs: &LogsFolder, settings: &Settings) -> Self {
        let noc_traces = settings.noc_traces.as_deref();
        let before = |theirs| card::Before::now(theirs, noc_traces.unwrap_or(theirs));
        let on_card = settings.card_logs.as_deref().map(before);
        let noc_traces = noc_traces.filter(|_| on_card.is_none() && settings.noc_events);
        Self {
            kernels: begin.kernels,
            tensors: begin.tensors,
            emulated: None,
            on_card,
            noc_traces: noc_traces.map(Path::to_owned),
            log_size: device_log_size(logs.path()),
        }
    }

    /// `number` counts the run's launches. `scratch` holds the counters of each chip in turn.
    pub fn record(
        self,
        number: usize,
        kernels: &KernelFolder,
        end: EndLaunch,
        scratch: &[u8],
        logs: &Path,
    ) -> anyhow::Result<Launch> {
        let position = self.emulated.as_ref().and_then(|launched| launched.position);
        let Launched { mut run_host_ids, mut counters, races, code_bytes, first_kernel, .. } =
            self.emulated.unwrap_or_default();
        if let Some(before) = &self.on_card {
            run_host_ids = before.collect(logs).context("cannot copy tt-metal's profiler files")?;
        }
        if let Some(folder) = &self.noc_traces {
            copy_noc_traces(logs, &end.chips, &run_host_ids, folder)
                .with_context(|| format!("cannot write the NoC traces to {}", folder.display()))?;
        }
        let card = end.card.as_ref().map(|facts| facts.record(end.arch, &end.chips));
        counters.extend(super::scratch::save(number, kernels, &end, card.as_ref(), scratch, logs)?);
        let appended = self.log_size..device_log_size(logs);
        let mut launch = Launch {
            version: launch::VERSION,
            operation: kernels.plan.operation.clone(),
            kernels: self.kernels,
            probes: kernels.site_map.probes,
            device: if self.on_card.is_some() { Device::Card } else { Device::Emulator },
            arch: end.arch,
            product: position.map(|position| position.product),
            run_host_ids,
            device_log_bytes: (!appended.is_empty()).then_some(appended),
            first_kernel,
            counters,
            host_ops: end.host_ops,
            tensors: self.tensors,
            races,
            code_bytes: self.on_card.is_none().then_some(code_bytes),
            card,
            test: end.test,
        };
        if launch.device == Device::Card {
            launch.first_kernel =
                Logs::open_launch(logs, &launch).ok().and_then(|its| its.first_kernel());
        }
        launch.append(logs)?;
        Ok(launch)
    }
}

/// They stay in `logs` too, so that it holds all that the reports need.
fn copy_noc_traces(logs: &Path, chips: &[u32], ids: &[u64], folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if is_same_folder(logs, folder) {
        return Ok(());
    }
    let traces = chips.iter().zip(ids).map(|(chip, id)| format!("noc_trace_dev{chip}_ID{id}.json"));
    let mut names = traces.chain(["topology.json".to_owned()]);
    names.try_for_each(|name| fs::copy(logs.join(&name), folder.join(&name)).map(drop))
}
