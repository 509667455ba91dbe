//! The text of a kernel's file: what comes before `kernel_main`, and its final layout.

mod layout;
pub mod pipe_net;
mod preamble;

pub use layout::{Tag, ZoneIds, lay_out};
pub use preamble::{Preamble, mentions, preludes};

pub fn string_literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '\n' => "\\n".to_owned(),
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
