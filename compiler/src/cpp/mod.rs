//! The text of a kernel's file: what comes before `kernel_main`, and its final layout.

mod layout;
pub mod pipe_net;
mod preamble;

pub use layout::{Tag, ZoneIds, lay_out};
pub use preamble::{Preamble, REDUCE_DEFAULTS, mentions, preludes};

/// A name for a call with template arguments: `f<Kind::ROW, true>` gives `f_ROW_true`.
pub fn identifier(callee: &str) -> String {
    let parts = callee.split(['<', ',', '>']).filter_map(|part| part.trim().rsplit("::").next());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}

pub fn string_literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '\n' => "\\n".to_owned(),
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
