//! A module: building, parsing, running passes, and translating to C++.

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::r#type::TypeId;
use melior::ir::{BlockLike, Location, OperationRef};
use melior::pass::{ExternalPass, Pass, PassManager, conversion, create_external};
use mlir_sys::{MlirOperation, MlirStringCallback, MlirStringRef};

use super::{Attr, Body, Builder, Op, context, take_complaint};
use crate::diagnostic::{Error, Result};

pub struct Module(melior::ir::Module<'static>);

#[repr(align(8))]
struct PassIdentity;
static RUST_PASS: PassIdentity = PassIdentity;

unsafe extern "C" {
    fn ttlTranslateToCpp(op: MlirOperation, append: MlirStringCallback, text: *mut c_void) -> bool;
}

impl Module {
    /// A module with an empty `kernel_main`.
    pub fn with_kernel() -> Self {
        let nowhere = Location::unknown(context());
        let attrs =
            [("sym_name", Attr::Text("kernel_main")), ("function_type", Attr::Parsed("() -> ()"))];
        let function = Builder::describe(nowhere, "func.func", &[], &attrs)
            .add_regions([Builder::region(nowhere, &[], "func.return")])
            .build()
            .expect("a function has no results");
        let module = melior::ir::Module::new(nowhere);
        module.body().append_operation(function);
        Self(module)
    }

    /// Parses another compiler's module, whose own dialects we do not know. Fails with a line and
    /// a cause.
    pub fn parse_foreign(text: &str) -> Result<Self, (u32, String)> {
        // Its attributes may be spelt `#ttl.…`, which a context that knows our `ttl` would refuse.
        let text = text.replace("#ttl.", "#foreign_ttl.").replace('\0', "?");
        context().set_allow_unregistered_dialects(true);
        let module = melior::ir::Module::parse(context(), &text);
        module.map(Self).ok_or_else(take_complaint)
    }

    pub fn functions(&self) -> Vec<Op> {
        let ops = Body::detach_lifetime(self.0.body()).ops();
        ops.into_iter().filter(|op| op.is("func.func")).collect()
    }

    /// The only function of a module of ours.
    pub fn kernel(&self) -> Op {
        self.functions()[0]
    }

    pub fn verify(&self) -> Result<()> {
        match self.0.as_operation().verify() {
            true => Ok(()),
            false => Err(Error::internal(take_complaint().1)),
        }
    }

    /// Runs `pass` on each function in MLIR's pass manager, which verifies what it leaves.
    pub fn run(&mut self, name: &str, pass: impl FnMut(Op) -> Result<()>) -> Result<()> {
        let pass = RefCell::new(pass);
        let refusal = RefCell::new(None);
        let run = |function: OperationRef<'_, '_>, external: ExternalPass<'_>| {
            // A panic must not unwind into MLIR, which would abort the process.
            let call = AssertUnwindSafe(|| pass.borrow_mut()(Op::detach_lifetime(function)));
            let panicked = |_| Err(Error::internal(format!("the pass {name} failed")));
            if let Err(error) = catch_unwind(call).unwrap_or_else(panicked) {
                refusal.replace(Some(error));
                external.signal_failure();
            }
        };
        let identity = TypeId::create(&RUST_PASS);
        let outcome =
            self.run_passes(name, [create_external(run, identity, name, name, "", "", &[])]);
        refusal.take().map_or(outcome, Err)
    }

    /// Converts the `arith` and `scf` ops with MLIR's own passes.
    pub fn convert_to_emitc(&mut self) -> Result<()> {
        let passes = [conversion::create_arith_to_emit_c(), conversion::create_scf_to_emit_c()];
        self.run_passes("convert-to-emitc", passes)
    }

    fn run_passes(&mut self, name: &str, passes: impl IntoIterator<Item = Pass>) -> Result<()> {
        let manager = PassManager::new(context());
        let on_functions = manager.nested_under("func.func");
        passes.into_iter().for_each(|pass| on_functions.add_pass(pass));
        manager.enable_verifier(true);
        manager
            .run(&mut self.0)
            .map_err(|_| Error::internal(format!("{name}: {}", take_complaint().1)))
    }

    pub fn to_text(&self, with_locations: bool) -> String {
        let flags = OperationPrintingFlags::new().enable_debug_info(with_locations, false);
        self.0.as_operation().to_string_with_flags(flags).unwrap_or_default()
    }
}

impl Op {
    /// The C++ of a function of EmitC ops.
    pub fn to_cpp(self) -> Result<String> {
        unsafe extern "C" fn append(chunk: MlirStringRef, text: *mut c_void) {
            if chunk.length > 0 {
                // SAFETY: `text` is the vector below, and MLIR lends `length` bytes.
                unsafe {
                    let chunk = std::slice::from_raw_parts(chunk.data.cast::<u8>(), chunk.length);
                    (*text.cast::<Vec<u8>>()).extend_from_slice(chunk);
                }
            }
        }
        let mut text = Vec::<u8>::new();
        // SAFETY: the op is live, and `text` outlives the call.
        match unsafe { ttlTranslateToCpp(self.0.to_raw(), Some(append), (&raw mut text).cast()) } {
            true => Ok(String::from_utf8_lossy(&text).into_owned()),
            false => Err(Error::internal(take_complaint().1)),
        }
    }
}
