//! Each file in `passes/` is a small thread, named for the stage whose output is pinned.

use std::cell::RefCell;
use std::fs;

use ttl_compiler::Compiler;

use crate::operation::{self, UNPROFILED};

#[test]
fn each_stage_on_its_example() {
    insta::glob!("passes/*.ttl", |path| {
        let (source, stage) = (fs::read_to_string(path).unwrap(), path.file_stem().unwrap());
        let output = RefCell::new(String::new());
        let observe = |thread: &str, done: &str, ir: &dyn Fn() -> String| {
            if done == stage && source.contains(&format!("def {thread}(")) {
                output.borrow_mut().push_str(&ir());
            }
        };
        Compiler::default()
            .compile_observed(&operation::request(&source), UNPROFILED, &observe)
            .unwrap();
        assert!(!output.borrow().is_empty(), "no stage is called {stage:?}");
        insta::assert_snapshot!(output.take());
    });
}
