//! Puts the rows in the order in which they ran, and picks those between the signposts.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::Options;
use crate::ops::{OpKind, Row, Text};
use crate::text;
use crate::warning::{Warning, WarningKind};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Signpost {
    pub id: u64,
    pub name: Text,
}

/// Which part of the file the report covers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Selection {
    /// Without signposts; an op on eight chips is eight rows.
    pub rows_in_file: usize,
    pub rows: usize,
    /// Every signpost in the file.
    pub signposts: Vec<Signpost>,
    pub after: Option<Signpost>,
    pub before: Option<Signpost>,
    /// False if the rows were sorted by the host's time stamps.
    pub in_file_order: bool,
}

fn signpost(row: &Row) -> Option<Signpost> {
    (row.kind == OpKind::Signpost).then(|| Signpost { id: row.id, name: row.op_code.clone() })
}

fn count_ops(rows: &[&Row]) -> usize {
    rows.iter().filter(|row| row.kind != OpKind::Signpost).count()
}

pub(super) fn select<'a>(
    all: &'a [Row],
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> (Vec<&'a Row>, Selection) {
    let mut rows = Vec::from_iter(all);
    // A replayed op bears the time at which it was captured, not that at which it ran.
    let in_file_order = options.tracing_mode
        || all.iter().any(|row| row.replay.is_some() || row.host_start_ns.is_none());
    if !in_file_order {
        rows.sort_by_key(|row| row.host_start_ns);
    }
    let signposts = Vec::from_iter(rows.iter().filter_map(|row| signpost(row)));
    let range = match options.ignore_signposts {
        true => 0..rows.len(),
        false => named(&rows, options, &signposts, warnings)
            .unwrap_or_else(|| after_the_last(&rows, &signposts, warnings)),
    };
    let selection = Selection {
        rows_in_file: count_ops(&rows),
        rows: count_ops(&rows[range.clone()]),
        after: range.start.checked_sub(1).and_then(|before| signpost(rows[before])),
        before: rows.get(range.end).and_then(|row| signpost(row)),
        signposts,
        in_file_order,
    };
    (rows[range].to_vec(), selection)
}

/// `None` unless a signpost that was asked for is there.
fn named(
    rows: &[&Row],
    options: &Options,
    signposts: &[Signpost],
    warnings: &mut Vec<Warning>,
) -> Option<Range<usize>> {
    let mut find = |name: Option<&str>, from: usize, flag: &str| {
        let name = name?;
        let is_it = |row: &&Row| row.kind == OpKind::Signpost && *row.op_code == *name;
        let found = rows[from..].iter().position(is_it).map(|offset| from + offset);
        if found.is_none() {
            let place = if from > 0 { " after the start" } else { "" };
            let message = format!(
                "{flag} is ignored, since there is no signpost `{name}`{place}; the file has {}",
                names(signposts)
            );
            warnings.push(Warning::new(WarningKind::UnknownSignpost, message));
        }
        found
    };
    let start = find(options.start_signpost.as_deref(), 0, "--start-signpost").map(|at| at + 1);
    let end = find(options.end_signpost.as_deref(), start.unwrap_or(0), "--end-signpost");
    start.or(end).map(|_| start.unwrap_or(0)..end.unwrap_or(rows.len()))
}

fn after_the_last(
    rows: &[&Row],
    signposts: &[Signpost],
    warnings: &mut Vec<Warning>,
) -> Range<usize> {
    match rows.iter().rposition(|row| row.kind == OpKind::Signpost) {
        Some(last) if last + 1 < rows.len() => return last + 1..rows.len(),
        Some(last) if count_ops(rows) > 0 => {
            let message = format!(
                "no op follows the last signpost, `{}`, so the whole file is reported, as with \
                 --ignore-signposts; for a part, pass --start-signpost and --end-signpost with \
                 any of {}",
                text::printable(&rows[last].op_code),
                names(signposts)
            );
            warnings.push(Warning::new(WarningKind::NothingAfterSignpost, message));
        }
        _ => {}
    }
    0..rows.len()
}

/// Each name once, as a list for a sentence.
fn names(signposts: &[Signpost]) -> String {
    let distinct = signposts.iter().unique_by(|signpost| &signpost.name);
    let quoted = Vec::from_iter(distinct.map(|s| format!("`{}`", text::printable(&s.name))));
    if quoted.is_empty() { "no signposts".to_owned() } else { text::list(&quoted, 8) }
}
