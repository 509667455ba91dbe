//! Runs a launch on the emulator, with its prints, progress and cancellation.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ttl_emulator::stand_in::{self, GenericOp, Runtime};
use ttl_emulator::{LaunchOptions, Launched, Profiler, Progress};
use ttl_formats::claim::Position;
use ttl_formats::launch::Tensor;

use super::ABANDONED;
use super::request::Settings;

/// A launch shorter than this shows no progress.
const PATIENCE: Duration = Duration::from_secs(1);
const STEPS: u64 = 10_000;

pub fn launch(
    runtime: &mut Runtime,
    op: GenericOp,
    (operation, tensors): (&str, &[Tensor]),
    logs: &Path,
    after: Option<Position>,
    settings: &Settings,
) -> stand_in::Result<Launched> {
    let bar = ProgressBar::new(STEPS);
    let mut progress = |progress| {
        if bar.elapsed() > PATIENCE {
            show(&bar, operation, progress);
        }
        match ABANDONED.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    // A closed pipe loses the line and nothing else.
    let mut print = |line: &str| drop(bar.suspend(|| writeln!(io::stdout(), "{line}")));
    let options = LaunchOptions {
        profiler: Profiler { zones: settings.device_profiler, noc_events: settings.noc_events },
        logs: logs.to_owned(),
        after,
        operation: operation.to_owned(),
        tensor_names: tensors.iter().map(Tensor::quoted_name).collect(),
        progress: Some(&mut progress),
        print: Some(&mut print),
        ..Default::default()
    };
    let launched = runtime.generic_op(op, options);
    bar.finish_and_clear();
    launched
}

/// A bar where the emulator can tell how far it is, else a spinner. Only a terminal shows either.
fn show(bar: &ProgressBar, operation: &str, Progress { cycles, fraction }: Progress) {
    let template = match fraction {
        Some(_) => "{msg} {wide_bar} {percent}%, {eta} left",
        None => "{msg} {spinner}",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    bar.set_position((fraction.unwrap_or(0.0) * STEPS as f64) as u64);
    bar.set_message(format!("emulating {operation}: {:.1} M cycles", cycles.0 as f64 / 1e6));
}
