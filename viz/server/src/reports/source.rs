//! The paths that a server is started on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ttl_analysis::Part;
use ttl_analysis::find::{Files, Search, completes, id_of, newest_sitting, run_names};

use super::Report;
use crate::failure::Answer;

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
        self.scan().is_ok_and(|(reports, _)| !reports.is_empty())
    }

    /// Its reports, the newest first, and why there may be more.
    pub(super) fn scan(&self) -> Answer<(Vec<Report>, Option<String>)> {
        let path = self.path();
        let Search { runs, shortfall } = match self {
            Self::Home(_) => Search::in_home(path)?,
            _ => Search::at(path)?.some(path)?,
        };
        let is_whole = runs.len() == 1 && runs[0].path == path;
        let real = |path: &PathBuf| path.canonicalize().unwrap_or(path.clone());
        let report = |run: Files| {
            let others = run.sources.iter().filter(|&source| *source != run.path);
            let other_ids = others.map(|source| id_of(&real(source))).collect();
            let own = real(&run.path);
            let names = run_names(&own, !is_whole);
            Report { other_ids, ..Report::new(id_of(&own), names, run, path, None) }
        };
        Ok((runs.into_iter().map(report).collect(), shortfall))
    }
}

fn files_of(reports: &[Arc<Report>]) -> Vec<&Files> {
    reports.iter().map(|report| report.files()).collect()
}

/// The newest of `reports`, with the newest of each other sort, if that completes it.
pub(super) fn newest_run(reports: &[Arc<Report>]) -> Vec<Arc<Report>> {
    newest_sitting(&files_of(reports)).into_iter().map(|at| reports[at].clone()).collect()
}

/// What a tab shows until it chooses: the first source's run, and those that complete it.
pub(super) fn first_view<'a>(
    sources: impl Iterator<Item = (&'a Source, &'a [Arc<Report>])>,
) -> Vec<Arc<Report>> {
    let mut view = Vec::new();
    for (source, reports) in sources {
        let mut run = newest_run(reports);
        let has_memory = run.iter().any(|report| report.run.has(Part::Memory));
        if run.iter().all(|report| completes(&files_of(&view), report.files())) {
            view.append(&mut run);
        } else if matches!(source, Source::Performance(_)) && !has_memory {
            // The first report with a part provides it.
            view = [run, view].concat();
        }
    }
    view
}
