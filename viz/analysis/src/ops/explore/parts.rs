//! The passes and regions that there are to choose from.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::ops::Region;
use crate::ops::figures::clipped;
use crate::ops::report::{OpsReport, PassLine};

const MOST_PASS_LINES: usize = 12;
/// Of more regions, the longest are offered.
const MOST_REGIONS: usize = 500;
/// A longer path would not fit into an address.
const LONGEST_PATH: usize = 2000;

#[derive(Serialize, TS)]
#[ts(rename = "RunParts")]
pub struct Parts {
    pass_count: usize,
    /// The pass that is reported when nothing is chosen.
    typical_pass: Option<usize>,
    pub passes: Vec<PassLine>,
    /// The numbers of those that have no op in the range of operations.
    passes_outside_range: Vec<usize>,
    /// Whether they are repeats within the chosen region, which the run as a whole does not have.
    passes_within_region: bool,
    /// Each stands before those within it. Their figures do not change when one is chosen.
    pub regions: Vec<Region>,
    more_regions: usize,
    outside_regions_us: Option<f64>,
    /// The device time that the regions' shares are of.
    around_regions_us: Option<f64>,
}

impl Parts {
    /// `usual` is the report with nothing chosen, and `around` is `own` without its region.
    pub(crate) fn new(
        own: &OpsReport,
        usual: &OpsReport,
        around: &OpsReport,
        passes_within_region: bool,
    ) -> Self {
        let typical_pass = usual.selection.pass;
        let mut passes = own.pass_lines(typical_pass);
        let is_named = |line: &PassLine| line.reported || Some(line.index) == typical_pass;
        passes.sort_by_key(|line| !is_named(line));
        passes.truncate(MOST_PASS_LINES);
        passes.sort_by_key(|line| line.index);

        let all = Vec::from_iter(around.regions.iter().filter(|region| region.device_ops > 0));
        let weight = |at: &usize| {
            let region = all[*at];
            let is_chosen = own.selection.region.as_deref().is_some_and(|it| region.is_called(it));
            (is_chosen, region.device_time_us.unwrap_or(0.0))
        };
        let offered = (0..all.len())
            .filter(|&at| all[at].path.len() <= LONGEST_PATH)
            .sorted_by(|a, b| {
                let (a, b) = (weight(a), weight(b));
                b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))
            })
            .take(MOST_REGIONS)
            .sorted();
        let short = |at: usize| Region { name: clipped(&all[at].name).into(), ..all[at].clone() };
        let regions = Vec::from_iter(offered.map(short));
        Self {
            pass_count: own.passes.len(),
            typical_pass,
            passes,
            passes_outside_range: Vec::new(),
            passes_within_region,
            more_regions: all.len() - regions.len(),
            regions,
            outside_regions_us: around.outside_regions_us,
            around_regions_us: around.totals.device_time_us,
        }
    }

    /// `in_range` is the report of a range of operations, with no pass chosen.
    pub(crate) fn mark_range(&mut self, in_range: &OpsReport) {
        let is_outside =
            |&index: &usize| in_range.passes.get(index - 1).is_some_and(|p| !p.selected);
        let listed = self.passes.iter().map(|line| line.index);
        self.passes_outside_range = listed.filter(is_outside).collect();
    }
}
