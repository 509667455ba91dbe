//! The source of an operation's threads, through the whole compiler.
#![no_main]

#[allow(dead_code)]
#[path = "../../compiler/tests/compiler/operation.rs"]
mod operation;

use ttl_compiler::{Compiler, Instrumentation};
use ttl_formats::site_map::Mode;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let wanted = Instrumentation { mode: Mode::Lines, probes: None };
    if let Err(error) = Compiler::default().compile(&operation::request(source), wanted) {
        assert!(!error.to_string().contains("internal error"), "{error}");
    }
});
