//! From the memory report's operations down to their ops rows, zones and NoC traces.

use std::sync::Arc;

use super::Run;
use crate::Result;
use crate::find::Part;
use crate::kernels::zones::{Filter, GroupBy, ZonesReport};
use crate::memory::{Link, LinkDetail, OnDevice, OperationId};
use crate::noc::trace::TraceName;
use crate::warning::{Warning, WarningKind};

const MOST_ZONES: usize = 50;

impl Run {
    /// Its memory report at a `rank`, with the ops CSV and the logs of `performance` if given.
    pub fn linked_to(&self, performance: Option<&Self>, rank: Option<u64>) -> Self {
        let mut files = performance.unwrap_or(self).files.clone();
        files.database.clone_from(&self.files.database);
        files.notes.retain(|note| note.0 != Part::Memory);
        files
            .notes
            .extend(self.files.notes_on(Part::Memory).into_iter().map(|n| (Part::Memory, n)));
        Self { rank, ..Self::new(files) }
    }

    /// How the memory report's operations match the ops CSV's rows, however poorly.
    pub fn attempted_link(&self) -> Result<Arc<Link>> {
        self.joins.link.get((), || Ok(self.memory()?.link(&*self.ops()?)))
    }

    /// The same, if both are there and seem to be of one run.
    pub fn link(&self) -> Option<Arc<Link>> {
        let has_both = self.has(Part::Memory) && self.has(Part::Ops);
        has_both.then(|| self.attempted_link().ok())?.filter(|link| !link.is_doubtful())
    }

    /// The same, with what there is to say of it. An ops CSV that the user `has_chosen` is kept
    /// even if it seems unrelated.
    pub fn explained_link(&self, has_chosen: bool) -> Result<(Option<Arc<Link>>, Vec<Warning>)> {
        let link = match self.attempted_link() {
            Err(_) if !self.has(Part::Ops) => return Ok((None, Vec::new())),
            Err(error) if !has_chosen => {
                let warning = Warning::new(WarningKind::NotLinked, format!("not linked: {error}"));
                return Ok((None, vec![warning]));
            }
            link => link?,
        };
        let mut warnings = Vec::new();
        if link.is_doubtful() {
            let coverage = &link.coverage;
            let message = format!(
                "{} seems to be of another run: only {} of its {} device rows match. --ops names \
                 the one to link",
                coverage.ops_csv, coverage.linked_rows, coverage.device_rows
            );
            warnings.push(Warning::new(WarningKind::DoubtfulLink, message));
            if !has_chosen {
                return Ok((None, warnings));
            }
        }
        warnings.extend(link.unlike_sizes.iter().chain(&self.ops()?.warnings).cloned());
        Ok((Some(link), warnings))
    }

    /// The operations' device times, if an ops CSV is linked.
    pub fn on_device(&self) -> Option<Arc<OnDevice>> {
        let link = self.link()?;
        self.joins.on_device.get((), || Ok(OnDevice::new(&link, &*self.ops()?))).ok()
    }

    /// An operation's rows, and what the logs hold of them.
    pub fn kernels_of(&self, id: OperationId, warnings: &mut Vec<Warning>) -> Result<LinkDetail> {
        let (link, table) = (self.attempted_link()?, self.ops()?);
        let rows = link.rows.get(&id).into_iter().flatten();
        let mut detail = LinkDetail {
            coverage: link.coverage.clone(),
            rows: rows.map(|&at| table.rows[at].clone()).collect(),
            logs: None,
            zones: Vec::new(),
            noc_traces: Vec::new(),
        };
        let run_host_ids = Vec::from_iter(detail.rows.iter().filter_map(|row| row.call_count));
        if !run_host_ids.is_empty()
            && self.has(Part::Logs)
            && let Err(error) = self.add_zones(&mut detail, run_host_ids)
        {
            warnings.push(Warning::new(WarningKind::UnreadableLogs, format!("no zones: {error}")));
        }
        Ok(detail)
    }

    fn add_zones(&self, detail: &mut LinkDetail, run_host_ids: Vec<u64>) -> Result<()> {
        let logs = self.logs()?;
        detail.logs = Some(logs.folder.display().to_string());
        let filter = Filter { run_host_ids, ..Filter::default() };
        let mut report = ZonesReport::new(&logs, GroupBy::default(), &filter)?;
        report.keep_top(MOST_ZONES);
        detail.zones = report.zones;
        let is_its =
            |name: TraceName| name.run_host_id.is_some_and(|id| filter.run_host_ids.contains(&id));
        let traces = logs.traces().iter().filter(|trace| is_its(TraceName::of(trace)));
        detail.noc_traces = traces.map(|trace| trace.display().to_string()).collect();
        Ok(())
    }
}
