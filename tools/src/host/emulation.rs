//! Runs a launch on the emulator, with its prints, progress and cancellation.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::UNIX_EPOCH;

use ttl_emulator::stand_in::{self, GenericOp, Runtime};
use ttl_emulator::{LaunchOptions, Launched, Profiler};
use ttl_formats::claim::Position;
use ttl_formats::launch::Tensor;

use super::ABANDONED;
use super::progress::with_progress;
use super::request::Settings;

pub fn launch(
    runtime: &mut Runtime,
    op: GenericOp,
    (operation, tensors): (&str, &[Tensor]),
    logs: &Path,
    after: Option<Position>,
    settings: &Settings,
) -> stand_in::Result<Launched> {
    with_progress(operation, |display| {
        let mut progress = |progress| {
            display.update(progress);
            let is_past = |time| UNIX_EPOCH.elapsed().is_ok_and(|now| now.as_secs_f64() > time);
            match ABANDONED.load(Ordering::Relaxed) || settings.deadline.is_some_and(is_past) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        // A closed pipe loses the line and nothing else.
        let mut print = |line: &str| display.suspend(|| drop(writeln!(io::stdout(), "{line}")));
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
        runtime.generic_op(op, options)
    })
}
