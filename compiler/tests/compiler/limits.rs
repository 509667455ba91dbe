//! No source makes the compiler panic, hang or run away with memory.

use ttl_compiler::Compiler;

use crate::operation::{self, UNPROFILED};

/// The first line of the refusal, and the line that it points at.
fn refusal(body: &str) -> (String, usize) {
    let source = format!("def reader():\n    {}\n", body.replace('\n', "\n    "));
    let Err(error) = Compiler::default().compile(&operation::request(&source), UNPROFILED) else {
        panic!("this compiles:\n{source}")
    };
    let text = error.to_string();
    let place = text.split_once("example.py:").unwrap().1.split_once(':').unwrap().0;
    (text.lines().next().unwrap().to_owned(), place.parse().unwrap())
}

#[test]
fn values_that_double_are_refused_at_their_line() {
    let too_many = "error: this holds more than 262144 items or characters".to_owned();
    for (first, double) in [
        ("(1,)", "v + v"),
        ("'a'", "v + v"),
        ("'a'", "f'{v}{v}'"),
        ("[1]", "[*v, *v]"),
        ("1", "(v, v)"),
        ("[1]", "v; v += v"),
        ("(1,)", "sum((v for _ in range(1000)), ())"),
        ("(1,)", "zip(v, v)"),
        ("1", "{0: v, 1: v}"),
        ("[1]", "v * 2"),
        ("'a'", "v * 9"),
        ("'aa'", "v.replace('a', v)"),
        ("'aa'", "v.join(v)"),
        ("[1]", "v; v[:0] = v"),
    ] {
        let body =
            format!("v = {first}\nfor _ in list(range(90)):\n    v = {double}\nprint(v == v)");
        assert_eq!(refusal(&body), (too_many.clone(), 4), "{double}");
    }
}

#[test]
fn a_list_may_not_hold_itself() {
    let message = "error: this holds itself, or is nested more than 100 deep".to_owned();
    assert_eq!(refusal("v = []\nv.append(v)\nprint(v)"), (message.clone(), 3));
    assert_eq!(refusal("v = [1]\nv[0] = v\nprint(v)"), (message.clone(), 3));
    assert_eq!(refusal("v = {}\nv[0] = v.values()\nprint(v)"), (message.clone(), 3));
    assert_eq!(refusal("v = []\nw = [v]\nv.append(w)\nprint(v == w)"), (message, 4));
}

#[test]
fn endless_work_without_a_statement_is_refused() {
    let message = "error: the thread works out too much at compile time".to_owned();
    let tree = "f = lambda n: f(n - 1) + f(n - 1) if n else 0\nf(60)";
    assert!(refusal(tree).0.contains("the thread grows too large"));
    let copies = "v = tuple(range(1000))\n[len([v + v for _ in range(99)]) for _ in range(999)]";
    assert_eq!(refusal(copies), (message, 3));
}

#[test]
fn endless_iterators_are_refused() {
    for body in ["v = [1]\nfor k in v:\n    v.append(k)", "v = [1]\nv += (k for k in v)"] {
        assert!(refusal(body).0.contains("the thread grows too large"), "{body}");
    }
    let chain = "v = (1,)\nfor _ in list(range(999)):\n    v = (k for k in v)";
    assert!(refusal(chain).0.contains("nested more than 100 deep"));
}

#[test]
fn deep_nesting_of_any_kind_is_refused() {
    for (open, close) in
        [("-", ""), ("not ", ""), ("[", "]"), ("abs(", ")"), ("", ".a"), ("", "()")]
    {
        let (message, line) =
            refusal(&format!("v = {}x{}", open.repeat(20_000), close.repeat(20_000)));
        assert!(message.contains("nested too deeply") && line == 2, "{open}{close}: {message}");
    }
}

/// Words of the examples change places, and numbers become extreme ones.
#[test]
fn a_shuffled_thread_compiles_or_is_refused_with_a_place() {
    let numbers = ["0", "-1", "65536", "2147483647", "-2147483648", "9223372036854775807", "1e308"];
    let files = [include_str!("threads.ttl"), include_str!("errors.ttl")];
    let cases = files.into_iter().flat_map(|file| file.split("\n\n"));
    let examples = Vec::from_iter(cases.filter(|case| !case.starts_with('#')));
    let mut compiled = 0;
    for seed in 0..1000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let example = examples[seed as usize % examples.len()].as_bytes();
        let mut runs = Vec::from_iter(example.chunk_by(|a, b| is_word(a) == is_word(b)));
        // The first two are `def` and the thread's name.
        let words = Vec::from_iter((3..runs.len()).filter(|&at| is_word(&runs[at][0])));
        for _ in 0..random.usize(1..3) {
            let [to, from] = [(); 2].map(|()| *random.choice(&words).unwrap());
            let number = random.choice(numbers).unwrap().as_bytes();
            runs[to] = if runs[to][0].is_ascii_digit() { number } else { runs[from] };
        }
        let source = String::from_utf8(runs.concat()).unwrap();
        match Compiler::default().compile(&operation::request(&source), UNPROFILED) {
            Ok(_) => compiled += 1,
            Err(error) => {
                let error = error.to_string();
                assert!(
                    error.contains(".py:") && !error.contains("internal error"),
                    "{error}\n{source}"
                );
            }
        }
    }
    assert!(compiled > 20, "only {compiled} reached the passes");
}

#[test]
fn a_while_that_never_ends_on_one_node_fails_the_rehearsal() {
    let failure = |body: &str| {
        let source = format!("def reader():\n    n, _ = ttl.node(dims=2)\n{body}\n");
        let compiled = Compiler::default().compile(&operation::request(&source), UNPROFILED);
        compiled.unwrap().rehearsal.first_failure()
    };
    assert_eq!(failure("    while n != 90:\n        n += 1"), None);
    let said =
        failure("    while n:\n        for i in range(n * 1000):\n            assert i >= 0")
            .unwrap();
    assert!(said.contains("on node (1, 0)") && said.contains("endless loop"), "{said}");
    assert!(said.ends_with("example.py:3: while n:"), "{said}");
}
