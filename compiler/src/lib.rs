//! Compiles the threads of a TT-Lang operation to C++ for tt-metal, with probes around each line.
//!
//! ```text
//! Python ─ frontend ─► ttl dialect ─ passes ─► EmitC ─ insert-signposts ─► C++ and site map
//!                                 tt-lang's final MLIR ─┘
//! ```
//!
//! The compiler does not know whether a card or the emulator will run its output.

mod arithmetic;
mod backing;
mod buffer_ends;
mod buffers;
mod builtin;
mod cpp;
mod dependence;
mod diagnostic;
mod dialect;
mod disjoint_sets;
mod foreign;
mod format;
mod frontend;
mod instrument;
mod kernel;
mod mlir;
mod net_ends;
mod nets;
mod outline;
mod passes;
mod rehearsal;
pub mod request;
mod semaphores;
mod shape;
mod silence;
mod sites;
mod source;
mod tile_plan;
mod unified;

pub use diagnostic::Diagnostic;
pub use foreign::ForeignRequest;
pub use rehearsal::Rehearsal;
pub use request::{Instrumentation, OperationRequest};
use ttl_formats::launch_plan::LaunchPlan;
use ttl_formats::site_map::{Role, SiteMap};

pub struct CompiledOperation {
    /// The name and text of each kernel.
    pub files: Vec<(String, String)>,
    pub plan: LaunchPlan,
    pub site_map: SiteMap,
    pub warnings: Vec<String>,
    pub rehearsal: Rehearsal,
}

/// A thread as the front end or a pass has just left it.
pub struct Stage<'a> {
    pub operation: &'a str,
    pub role: Role,
    pub name: &'static str,
    function: mlir::Op,
}

impl Stage<'_> {
    /// The thread's function in MLIR's syntax, with the source location of each op.
    pub fn ir(&self) -> String {
        self.function.to_text()
    }
}

/// Is shown the stages of each thread in their order, up to the one that fails.
pub type Observer<'a> = &'a mut dyn FnMut(Stage<'_>);

/// The evaluator recurses as deep as the source nests. Only the pages that it touches are taken.
const STACK_BYTES: usize = 512 << 20;

/// For an operation without hand-written threads, the first call that makes a buffer which
/// `request` lacks, as JSON. The Python side makes that buffer, and asks again.
pub fn next_buffer(request: &OperationRequest) -> Option<String> {
    stacker::grow(STACK_BYTES, || builtin::next_buffer(request))
}

/// Compiles the operations of one run, whose zones must all have different ids.
#[derive(Default)]
pub struct Compiler {
    zone_ids: cpp::ZoneIds,
}

impl Compiler {
    /// Keeps later compilations off these zone ids, which are those of other kernels.
    pub fn avoid_zone_ids(&mut self, ids: impl IntoIterator<Item = u16>) {
        self.zone_ids.reserve(ids);
    }

    pub fn compile(
        &mut self,
        request: &OperationRequest,
        wanted: Instrumentation,
    ) -> Result<CompiledOperation, Diagnostic> {
        self.compile_observed(request, wanted, &mut |_| {})
    }

    /// Puts probes into the code of tt-lang's own compiler.
    pub fn instrument(
        &mut self,
        request: &ForeignRequest,
        wanted: Instrumentation,
        observe: Observer<'_>,
    ) -> Result<CompiledOperation, Diagnostic> {
        stacker::grow(STACK_BYTES, || {
            foreign::instrument(request, wanted, &mut self.zone_ids, observe)
        })
    }

    /// Works as [`Compiler::compile`] does, and shows each thread to `observe` after each stage.
    pub fn compile_observed(
        &mut self,
        request: &OperationRequest,
        wanted: Instrumentation,
        observe: Observer<'_>,
    ) -> Result<CompiledOperation, Diagnostic> {
        stacker::grow(STACK_BYTES, || {
            let mut outcome = builtin::compile(request, wanted, &mut self.zone_ids, observe);
            for sums in [request::Sums::InPlace, request::Sums::Narrow] {
                if outcome.as_ref().is_err_and(|error| error.is_for_lack_of_l1()) {
                    let mut thrifty = request.clone();
                    thrifty.options.sums = sums;
                    outcome = builtin::compile(&thrifty, wanted, &mut self.zone_ids, observe);
                }
            }
            outcome
        })
        .map_err(|error| error.render(&request.sources))
    }
}
