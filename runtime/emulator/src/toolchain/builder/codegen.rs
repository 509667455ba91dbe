//! From clang's bitcode to an RV32 object file.

use std::path::Path;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target};

use super::Goal;

pub(in crate::toolchain) const ENTRY: &str = "_Z11kernel_mainv";
pub(in crate::toolchain) const PASSES: &str = "default<O2>";

/// Lets the optimiser inline and drop all but the kernel's entry.
fn keep_only_the_entry(module: &Module<'_>) -> Result<(), String> {
    if module.get_function(ENTRY).is_none_or(|main| main.count_basic_blocks() == 0) {
        return Err("it does not define `void kernel_main()`".into());
    }
    for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        if function.get_name().to_bytes() != ENTRY.as_bytes() {
            function.set_linkage(Linkage::Internal);
        }
    }
    Ok(())
}

/// At a fault such as bad inline assembly, LLVM says what it is and ends the process.
pub(super) fn emit(goal: Goal, bitcode: &Path, object: &Path) -> Result<(), String> {
    Target::initialize_riscv(&InitializationConfig::default());
    let context = Context::create();
    let module = Module::parse_bitcode_from_path(bitcode, &context).map_err(|e| e.to_string())?;
    match goal {
        Goal::Kernel => keep_only_the_entry(&module)?,
        // So that the linker can leave out each that a kernel does not call.
        Goal::Library => {
            for function in module.get_functions().filter(|it| it.get_section().is_none()) {
                let name = function.get_name().to_string_lossy();
                function.set_section(Some(&format!(".text.{name}")));
            }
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
    options.set_loop_unrolling(goal == Goal::Library);
    module.run_passes(PASSES, &machine, options).map_err(|error| error.to_string())?;
    machine.write_to_file(&module, FileType::Object, object).map_err(|error| error.to_string())
}
