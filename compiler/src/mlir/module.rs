//! A module: building, parsing, running passes, and translating to C++.

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::r#type::TypeId;
use melior::ir::{BlockLike, Location, OperationRef};
use melior::pass::{ExternalPass, Pass, PassManager, conversion, create_external};
use mlir_sys::{MlirOperation, MlirStringCallback, MlirStringRef};

use super::handles::revoke_all_in;
use super::{Attr, Builder, Op, OpName, context, take_complaint};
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
        let function = Builder::describe(nowhere, OpName::Func, &attrs)
            .add_regions([Builder::region(nowhere, &[], OpName::FuncReturn)])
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
        Self::parse(&text)
    }

    /// Parses and verifies a module. Fails with a line and a cause.
    pub fn parse(text: &str) -> Result<Self, (u32, String)> {
        melior::ir::Module::parse(context(), text).map(Self).ok_or_else(take_complaint)
    }

    pub fn copy(&self) -> Self {
        let copy = melior::ir::Module::from_operation((*self.0.as_operation()).clone());
        Self(copy.expect("a copy of a module is one"))
    }

    pub(super) fn as_op(&self) -> Op {
        // SAFETY: the module is live, and revokes its handles when it is dropped.
        unsafe { Op::from_raw(self.0.as_operation().to_raw()) }
    }

    pub fn functions(&self) -> Vec<Op> {
        let ops = self.as_op().body().ops();
        ops.into_iter().filter(|op| op.is(OpName::Func)).collect()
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
            // SAFETY: MLIR hands over a function of this module.
            let function = unsafe { Op::from_raw(function.to_raw()) };
            // A panic must not unwind into MLIR, which would abort the process.
            let call = AssertUnwindSafe(|| pass.borrow_mut()(function));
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

    /// Converts the `arith` and `scf` ops with MLIR's own passes, which ends all handles.
    pub fn convert_to_emitc(&mut self) -> Result<()> {
        let passes = [conversion::create_arith_to_emit_c(), conversion::create_scf_to_emit_c()];
        revoke_all_in(&self.0);
        self.run_passes("convert-to-emitc", passes)
    }

    fn run_passes(&mut self, name: &str, passes: impl IntoIterator<Item = Pass>) -> Result<()> {
        let manager = PassManager::new(context());
        let on_functions = manager.nested_under(OpName::Func.spelling());
        passes.into_iter().for_each(|pass| on_functions.add_pass(pass));
        manager.enable_verifier(true);
        manager
            .run(&mut self.0)
            .map_err(|_| Error::internal(format!("{name}: {}", take_complaint().1)))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        revoke_all_in(&self.0);
    }
}

impl Op {
    /// The op in MLIR's syntax, with each location written out where it applies.
    pub fn to_text(self) -> String {
        self.print(OperationPrintingFlags::new().enable_debug_info(true, false))
    }

    #[cfg(test)]
    pub fn to_text_without_locations(self) -> String {
        self.print(OperationPrintingFlags::new())
    }

    fn print(self, flags: OperationPrintingFlags) -> String {
        self.raw().to_string_with_flags(flags.use_local_scope()).unwrap_or_default() + "\n"
    }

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
        match unsafe {
            ttlTranslateToCpp(self.raw().to_raw(), Some(append), (&raw mut text).cast())
        } {
            true => Ok(String::from_utf8_lossy(&text).into_owned()),
            false => Err(Error::internal(take_complaint().1)),
        }
    }
}
