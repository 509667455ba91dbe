//! Pins the text and place of each refusal.

use serde_json::{Value, json};
use ttl_compiler::{Compiler, Instrumentation};
use ttl_formats::site_map::{Mode, ProbeKind};

use crate::operation::{self, UNPROFILED};

fn refusal(request: Value, wanted: Instrumentation) -> String {
    match Compiler::default().compile(&operation::from_json(request.clone()), wanted) {
        Ok(_) => panic!("this compiles:\n{}", request["sources"][0]["text"].as_str().unwrap()),
        Err(diagnostic) => diagnostic.to_string(),
    }
}

/// Each case of the file is a paragraph.
#[test]
fn mistakes_in_threads() {
    let cases = include_str!("errors.ttl").split("\n\n").filter(|case| !case.starts_with('#'));
    let refusals: Vec<_> =
        cases.map(|case| refusal(operation::as_json(case), UNPROFILED)).collect();
    insta::assert_snapshot!(refusals.join("\n\n"));
}

#[test]
fn operations_that_do_not_fit_the_device() {
    let keeps_a_value =
        "def compute():\n    out.reserve().store(ttl.math.exp(a.wait()) @ b.wait())\n";
    let buffer =
        |dtype, shape| json!({"name": "a", "dtype": dtype, "shape": shape, "block_count": 1});
    let far_pipe = json!({"source": [0, 0], "first": [0, 1], "last": [0, 1]});
    let near_pipe = json!({"source": [0, 0], "first": [1, 0], "last": [1, 0]});
    let changes = [
        ("/grid", json!([3, 1])),
        ("/nets", json!([[far_pipe]])),
        ("/nets", json!(vec![[&near_pipe]; 17])),
        ("/nets", json!([vec![&near_pipe; 256]])),
        ("/buffers", json!(vec![buffer("bfloat16", [2, 2]); 33])),
        ("/buffers", json!(vec![buffer("bfloat16", [2, 2]); 32])),
        ("/buffers/0", buffer("bfloat16", [1 << 20, 2])),
        ("/buffers/0", buffer("int8", [2, 2])),
        ("/target/l1_free_bytes", json!(100_000)),
        ("/options", json!({"compiler_dfbs": false})),
        ("/functions/1/line", json!(2)),
    ];
    let mut refusals = Vec::from(changes.map(|(pointer, value)| {
        let mut request = operation::as_json(keeps_a_value);
        *request.pointer_mut(pointer).unwrap() = value;
        refusal(request, UNPROFILED)
    }));
    let mut full = operation::as_json("");
    full["target"]["l1_free_bytes"] = json!(159_744 + 100);
    refusals.push(refusal(
        full,
        Instrumentation { mode: Mode::Lines, probes: Some(ProbeKind::Counters) },
    ));
    for lambdas in ["f = lambda: 1\n", "f = lambda: 1, lambda: 2\n"] {
        let mut request = operation::as_json(lambdas);
        (request["functions"][0]["name"], request["functions"][0]["line"]) =
            (json!("<lambda>"), json!(1));
        refusals.push(refusal(request, UNPROFILED));
    }
    insta::assert_snapshot!(refusals.join("\n\n"));
}

#[test]
fn endless_nesting_is_refused() {
    let sum = format!("def reader():\n    n = {}\n", ["1"; 5000].join(" + "));
    let message = refusal(operation::as_json(&sum), UNPROFILED);
    assert!(
        message.starts_with(
            "error: expressions or calls are nested too deeply here\n --> example.py:2:9"
        ),
        "{message}"
    );
}
