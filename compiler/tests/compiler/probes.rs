//! The signpost pass, the choice of probes, and the site map.

use std::collections::HashSet;

use ttl_compiler::{CompiledOperation, Compiler, Instrumentation};
use ttl_formats::site_map::{Mode, ProbeKind, Silence, SiteKind};
use ttl_formats::zone_id::zone_id;

use crate::operation::{self, UNPROFILED};

const PROGRAM: &str = "\
def reader():
    for i in range(3):
        with ttl.signpost(\"fetch\"):
            top = 2 * i
        with a.reserve() as block:
            with ttl.signpost(\"load\"):
                ttl.copy(x[top : top + 2, 0:2], block).wait()
def compute():
    with deep.wait() as block, deep.reserve() as result:
        with ttl.signpost(\"all\"):
            with ttl.signpost(\"first\"):
                powers = ttl.math.exp(block)
            result.store(ttl.math.sigmoid(powers))
";

fn compile(source: &str, mode: Mode, probes: Option<ProbeKind>) -> CompiledOperation {
    Compiler::default()
        .compile(&operation::request(source), Instrumentation { mode, probes })
        .unwrap()
}

/// The reader's and the compute thread's `kernel_main`.
fn bodies(compiled: &CompiledOperation) -> String {
    compiled.files[..2]
        .iter()
        .map(|(_, text)| &text[text.find("void kernel_main").unwrap()..])
        .collect()
}

#[test]
fn zones_around_lines() {
    insta::assert_snapshot!(bodies(&compile(PROGRAM, Mode::Lines, None)));
}

#[test]
fn zones_around_signposts() {
    insta::assert_snapshot!(bodies(&compile(PROGRAM, Mode::Signposts, None)));
}

#[test]
fn counters_around_lines() {
    insta::assert_snapshot!(bodies(&compile(PROGRAM, Mode::Lines, Some(ProbeKind::Counters))));
}

#[test]
fn exact_probes_are_a_zone_for_each_site_and_unprofiled_code_has_none() {
    let plain = Compiler::default().compile(&operation::request(PROGRAM), UNPROFILED).unwrap();
    let exact = compile(PROGRAM, Mode::Lines, Some(ProbeKind::Exact));
    for ((_, text), thread) in exact.files.iter().zip(&exact.site_map.threads) {
        assert_eq!(text.matches("DeviceZoneScopedN").count(), thread.sites.len());
    }
    assert!(
        plain
            .files
            .iter()
            .all(|(_, text)| !text.contains("DeviceZone") && !text.contains("counters"))
    );
}

fn loop_of(trips: &str) -> String {
    format!("def reader():\n    for i in range({trips}):\n        a.reserve().push()\n")
}

#[test]
fn auto_takes_zones_as_long_as_they_fit() {
    // An iteration is a reserve and a push.
    let chosen = |trips| compile(&loop_of(trips), Mode::Lines, None).site_map;
    assert_eq!(chosen("62").probes, Some(ProbeKind::Zones));
    assert_eq!(chosen("60 + ttl.node(dims=1)").probes, Some(ProbeKind::Zones));
    assert_eq!(chosen("63").probes, Some(ProbeKind::Counters));
    assert_eq!(
        chosen("63").probes_reason.unwrap(),
        "`reader` may run 126 zones, and a RISC keeps 125"
    );
}

#[test]
fn nothing_bounds_the_zones_of_a_while() {
    let source = "\
def reader():
    n = ttl.node(dims=1)
    while n < 2:
        a.reserve().push()
        n += 1
";
    let map = compile(source, Mode::Lines, None).site_map;
    assert_eq!(map.probes, Some(ProbeKind::Counters));
    assert_eq!(map.probes_reason.unwrap(), "the trip counts of `reader` are not known");
}

#[test]
fn a_build_without_the_profiler_gets_counters() {
    let mut request = operation::request(&loop_of("2"));
    request.target.device_profiler = false;
    let wanted = Instrumentation { mode: Mode::Lines, probes: Some(ProbeKind::Zones) };
    let compiled = Compiler::default().compile(&request, wanted).unwrap();
    assert_eq!(compiled.site_map.probes, Some(ProbeKind::Counters));
    assert!(compiled.plan.scratch_words.is_some());
}

#[test]
fn zone_ids_never_collide() {
    // Among 3,000 random ids of 16 bits, about 70 pairs would.
    let source = format!("def reader():\n{}", "    a.reserve().push()\n".repeat(1500));
    let compiled = compile(&source, Mode::Lines, Some(ProbeKind::Zones));
    let (file, text) = &compiled.files[0];
    let zones = text.lines().zip(1..).filter_map(|(code, line)| {
        Some((code.trim().strip_prefix("DeviceZoneScopedN(\"")?.strip_suffix("\");")?, line))
    });
    let zones: Vec<_> = zones.collect();
    let ids: HashSet<_> = zones.iter().map(|&(name, line)| zone_id(name, file, line)).collect();
    assert_eq!((zones.len(), ids.len()), (3000, 3000));
    let sites = compiled.site_map.threads[0].sites.iter();
    assert!(sites.map(|site| (site.zone.as_str(), site.cpp_lines.first)).eq(zones));
}

#[test]
fn a_site_says_what_one_entry_does() {
    let map = compile(PROGRAM, Mode::Lines, None).site_map;
    let site = |thread: usize, line| {
        let mut sites = map.threads[thread].sites.iter();
        sites.find(|site| (site.line, site.kind) == (line, SiteKind::Work)).unwrap()
    };
    assert_eq!((site(0, 7).work.dram_read.0, site(0, 7).work.transfers), (4 * 2048, 4));
    // A block of 2 x 2 x 2 tiles takes two passes of four.
    assert_eq!((site(1, 12).entries_per_execution, site(1, 12).work.sfpu_tiles), (2, 4));
}

#[test]
fn the_end_of_a_slice_is_not_dead_code() {
    let source = "\
def reader():
    for top in range(2):
        bottom = top + 2
        spare = top + 3
        ttl.copy(x[top:bottom, 0:2], a.reserve())
";
    let silent = &compile(source, Mode::Lines, None).site_map.threads[0].silent_lines;
    let silent: Vec<_> = silent.iter().map(|silent| (silent.line, silent.reason)).collect();
    assert_eq!(silent, [(3, Silence::Constant), (4, Silence::Dead)]);
}

#[test]
fn lines_without_code_say_why() {
    let source = "\
def compute():
    size = 2 * 3
    with a.wait() as block, out.reserve() as result:
        unused = block * block
        half = ttl.math.fill(0.5, shape=(2, 2))
        if size > 9:
            print(size)
        for _ in range(size):
            result += half
";
    let silent = &compile(source, Mode::Lines, None).site_map.threads[1].silent_lines;
    let silent: Vec<_> = silent.iter().map(|silent| (silent.line, silent.reason)).collect();
    use Silence::*;
    assert_eq!(silent, [(2, Constant), (4, Dead), (5, FusedInto(9)), (6, Constant), (7, Dead)]);
}
