//! From clang's bitcode to an RV32 object file.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::path::Path;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription,
    LLVMGetDiagInfoSeverity,
};
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target};

pub(super) const ENTRY: &str = "_Z11kernel_mainv";
pub(super) const PASSES: &str = "default<O2>";

thread_local! {
    static ERRORS: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Without a handler, LLVM ends the process at an error such as bad inline assembly.
extern "C" fn keep_error(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and gives us its description to free.
    unsafe {
        if matches!(LLVMGetDiagInfoSeverity(diagnostic), LLVMDiagnosticSeverity::LLVMDSError) {
            let text = LLVMGetDiagInfoDescription(diagnostic);
            ERRORS.with_borrow_mut(|errors| *errors += &CStr::from_ptr(text).to_string_lossy());
            LLVMDisposeMessage(text);
        }
    }
}

pub(super) fn emit(bitcode: &Path, object: &Path) -> Result<(), String> {
    static RISCV: Once = Once::new();
    RISCV.call_once(|| Target::initialize_riscv(&InitializationConfig::default()));

    let context = Context::create();
    // SAFETY: the context is live, and the handler uses no data of its own.
    unsafe {
        LLVMContextSetDiagnosticHandler(context.raw(), Some(keep_error), std::ptr::null_mut())
    };
    ERRORS.take();
    let module = Module::parse_bitcode_from_path(bitcode, &context).map_err(|e| e.to_string())?;
    if module.get_function(ENTRY).is_none_or(|main| main.count_basic_blocks() == 0) {
        return Err("it does not define `void kernel_main()`".into());
    }
    for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        if function.get_name().to_bytes() != ENTRY.as_bytes() {
            function.set_linkage(Linkage::Internal);
        }
    }

    let triple = module.get_triple();
    let level = OptimizationLevel::Default;
    let machine = Target::from_triple(&triple)
        .map_err(|error| error.to_string())?
        .create_target_machine(
            &triple,
            "generic-rv32",
            "+m",
            level,
            RelocMode::Static,
            CodeModel::Small,
        )
        .ok_or("LLVM has no RISC-V back end")?;
    // A call is one instruction here and dozens on a card, whose compiler would therefore leave
    // rolled the loops that LLVM would unroll.
    let options = PassBuilderOptions::create();
    options.set_loop_unrolling(false);
    module.run_passes(PASSES, &machine, options).map_err(|error| error.to_string())?;
    machine.write_to_file(&module, FileType::Object, object).map_err(|error| error.to_string())?;
    match ERRORS.take().trim_end() {
        "" => Ok(()),
        errors => Err(errors.to_owned()),
    }
}
