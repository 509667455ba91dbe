//! Runs each pass alone on the cases of `tests/passes/<pass>.mlir`, and checks it with FileCheck.
//!
//! A line of `// -----` comes before each case, which is one function. What stands before the
//! first one is a part of every case. Beside FileCheck's own, a case may have these lines:
//!
//! - `// GIVEN: "key": value, …` sets fields of [`Given`], in JSON. A later line wins.
//! - `// PYTHON: text` is a line of the thread's source, for the ops' `loc`s to point into.
//!   Without any, an op is located at its own line of the test file.
//! - `// UNCHANGED` says that the pass must leave the function as it is.
//!
//! FileCheck reads the error, or else the warnings, the function and what the pass has collected
//! beside it. An error or a warning that no line expects fails the case.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use ttl_formats::site_map::{Mode, ProbeKind, Role, SourceFile};

use super::{PIPELINE, insert_signposts};
use crate::buffers::Buffers;
use crate::diagnostic::Result;
use crate::instrument::{self, Room, Thread};
use crate::kernel::{Dst, Kernel};
use crate::mlir::Module;
use crate::nets::{Net, Use};
use crate::outline::Outline;
use crate::rehearsal::Rehearsal;
use crate::request::{Instrumentation, OperationRequest};
use crate::source::Source;

/// What a pass needs that is not in the IR.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    /// It is the compute thread by default.
    role: Option<Role>,
    /// The name, data type and shape of each. They hold two blocks.
    buffers: Vec<(String, String, Vec<i64>)>,
    /// The buffers whose memory is a tensor's.
    backed: Vec<usize>,
    /// How many buffer indices are left for the compiler, if not all the others.
    free_indices: Option<usize>,
    /// The shape in elements and the memory of each.
    tensors: Vec<(Vec<i64>, String)>,
    options: Map<String, Value>,
    /// The pipes of a net in the grid of 2 x 1 nodes, and the threads that send and receive on it.
    /// Both use buffer 0.
    net: Option<(Value, Role, Role)>,
    unpack_to_dest: BTreeSet<usize>,
    mode: Option<Mode>,
    probes: Option<ProbeKind>,
}

impl Given {
    fn request(&self, source: String) -> OperationRequest {
        let buffer = |name: &str, dtype: &str, shape: &[i64]| json!({"name": name, "dtype": dtype, "shape": shape, "block_count": 2});
        let mut buffers: Vec<_> =
            self.buffers.iter().map(|(name, dtype, shape)| buffer(name, dtype, shape)).collect();
        for &index in &self.backed {
            buffers[index]["backing"] = json!({"tensor": 0, "offset": 0});
        }
        if let Some(free) = self.free_indices {
            let all = ttl_chip::Arch::Wormhole.chip().circular_buffers as usize;
            buffers.resize(all - free, buffer("unused", "bfloat16", &[1, 1]));
        }
        let tensors = Vec::from_iter(self.tensors.iter().map(|(shape, memory)| {
            json!({"shape": shape, "dtype": "bfloat16", "memory": memory, "accessor_args": [0, 0]})
        }));
        let request = json!({
            "name": "test",
            "grid": [2, 1],
            "sources": [SourceFile { path: "test.py".to_owned(), text: source }],
            "functions": [],
            "threads": {"reader": 0, "compute": 0, "writer": 0},
            "buffers": buffers,
            "nets": Vec::from_iter(self.net.iter().map(|(pipes, ..)| pipes)),
            "options": self.options,
            "tensors": tensors,
            "target": {
                "arch": "wormhole",
                "l1_free_bytes": 1 << 20,
                "device_profiler": true,
                "noc_trace": false,
                "worker_x": [18, 19],
                "worker_y": [20],
            },
        });
        serde_json::from_value(request).unwrap()
    }

    fn role(&self) -> Role {
        self.role.unwrap_or(Role::Compute)
    }
}

