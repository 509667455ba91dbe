//! The paths that a server is started on.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::discover::{self, Run, clash};
use super::names::{id_of, run_names};
use super::parts::Parts;
use super::{Kind, Report};
use crate::failure::{Answer, Failure};

/// A memory report and a performance report are recorded one after the other.
const ONE_SITTING: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Debug)]
pub enum Source {
    /// A report's file or folder, or a folder above any number of them.
    Path(PathBuf),
    /// The same, and shown at first with the sources before it, whatever they hold.
    Performance(PathBuf),
    /// tt-metal's home, which may have no report yet.
    Home(PathBuf),
}

impl Source {
    pub fn path(&self) -> &Path {
        let (Self::Path(path) | Self::Performance(path) | Self::Home(path)) = self;
        path
    }

    pub fn has_reports(&self) -> bool {
        self.scan().is_ok_and(|reports| !reports.is_empty())
    }

    /// The newest first.
    pub(super) fn scan(&self) -> Answer<Vec<Report>> {
        let path = self.path();
        let real = path.canonicalize().map_err(ttl_analysis::Error::reading(path))?;
        // The emulator's ops CSV lies in `reports/<name>`, wherever its logs were sent.
        let fence = |place: &Path| {
            place.starts_with(&real) || place.parent().is_some_and(|at| at.ends_with("reports"))
        };
        let runs = if let Self::Home(_) = self {
            let generated =
                if path == Path::new(".") { "generated".into() } else { path.join("generated") };
            discover::below(&["ttnn/reports", "profiler"].map(|at| generated.join(at)), &fence)
        } else {
            Some(discover::at(path, &fence)).filter(|runs| !runs.is_empty()).ok_or_else(|| {
                Failure::not_found(format!(
                    "{} holds no memory report, ops CSV, device log, NoC trace, timeline or \
                     cluster descriptor. Record a run with `ttlc --report --auto-profile PROGRAM.py`, or \
                     pass the folder of one as --path",
                    path.display()
                ))
            })?
        };
        let is_whole = runs.first().is_some_and(|run| run.path == path);
        let report = |run: Run| {
            let real = run.path.canonicalize().unwrap_or(run.path.clone());
            let names = run_names(&real, !is_whole);
            Report::new(id_of(&real), names, run, path, None)
        };
        Ok(runs.into_iter().map(report).collect())
    }
}

fn all_parts(view: &[Arc<Report>]) -> Parts {
    view.iter().flat_map(|report| report.run.parts.clone()).collect()
}

/// The newest of `reports`, with the newest of each other sort, if that completes it.
pub(super) fn newest_run(reports: &[Arc<Report>]) -> Vec<Arc<Report>> {
    let (mut view, mut seen) = (Vec::<Arc<Report>>::new(), Parts::new());
    // A descriptor by itself is no run.
    let is_run = |report: &&Arc<Report>| report.kinds().any(|kind| kind != Kind::Cluster);
    let (runs, others): (Vec<_>, Vec<_>) = reports.iter().partition(is_run);
    for report in runs.into_iter().chain(others) {
        let times = view.first().and_then(|newest| newest.run.modified.zip(report.run.modified));
        let age = times.and_then(|(newest, this)| newest.duration_since(this).ok());
        if age.is_none_or(|age| age < ONE_SITTING) && !clash(&all_parts(&view), &report.run.parts) {
            let chief = report.kinds().next();
            view.extend(
                chief.is_some_and(|kind| !seen.contains_key(&kind)).then(|| report.clone()),
            );
        }
        seen.extend(report.run.parts.clone());
    }
    view.sort_by_key(|report| report.kinds().next());
    view
}

/// What a tab shows until it chooses: the first source's run, and those that complete it.
pub(super) fn first_view<'a>(
    sources: impl Iterator<Item = (&'a Source, &'a [Arc<Report>])>,
) -> Vec<Arc<Report>> {
    let mut view = Vec::new();
    for (source, reports) in sources {
        let mut run = newest_run(reports);
        let parts = all_parts(&run);
        if !clash(&all_parts(&view), &parts) {
            view.append(&mut run);
        } else if matches!(source, Source::Performance(_)) && !parts.contains_key(&Kind::Memory) {
            // The first report with a kind of part provides it.
            view = [run, view].concat();
        }
    }
    view
}
