//! Times and shares as the texts about ops show them.

use crate::text::{UNKNOWN, thousands};

/// No real name is this long.
const LONGEST_NAME: usize = 200;

/// Spells a time for a sentence: `12.3 us`, `4.56 ms`, `1.20 s`.
pub(super) fn time(us: f64) -> String {
    match us {
        1e6.. => format!("{:.2} s", us / 1e6),
        1e3.. => format!("{:.2} ms", us / 1e3),
        _ => format!("{us:.1} us"),
    }
}

/// Spells a time for a column of microseconds: `1,234.5`.
pub(super) fn microseconds(us: Option<f64>) -> String {
    let Some(us) = us else { return UNKNOWN.to_owned() };
    let tenths = (us.abs() * 10.0).round() as u64;
    format!("{}{}.{}", if us < 0.0 { "-" } else { "" }, thousands(tenths / 10), tenths % 10)
}

/// `12.3%`, or a blank.
pub(super) fn share(percent: Option<f64>) -> String {
    percent.map(|percent| format!("{percent:.1}%")).unwrap_or_default()
}

pub(super) fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// As much of a name as is worth showing, so that no file can make an answer large.
pub(super) fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}
