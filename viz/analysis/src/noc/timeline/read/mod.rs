//! Reads a timeline, or its parts one after another. Its keys may come in any order.

pub(super) mod format;
mod window;

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

pub(super) use self::format::CommonInfo;
use self::window::{Stop, Window};
use super::Timeline;
use super::floor::{Extent, Floor};
use super::spool::Spool;
use super::transfers::Transfers;
use super::zones::Zones;
use crate::input::{self, Progress};
use crate::text::plural;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

const VERSION: u32 = 1;
const WRITE_AGAIN: &str = "Write it again with tt-npe or `ttl-trace noc -o`";

pub(super) struct Reader {
    stated: Option<CommonInfo>,
    chips: BTreeMap<u32, Vec<i64>>,
    extent: Extent,
    steps: Vec<Range<u64>>,
    demands: Spool,
    active: Spool,
    transfers: Transfers,
    zones: Zones,
    parts: Vec<format::SplitInfo>,
    cut_off: Option<PathBuf>,
}

impl Timeline {
    /// `files` are one whole timeline, or parts of one in their order.
    pub(super) fn read(files: &[PathBuf], progress: &Progress) -> Result<Self> {
        progress.expect(files.iter().map(PathBuf::as_path));
        let mut reader = Reader::new()?;
        for file in files {
            reader.read(file, &mut input::open(file, progress)?)?;
        }
        reader.finish(&files[0])
    }
}

impl Reader {
    pub fn new() -> Result<Self> {
        Ok(Self {
            stated: None,
            chips: BTreeMap::new(),
            extent: Extent::default(),
            steps: Vec::new(),
            demands: Spool::new()?,
            active: Spool::new()?,
            transfers: Transfers::default(),
            zones: Zones::default(),
            parts: Vec::new(),
            cut_off: None,
        })
    }

    pub fn read(&mut self, path: &Path, stream: &mut dyn Read) -> Result<()> {
        let outcome = Window::new(path, stream).members(|window, key| match key {
            "common_info" => self.common_info(path, window),
            "chips" => {
                self.chips.extend(window.value::<Option<BTreeMap<u32, _>>>()?.unwrap_or_default());
                Ok(())
            }
            "noc_transfers" => window.elements(|window, transfer| {
                let added = self.transfers.add(transfer, &mut self.zones.names);
                added.map_err(|found| window.fault(found))
            }),
            "zones" => window.elements(|_, thread| {
                self.zones.add(thread);
                Ok(())
            }),
            "timestep_data" => window.elements(|window, step| self.step(window, step)),
            _ => window.value::<IgnoredAny>().map(drop),
        });
        match outcome {
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::CutOff) => self.cut_off = Some(path.to_owned()),
            Ok(()) => {}
        }
        Ok(())
    }

    fn common_info(&mut self, path: &Path, window: &mut Window<'_>) -> Result<(), Stop> {
        let info: CommonInfo = window.value()?;
        let major = |version: &str| version.split('.').next()?.parse::<u64>().ok();
        match info.version.as_deref().and_then(major) {
            Some(found) if found > u64::from(VERSION) => {
                let path = path.to_owned();
                return Err(Error::NewerVersion { path, found, supported: VERSION }.into());
            }
            None if info.arch.is_none() => {
                return Err(window.fault(
                    "there is no version, as in tt-npe's legacy format; write the timeline again \
                     without that option, or open its NoC trace",
                ));
            }
            _ => {}
        }
        self.parts.extend(info.split_info);
        self.stated = Some(info);
        Ok(())
    }

    fn step(&mut self, window: &Window<'_>, mut step: format::Step) -> Result<(), Stop> {
        let cycles = step.start_cycle.0..step.end_cycle.0;
        let before = self.steps.last().map_or(0, |last| last.end);
        if cycles.is_empty() || cycles.start < before {
            let found = format!("cycles {cycles:?} are no step that follows cycle {before}");
            return Err(window.fault(&found));
        }
        self.steps.push(cycles);
        step.link_demand.retain(|link| link.demand > 0.0);
        step.link_demand.iter().for_each(|link| self.extent.add(link.id.node()));
        let pairs = step.link_demand.iter().flat_map(|link| [link.id.0, link.demand.to_bits()]);
        self.demands.push(pairs)?;
        // A transfer may be listed once for each chip that it is crossing.
        step.active_transfers.sort_unstable();
        step.active_transfers.dedup();
        Ok(self.active.push(step.active_transfers.into_iter())?)
    }

    pub fn finish(mut self, path: &Path) -> Result<Timeline> {
        let lacks = |wanted| {
            let cut = if self.cut_off.is_some() { "It is cut off before them. " } else { "" };
            Error::Missing { path: path.to_owned(), wanted, remedy: format!("{cut}{WRITE_AGAIN}") }
        };
        if self.steps.is_empty() {
            return Err(lacks("timesteps"));
        }
        let stated = self.stated.take().ok_or_else(|| lacks("figures under common_info"))?;
        self.demands.flush()?;
        self.active.flush()?;
        let repeated = self.transfers.finish();
        self.zones.finish();
        self.transfers.nodes().chain(self.zones.nodes()).for_each(|node| self.extent.add(node));

        let mut warnings = Vec::from_iter(self.lack());
        let complete = warnings.is_empty();
        // Neighbouring parts both hold a transfer that spans them.
        if repeated > 0 && self.parts.len() < 2 {
            let message = format!(
                "the id of an earlier transfer is used again by {}, which are left out",
                plural(repeated as u64, "other")
            );
            warnings.push(Warning::new(WarningKind::RepeatedId, message));
        }
        warnings.extend(self.zones.warning());
        let floor = Floor::new(&stated, &self.chips, &self.extent, &mut warnings)
            .map_err(|found| Error::malformed(path, 1, "a timeline that can be drawn", found))?;
        let Self { steps, demands, active, transfers, zones, .. } = self;
        let estimate = None;
        Ok(Timeline {
            stated,
            floor,
            steps,
            demands,
            active,
            transfers,
            zones,
            complete,
            estimate,
            warnings,
        })
    }

    /// Why this is not the whole run.
    fn lack(&self) -> Option<Warning> {
        let rest = "DRAM and link utilisation are the whole run's, and all else is of what is here";
        if let Some(path) = &self.cut_off {
            let steps = plural(self.steps.len() as u64, "step");
            let message = format!("{} is cut off after {steps}; {rest}", path.display());
            return Some(Warning::new(WarningKind::Truncated, message));
        }
        let total = self.parts.first()?.total_splits as usize;
        let here =
            Vec::from_iter(self.parts.iter().map(|part| format!("_split_{}", part.split_index)));
        let message = format!(
            "of the timeline's {total} parts, this is only {}; {rest}",
            crate::text::list(&here, 6)
        );
        (here.len() < total).then(|| Warning::new(WarningKind::MissingParts, message))
    }
}
