//! Puts a run's ops in order, and picks those to report: by signposts, by region and by pass.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::merge::{self, Merged};
use super::signposts::{self, Signpost, count_ops};
use super::timing::{self, Timed};
use super::{Op, Options, PassChoice, recordings, sum};
use crate::ops::passes::{self, Pass, Passes};
use crate::ops::regions::Regions;
use crate::ops::{OpKind, OpsTable, Row};
use crate::text;
use crate::warning::{Warning, WarningKind};

/// Which part of the file the report covers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Selection {
    /// Signposts and the rows that record a trace do not count; an op on eight chips is eight rows.
    pub rows_in_file: usize,
    pub rows: usize,
    /// Every signpost in the file.
    pub signposts: Vec<Signpost>,
    pub after: Option<Signpost>,
    pub before: Option<Signpost>,
    /// The index of the one pass that was picked.
    pub pass: Option<usize>,
    /// Whether that pass was picked as the typical one, and not by its index.
    pub is_typical: bool,
    pub region: Option<String>,
    /// False if the rows were sorted by the host's time stamps.
    pub in_file_order: bool,
    /// Why nothing is selected, if the run lacks the pass or the region that was asked for.
    #[serde(skip)]
    pub refusal: Option<String>,
    /// For each op of the run, whether it is among those in which the pass was sought.
    #[serde(skip)]
    pub(super) sought: Vec<bool>,
}

/// A whole run, with what divides it.
pub(super) struct Divided<'a> {
    pub rows: Vec<&'a Row>,
    pub ops: Vec<Merged<'a>>,
    /// The times of each op, with its first chip's row, so that all passes name the same chip.
    pub steps: Vec<Timed<'a>>,
    pub by_call_count: bool,
    pub passes: Passes,
    pub regions: Regions,
    /// The ids of the rows that were taken for a trace that was never replayed.
    pub unreplayed: Vec<u64>,
    /// For each row, where its op stands.
    positions: Vec<usize>,
    in_file_order: bool,
}

impl<'a> Divided<'a> {
    pub fn new(table: &'a OpsTable, options: &Options) -> Self {
        let (mut rows, unreplayed) = recordings::leave_out(table);
        // A replayed op bears the time at which it was captured, not that at which it ran.
        let in_file_order = options.tracing_mode
            || table.rows.iter().any(|row| row.replay.is_some() || row.host_start_ns.is_none());
        if !in_file_order {
            rows.sort_by_key(|row| row.host_start_ns);
        }
        let (ops, by_call_count) = merge::merge(&timing::judge(&rows));
        let steps =
            Vec::from_iter(ops.iter().map(|op| Timed { row: op.members[0].row, ..op.shown }));
        let regions = Regions::new(&rows);
        let (marked, _) = signposts::marked(&rows, &regions);
        let marked = Vec::from_iter(steps.iter().map(|op| marked.contains(&op.place)));
        // A region that recurs is a part of each layer or pass, and holds none.
        let asked = options.region.as_deref().and_then(|asked| {
            let covered = regions.cover(rows.len(), |name, path| name == asked || path == asked);
            let inside = Vec::from_iter(steps.iter().positions(|op| covered[op.place]));
            let (&first, &last) = inside.first().zip(inside.last())?;
            // What follows in the region around it may show that its copies are a model's layers.
            let around = regions.around(steps[last].place)?;
            let end = steps.iter().rposition(|op| around.contains(&op.place))? + 1;
            (last + 1 - first == inside.len()).then_some(first..end)
        });
        let passes = Passes::new(&steps, &marked, asked);
        let mut positions = vec![0; rows.len()];
        for (at, op) in ops.iter().enumerate() {
            op.members.iter().for_each(|member| positions[member.place] = at);
        }
        Self {
            rows,
            ops,
            steps,
            by_call_count,
            passes,
            regions,
            unreplayed,
            positions,
            in_file_order,
        }
    }

