//! The child process that works for one Python program: compiler, emulator, logs and reports.
//!
//! Its standard input is a socket to Python, which sends one request at a time. Its standard
//! output and error are the program's, and take the reports and warnings.

mod card;
mod card_facts;
mod emulation;
mod ir_dump;
mod kernel_folder;
mod launching;
mod logs_folder;
mod metalium;
mod progress;
mod quiet;
mod report;
mod request;
mod scratch;
mod session;
mod wire;
mod zone_lists;

use std::collections::BTreeSet;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use anyhow::Context;
pub use ir_dump::dumping_ir;
pub use kernel_folder::KernelFolder;
pub use logs_folder::{Claimant, LogsFolder};
use serde_json::json;
use session::Session;

/// Python has ended or was interrupted, so work under way is for nobody.
static ABANDONED: AtomicBool = AtomicBool::new(false);
/// The logs are complete, so the process may end at any moment.
static FINISHED: AtomicBool = AtomicBool::new(false);
/// How long abandoned work has to reach a point where no file is half written.
const GRACE: Duration = Duration::from_secs(2);

/// Answers requests until Python hangs up.
pub fn run() -> anyhow::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr().context("this mode is for ttlc's own Python packages")?;
    let mut incoming = socket.try_clone()?;
    let (sender, frames) = mpsc::channel();
    thread::spawn(move || {
        while wire::read(&mut incoming).is_ok_and(|frame| sender.send(frame).is_ok()) {}
        ABANDONED.store(true, Ordering::Relaxed);
        drop(sender);
        let deadline = Instant::now() + GRACE;
        while !FINISHED.load(Ordering::Relaxed) && Instant::now() < deadline {
            end_children();
            thread::sleep(Duration::from_millis(20));
        }
        end_children();
        process::exit(0);
    });

    let mut session = Session::default();
    for frame in frames {
        let answer = serde_json::from_slice(&frame.json)
            .context("ttlc cannot use these arguments")
            .and_then(|message| session.answer(message, &frame.bytes));
        let (json, bytes) = match answer {
            Ok(reply) => (json!({"value": reply.value}), reply.bytes),
            Err(error) => (json!({"error": request::describe(&error)}), Vec::new()),
        };
        if wire::write(&mut socket, &json, &bytes).is_err() {
            break;
        }
    }
    session.abandon()
}

/// Ends the process group that this process leads, in which kernels are built. SIGPIPE spares the
/// leader, since Rust ignores it, and ends the others without a word.
fn end_children() {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(-(process::id() as libc::pid_t), libc::SIGPIPE) };
}

pub fn warn(message: impl std::fmt::Display) {
    if !quiet::hold(&message.to_string()) {
        crate::trace::console::note_lines(format_args!("warning: {message}"));
    }
}

/// For what is said of a kernel, which may be compiled and launched many times.
fn warn_once(message: &String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if !quiet::hold(message)
        && SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone())
    {
        warn(message);
    }
}
