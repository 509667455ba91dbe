//! Why a statement ends up with no code of its own.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use ttl_formats::site_map::{Silence, SilentLine};

use crate::dialect;
use crate::mlir::{Op, OpName};
use crate::outline::Outline;

#[derive(Clone, Default)]
pub struct Silences {
    /// The lines that the front end evaluated. Others are dead.
    reached: BTreeSet<u32>,
    dead: BTreeSet<u32>,
    /// The line that computes a line's value, if that is another one.
    fused: BTreeMap<u32, u32>,
    /// Reasons that were worked out elsewhere.
    given: BTreeMap<u32, Silence>,
}

impl Silences {
    pub fn new(
        reached: BTreeSet<u32>,
        unread: BTreeSet<u32>,
        deferred: BTreeMap<u32, u32>,
    ) -> Self {
        Self { reached, dead: unread, fused: deferred, ..Self::default() }
    }

    pub fn given(given: BTreeMap<u32, Silence>) -> Self {
        Self { given, ..Self::default() }
    }

    /// Notes an op whose result nothing uses.
    pub fn note_dead(&mut self, op: Op) {
        // An integer may have served at compile time, as the end of a slice does.
        let is_work = dialect::gives_value(op) && !dialect::is_view(op) && !op.is(OpName::Fill);
        self.dead.extend(op.place().filter(|_| is_work).map(|place| place.line()));
    }

    /// Notes where each block value goes, for the lines that will be left without code.
    pub fn note_users(&mut self, function: Op) {
        let line = |op: Op| op.place().map(|place| place.line());
        for op in function.walk().into_iter().filter(|&op| dialect::gives_value(op)) {
            let users = op.result().users().into_iter().filter_map(line);
            if let Some((own, user)) =
                line(op).and_then(|own| Some((own, users.filter(|&n| n != own).min()?)))
            {
                self.fused.entry(own).or_insert(user);
            }
        }
    }

    /// Whether the statement on these lines never runs, or works out what nothing uses.
    pub fn is_dead(&self, first: u32, last: u32) -> bool {
        !self.reached.contains(&first) || self.dead.range(first..=last).next().is_some()
    }

    /// The statements of `outline` on none of whose lines `has_code` holds.
    pub fn explain(&self, outline: &Outline, has_code: impl Fn(u32) -> bool) -> Vec<SilentLine> {
        let silent =
            outline.statements.iter().filter(|&(&first, &last)| !(first..=last).any(&has_code));
        let reason = |first: u32, last: u32| {
            if let Some(&reason) = self.given.get(&first) {
                return reason;
            }
            let mut into = self.fused.range(first..=last).map(|(_, &user)| user).next_back();
            // Values only flow forward, but for loops, so the chain is short.
            for _ in 0..self.fused.len() {
                into = into.map(|line| {
                    self.fused.get(&line).filter(|_| !has_code(line)).map_or(line, |&next| next)
                });
            }
            if let Some(line) = first_called_line(outline, first..=last, &has_code) {
                return Silence::InlinedAt(line);
            }
            match into {
                Some(line) if has_code(line) => Silence::FusedInto(line),
                _ if self.is_dead(first, last) => Silence::Dead,
                _ => Silence::Constant,
            }
        };
        silent.map(|(&line, &last)| SilentLine { line, reason: reason(line, last) }).collect()
    }
}

/// The first line with code in the functions that `lines` call, or else in those that they call.
fn first_called_line(
    outline: &Outline,
    lines: RangeInclusive<u32>,
    has_code: impl Fn(u32) -> bool,
) -> Option<u32> {
    let (mut callers, mut seen) = (VecDeque::from_iter(lines), BTreeSet::new());
    while let Some(caller) = callers.pop_front() {
        for &(_, line) in outline.calls.range((caller, 0)..=(caller, u32::MAX)) {
            if has_code(line) {
                return Some(line);
            }
            callers.extend(seen.insert(line).then_some(line));
        }
    }
    None
}
