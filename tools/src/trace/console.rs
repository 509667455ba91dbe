//! The terminal: data on stdout; warnings, errors and progress on stderr.
//!
//! All of it passes through here, so that no file or name can send the terminal a command.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use ttl_analysis::input::Progress;
use ttl_analysis::text::{printable, printable_lines};
use ttl_analysis::warning::Warning;

/// Prints a report as JSON or as text, whose colours follow the terminal and `NO_COLOR`.
pub fn print(
    report: &(impl Serialize + Display),
    warnings: &[Warning],
    json: bool,
) -> anyhow::Result<()> {
    if json { conclude(write_json(report), warnings) } else { print_text(report, warnings) }
}

pub fn print_text(report: &impl Display, warnings: &[Warning]) -> anyhow::Result<()> {
    conclude(write_text(report), warnings)
}

/// A report and its warnings, for another process to print.
pub fn as_one_text(report: &str, warnings: &[Warning]) -> String {
    let lines = warnings.iter().map(|its| format!("warning: {}\n", printable(&its.message)));
    printable_lines(report) + &String::from_iter(lines)
}

fn conclude(written: io::Result<()>, warnings: &[Warning]) -> anyhow::Result<()> {
    warn(warnings);
    match written {
        // `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

fn write_json(report: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if io::stdout().is_terminal() {
        // JSON leaves the control characters above ASCII's as they are, and terminals obey some.
        for c in serde_json::to_string_pretty(report)?.chars() {
            match c {
                '\u{7f}'..='\u{9f}' => write!(out, "\\u{:04x}", u32::from(c))?,
                _ => write!(out, "{c}")?,
            }
        }
    } else {
        serde_json::to_writer_pretty(&mut out, report)?;
    }
    writeln!(out)?;
    out.flush()
}

pub fn write_text(text: &impl Display) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(printable_lines(&text.to_string()).as_bytes())?;
    out.flush()
}

/// Writes one line to stderr.
pub fn note(line: impl Display) {
    note_lines(printable(&line.to_string()));
}

/// Writes a message that has lines of its own, such as a compiler's, to stderr.
pub fn note_lines(message: impl Display) {
    // With nobody reading, there is nobody to tell.
    let _ = anstream::stderr().write_all(printable_lines(&format!("{message}\n")).as_bytes());
}

pub fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| note(format_args!("warning: {}", warning.message)));
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    if is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    note(format_args!("error: {error:#}"));
    ExitCode::FAILURE
}

/// Parses the command line, or exits. clap quotes what it refuses, which may be a file's name.
pub fn arguments<T: clap::Parser>() -> T {
    T::try_parse().unwrap_or_else(|error| {
        let words = std::env::args_os().map(|word| printable(&word.to_string_lossy()));
        T::try_parse_from(words).err().unwrap_or(error).exit()
    })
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
