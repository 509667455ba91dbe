//! Tells on stderr how far a long launch on the emulator has got.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use ttl_analysis::text::printable;
use ttl_emulator::Progress;

use crate::trace::console;

/// A launch shorter than this shows no progress.
const PATIENCE: Duration = Duration::from_secs(2);
const REDRAW_PERIOD: Duration = Duration::from_millis(200);
/// In a file each line stays, so their gaps double up to this.
const LONGEST_GAP: Duration = Duration::from_secs(60);

/// What a launch reports to.
pub struct Display {
    start: Instant,
    /// How long after the start the kernels began, and how far they are.
    latest: Mutex<Option<(Duration, Progress)>>,
    bar: ProgressBar,
}

impl Display {
    pub fn update(&self, progress: Progress) {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        *latest = Some((latest.map_or_else(|| self.start.elapsed(), |(began, _)| began), progress));
    }

    /// Makes way while `write` prints to the terminal.
    pub fn suspend(&self, write: impl FnOnce()) {
        self.bar.suspend(write);
    }

    fn show_until(&self, operation: &str, ended: &mpsc::Receiver<()>) {
        let mut pause = PATIENCE;
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let latest = *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
            let line = describe(operation, self.start.elapsed(), latest);
            if io::stderr().is_terminal() {
                self.bar.set_message(printable(&line));
                pause = REDRAW_PERIOD;
            } else {
                console::note(line);
                pause = (2 * pause).min(LONGEST_GAP);
            }
        }
    }
}

/// A thread of its own draws, since building kernels and writing logs can be long too.
pub fn with_progress<T>(operation: &str, launch: impl FnOnce(&Display) -> T) -> T {
    let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    let display = &Display { start: Instant::now(), latest: Mutex::new(None), bar };
    let launched = std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel();
        if !super::quiet::is_on() {
            scope.spawn(move || display.show_until(operation, &ended));
        }
        launch(display)
    });
    display.bar.finish_and_clear();
    launched
}

fn describe(operation: &str, elapsed: Duration, latest: Option<(Duration, Progress)>) -> String {
    let head = format!("emulating {operation}: {}", clock(elapsed.as_secs_f64()));
    let Some((began, Progress { cycles, fraction })) = latest else {
        return format!("{head}, building its kernels");
    };
    let head = format!("{head}, {:.1} M cycles", cycles.0 as f64 / 1e6);
    match fraction {
        Some(1.0) => format!("{head}, writing its logs"),
        // The first few tiles say little about the pace.
        Some(done @ 0.01..) => {
            let left = elapsed.saturating_sub(began).as_secs_f64() * (1.0 - done) / done;
            format!(
                "{head}, an estimated {}% done and {} left",
                (100.0 * done) as u32,
                clock(left.ceil())
            )
        }
        _ => head,
    }
}

fn clock(seconds: f64) -> String {
    match seconds as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

#[cfg(test)]
mod tests {
    use ttl_chip::Cycles;

    use super::*;

    #[test]
    fn the_time_left_leaves_out_building_and_is_given_only_where_it_is_known() {
        let [elapsed, began] = [70, 10].map(Duration::from_secs);
        let line = |fraction| {
            describe(
                "add",
                elapsed,
                Some((began, Progress { cycles: Cycles(2_540_000), fraction })),
            )
        };
        let head = "emulating add: 1 min 10 s, 2.5 M cycles";
        assert_eq!(line(Some(0.75)), format!("{head}, an estimated 75% done and 20 s left"));
        assert_eq!(line(Some(1.0)), format!("{head}, writing its logs"));
        assert_eq!([line(Some(0.001)), line(None)], [head; 2]);
        assert_eq!(describe("add", began, None), "emulating add: 10 s, building its kernels");
    }
}
