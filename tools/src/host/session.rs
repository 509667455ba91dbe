//! All that lasts from one request to the next, and the answer to each.

use std::collections::HashMap;
use std::mem::replace;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use anyhow::Context;
use serde_json::{Value, json};
use ttl_analysis::kernels::operations::WhichLaunches;
use ttl_compiler::{CompiledOperation, Compiler};
use ttl_emulator::stand_in::journal::Event;
use ttl_emulator::stand_in::{self, GenericOp, Reply, Runtime};
use ttl_formats::site_map::Mode;

use super::ir_dump::dumping_ir;
use super::kernel_folder::KernelFolder;
use super::launching::Launching;
use super::logs_folder::LogsFolder;
use super::report::Recorder;
use super::request::{EndLaunch, Message, Request, Settings};
use super::zone_lists::{Zone, ZoneLists};
use super::{FINISHED, emulation, quiet, warn, warn_once};
use crate::trace::{self, Reports, RunPrinter};

/// Each part is made when first needed: a program on a card never starts the emulator, and one
/// that compiles nothing leaves the logs of the run before it alone.
#[derive(Default)]
pub struct Session {
    settings: Option<Settings>,
    compiler: Compiler,
    runtime: Option<Runtime>,
    logs: Option<LogsFolder>,
    kernels: HashMap<String, KernelFolder>,
    /// The folders of hand-written kernels, whose own zones are reported.
    handwritten: Vec<String>,
    launching: Option<Launching>,
    launches: usize,
    printer: Option<RunPrinter>,
    zone_lists: Option<ZoneLists>,
    /// A report could not be printed, which fails the run once the program has ended.
    lost_a_report: bool,
    recorder: Option<Recorder>,
    /// The program's own, while a tuner's candidate runs.
    set_aside: Option<Records>,
}

/// The part of a session that belongs to one logs folder.
#[derive(Default)]
struct Records {
    logs: Option<LogsFolder>,
    kernels: HashMap<String, KernelFolder>,
    handwritten: Vec<String>,
    launches: usize,
    printer: Option<RunPrinter>,
}

impl Session {
    pub fn answer(&mut self, message: Message, bytes: &[u8]) -> anyhow::Result<Reply> {
        if let Some(new) = message.settings.as_ref().filter(|new| new.device_profiler)
            && self.logs.is_none()
        {
            LogsFolder::announce(&new.out, new.claimant());
        }
        self.settings = message.settings.or(self.settings.take());
        let settings = &self.settings.clone().context("the settings did not come first")?;
        quiet::set(settings.quiet);
        if let Some(runtime) = &mut self.runtime {
            message.dropped.into_iter().for_each(|tensor| runtime.deallocate(tensor, false));
        }
        let value = match message.request {
            Request::Ttnn(request) => return Ok(self.runtime(settings)?.handle(request, bytes)?),
            Request::GenericOp(op) => self.generic_op(op, settings)?,
            Request::Compile(job) => {
                self.avoid_zone_ids(settings)?;
                let compiled = dumping_ir(settings.dump_ir.as_deref(), |observer| {
                    self.compiler.compile_observed(&job.operation, job.instrumentation, observer)
                })?;
                self.keep_kernels(explained(compiled, job.probes_reason), settings)?
            }
            Request::NextBuffer(operation) => ttl_compiler::next_buffer(&operation).into(),
            Request::Instrument(job) => {
                self.avoid_zone_ids(settings)?;
                let compiled = dumping_ir(settings.dump_ir.as_deref(), |observer| {
                    self.compiler.instrument(&job.operation, job.instrumentation, observer)
                })?;
                self.keep_kernels(explained(compiled, job.probes_reason), settings)?
            }
            Request::Adopt(kernels) => {
                let kept = self.keep_kernels(kernels.into(), settings)?;
                self.handwritten.extend(kept["name"].as_str().map(String::from));
                kept
            }
            Request::HasLostAZoneId(kernels) => {
                let zones = self.zones_of(&kernels);
                let taken = self.zone_lists(settings).map(|lists| lists.ids_of_others());
                let taken = taken.transpose()?.unwrap_or_default();
                zones.iter().any(|zone| taken.contains(&zone.id())).into()
            }
            Request::CaptureLaunch(kernels) => {
                self.rehearse(&kernels, settings)?;
                let zones = self.zones_of(&kernels);
                self.zone_lists(settings).map_or(Ok(()), |lists| lists.keep(zones))?;
                Value::Null
            }
            Request::BeginLaunch(begin) => {
                self.rehearse(&begin.kernels, settings)?;
                let zones = self.zones_of(&begin.kernels);
                self.zone_lists(settings).map_or(Ok(()), |lists| lists.list_only(&zones))?;
                self.launching = Some(Launching::begin(begin, self.logs(settings)?, settings));
                Value::Null
            }
            Request::EndLaunch(end) => self.end_launch(end, bytes, settings)?,
            Request::BeginCall => self.record(settings, Recorder::begin_call)?,
            Request::EndCall(end) => {
                self.record(settings, |to, events| to.end_call(&end, events))?
            }
            Request::Signpost(post) => {
                self.record(settings, |to, events| to.signpost(post, events))?
            }
            Request::BeginCandidate => {
                self.set_aside = Some(self.swap_records(Records::default()));
                Value::Null
            }
            Request::EndCandidate => {
                let own = self.set_aside.take().context("no candidate has begun")?;
                self.swap_records(own);
                Value::Null
            }
            Request::Finish { serve, failed } => self.finish(serve, failed, settings)?,
        };
        Ok(Reply { value, bytes: Vec::new() })
    }

