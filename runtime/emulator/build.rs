//! Links the parts of LLVM that turn bitcode into RV32 code.

use std::path::PathBuf;
use std::process::Command;

const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

fn llvm_config(arguments: &[&str]) -> String {
    let in_prefix =
        std::env::var_os(PREFIX_VARIABLE).map(|p| PathBuf::from(p).join("bin/llvm-config"));
    in_prefix
        .into_iter()
        .chain(["llvm-config-22".into(), "llvm-config".into()])
        .find_map(|program| {
            Command::new(program).arg("--link-static").args(arguments).output().ok()
        })
        .filter(|output| output.status.success())
        .map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned())
        .unwrap_or_else(|| panic!("LLVM 22 was not found: install it, or set {PREFIX_VARIABLE}"))
}

fn main() {
    println!("cargo:rerun-if-changed=device");
    println!("cargo:rerun-if-env-changed={PREFIX_VARIABLE}");
    println!("cargo:rustc-env=TTL_LLVM_BINDIR={}", llvm_config(&["--bindir"]));
    println!("cargo:rustc-link-search={}", llvm_config(&["--libdir"]));

    // Naming no kind leaves the archives out of this crate's rlib; the linker still takes them.
    let components = ["--libs", "riscv", "passes", "bitreader", "executionengine", "--system-libs"];
    for flag in llvm_config(&components).split_whitespace() {
        match flag.strip_prefix("-l") {
            Some(name) => println!("cargo:rustc-link-lib={name}"),
            None => {
                let path = PathBuf::from(flag);
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                println!("cargo:rustc-link-search={}", path.with_file_name("").display());
                println!("cargo:rustc-link-lib={}", name.trim_start_matches("lib"));
            }
        }
    }
    println!("cargo:rustc-link-lib=stdc++");
}
