//! What the front end hands to the passes.

use ttl_compiler::{Compiler, Stage};
use ttl_formats::site_map::Role;

use crate::operation::{self, UNPROFILED};

#[test]
fn constants_fold_and_functions_are_inlined() {
    let source = "\
def reader():
    def halve(n):
        return n // 2
    total = ttl.node(dims=1)
    for i in range(2 * 3):
        total = halve(i - 1) + total
    print(total)
";
    let mut ir = String::new();
    let mut observe = |stage: Stage<'_>| {
        if (stage.role, stage.name) == (Role::Reader, "front-end") {
            ir = stage.ir();
        }
    };
    let request = operation::request(source);
    Compiler::default().compile_observed(&request, UNPROFILED, &mut observe).unwrap();
    let lines_with = |text| Vec::from_iter(ir.lines().filter(|line| line.contains(text)));
    assert!(lines_with("scf.for")[0].contains(" to %c6_i32 "), "{ir}");
    // `i - 1` may be negative, so the division is Python's. It keeps the helper's line.
    assert!(lines_with("\"floor_div\"")[0].contains("\"example.py\":3:"), "{ir}");
    // Only `total` changes from one iteration to the next, so only its assignments are left.
    let sets = lines_with("ttl.set");
    assert_eq!(sets.len(), 2, "{ir}");
    assert!(sets[0].contains("\"example.py\":4:") && sets[1].contains("\"example.py\":6:"), "{ir}");
}

#[test]
fn the_seeds_compile() {
    for thread in include_str!("threads.ttl").split("\n\n").skip(1) {
        let compiled = Compiler::default().compile(&operation::request(thread), UNPROFILED);
        assert_eq!(compiled.err(), None);
    }
}
