//! The terminal: data on stdout; warnings, errors and progress on stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use ttl_analysis::input::Progress;
use ttl_analysis::warning::Warning;

/// Prints a report as JSON or as text, whose colours follow the terminal and `NO_COLOR`.
pub fn print(
    report: &(impl Serialize + Display),
    warnings: &[Warning],
    json: bool,
) -> anyhow::Result<()> {
    let written = if json { write_json(report) } else { write_text(report) };
    warn(warnings);
    match written {
        // `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

fn write_json(report: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, report)?;
    writeln!(out)?;
    out.flush()
}

fn write_text(report: &impl Display) -> io::Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    write!(out, "{report}")?;
    out.flush()
}

pub fn warn(warnings: &[Warning]) {
    for warning in warnings {
        anstream::eprintln!("warning: {}", warning.message);
    }
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    if is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    anstream::eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

/// An I/O error that came with a context is about some other pipe than the output.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let bare = error.downcast_ref::<io::Error>().filter(|_| error.chain().count() == 1);
    bare.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        || error.downcast_ref().is_some_and(ttl_analysis::Error::is_closed_pipe)
}

/// Runs `work`, with a bar on a terminal once it has taken long enough to wonder about.
pub fn with_progress<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let template =
                "reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style);
            let mut pause = Duration::from_millis(400);
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let (done, expected) = progress.position();
                bar.set_length(expected.max(done));
                bar.set_position(done);
                pause = Duration::from_millis(100);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work()
    })
}