/// The function, with each literal written where it is used, as it will be in the C++.
fn show(module: &Module) -> String {
    let (mut literals, mut shown) = (HashMap::new(), String::new());
    for line in module.kernel().to_text_without_locations().lines() {
        let (result, op) = line.trim().split_once(" = ").unwrap_or_default();
        if let Some(literal) = op.trim_start_matches("emitc.").strip_prefix("literal \"") {
            literals.insert(result.to_owned(), literal.rsplit_once('"').unwrap().0.to_owned());
            continue;
        }
        // MLIR uses a name again once its region has ended.
        literals.remove(result);
        let is_in_name = |c: char| c == '%' || c == '_' || c.is_alphanumeric();
        for piece in line.split_inclusive(|c| !is_in_name(c)) {
            let word = piece.trim_end_matches(|c| !is_in_name(c));
            shown += literals.get(word).map_or(word, String::as_str);
            shown += &piece[word.len()..];
        }
        shown += "\n";
    }
    shown
}

fn run_lowering(
    name: &str,
    module: &mut Module,
    given: &Given,
    request: &OperationRequest,
    source: &Source<'_>,
) -> Result<String> {
    let (mut buffers, mut warnings) = (Buffers::new(request)?, Vec::new());
    let nets = Vec::from_iter(given.net.iter().map(|&(_, sender, receiver)| {
        let mut net = Net::new(&request.nets[0], request.grid);
        [net.sender, net.receiver] =
            [sender, receiver].map(|role| Some(Use { role, buffer: 0, span: source.line_span(1) }));
        net
    }));
    let mut kernel = Kernel {
        request,
        source,
        role: given.role(),
        dst: Dst::for_function(module.kernel(), request, &buffers),
        buffers: &mut buffers,
        nets: &nets,
        silences: Default::default(),
        preamble: Default::default(),
        tensors: Vec::new(),
        unpack_to_dest: given.unpack_to_dest.clone(),
        checks: Default::default(),
        warnings: &mut warnings,
    };
    let (_, pass) = PIPELINE.into_iter().find(|&(known, _)| known == name).expect("no such pass");
    module.run(name, |function| pass(function, &mut kernel))?;

    let Kernel { preamble, tensors, unpack_to_dest, checks, .. } = kernel;
    let mut output = String::from_iter(warnings.iter().map(|text| format!("warning: {text}\n")));
    output += &show(module);
    for (index, buffer) in buffers.iter().enumerate().skip(request.buffers.len()) {
        let (name, blocks, format) = (&buffer.name, buffer.block_count, buffer.format.name());
        let tiles = buffer.block_tiles();
        writeln!(output, "buffer {index}: {name}, {blocks} x {tiles} tiles of {format}").unwrap();
    }
    let mut rehearsal = Rehearsal::default();
    rehearsal.add("thread", checks);
    let failure = rehearsal.first_failure().unwrap_or_else(|| "passes".to_owned());
    writeln!(output, "tensors: {tensors:?}\nunpack to dest: {unpack_to_dest:?}").unwrap();
    Ok(format!("{output}rehearsal: {failure}\n{}", preamble.render(given.role(), &buffers, "")))
}

fn run_signposts(module: &mut Module, given: &Given, source: &Source<'_>) -> Result<String> {
    let definition = source.module.body[0].as_function_def_stmt().unwrap();
    let mut outline = Outline::new(source, definition);
    outline.find_regions(source, definition);
    let wanted = Instrumentation { mode: given.mode.unwrap(), probes: given.probes };
    let threads =
        [Thread::new(module.kernel(), given.role(), outline, Default::default(), 0, wanted.mode)];
    let room = Room { l1_bytes: 1 << 20, device_profiler: true, noc_trace: false };
    let choice = instrument::choose(&threads, wanted, &room)?;
    instrument::insert_probes(module, &threads[0], &choice, source)?;
    Ok(show(module))
}

fn directives<'a>(case: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    case.lines().filter_map(move |line| line.trim_start().strip_prefix("// ")?.strip_prefix(name))
}

/// The source that messages quote. It leaves out the checks, which would otherwise match there.
fn source_of(case: &str) -> String {
    let python: String = directives(case, "PYTHON: ").map(|line| format!("{line}\n")).collect();
    let as_comment = |line: &str| format!("#{}\n", line.split("//").next().unwrap_or_default());
    if python.is_empty() { case.lines().map(as_comment).collect() } else { python }
}

