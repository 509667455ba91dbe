//! A fixed operation around the threads that a test writes.

use serde_json::{Value, json};
use ttl_compiler::{Instrumentation, OperationRequest};
use ttl_formats::site_map::Mode;

pub const UNPROFILED: Instrumentation = Instrumentation { mode: Mode::Off, probes: None };

const BUFFERS: [(&str, &str, &[i64]); 7] = [
    ("a", "bfloat16", &[2, 2]),
    ("b", "bfloat16", &[2, 2]),
    ("out", "bfloat16", &[2, 2]),
    ("row", "bfloat16", &[1, 3]),
    ("wide", "float32", &[2, 2]),
    ("whole", "int32", &[2, 2]),
    ("deep", "bfloat16", &[2, 2, 2]),
];

fn module(name: &str, attributes: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let attributes: serde_json::Map<_, _> =
        attributes.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    json!({"object": {"description": format!("the module `{name}`"), "attributes": attributes}})
}

fn intrinsics(module: &str, names: &'static str) -> Vec<(&'static str, Value)> {
    names.split(' ').map(|name| (name, json!({"intrinsic": format!("{module}.{name}")}))).collect()
}

fn captures() -> Value {
    let functions =
        "broadcast clamp exp fill reduce_sum sigmoid squeeze transpose typecast unheard_of";
    let mut ttl = intrinsics("ttl", "copy node signpost GroupTransfer");
    ttl.push(("math", module("ttl.math", intrinsics("ttl.math", functions))));
    let mut captures = json!({
        "ttl": module("ttl", ttl),
        "math": module("math", intrinsics("math", "sqrt erf")),
        "x": {"tensor": 0},
        "rows": {"tensor": 1},
        "net": {"net": 0},
        "int32": {"dtype": "int32"},
        "uint8": {"dtype": "uint8"},
        "elsewhere": {"function": 3},
    });
    for (index, (name, ..)) in BUFFERS.iter().enumerate() {
        captures[name] = json!({"buffer": index});
    }
    captures
}

/// `source` defines any of `reader`, `compute` and `writer`. They see the buffers above, `x` of
/// 8 x 4 tiles, the row-major `rows`, a `net` around a grid of 2 x 1, and a function in another file.
pub fn as_json(source: &str) -> Value {
    let mut text = source.to_owned();
    let mut functions = Vec::new();
    for name in ["reader", "compute", "writer"] {
        let header = format!("def {name}(");
        if !text.lines().any(|line| line.starts_with(&header)) {
            text += &format!("\n{header}):\n    pass\n");
        }
        let line = text.lines().position(|line| line.starts_with(&header)).unwrap() + 1;
        functions.push(json!({"name": name, "source": 0, "line": line, "captures": captures()}));
    }
    functions.push(json!({"name": "elsewhere", "source": 1, "line": 1, "captures": captures()}));
    let library = "def elsewhere():\n    while True:\n        pass\n";
    let tensor = |layout| json!({"shape": [256, 128], "dtype": "bfloat16", "memory": "dram", "layout": layout, "accessor_args": [2, 2048]});
    let pipe = |from, to| json!({"source": [from, 0], "first": [to, 0], "last": [to, 0]});
    json!({
        "name": "example",
        "definition": [0, 1],
        "grid": [2, 1],
        "sources": [{"path": "example.py", "text": text}, {"path": "library.py", "text": library}],
        "functions": functions,
        "threads": {"reader": 0, "compute": 1, "writer": 2},
        "buffers": BUFFERS.map(|(name, dtype, shape)| json!({"name": name, "dtype": dtype, "shape": shape, "block_count": 2})),
        "nets": [[pipe(0, 1), pipe(1, 0)]],
        "options": {},
        "tensors": [tensor("tile"), tensor("row_major")],
        "target": {
            "arch": "wormhole",
            "l1_free_bytes": 1_000_000,
            "device_profiler": true,
            "noc_trace": false,
            "worker_x": [18, 19],
            "worker_y": [18, 19],
        },
    })
}

pub fn from_json(request: Value) -> OperationRequest {
    serde_json::from_value(request).unwrap()
}

pub fn request(source: &str) -> OperationRequest {
    from_json(as_json(source))
}