    /// Keeps the reports of the operations that ended before the program was interrupted.
    pub fn abandon(mut self) -> anyhow::Result<()> {
        let logs = self.logs.as_ref().map(LogsFolder::path);
        let recorded = self.recorder.take().map_or(Ok(()), |recorder| recorder.finish(logs));
        self.print_closing_table();
        recorded
    }

    fn swap_records(&mut self, new: Records) -> Records {
        Records {
            logs: replace(&mut self.logs, new.logs),
            kernels: replace(&mut self.kernels, new.kernels),
            handwritten: replace(&mut self.handwritten, new.handwritten),
            launches: replace(&mut self.launches, new.launches),
            printer: replace(&mut self.printer, new.printer),
        }
    }

    fn print_closing_table(&mut self) {
        if let Some((printer, settings)) = self.printer.take().zip(self.settings.as_ref())
            && let Err(error) = printer.close(&settings.choice)
        {
            warn(format!("no table of operations: {error:#}"));
            self.lost_a_report = true;
        }
    }

    fn runtime(&mut self, settings: &Settings) -> anyhow::Result<&mut Runtime> {
        Ok(match &mut self.runtime {
            Some(runtime) => runtime,
            none => {
                let runtime = none.insert(Runtime::new(settings.product()?)?);
                if settings.report.is_some() {
                    runtime.journal.start();
                }
                runtime
            }
        })
    }

    /// Hands the memory report what has happened on the devices since the last time.
    fn record(
        &mut self,
        settings: &Settings,
        step: impl FnOnce(&mut Recorder, &[Event]) -> anyhow::Result<()>,
    ) -> anyhow::Result<Value> {
        let events = self.runtime(settings)?.journal.take();
        let wanted = settings.report.as_ref().context("no report was asked for")?;
        let recorder = match &mut self.recorder {
            Some(recorder) => recorder,
            none => none.insert(Recorder::create(wanted, &settings.out)?),
        };
        step(recorder, &events).and(Ok(Value::Null))
    }

    fn logs(&mut self, settings: &Settings) -> anyhow::Result<&mut LogsFolder> {
        Ok(match &mut self.logs {
            Some(logs) => logs,
            none => none.insert(LogsFolder::claim(&settings.out, settings.claimant())?),
        })
    }

    /// The emulator stops at a failed check by itself, after what the kernel has printed.
    fn rehearse(&mut self, kernels: &str, settings: &Settings) -> Result<(), stand_in::Error> {
        let on_card = self.kernels.get(kernels).filter(|_| settings.card_logs.is_some());
        let failure = on_card.and_then(KernelFolder::failed_check);
        failure.map_or(Ok(()), |text| Err(ttl_emulator::Error::Fault(text.to_owned()).into()))
    }

    /// There are none unless the real tt-metal's profiler is on.
    fn zone_lists(&mut self, settings: &Settings) -> Option<&mut ZoneLists> {
        let folder = settings.card_logs.as_deref().filter(|_| settings.lists_zones)?;
        Some(self.zone_lists.get_or_insert_with(|| ZoneLists::new(folder)))
    }

    /// Hand-written kernels run from their own files, and so are like anybody else's.
    fn zones_of(&self, kernels: &String) -> Vec<Zone> {
        let folder = self.kernels.get(kernels).filter(|_| !self.handwritten.contains(kernels));
        folder.map(|folder| folder.zones.clone()).unwrap_or_default()
    }

    fn avoid_zone_ids(&mut self, settings: &Settings) -> anyhow::Result<()> {
        let Some(lists) = self.zone_lists(settings) else { return Ok(()) };
        // A run that was killed may have left its own.
        lists.list_only(&[])?;
        let taken = lists.ids_of_others()?;
        self.compiler.avoid_zone_ids(taken);
        Ok(())
    }

