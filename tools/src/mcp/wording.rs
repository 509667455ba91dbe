//! An answer as text: short numbers, bounded strings, and arguments where the commands have flags.

use serde::Serialize;
use serde_json::{Value, json};
use ttl_analysis::memory::{Frame, OperationRef};

const LONGEST_TEXT: usize = 1200;
/// The flags that are arguments of the same name.
const FLAGS: [&str; 8] = [
    "--arch",
    "--end-signpost",
    "--ignore-signposts",
    "--pass",
    "--path",
    "--rank",
    "--region",
    "--start-signpost",
];

pub fn text_of(mut answer: Value) -> String {
    tidy("", &mut answer);
    answer.to_string()
}

fn tidy(key: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| tidy(key, value)),
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(key, item)),
        // Host times are in seconds, so their small digits count.
        Value::Number(number) if number.is_f64() && key != "duration" => {
            *value = json!(number.as_f64().map(rounded));
        }
        Value::String(text) => {
            if matches!(key, "message" | "error") {
                *text = with_arguments(text);
            }
            if let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT) {
                let rest = text.split_off(end).chars().count();
                *text += &format!("... ({rest} more characters)");
            }
        }
        _ => {}
    }
}

/// Rounds to three decimals, unless that would make it 0.
fn rounded(number: f64) -> f64 {
    let text = if number.abs() < 1e-3 { format!("{number:.2e}") } else { format!("{number:.3}") };
    text.parse().unwrap_or(number)
}

/// Commands, which stand in backticks, keep their flags.
fn with_arguments(message: &str) -> String {
    let reword = |(index, part): (usize, &str)| {
        let flags = FLAGS.iter().filter(|_| index % 2 == 0);
        let argument = |flag: &str| format!("`{}`", flag[2..].replace('-', "_"));
        flags.fold(part.to_owned(), |text, flag| text.replace(flag, &argument(flag)))
    };
    Vec::from_iter(message.split('`').enumerate().map(reword)).join("`")
}

/// Some fields of a report's own JSON, named in one string.
pub fn pick(whole: impl Serialize, names: &str) -> Value {
    let whole = json!(whole);
    names.split_whitespace().filter_map(|name| Some((name, whole.get(name)?.clone()))).collect()
}

/// The fields of both objects.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (first.as_object_mut(), second) {
        fields.extend(more);
    }
    first
}

pub fn place(frame: Option<&Frame>) -> Option<String> {
    frame.map(|frame| format!("{}:{}", frame.file, frame.line))
}

pub fn operation(its: &OperationRef) -> Value {
    json!({"operation_id": its.id, "name": its.name, "called_at": place(its.location.as_deref())})
}