/// Fails with what to tell the author of the case.
fn check(pass: &str, case: &str) -> Result<(), String> {
    let fields = directives(case, "GIVEN: ").collect::<Vec<_>>().join(", ");
    let given: Given = serde_json::from_str::<Value>(&format!("{{{fields}}}"))
        .and_then(serde_json::from_value)
        .map_err(|error| format!("GIVEN: {error}"))?;
    let request = given.request(source_of(case));
    let sources = Source::parse_all(&request.sources).unwrap();
    let mut module = Module::parse(case).map_err(|(line, why)| format!("line {line}: {why}"))?;
    let before = module.kernel().to_text();
    let output = match pass {
        insert_signposts::NAME => run_signposts(&mut module, &given, &sources[0]),
        _ => run_lowering(pass, &mut module, &given, &request, &sources[0]),
    };
    let output = output.unwrap_or_else(|error| error.render(&request.sources).to_string());
    let has = |name| directives(case, name).next().is_some();
    match has("UNCHANGED") {
        true if module.kernel().to_text() != before => Err(format!("it has changed:\n{output}")),
        false if !has("CHECK") => Err("the case checks nothing".to_owned()),
        _ => file_check(pass, case, &output),
    }
}

fn file_check(pass: &str, checks: &str, output: &str) -> Result<(), String> {
    let (folder, name) = (tempfile::tempdir().unwrap(), format!("{pass}.mlir"));
    fs::write(folder.path().join(&name), checks).unwrap();
    fs::write(folder.path().join("output"), output).unwrap();
    let program = Path::new(env!("MLIR_SYS_220_PREFIX")).join("bin/FileCheck");
    let result = Command::new(&program)
        .args([&name, "--input-file=output", "--dump-input=never"])
        .args(["--implicit-check-not=error:", "--implicit-check-not=warning:"])
        .current_dir(&folder)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display()));
    match result.status.success() {
        true => Ok(()),
        false => Err(format!("{}\n{output}", String::from_utf8_lossy(&result.stderr))),
    }
}

/// Each case with its first line. The other cases are blanked, so that lines keep their numbers.
fn cases(file: &str) -> Vec<(usize, String)> {
    let mut parts = file.split("// -----\n");
    let (header, mut skipped) = (parts.next().unwrap_or_default(), 0);
    let place = |part: &str| {
        let case = format!("{header}{}{part}", "\n".repeat(skipped + 1));
        let line = header.lines().count() + skipped + 2;
        skipped += 1 + part.lines().count();
        (line, case)
    };
    parts.map(place).collect()
}

#[test]
fn each_pass_does_what_its_cases_say() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let passes = PIPELINE.map(|(name, _)| name).into_iter().chain([insert_signposts::NAME]);
    assert_eq!(
        folder.read_dir().unwrap().count(),
        passes.clone().count(),
        "one file for each pass"
    );
    let mut failures = String::new();
    for pass in passes {
        let cases = cases(&fs::read_to_string(folder.join(format!("{pass}.mlir"))).unwrap());
        assert!(!cases.is_empty(), "{pass} has no cases");
        for (line, case) in cases {
            if let Err(why) = check(pass, &case) {
                writeln!(failures, "==== tests/passes/{pass}.mlir:{line}\n{why}").unwrap();
            }
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn a_case_fails_unless_it_says_what_happens() {
    let dead = "func.func @f() {\n  %0 = arith.constant 1 : i32\n  return\n}\n";
    let outcome = |checks| check("remove-dead-code", &format!("{checks}\n{dead}"));
    assert_eq!(outcome("// CHECK-NOT: arith.constant"), Ok(()));
    for wrong in ["", "// CHECK: arith.constant", "// UNCHANGED", "// GIVEN: \"rôle\": 1"] {
        assert!(outcome(wrong).is_err(), "{wrong}");
    }
    let unwritten = r#"// UNCHANGED
        // GIVEN: "buffers": [["a", "bfloat16", [1, 1]]]
        func.func @f() {
          %0 = "ttl.reserve"() {buffer = 0} : () -> !ttl.block
          return
        }
    "#;
    assert!(check("check-writes", unwritten).is_err_and(|why| why.contains("excluded string")));
}
