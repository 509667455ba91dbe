//! Links the parts of clang, LLVM and lld that build RV32 code, and takes clang's own headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";
const SHIM: &str = "src/toolchain/builder/llvm_tools.cpp";

#[rustfmt::skip]
const CLANG_AND_LLD: [&str; 19] = [
    "clangCodeGen", "clangFrontend", "clangDriver", "clangOptions", "clangParse",
    "clangSerialization", "clangSema", "clangAPINotes", "clangEdit", "clangAnalysisLifetimeSafety",
    "clangAnalysis", "clangASTMatchers", "clangAST", "clangLex", "clangSupport", "clangBasic",
    "clangRewrite", "lldELF", "lldCommon",
];

/// The headers of freestanding C. A `__stddef_*.h` is a part of `stddef.h`, and so on.
const HEADERS: [&str; 8] =
    ["float", "iso646", "limits", "stdalign", "stdarg", "stdbool", "stddef", "stdint"];

fn llvm_config(arguments: &[&str]) -> String {
    let in_prefix = env::var_os(PREFIX_VARIABLE).map(|p| PathBuf::from(p).join("bin/llvm-config"));
    let output = Command::new(in_prefix.unwrap_or("llvm-config".into()))
        .arg("--link-static")
        .args(arguments)
        .output();
    let output = output.ok().filter(|output| output.status.success());
    let output = output.expect("LLVM 22 was not found; `tools/setup.sh` installs it");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let libraries = PathBuf::from(llvm_config(&["--libdir"]));
    copy_headers(&libraries.join("clang/22/include"), &out.join("clang"))?;

    let back_ends = llvm_config(&["--targets-built"]);
    let others = back_ends.split_whitespace().filter(|&name| name != "RISCV");
    let others = String::from_iter(others.map(|name| format!("WITHOUT_BACK_END({name})\n")));
    fs::write(out.join("other_back_ends.def"), others)?;
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .flag(format!("-isystem{}", llvm_config(&["--includedir"])))
        .include(&out)
        .file(SHIM)
        .compile("ttl_llvm_tools");

    // Naming no kind leaves the archives out of this crate's rlib; the linker still takes them.
    println!("cargo::rustc-link-search={}", libraries.display());
    CLANG_AND_LLD.iter().for_each(|name| println!("cargo::rustc-link-lib={name}"));
    for flag in llvm_config(&["--libs", "--system-libs"]).split_whitespace() {
        match flag.strip_prefix("-l") {
            Some(name) => println!("cargo::rustc-link-lib={name}"),
            None => {
                let path = PathBuf::from(flag);
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                println!("cargo::rustc-link-search={}", path.with_file_name("").display());
                println!("cargo::rustc-link-lib={}", name.trim_start_matches("lib"));
            }
        }
    }
    Ok(())
}

fn copy_headers(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let text = name.to_string_lossy();
        let family = text.trim_start_matches('_').split(['_', '.']).next().unwrap_or_default();
        if HEADERS.contains(&family) {
            fs::copy(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}
