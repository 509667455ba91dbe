//! A launch from its beginning to its record in `launches.jsonl`.

use std::path::Path;

use anyhow::Context;
use ttl_emulator::Launched;
use ttl_profile::run::launch::{self, Device, Launch};
use ttl_profile::run::site_map::Mode;

use super::card::{self, device_log_size};
use super::kernel_folder::KernelFolder;
use super::logs_folder::LogsFolder;
use super::request::{EndLaunch, Settings};

pub struct Launching {
    /// The name of the kernel folder.
    pub kernels: String,
    /// What the emulator said, once it has run.
    pub emulated: Option<Launched>,
    on_card: Option<card::Before>,
    log_size: u64,
}

impl Launching {
    pub fn begin(kernels: String, logs: &LogsFolder, settings: &Settings) -> Self {
        let on_card = settings.card_logs.as_deref().map(card::Before::now);
        Self { kernels, emulated: None, on_card, log_size: device_log_size(logs.path()) }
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
        let Launched { mut run_host_ids, mut counters, mut math_cycles, .. } =
            self.emulated.unwrap_or_default();
        if let Some(before) = &self.on_card {
            run_host_ids = before.collect(logs).context("cannot copy tt-metal's profiler files")?;
        }
        counters.extend(super::scratch::save(number, kernels, &end, scratch, logs)?);
        math_cycles.retain(|_| kernels.site_map.mode == Mode::Lines);
        let appended = self.log_size..device_log_size(logs);
        let launch = Launch {
            version: launch::VERSION,
            operation: kernels.plan.operation.clone(),
            kernels: self.kernels,
            probes: kernels.site_map.probes,
            device: if self.on_card.is_some() { Device::Card } else { Device::Emulator },
            arch: end.arch,
            run_host_ids,
            device_log_bytes: (!appended.is_empty()).then_some(appended),
            counters,
            host_ops: end.host_ops,
            math_cycles,
        };
        launch.append(logs)?;
        Ok(launch)
    }
}