    fn keep_kernels(
        &mut self,
        compiled: CompiledOperation,
        settings: &Settings,
    ) -> anyhow::Result<Value> {
        let logs = self.logs(settings)?;
        let kernels = KernelFolder::write(logs, compiled)?;
        let folder = logs.path().join(&kernels.name);
        let value = json!({"name": kernels.name, "folder": folder.to_str(), "plan": kernels.plan, "probes": kernels.site_map.probes});
        self.kernels.insert(kernels.name.clone(), kernels);
        Ok(value)
    }

    fn generic_op(&mut self, op: GenericOp, settings: &Settings) -> anyhow::Result<Value> {
        let logs = self.logs(settings)?.path().to_owned();
        let mut launching = self.launching.take().context("no launch has begun")?;
        let operation = self.kernels_of(&launching)?.plan.operation.clone();
        let after = *self.logs(settings)?.position();
        let runtime = self.runtime(settings)?;
        let names = (&*operation, &launching.tensors[..]);
        let launched = emulation::launch(runtime, op, names, &logs, after, settings)?;
        *self.logs(settings)?.position() = launched.position;
        launched.warnings.iter().for_each(warn_once);
        launched.races.iter().for_each(|race| warn_once(&race.describe(names.0, names.1)));
        launching.emulated = Some(launched);
        self.launching = Some(launching);
        Ok(Value::Null)
    }

    fn kernels_of(&self, launching: &Launching) -> anyhow::Result<&KernelFolder> {
        self.kernels.get(&launching.kernels).context("these kernels were compiled in another run")
    }

    fn end_launch(
        &mut self,
        end: EndLaunch,
        scratch: &[u8],
        settings: &Settings,
    ) -> anyhow::Result<Value> {
        let logs = self.logs(settings)?.path().to_owned();
        let launching = self.launching.take().context("no launch has begun")?;
        self.launches += 1;
        let position = self.logs(settings)?.position();
        let number = position.map(|position| position.launches as usize).unwrap_or(self.launches);
        self.zone_lists(settings).map_or(Ok(()), |lists| lists.list_only(&[]))?;
        self.printer.get_or_insert_with(|| RunPrinter::new(&logs));
        let kernels = self.kernels_of(&launching)?;
        let launch = launching.record(number, kernels, end, scratch, &logs)?;
        // Without rows, Python has already said which of tt-metal's switches is missing.
        let has_rows = !launch.run_host_ids.is_empty();
        let reports = Reports {
            lines: kernels.site_map.mode == Mode::Lines,
            by_risc: kernels.site_map.mode == Mode::Lines && settings.by_risc,
            signposts: kernels.site_map.mode == Mode::Signposts,
            summary: settings.perf_dump && has_rows,
            zones: settings.mode != Mode::Off
                && has_rows
                && self.handwritten.contains(&kernels.name),
        };
        let reports = if settings.quiet { Reports::default() } else { reports };
        // The program's results are sound, so it goes on.
        if let Some(printer) = &mut self.printer
            && let Err(error) = printer.after_launch(&launch, reports, &settings.choice)
        {
            warn(format!("no report for {}: {error:#}", launch.operation));
            self.lost_a_report = true;
        }
        if settings.quiet {
            return quiet::figures(&logs, &launch);
        }
        Ok(self.printer.as_mut().map(RunPrinter::take_reports_of_tests).into())
    }

    fn finish(&mut self, serve: bool, failed: bool, settings: &Settings) -> anyhow::Result<Value> {
        self.runtime = None;
        let folder: Option<PathBuf> = self.logs.as_ref().map(|logs| logs.path().to_owned());
        if let Some(logs) = &mut self.logs {
            logs.seal()?;
        }
        self.print_closing_table();
        // After the table, since the program's own error is on the screen already.
        if let Some(logs) = self.logs.as_mut().filter(|_| failed) {
            logs.note_failure()?;
        }
        let chooses =
            settings.choice.launches != WhichLaunches::First || !settings.choice.only.is_empty();
        if chooses && settings.mode == Mode::Off && !settings.perf_dump {
            warn("--launches and --only choose among reports, and none is on; add --auto-profile");
        }
        let mut shown = Vec::new();
        if let Some(recorder) = self.recorder.take() {
            shown.push(recorder.folder().to_owned());
            recorder.finish(folder.as_deref())?;
        }
        FINISHED.store(true, Ordering::Relaxed);
        shown.extend(folder.filter(|_| self.launches > 0));
        match shown.len() {
            _ if !(serve && settings.serve) => {}
            0 => warn("no operation was launched, so there is nothing to serve"),
            _ => trace::serve(&shown, settings.host.as_deref(), settings.port)?,
        }
        anyhow::ensure!(!self.lost_a_report, "not every report could be printed");
        Ok(Value::Null)
    }
}

fn explained(mut compiled: CompiledOperation, probes_reason: Option<String>) -> CompiledOperation {
    compiled.site_map.probes_reason = probes_reason.or(compiled.site_map.probes_reason);
    compiled
}
