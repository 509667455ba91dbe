//! Runs a launch on the emulator, with its prints, progress and cancellation.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use indicatif::ProgressBar;
use ttl_emulator::ttnn::{self, GenericOp, Runtime};
use ttl_emulator::{LaunchOptions, Launched, Profiler, Progress};

use super::ABANDONED;
use super::request::Settings;

/// A launch shorter than this shows no progress.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn launch(
    runtime: &mut Runtime,
    op: GenericOp,
    operation: &str,
    logs: &Path,
    settings: &Settings,
) -> ttnn::Result<Launched> {
    let spinner = ProgressBar::new_spinner();
    let mut progress = |Progress { cycles, fraction }| {
        if spinner.elapsed() > PATIENCE {
            let done = fraction.map(|f| format!(", {:.0}%", f * 100.0)).unwrap_or_default();
            let millions = cycles.0 as f64 / 1e6;
            spinner.set_message(format!("emulating {operation}: {millions:.1} M cycles{done}"));
            spinner.tick();
        }
        match ABANDONED.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    // A closed pipe loses the line and nothing else.
    let mut print = |line: &str| drop(spinner.suspend(|| writeln!(io::stdout(), "{line}")));
    let options = LaunchOptions {
        profiler: Profiler { zones: settings.device_profiler, noc_events: settings.noc_events },
        logs: logs.to_owned(),
        operation: operation.to_owned(),
        progress: Some(&mut progress),
        print: Some(&mut print),
        ..Default::default()
    };
    let launched = runtime.generic_op(op, options);
    spinner.finish_and_clear();
    launched
}
