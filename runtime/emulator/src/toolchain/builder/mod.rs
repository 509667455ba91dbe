//! The child process that builds one file: clang makes bitcode, LLVM optimises it and emits RV32,
//! and lld links that with the device library.
//!
//! All three are a part of this program, so a machine needs no compiler. They run in a process of
//! their own, since lld is not thread-safe, and so that a build can be killed or can crash.

mod codegen;

use std::ffi::{CString, OsStr, OsString, c_char};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

pub(super) use self::codegen::{ENTRY, PASSES};

/// The first argument of a child that [`build_kernel`] is to be called in.
pub const BUILDER_FLAG: &str = "--build-for-emulator";

/// They go straight to `clang -cc1`, so that nothing on this machine has a say.
#[rustfmt::skip]
pub(super) const FLAGS: &[&str] = &[
    "-triple", "riscv32-unknown-unknown-elf", "-target-cpu", "generic-rv32", "-target-abi", "ilp32",
    "-target-feature", "+m", "-target-feature", "-relax", "-mrelocation-model", "static",
    "-fno-signed-char", "-mframe-pointer=none", "-mconstructor-aliases",
    "-xc++", "-std=c++20", "-fgnuc-version=4.2.1", "-ffreestanding", "-nostdsysteminc", "-nobuiltininc",
    "-fno-rtti", "-fno-threadsafe-statics", "-relaxed-aliasing", "-fmath-errno", "-ffp-contract=on",
    // An endless loop must stay one, to be reported.
    "-fno-finite-loops",
    // Optimising is left to `codegen`.
    "-O2", "-disable-llvm-passes", "-emit-llvm-bc", "-emit-llvm-uselists",
    "-debug-info-kind=line-tables-only", "-gkey-instructions", "-dwarf-version=5", "-fdebug-compilation-dir=.",
    "-w", "-ferror-limit", "3", "-fno-spell-checking", "-fshow-overloads=best",
    "-disable-free", "-disable-llvm-verifier", "-discard-value-names",
];

/// What a child is to build. It gets this as JSON, and then clang's further flags.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Goal {
    /// `library.o`, of the `library.cpp` in the device's folder.
    Library,
    /// `kernel.elf` and the make rule `kernel.d`, of `kernel.cpp`.
    Kernel,
}

/// Either takes `count` pointers to strings, and returns whether it succeeded.
type Tool = unsafe extern "C" fn(arguments: *const *const c_char, count: usize) -> bool;

unsafe extern "C" {
    fn ttlCompile(arguments: *const *const c_char, count: usize) -> bool;
    fn ttlLink(arguments: *const *const c_char, count: usize) -> bool;
}

/// The version of the clang that builds kernels.
pub fn clang_version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

/// The whole of a child's work, for the arguments after [`BUILDER_FLAG`].
pub fn build_kernel(arguments: &[OsString]) -> ExitCode {
    let goal = arguments.first().and_then(|it| serde_json::from_slice(it.as_encoded_bytes()).ok());
    let (Some(goal), [_, device, folder, flags @ ..]) = (goal, arguments) else {
        eprintln!("error: {BUILDER_FLAG} is for the emulator's own use");
        return ExitCode::FAILURE;
    };
    match build(goal, device.as_ref(), folder.as_ref(), flags) {
        Ok(()) => ExitCode::SUCCESS,
        Err(unsaid) => {
            eprint!("{unsaid}");
            ExitCode::FAILURE
        }
    }
}

fn build(goal: Goal, device: &Path, folder: &Path, flags: &[OsString]) -> Result<(), String> {
    let name = if goal == Goal::Library { "library" } else { "kernel" };
    let [source, rule, bitcode, object, elf] =
        ["cpp", "d", "bc", "o", "elf"].map(|kind| folder.join(name).with_extension(kind));
    let valued = |flag: &str, path: PathBuf| [OsString::from(flag), path.into()];

    let mut clang = Vec::from_iter(FLAGS.iter().map(OsString::from));
    clang.extend(valued("-isystem", device.join("std")));
    clang.extend(valued("-isystem", device.join("include")));
    clang.extend(valued("-isystem", device.join("clang")));
    clang.extend_from_slice(flags);
    clang.extend(["-sys-header-deps", "-MT", name].map(OsString::from));
    clang.extend([valued("-dependency-file", rule), valued("-o", bitcode.clone())].concat());
    clang.push(source.into());
    run(ttlCompile, &clang)?;

    codegen::emit(goal, &bitcode, &object)?;
    if goal == Goal::Library {
        return Ok(());
    }

    let mut lld = Vec::from(["--gc-sections", "--nmagic", "--threads=1"].map(OsString::from));
    lld.extend([valued("-T", device.join("link.ld")), valued("-o", elf)].concat());
    lld.extend([object, device.join("library.o")].map(OsString::from));
    run(ttlLink, &lld)
}

/// A tool that fails has said why.
fn run(tool: Tool, arguments: &[impl AsRef<OsStr>]) -> Result<(), String> {
    let text = arguments.iter().map(|argument| CString::new(argument.as_ref().as_encoded_bytes()));
    let text = text.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    let pointers = Vec::from_iter(text.iter().map(|argument| argument.as_ptr()));
    // SAFETY: `text` outlives the call, and nothing else in this process uses LLVM meanwhile.
    unsafe { tool(pointers.as_ptr(), pointers.len()) }.then_some(()).ok_or_else(String::new)
}
