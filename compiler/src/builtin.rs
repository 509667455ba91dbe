//! Compiles one operation: its three threads, from Python to C++.

use ttl_formats::launch_plan::{self, ComputeConfig, LaunchPlan};
use ttl_formats::site_map::{self, Mode, Role, SiteMap};

use crate::cpp::{Preamble, ZoneIds};
use crate::diagnostic::Result;
use crate::frontend::{self, Shared, Translation};
use crate::instrument::{self, Room, Thread};
use crate::kernel::{Dst, Kernel};
use crate::mlir::Module;
use crate::passes::{PIPELINE, insert_signposts};
use crate::rehearsal::{Rehearsal, Script};
use crate::request::{Instrumentation, OperationRequest, Threads};
use crate::source::Source;
use crate::{
    CompiledOperation, Observer, Stage, arithmetic, backing, buffer_ends, net_ends, nets,
    semaphores, unified,
};

/// The L1 that the words for the outcome of late checks may take, once they are aligned.
const LATE_CHECKS_BYTES: u64 = 64;

/// What a lowered thread needs for its file and its launch.
struct Lowered {
    module: Module,
    preamble: Preamble,
    tensors: Vec<usize>,
    checks: Script,
    late_checks: Vec<String>,
}

pub fn compile(
    request: &OperationRequest,
    wanted: Instrumentation,
    ids: &mut ZoneIds,
    observe: Observer<'_>,
) -> Result<CompiledOperation> {
    let sources = Source::parse_all(&request.sources)?;
    let definition =
        request.definition.and_then(|(source, line)| Some(sources.get(source)?.line_span(line)));
    compile_sources(request, &sources, wanted, ids, observe).map_err(|error| match definition {
        Some(span) => error.or_at(span),
        None => error,
    })
}