    /// For each op, whether it is selected.
    pub fn select(&self, options: &Options, warnings: &mut Vec<Warning>) -> (Vec<bool>, Selection) {
        let rows = &self.rows;
        let named = match options.ignore_signposts {
            true => Some(0..rows.len()),
            false => signposts::named(rows, options, warnings),
        };
        // tt-perf-report's flags name rows, and then all of those count.
        let names_rows = named.is_some() || options.id_range.is_some();
        let choice =
            options.pass.unwrap_or(if names_rows { PassChoice::All } else { PassChoice::Typical });
        let is_typical = matches!(choice, PassChoice::Typical | PassChoice::Like(_));
        let is_elsewhere = options.region.is_some() || matches!(choice, PassChoice::Index(_));
        let range = named.or(is_elsewhere.then_some(0..rows.len())).unwrap_or_else(|| {
            let (range, warning) = signposts::marked(rows, &self.regions);
            warnings.extend(warning);
            if is_typical { self.with_like_passes(range) } else { range }
        });
        let mut selection = Selection {
            rows_in_file: count_ops(rows),
            after: range.start.checked_sub(1).and_then(|before| Signpost::of(rows[before])),
            before: rows.get(range.end).and_then(|row| Signpost::of(row)),
            signposts: rows.iter().filter_map(|row| Signpost::of(row)).collect(),
            region: options.region.clone(),
            in_file_order: self.in_file_order,
            refusal: self.refusal(options, choice),
            ..Selection::default()
        };
        let region = options.region.as_deref().map(|asked| self.region(asked));
        let is_inside = |row: &Timed<'_>| {
            range.contains(&row.place) && region.as_ref().is_none_or(|covered| covered[row.place])
        };
        let mut selected =
            Vec::from_iter(self.ops.iter().map(|op| op.members.iter().any(is_inside)));
        let pass = match choice {
            PassChoice::All => None,
            PassChoice::Index(index) => self.passes.all.iter().find(|pass| pass.index == index),
            PassChoice::Typical => passes::typical(&self.candidates(&selected, region.is_some())),
            PassChoice::Like(index) => {
                let family = self.passes.all.get(index - 1).map(|pass| pass.family);
                let mut like = self.candidates(&selected, region.is_some());
                like.retain(|pass| Some(pass.family) == family);
                (!like.is_empty()).then(|| passes::median(&like))
            }
        };
        selection.sought.clone_from(&selected);
        warnings.extend(self.losses(&selected));
        if selection.refusal.is_some() {
            selected.fill(false);
        } else if let Some(pass) = pass {
            self.keep_only(pass, &mut selected);
            (selection.pass, selection.is_typical) = (Some(pass.index), is_typical);
        }
        let ops = self
            .ops
            .iter()
            .zip(&selected)
            .filter(|(op, is)| **is && op.shown.row.kind != OpKind::Signpost);
        selection.rows = ops.map(|(op, _)| op.members.len()).sum();
        (selected, selection)
    }

    /// Widens what follows the last signpost to all of its series, as from `step 7` to `step 0`, if
    /// each of them begins a pass. The last pass may be cut short.
    fn with_like_passes(&self, marked: Range<usize>) -> Range<usize> {
        if marked.start == 0 || marked.end < self.rows.len() {
            return marked;
        }
        let series = signposts::series(&self.rows, marked.start - 1);
        let Some(&first) = series.first() else { return marked };
        let place = |pass: &Pass| self.steps[pass.ops[0]].place;
        let begun =
            self.passes.all.iter().map(|pass| series.partition_point(|&at| at < place(pass)));
        let begun = begun.filter(|&signposts| signposts > 0).dedup().count();
        if begun > 1 && begun + 1 >= series.len() { first + 1..marked.end } else { marked }
    }

    /// What the file seems to lack of the `sought` ops.
    fn losses(&self, sought: &[bool]) -> Vec<Warning> {
        let all = &self.passes.all;
        let touched = all.iter().filter(|pass| pass.ops.iter().any(|&at| sought[at]));
        let short = touched.unique_by(|pass| pass.family).filter_map(|pass| {
            let whole = &all[pass.shorter_than.or(pass.is_cut.then_some(pass.index - 1))? - 1];
            let what = match pass.is_cut {
                true => format!("pass {} is incomplete: it ends", pass.index),
                false => format!("pass {} and all other replays of its trace end", pass.index),
            };
            let message = format!(
                "{what} after {} of the {} ops of pass {}, so rows are probably lost; call \
                 ttnn.ReadDeviceProfiler(device) before the profiler's buffer fills",
                pass.device_ops, whole.device_ops, whole.index
            );
            Some(Warning::new(WarningKind::Truncated, message))
        });
        let unreplayed = (!self.unreplayed.is_empty()).then(|| {
            let message = format!(
                "left out {} (ID {}) with no device data, taken for a trace that was recorded and \
                 never replayed",
                text::plural(self.unreplayed.len() as u64, "row"),
                text::list(&self.unreplayed, 5)
            );
            Warning::new(WarningKind::LeftOut, message)
        });
        short.chain(unreplayed).collect()
    }

    /// Tells each op its pass, and each pass whether it has one of them. `shown` are their rows.
    pub fn assign_passes(&self, ops: &mut [Op], shown: &[Timed<'_>]) -> Vec<Pass> {
        let mut passes = self.passes.all.clone();
        for (op, row) in ops.iter_mut().zip(shown) {
            if let Some(pass) = self.passes.of(self.positions[row.place]) {
                op.pass = Some(pass.index);
                passes[pass.index - 1].selected = true;
            }
        }
        passes
    }

    pub fn outside_passes_us(&self) -> Option<f64> {
        let outside = self.steps.iter().enumerate().filter(|(at, _)| self.passes.of(*at).is_none());
        sum(outside.map(|(_, op)| op.kernel_ns)).map(|ns| ns / 1000.0)
    }

    pub fn outside_regions_us(&self, shown: &[Timed<'_>]) -> Option<f64> {
        self.regions.names().next()?;
        let covered = self.regions.cover(self.rows.len(), |_, _| true);
        sum(shown.iter().filter(|op| !covered[op.place]).map(|op| op.kernel_ns))
            .map(|ns| ns / 1000.0)
    }

    /// `ops` are what the report made of `merged`.
    pub fn compile_gap_us(&self, ops: &[Op], merged: &[Merged<'_>]) -> Option<f64> {
        let compiled =
            |op: &Merged<'_>| self.passes.compiled(self.positions[op.shown.place], &op.shown);
        sum(ops.iter().zip(merged).filter(|(_, op)| compiled(op)).map(|(op, _)| op.gap_us))
    }

    fn region(&self, asked: &str) -> Vec<bool> {
        self.regions.cover(self.rows.len(), |name, path| name == asked || path == asked)
    }

    fn refusal(&self, options: &Options, choice: PassChoice) -> Option<String> {
        let passes = self.passes.all.len();
        if let PassChoice::Index(index) = choice
            && !(1..=passes).contains(&index)
        {
            let known = match passes {
                0 => "the file has no ops".to_owned(),
                1 => "the run is a single pass".to_owned(),
                _ => format!("pass a number from 1 to {passes}, or `all`"),
            };
            return Some(format!("there is no pass {index}; {known}"));
        }
        let asked =
            options.region.as_deref().filter(|asked| !self.region(asked).contains(&true))?;
        let known = signposts::quoted(self.regions.names());
        let known = known.unwrap_or_else(|| "none; mark one with tracy.signpost".to_owned());
        Some(format!("no op lies in a region `{asked}`; the file has {known}"))
    }

    /// The passes that are selected whole, or else those that each hold as much of a region.
    pub fn candidates(&self, selected: &[bool], by_region: bool) -> Vec<&Pass> {
        let held = |pass: &Pass| pass.ops.iter().filter(|&&at| selected[at]).count();
        let touched = Vec::from_iter(self.passes.all.iter().filter(|pass| held(pass) > 0));
        let is_in_each = by_region && touched.iter().skip(1).map(|pass| held(pass)).all_equal();
        touched.into_iter().filter(|pass| is_in_each || held(pass) == pass.ops.len()).collect()
    }

    /// The signposts within the pass and next to it stay too.
    fn keep_only(&self, pass: &Pass, selected: &mut [bool]) {
        let is_signpost = |op: &&Timed<'_>| op.row.kind == OpKind::Signpost;
        let (first, last) = (pass.ops[0], pass.ops[pass.ops.len() - 1]);
        let from = first - self.steps[..first].iter().rev().take_while(is_signpost).count();
        let to = last + self.steps[last + 1..].iter().take_while(is_signpost).count();
        for (at, is_selected) in selected.iter_mut().enumerate() {
            *is_selected &= match self.passes.of(at) {
                Some(its) => its.index == pass.index,
                None => (from..=to).contains(&at) && is_signpost(&&self.steps[at]),
            };
        }
    }
}
