//! Builds the shim around MLIR's EmitC translation, which the C API lacks.

use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/mlir/translate.cpp");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    // The same look-up as mlir-sys, so that headers and libraries are of one LLVM.
    let llvm_config = match std::env::var_os("MLIR_SYS_220_PREFIX") {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => "llvm-config".into(),
    };
    let output = Command::new(&llvm_config).arg("--includedir").output().unwrap_or_else(|error| {
        panic!("cannot run {}: {error}. `tools/setup.sh` installs LLVM 22", llvm_config.display())
    });
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .flag(format!("-isystem{}", String::from_utf8_lossy(&output.stdout).trim()))
        .file("src/mlir/translate.cpp")
        .compile("ttl_translate");
}