fn compile_sources(
    request: &OperationRequest,
    sources: &[Source<'_>],
    wanted: Instrumentation,
    ids: &mut ZoneIds,
    observe: Observer<'_>,
) -> Result<CompiledOperation> {
    let mut shared = Shared::new(request, sources)?;
    let mut warnings = Vec::new();
    let translations = translate(&mut shared, &mut warnings)?;
    let functions = translations.iter().map(|(_, thread)| thread.module.kernel());
    let semaphores = semaphores::number(&request.name, functions, &shared.nets)?;
    backing::check(translations.iter().map(|(_, thread)| thread), &shared)?;

    let computing = translations.iter().filter(|(role, _)| *role == Role::Compute);
    let arithmetic = computing.flat_map(|(_, it)| arithmetic::of(it.module.kernel())).collect();

    let mut compute = ComputeConfig {
        dst_full_sync_en: request.options.dst_full_sync_en,
        ..ComputeConfig::default()
    };
    let (mut threads, mut parts) = (Vec::new(), Vec::new());
    let mut rehearsal = Rehearsal::default();
    for (role, translation) in translations {
        let skipped = translation.outline.foreign_signposts.iter();
        warnings.extend(skipped.filter(|_| wanted.mode == Mode::Signposts).map(|place| {
            format!("{place}: this signpost is skipped, since it is not in its thread's file; put it around the call")
        }));
        let (thread, mut part) =
            lower(role, translation, &mut shared, &mut compute, &mut warnings, wanted, observe)?;
        rehearsal.add(&thread.outline.name, std::mem::take(&mut part.checks));
        threads.push(thread);
        parts.push(part);
    }
    let (target, buffers) = (&request.target, shared.buffers);
    let budget =
        Some(request.options.l1_budget).filter(|&bytes| bytes > 0).unwrap_or(target.l1_free_bytes);
    let has_late_checks = parts.iter().any(|part| !part.late_checks.is_empty());
    threads.iter_mut().for_each(|thread| thread.arguments += usize::from(has_late_checks));
    let budget = budget.saturating_sub(if has_late_checks { LATE_CHECKS_BYTES } else { 0 });
    let l1_bytes = buffers.fit(&request.name, budget)?;
    let room =
        Room { l1_bytes, device_profiler: target.device_profiler, noc_trace: target.noc_trace };
    let choice = instrument::choose(&threads, wanted, &room)?;

    let (mut files, mut kernels, mut described) = (Vec::new(), Vec::new(), Vec::new());
    for (thread, Lowered { mut module, preamble, tensors, late_checks, .. }) in
        threads.into_iter().zip(parts)
    {
        instrument::insert_probes(&mut module, &thread, &choice, &sources[thread.outline.source])?;
        let Thread { role, function, .. } = thread;
        observe(Stage { operation: &request.name, role, name: insert_signposts::NAME, function });
        let (file, body) = (instrument::file_name(&thread, &described), function.to_cpp()?);
        let preamble = preamble.render(role, &buffers, &body);
        let (text, thread) =
            instrument::write(thread, wanted.mode, file.clone(), &preamble, &body, ids);
        let accessors = tensors.iter().flat_map(|&tensor| &request.tensors[tensor].accessor_args);
        kernels.push(launch_plan::Kernel {
            source: file.clone(),
            role,
            compile_time_args: accessors.copied().collect(),
            tensors,
            late_checks,
        });
        files.push((file, text));
        described.push(thread);
    }
    let plan = LaunchPlan {
        version: launch_plan::VERSION,
        operation: request.name.clone(),
        grid: request.grid,
        kernels,
        buffers: buffers.for_launch(),
        semaphores,
        compute,
        scratch_words: choice.scratch.map(|layout| layout.words() as u32),
    };
    let site_map = SiteMap {
        version: site_map::VERSION,
        operation: request.name.clone(),
        mode: wanted.mode,
        probes: choice.kind,
        probes_reason: choice.reason,
        math_fidelity: plan.compute.math_fidelity,
        sources: request.sources.clone(),
        buffers: buffers.for_site_map(),
        threads: described,
        arithmetic,
    };
    Ok(CompiledOperation { files, plan, site_map, warnings, rehearsal })
}

pub fn next_buffer(request: &OperationRequest) -> Option<String> {
    let Threads::Unified { body } = request.threads else { return None };
    // Any other error is for the compilation to report.
    let sources = Source::parse_all(&request.sources).ok()?;
    let mut shared = Shared::new(request, &sources).ok()?;
    frontend::translate(&mut shared, None, body).err()?;
    shared.unmade_buffer
}

fn translate(
    shared: &mut Shared<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Role, Translation)>> {
    let roles = match shared.request.threads {
        Threads::HandWritten { reader, compute, writer } => {
            [(Role::Reader, reader), (Role::Compute, compute), (Role::Writer, writer)]
        }
        Threads::Unified { body } => {
            let threads = unified::split(&frontend::translate(shared, None, body)?, shared)?;
            return net_ends::find(&threads, shared).map(|()| threads);
        }
    };
    let translate_all = |shared: &mut Shared<'_>| {
        let translate =
            |(role, function)| Ok((role, frontend::translate(shared, Some(role), function)?));
        let threads = roles.into_iter().map(translate).collect::<Result<Vec<_>>>()?;
        net_ends::find(&threads, shared).map(|()| threads)
    };
    let mut threads = translate_all(shared)?;
    // tt-lang's compiler runs every node, and its simulator skips those on no pipe. A program that
    // never tells nodes apart can only have been written for the simulator.
    if let Some(active) = nets::active_nodes(&shared.nets).filter(|_| !shared.decides_at_run_time) {
        let (idle, all) = (active.iter().filter(|&&active| !active).count(), active.len());
        warnings.push(format!(
            "{idle} of the {all} nodes of `{}` are on no pipe, so they run nothing; to give them \
             work, guard the rest with `if net.is_active():`",
            shared.request.name
        ));
        shared.active_nodes = Some(active);
        threads = translate_all(shared)?;
    }
    buffer_ends::check(threads.iter().map(|(_, thread)| thread), shared)?;
    Ok(threads)
}

fn lower(
    role: Role,
    Translation { mut module, outline, silences }: Translation,
    shared: &mut Shared<'_>,
    compute: &mut ComputeConfig,
    warnings: &mut Vec<String>,
    wanted: Instrumentation,
    observe: Observer<'_>,
) -> Result<(Thread, Lowered)> {
    let operation = &shared.request.name;
    let mut show = |name, function| observe(Stage { operation, role, name, function });
    show("front-end", module.kernel());
    let mut kernel = Kernel {
        request: shared.request,
        source: &shared.sources[outline.source],
        role,
        dst: Dst::for_function(module.kernel(), shared.request, &shared.buffers),
        buffers: &mut shared.buffers,
        nets: &shared.nets,
        silences,
        preamble: Preamble::default(),
        tensors: Vec::new(),
        unpack_to_dest: Default::default(),
        checks: Script::default(),
        warnings,
    };
    for (name, pass) in PIPELINE {
        module.run(name, |function| pass(function, &mut kernel))?;
        show(name, module.kernel());
    }
    module.convert_to_emitc()?;
    show("convert-to-emitc", module.kernel());
    let Kernel { dst, silences, preamble, tensors, unpack_to_dest, checks, .. } = kernel;
    if role == Role::Compute {
        (compute.fp32_dest_acc_en, compute.math_fidelity) = (dst.is_float32, dst.fidelity);
        compute.unpack_to_dest_fp32 =
            unpack_to_dest.into_iter().map(|buffer| buffer as u32).collect();
    }
    let thread = Thread::new(module.kernel(), role, outline, silences, tensors.len(), wanted.mode);
    let late_checks = checks.late.clone();
    Ok((thread, Lowered { module, preamble, tensors, checks, late_checks }))
}
