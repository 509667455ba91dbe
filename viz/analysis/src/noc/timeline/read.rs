//! Reads a timeline, or its parts one after another. Its keys may come in any order.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::Timeline;
use super::build::Builder;
use super::format::{self, CommonInfo};
use crate::input::{self, Progress};
use crate::noc::json::{Document, Stop, Window};
use crate::text::plural;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

const TIMELINE: Document = Document { name: "a tt-npe timeline", longest_record: 128 << 20 };
const VERSION: u32 = 1;
const WRITE_AGAIN: &str = "Write it again with tt-npe or `ttl-trace noc -o`";
const MOST_LEGS: usize = 4096;

#[derive(Default)]
pub(super) struct Reader {
    builder: Builder,
    stated: Option<CommonInfo>,
    parts: Vec<format::SplitInfo>,
    cut_off: Option<PathBuf>,
}

impl Timeline {
    /// `files` are one whole timeline, or parts of one in their order.
    pub(super) fn read(files: &[PathBuf], progress: &Progress) -> Result<Self> {
        progress.expect(files.iter().map(PathBuf::as_path));
        let mut reader = Reader::default();
        for file in files {
            reader.read(file, &mut input::open(file, progress)?)?;
        }
        reader.finish(&files[0])
    }
}

/// Whether `ttl-trace noc -o` wrote this file, which then begins with the name of our model.
pub(crate) fn is_ours(path: &Path) -> bool {
    let mut reader = Reader::default();
    let start = input::open(path, &Progress::default()).map(|stream| stream.take(4 << 10));
    start.and_then(|mut start| reader.read(path, &mut start)).is_ok()
        && reader.stated.is_some_and(|stated| stated.is_ours())
}

impl Reader {
    pub fn read(&mut self, path: &Path, stream: &mut dyn Read) -> Result<()> {
        let member = |window: &mut Window<'_>, key: &str| match key {
            "common_info" => self.common_info(path, window),
            "chips" => {
                let chips = window.value::<Option<BTreeMap<u32, _>>>()?;
                self.builder.chips.extend(chips.unwrap_or_default());
                Ok(())
            }
            "noc_transfers" => window.elements(|window| self.transfer(window)),
            "zones" => {
                window.elements(|window| window.value().map(|thread| self.builder.thread(thread)))
            }
            "timestep_data" => window.elements(|window| self.step(window)),
            _ => window.value::<IgnoredAny>().map(drop),
        };
        match Window::new(path, &TIMELINE, stream).whole(|window| window.members(member)) {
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

    fn transfer(&mut self, window: &mut Window<'_>) -> Result<(), Stop> {
        let read: format::Transfer = window.value()?;
        let places: usize = read.route.iter().map(|leg| leg.links.len() + leg.dst.len()).sum();
        if places + read.dst.len() > super::transfers::MOST_PLACES || read.route.len() > MOST_LEGS {
            return Err(window.fault("the route is longer than any can be"));
        }
        if read.end_cycle.0 < read.start_cycle.0 {
            return Err(window.fault("the transfer ends before it starts"));
        }
        self.builder.transfer(read);
        Ok(())
    }

    fn step(&mut self, window: &mut Window<'_>) -> Result<(), Stop> {
        let step: format::Step = window.value()?;
        let cycles = step.start_cycle.0..step.end_cycle.0;
        let before = self.builder.steps.last().map_or(0, |last| last.end);
        if cycles.is_empty() || cycles.start < before {
            let found = format!("cycles {cycles:?} are no step that follows cycle {before}");
            return Err(window.fault(&found));
        }
        Ok(self.builder.step(step)?)
    }

    pub fn finish(mut self, path: &Path) -> Result<Timeline> {
        let lacks = |wanted| {
            let cut = if self.cut_off.is_some() { "It is cut off before them. " } else { "" };
            Error::Missing { path: path.to_owned(), wanted, remedy: format!("{cut}{WRITE_AGAIN}") }
        };
        if self.builder.steps.is_empty() {
            return Err(lacks("timesteps"));
        }
        let stated = self.stated.take().ok_or_else(|| lacks("figures under common_info"))?;
        let lack = self.lack();
        let mut timeline = self.builder.finish(stated, path, self.parts.len())?;
        timeline.complete = lack.is_none();
        timeline.warnings.splice(..0, lack);
        Ok(timeline)
    }

    /// Why this is not the whole run.
    fn lack(&self) -> Option<Warning> {
        let rest = "DRAM and link utilisation are the whole run's, and all else is of what is here";
        if let Some(path) = &self.cut_off {
            let steps = plural(self.builder.steps.len() as u64, "step");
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
