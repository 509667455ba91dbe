//! What Python sends, and how an error goes back. `ttl_tools/host.py` is the other end.

use std::path::PathBuf;

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::kernels::operations::Choice;
use ttl_chip::{Arch, Product};
use ttl_compiler::{Diagnostic, ForeignRequest, Instrumentation, OperationRequest};
use ttl_emulator::stand_in;
use ttl_formats::launch::Tensor;
use ttl_formats::site_map::Mode;

use super::card_facts::CardFacts;
use super::metalium::Handwritten;
use super::{Claimant, report};

#[derive(Debug, Deserialize)]
pub struct Message {
    /// Present when they have changed.
    pub settings: Option<Settings>,
    /// Tensors that Python has dropped since the last message.
    pub dropped: Vec<stand_in::TensorId>,
    pub request: Request,
}

/// The flags and variables, as `ttl_tools/settings.py` has resolved them.
#[derive(Clone, Debug, Deserialize)]
pub struct Settings {
    pub mode: Mode,
    #[serde(flatten)]
    pub choice: Choice,
    pub by_risc: bool,
    pub perf_dump: bool,
    pub serve: bool,
    pub host: Option<String>,
    pub port: Option<u16>,
    pub out: PathBuf,
    pub dump_ir: Option<PathBuf>,
    /// The name that all processes of the run share.
    pub run: String,
    /// `TTLC_ARCH`, as it was spelt.
    arch: Option<String>,
    pub device_profiler: bool,
    pub noc_events: bool,
    /// Where the real tt-metal writes its files. `None` on the emulator.
    pub card_logs: Option<PathBuf>,
    /// tt-metal's profiler is on, and so it lists the zones of each kernel that it builds.
    pub lists_zones: bool,
    /// The folder that tt-metal's variable names for NoC traces.
    pub noc_traces: Option<PathBuf>,
    pub report: Option<report::Wanted>,
    /// Inside `ttl_tools.profile()`, where a launch's answer is its figures.
    pub quiet: bool,
    /// When the emulator gives up on a tuner's candidate, in seconds since 1970.
    pub deadline: Option<f64>,
}

impl Settings {
    /// What the emulator is to model.
    pub fn product(&self) -> anyhow::Result<Product> {
        self.arch.as_deref().map_or(Ok(Product::Wormhole), Product::modelled).context("TTLC_ARCH")
    }

    pub fn claimant(&self) -> Claimant<'_> {
        let tt_metal_logs = self.card_logs.as_deref();
        let emulates = self.product().ok().filter(|_| tt_metal_logs.is_none());
        Claimant { run: Some(&self.run), emulates, tt_metal_logs }
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Ttnn(stand_in::Request),
    GenericOp(stand_in::GenericOp),
    Compile(Box<Compilation<OperationRequest>>),
    /// The next buffer that an operation without hand-written threads makes.
    NextBuffer(Box<OperationRequest>),
    /// Puts probes into what tt-lang has compiled.
    Instrument(Box<Compilation<ForeignRequest>>),
    /// Gives hand-written kernels a kernel folder.
    Adopt(Handwritten),
    /// Whether the kernels of this folder must be compiled again, for other zone ids.
    HasLostAZoneId(String),
    /// The kernels of this folder join a metal trace on a card, and may run at any later time.
    CaptureLaunch(String),
    /// Comes before `generic_op`.
    BeginLaunch(BeginLaunch),
    /// Comes after it, with the words of the counters' scratch if there is one.
    EndLaunch(EndLaunch),
    /// These two enclose each call that may belong in the memory report.
    BeginCall,
    EndCall(Box<report::EndCall>),
    Signpost(report::Signpost),
    /// These two enclose a tuner's candidate, which has a logs folder of its own.
    BeginCandidate,
    EndCandidate,
    /// The program has ended. With the server on, there is no answer.
    Finish {
        serve: bool,
        failed: bool,
    },
}

#[derive(Debug, Deserialize)]
pub struct Compilation<T> {
    #[serde(flatten)]
    pub operation: T,
    pub instrumentation: Instrumentation,
    /// Why these probes take the place of those that were tried first.
    pub probes_reason: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct BeginLaunch {
    /// The name of a kernel folder.
    pub kernels: String,
    pub tensors: Vec<Tensor>,
}

#[derive(Debug, Deserialize)]
pub struct EndLaunch {
    pub arch: Arch,
    pub host_ops: Vec<String>,
    /// The device's chips, in the order of their scratch.
    pub chips: Vec<u32>,
    pub card: Option<CardFacts>,
    /// The test that is running. The answer is then the launch's reports, for pytest to show.
    pub test: Option<String>,
}

/// The kind decides the class of the Python exception.
pub fn describe(error: &anyhow::Error) -> Value {
    use ttl_emulator::Error::{Compile, Deadlock, Fault, TooMuchCode};
    let kind = match error.downcast_ref::<stand_in::Error>() {
        Some(stand_in::Error::Machine(Compile { .. })) => "compile",
        Some(stand_in::Error::Machine(Deadlock(_) | Fault(_))) => "kernel",
        Some(stand_in::Error::Machine(TooMuchCode(_))) => "size",
        Some(_) => "call",
        None if error.is::<Diagnostic>() => "compile",
        None => "other",
    };
    let mut causes: Vec<String> = Vec::new();
    for cause in error.chain().map(ToString::to_string) {
        if !causes.last().is_some_and(|outer| outer.ends_with(&cause)) {
            causes.push(cause);
        }
    }
    json!({"kind": kind, "message": causes.join(": ")})
}
