//! Instruments the final MLIR of tt-lang's own compiler, which is EmitC with Python locations.
//!
//! Its code is kept as it is, but for the zones that tt-lang put in. What our own front end would
//! have told the signpost pass is worked out from the calls' names and from the Python source.

mod calls;
mod preamble;
mod recover;

use serde::Deserialize;
use ttl_chip::Bytes;
use ttl_formats::launch_plan::{self, LaunchPlan};
use ttl_formats::site_map::{self, Mode, ProbeKind, Role, SiteMap, SourceFile};

use crate::cpp::ZoneIds;
use crate::diagnostic::{Diagnostic, Error, Result};
use crate::instrument::{self, Room, Thread};
use crate::mlir::{Attr, Module, Op};
use crate::passes::insert_signposts;
use crate::request::{Instrumentation, Target, Tensor};
use crate::source::Source;
use crate::{CompiledOperation, Observer, Stage};

/// All but the module comes from tt-lang's call of `generic_op`, where there was one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ForeignRequest {
    pub module: String,
    /// Where the module was read from, for messages.
    pub path: String,
    /// tt-lang's own C++, by file name. It adds includes and helpers that the module lacks.
    pub files: Vec<(String, String)>,
    pub plan: Option<LaunchPlan>,
    pub tensors: Vec<Tensor>,
    pub target: Option<Target>,
}

const HOW_TO_GET_ONE: &str =
    "run the program under tt-lang with TTLANG_FINAL_MLIR=final.mlir and TTLANG_DEBUG_LOCATIONS=1";

pub fn instrument(
    request: &ForeignRequest,
    wanted: Instrumentation,
    ids: &mut ZoneIds,
    observe: Observer<'_>,
) -> Result<CompiledOperation, Diagnostic> {
    let unplaced = |error: Error| error.render(&[]);
    let name = if request.path.is_empty() { "the module" } else { &request.path };
    let mut module = Module::parse_foreign(&request.module).map_err(|(line, cause)| {
        unplaced(
            Error::new(format!("line {line} of {name} is not tt-lang's final MLIR: {cause}"))
                .help(HOW_TO_GET_ONE),
        )
    })?;
    let roles = roles(&module).ok_or_else(|| {
        unplaced(
            Error::new(format!(
                "{name} does not hold a compute and two data-movement threads in EmitC"
            ))
            .help(HOW_TO_GET_ONE),
        )
    })?;
    let files = read_sources(&roles, name).map_err(unplaced)?;
    instrument_module(&mut module, &roles, &files, request, wanted, ids, observe)
        .map_err(|error| error.render(&files))
}

/// The first data-movement thread is the reader.
fn roles(module: &Module) -> Option<Vec<(Op, Role)>> {
    let mut movers = [Role::Reader, Role::Writer].into_iter();
    let role = |function: Op| {
        let is_emitc = |op: &Op| matches!(op.dialect(), "emitc" | "func");
        let thread =
            function.printed("ttkernel.thread").filter(|_| function.walk().iter().all(is_emitc))?;
        function.bodies().first()?;
        Some((function, if thread.contains("compute") { Role::Compute } else { movers.next()? }))
    };
    module
        .functions()
        .into_iter()
        .map(role)
        .collect::<Option<Vec<_>>>()
        .filter(|roles| roles.len() == 3 && movers.next().is_none())
}

fn source_path(function: Op) -> Option<&'static str> {
    function
        .walk()
        .into_iter()
        .find_map(Op::file_and_place)
        .map(|(path, _)| path)
        .filter(|&path| path != "-")
}

/// A source that is not on this machine is left empty, which costs only its text and signposts.
fn read_sources(roles: &[(Op, Role)], name: &str) -> Result<Vec<SourceFile>> {
    let mut files: Vec<SourceFile> = Vec::new();
    for &(function, _) in roles {
        let path = source_path(function).ok_or_else(|| {
            Error::new(format!("{name} has no Python locations")).help(HOW_TO_GET_ONE)
        })?;
        if files.iter().all(|file| file.path != path) {
            files.push(SourceFile {
                text: std::fs::read_to_string(path).unwrap_or_default(),
                path: path.to_owned(),
            });
        }
    }
    Ok(files)
}

