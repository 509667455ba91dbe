//! Runs a plan on several chips at once, and keeps the caller told of how far they are.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rayon::prelude::*;
use ttl_chip::Cycles;

use crate::memory::ChipMemory;
use crate::plan::Plan;
use crate::sim::{self, Outcome, Settings};
use crate::{Progress, Result};

const REPORT_PERIOD: Duration = Duration::from_millis(100);

/// Each chip comes with the path for its timeline, and `epoch` is the wall clock. The chips share
/// nothing, so the order in which the host runs them changes no result.
pub(crate) fn run_chips<'a>(
    plan: &'a Plan<'a>,
    chips: Vec<(&mut ChipMemory, PathBuf)>,
    epoch: u64,
    progress: Option<&mut (dyn FnMut(Progress) -> ControlFlow<()> + '_)>,
) -> Result<Vec<Outcome<'a>>> {
    let spare_processor = rayon::current_num_threads() > chips.len();
    let latest = Mutex::new(vec![Progress { cycles: Cycles(0), fraction: Some(0.0) }; chips.len()]);
    let latest = || latest.lock().unwrap_or_else(PoisonError::into_inner);
    let cancelled = AtomicBool::new(false);
    let run_chip = |(index, (memory, timeline)): (usize, (&mut ChipMemory, PathBuf))| {
        let report = |progress| {
            latest()[index] = progress;
            if cancelled.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let settings = Settings { epoch, spare_processor, timeline: &timeline, report: &report };
        let outcome = sim::run(plan, memory, &settings);
        latest()[index].fraction = Some(1.0);
        outcome
    };

    std::thread::scope(|scope| {
        let (running, ended) = channel::<()>();
        let worker = scope.spawn(move || {
            let _running = running;
            chips.into_par_iter().enumerate().map(run_chip).collect()
        });
        if let Some(progress) = progress {
            let mut report = || {
                let overall = overall(&latest());
                cancelled.fetch_or(progress(overall).is_break(), Ordering::Relaxed);
            };
            report();
            while ended.recv_timeout(REPORT_PERIOD) == Err(RecvTimeoutError::Timeout) {
                report();
            }
            report();
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn overall(chips: &[Progress]) -> Progress {
    let done: Option<f64> = chips.iter().map(|chip| chip.fraction).sum();
    Progress {
        cycles: chips.iter().map(|chip| chip.cycles).max().unwrap_or_default(),
        fraction: done.map(|done| done / chips.len() as f64),
    }
}
