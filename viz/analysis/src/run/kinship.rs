//! Whether two runs are of one program, and so worth comparing.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Run;
use crate::Result;
use crate::find::Part;
use crate::kernels::operations::hash_of;
use crate::kernels::zones::{Filter, GroupBy, ZonesReport};
use crate::noc::trace::TraceName;
use crate::ops::OpKind;

/// Runs are alike if so much of their work has the same names and sizes.
const SAME_SIZES: f64 = 0.5;
/// Different models use many of the same ops, so names alone must agree further.
const SAME_NAMES: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    Unrelated,
    /// They do the same kinds of work on other sizes, or come from one source file.
    Similar,
    /// They do the same work.
    Alike,
    /// No figure tells them apart.
    Copy,
}

/// How often a run does each kind of work.
#[derive(Default)]
pub(super) struct Outline {
    names: Counts,
    sized: Counts,
    /// The source files of its kernels.
    sources: HashSet<String>,
}

#[derive(Default)]
struct Counts(HashMap<u64, u64>);

impl Counts {
    /// The share of the one's work that the other has too, from 0 to 1.
    fn overlap(&self, other: &Self) -> f64 {
        let [ours, theirs] = [self, other].map(|counts| counts.0.values().sum::<u64>() as f64);
        let shared = |(key, &count): (&u64, &u64)| {
            Some((count as f64 / ours).min(*other.0.get(key)? as f64 / theirs))
        };
        self.0.iter().filter_map(shared).sum()
    }
}

impl Outline {
    fn add(&mut self, name: impl Hash, size: impl Hash) {
        *self.names.0.entry(hash_of(&name)).or_default() += 1;
        *self.sized.0.entry(hash_of((name, size))).or_default() += 1;
    }
}

impl Run {
    /// Judges by the ops CSVs if `part` is that, and else by the logs.
    pub fn kinship(&self, other: &Self, part: Part) -> Result<Kinship> {
        // An ops CSV names the launches that a plain device log only numbers.
        let is_named_by_ops = |run: &Self| run.has(Part::Ops) && !run.is_of_ttlc();
        let by_ops = part == Part::Ops || (is_named_by_ops(self) && is_named_by_ops(other));
        let outline = if by_ops { Self::outline_of_ops } else { Self::outline_of_logs };
        let (ours, theirs) = (outline(self)?, outline(other)?);
        if ours.sized.overlap(&theirs.sized) >= SAME_SIZES {
            let is_copy = ours.sized.0 == theirs.sized.0 && self.has_figures_of(other, part)?;
            return Ok(if is_copy { Kinship::Copy } else { Kinship::Alike });
        }
        let is_similar = ours.names.overlap(&theirs.names) >= SAME_NAMES
            || !ours.sources.is_disjoint(&theirs.sources);
        Ok(if is_similar { Kinship::Similar } else { Kinship::Unrelated })
    }

    fn has_figures_of(&self, other: &Self, part: Part) -> Result<bool> {
        if part != Part::Ops {
            return Ok(self.diff_kernels(other)?.is_empty());
        }
        let tables = [self.ops()?, other.ops()?];
        let [ours, theirs] = tables.each_ref().map(|table| {
            let on_device = table.rows.iter().filter(|row| row.kind == OpKind::Device);
            on_device.map(|row| (row.kernel_ns, row.gap_ns))
        });
        Ok(ours.eq(theirs))
    }

    fn outline_of_ops(&self) -> Result<Arc<Outline>> {
        self.ops_outline.get((), || {
            let mut outline = Outline::default();
            for row in self.ops()?.rows.iter().filter(|row| row.kind == OpKind::Device) {
                let sizes = Vec::from_iter(row.inputs.iter().map(|input| input.padded));
                outline.add(row.short_name(), sizes);
            }
            Ok(outline)
        })
    }

    pub(super) fn outline_of_logs(&self) -> Result<Arc<Outline>> {
        self.logs.outline.get((), || {
            let (logs, mut outline) = (self.logs()?, Outline::default());
            for launch in &logs.launches {
                let shapes = Vec::from_iter(launch.tensors.iter().map(|tensor| &tensor.shape));
                outline.add(&launch.operation, shapes);
            }
            for map in logs.site_maps.of_all(&logs.launches)?.iter().flatten() {
                outline.sources.extend(map.sources.iter().map(|source| source.path.clone()));
            }
            if !logs.launches.is_empty() {
                return Ok(outline);
            }
            let ZonesReport { zones, chip, .. } =
                ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
            let is_frame = |name: &str| name.ends_with("-FW") || name.ends_with("-KERNEL");
            for zone in zones.iter().filter(|zone| !is_frame(&zone.name)) {
                // A zone may be named for its line, which an edit moves.
                let name = zone.name.replace(|c: char| c.is_ascii_digit(), "");
                outline.add((&chip.arch_name, name), zone.count);
            }
            if outline.names.0.is_empty() {
                // Every log has the other zones, so all of their numbers must agree.
                let counts = BTreeSet::from_iter(zones.iter().map(|it| (it.thread, it.count)));
                let traced = logs.traces().iter().filter_map(|path| TraceName::of(path).op_name);
                outline.add((&chip.arch_name, counts, BTreeSet::from_iter(traced)), ());
            }
            Ok(outline)
        })
    }
}