fn instrument_module(
    module: &mut Module,
    roles: &[(Op, Role)],
    files: &[SourceFile],
    request: &ForeignRequest,
    mut wanted: Instrumentation,
    ids: &mut ZoneIds,
    observe: Observer<'_>,
) -> Result<CompiledOperation> {
    let sources = Source::parse_all(files)?;
    let name = recover::operation(roles[0].0, &sources[0]).unwrap_or_else(|| "module".into());
    let operation = request.plan.as_ref().map_or(&name, |plan| &plan.operation).clone();
    let mut show =
        |name, role, function| observe(Stage { operation: &operation, role, name, function });
    let mut usage = calls::Usage::default();
    let (mut threads, mut cut_signposts, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for &(function, role) in roles {
        let path = source_path(function);
        let source = sources.iter().find(|source| path == Some(source.path)).unwrap_or(&sources[0]);
        show("tt-lang", role, function);
        calls::remove_zones(function);
        show("remove-zones", role, function);
        recover::columns(function, source);
        calls::mark_all(function, source, &request.tensors, &mut usage);
        let recovered = recover::thread(function, source);
        show("recover-source", role, function);
        if !recovered.has_source {
            let (name, path) = (&recovered.outline.name, source.path);
            warnings.push(format!(
                "`{name}` is not in {path}, so it gets no source text and no signposts"
            ));
        }
        cut_signposts.push(recovered.cut_signposts);
        let arguments = integers(function, "ttl.crta_indices").len();
        threads.push(Thread::new(
            function,
            role,
            recovered.outline,
            recovered.silences,
            arguments,
            wanted.mode,
        ));
    }
    let mut plan = request.plan.clone().unwrap_or_else(|| plan_from_module(&threads, &usage, name));
    let buffers: u64 = plan.buffers.iter().map(|buffer| buffer.total_size.0).sum();
    let room = match &request.target {
        Some(target) => Room {
            l1_bytes: target.l1_free_bytes.saturating_sub(buffers),
            device_profiler: target.device_profiler,
            noc_trace: target.noc_trace,
        },
        // Whoever launches these kernels may not pass a scratch, so counters must be asked for.
        None => {
            wanted.probes.get_or_insert(ProbeKind::Zones);
            Room { l1_bytes: u32::MAX.into(), device_profiler: true, noc_trace: false }
        }
    };
    let choice = instrument::choose(&threads, wanted, &room)?;
    if request.target.is_none() && choice.kind == Some(ProbeKind::Zones) {
        let overflow =
            threads.iter().find_map(|thread| instrument::spare_zones(thread, false).err());
        warnings.extend(
            overflow.map(|reason| format!("{reason}; `--probes counters` has no such limit")),
        );
    }
    for thread in &threads {
        instrument::insert_probes(module, thread, &choice, &sources[thread.outline.source])?;
        show(insert_signposts::NAME, thread.role, thread.function);
    }
    let (mut texts, mut described) = (Vec::new(), Vec::new());
    for (thread, cut) in threads.into_iter().zip(cut_signposts) {
        let file = instrument::file_name(&thread, &described);
        let kernel = plan.kernels.iter_mut().find(|kernel| kernel.role == thread.role);
        let own_file = kernel.map(|kernel| std::mem::replace(&mut kernel.source, file.clone()));
        let own_text = request.files.iter().find(|(name, _)| Some(name) == own_file.as_ref());
        thread.function.set("sym_name", Attr::Text("kernel_main"));
        let body = thread.function.to_cpp()?;
        let preamble =
            preamble::for_body(&body, thread.role, own_text.map(|(_, text)| text.as_str()))?;
        let (text, mut thread) =
            instrument::write(thread, wanted.mode, file.clone(), &preamble, &body, ids);
        thread
            .inseparable_signposts
            .extend(cut.into_iter().filter(|_| wanted.mode == Mode::Signposts));
        texts.push((file, text));
        described.push(thread);
    }
    plan.scratch_words = choice.scratch.map(|layout| layout.words() as u32);
    let site_map = SiteMap {
        version: site_map::VERSION,
        operation: plan.operation.clone(),
        mode: wanted.mode,
        probes: choice.kind,
        probes_reason: choice.reason,
        math_fidelity: plan.compute.math_fidelity,
        sources: files.to_vec(),
        buffers: describe_buffers(&usage, &plan),
        threads: described,
        arithmetic: Vec::new(),
    };
    Ok(CompiledOperation { files: texts, plan, site_map, warnings, rehearsal: Default::default() })
}

/// The numbers in an attribute such as `[0 : i32, 2 : i32]`.
fn integers(op: Op, attribute: &str) -> Vec<u32> {
    let text = op.printed(attribute).unwrap_or_default();
    text.split(['[', ']', ',', ' ']).filter_map(|word| word.parse().ok()).collect()
}

/// What the module alone says of its launch. Its tensors are taken to be interleaved in DRAM.
fn plan_from_module(threads: &[Thread], usage: &calls::Usage, operation: String) -> LaunchPlan {
    const INTERLEAVED_IN_DRAM: u32 = 2;
    let tensors = |thread: &Thread| integers(thread.function, "ttl.crta_indices");
    let tensor_count =
        threads.iter().flat_map(tensors).max().map_or(0, |highest| highest.min(255) + 1);
    let page_bytes =
        |tensor| usage.page_bytes.get(&(tensor as usize)).map_or(2048, |&bytes| bytes as u32);
    let kernel = |thread: &Thread| {
        let buffers = integers(thread.function, "ttl.base_cta_index")
            .first()
            .map_or(0, |&count| count.min(255));
        let accessors = (0..tensor_count).filter(|_| thread.role != Role::Compute);
        launch_plan::Kernel {
            late_checks: Vec::new(),
            source: String::new(),
            role: thread.role,
            compile_time_args: (0..buffers)
                .chain(accessors.flat_map(|tensor| [INTERLEAVED_IN_DRAM, page_bytes(tensor)]))
                .collect(),
            tensors: tensors(thread).into_iter().map(|tensor| tensor as usize).collect(),
        }
    };
    let grid = threads[0]
        .function
        .parent()
        .map(|module| integers(module, "ttl.launch_grid"))
        .unwrap_or_default();
    LaunchPlan {
        version: launch_plan::VERSION,
        operation,
        grid: grid.try_into().unwrap_or([1, 1]),
        kernels: threads.iter().map(kernel).collect(),
        buffers: Vec::new(),
        semaphores: 0,
        compute: launch_plan::ComputeConfig::default(),
        scratch_words: None,
    }
}

/// Without a launch, the sizes of a tile and of the buffer are not known, and are 0.
fn describe_buffers(usage: &calls::Usage, plan: &LaunchPlan) -> Vec<site_map::Buffer> {
    let describe = |(&index, used): (&u32, &calls::BufferUse)| {
        let launched = plan.buffers.iter().find(|buffer| buffer.index == index);
        let (tile_size, total) =
            launched.map_or((Bytes(0), Bytes(0)), |buffer| (buffer.page_size, buffer.total_size));
        site_map::Buffer {
            index,
            name: used.name.clone().unwrap_or_else(|| format!("buffer{index}")),
            block_tiles: used.block_tiles,
            block_elements: None,
            block_count: total.0.checked_div(tile_size.0 * u64::from(used.block_tiles)).unwrap_or(0)
                as u32,
            tile_size,
            added_by_compiler: used.name.is_none(),
        }
    };
    usage.buffers.iter().map(describe).collect()
}
