//! One call of a tool: the runs that it asks, and what its answer says of them and leaves out.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::{Value, json};
use ttl_analysis::run::Snapshot;
use ttl_analysis::warning::Warning;
use ttl_analysis::{Part, Run};

use super::arguments::Page;

/// Each holds a run's ops and memory report, so their number needs a bound.
const MOST_HANDLES: usize = 32;
const MOST_WARNINGS: usize = 12;

pub type Answer = anyhow::Result<Value>;

/// The one that was used last stands last. No name is given twice.
#[derive(Default)]
pub struct Handles {
    given: usize,
    open: VecDeque<(String, Arc<Snapshot>)>,
}

impl Handles {
    /// The new handle, and an earlier one of the same run.
    pub fn add(&mut self, snapshot: Snapshot) -> (String, Option<String>) {
        let same = self.open.iter().rfind(|(_, open)| open.is_same_run(&snapshot));
        let same = same.map(|(handle, _)| handle.clone());
        self.given += 1;
        let handle = format!("report-{}", self.given);
        if self.open.len() == MOST_HANDLES {
            self.open.pop_front();
        }
        self.open.push_back((handle.clone(), Arc::new(snapshot)));
        (handle, same)
    }

    fn get(&mut self, handle: &str) -> anyhow::Result<Arc<Snapshot>> {
        let at = self.open.iter().position(|open| open.0 == handle);
        let Some(found) = at.and_then(|at| self.open.remove(at)) else {
            let open = Vec::from_iter(self.open.iter().map(|open| open.0.as_str()));
            let open = if open.is_empty() { "none".to_owned() } else { open.join(", ") };
            bail!("load_report gives a handle, and {open} can be used now; there is no `{handle}`");
        };
        self.open.push_back(found.clone());
        Ok(found.1)
    }
}

/// Where a tool gets its figures.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// From what was read at loading, as far as the snapshot holds the part.
    Held,
    Files,
}

struct Asked {
    handle: String,
    snapshot: Arc<Snapshot>,
    reads_files: bool,
}

impl Asked {
    fn check(&self) -> anyhow::Result<()> {
        if self.reads_files && !self.snapshot.is_current() {
            let (handle, path) = (&self.handle, self.snapshot.run().files().path.clone());
            bail!(
                "the files of {handle} in {} have been written over or removed since it was \
                 loaded, and this question needs them. Call load_report for the run that is there \
                 now. To keep runs whole, give each its own folder, as with `ttlc --out DIR`",
                path.display()
            );
        }
        Ok(())
    }

    fn describe(&self) -> Value {
        let written = self.snapshot.written.and_then(|time| jiff::Timestamp::try_from(time).ok());
        let mut run = json!({
            "path": self.snapshot.run().files().path.display().to_string(),
            "written": written.map(|time| format!("{time:.3}")),
        });
        if !self.snapshot.is_latest() {
            run["superseded"] = "The files there have changed since it was loaded. These figures \
                                 are all of the earlier run; load_report gives the new one."
                .into();
        }
        run
    }
}

pub struct Call<'a> {
    pub handles: &'a mut Handles,
    asked: Vec<Asked>,
    left_out: Vec<String>,
    warnings: Vec<Warning>,
}

impl<'a> Call<'a> {
    pub fn new(handles: &'a mut Handles) -> Self {
        Self { handles, asked: Vec::new(), left_out: Vec::new(), warnings: Vec::new() }
    }

    /// The answer will name this run.
    pub fn snapshot(&mut self, handle: &str) -> anyhow::Result<Arc<Snapshot>> {
        let snapshot = self.handles.get(handle)?;
        let handle = handle.to_owned();
        self.asked.push(Asked { handle, snapshot: snapshot.clone(), reads_files: false });
        Ok(snapshot)
    }

    /// Fails unless each run that was asked has the part, and can still answer for it.
    pub fn need(&mut self, part: Part, source: Source) -> anyhow::Result<()> {
        for asked in &mut self.asked {
            let Asked { handle, snapshot, .. } = &*asked;
            if let Some((_, why)) = snapshot.faults.iter().find(|fault| fault.0 == part) {
                bail!("the {} of {handle} cannot be read: {why}", part.title());
            }
            if !snapshot.run().has(part) {
                let (lacks, others) = (part.title(), super::catalog::answerable(snapshot).0);
                let how = match part {
                    Part::Memory => "Give load_report one as `profiler_path`; `ttlc --report`",
                    Part::Ops => "Give load_report one as `performance_path`; `ttlc --report`",
                    _ => "`ttlc --auto-profile`",
                };
                bail!("{handle} has no {lacks}. {how} records one. It answers {others:?}");
            }
            asked.reads_files = source == Source::Files || !asked.snapshot.holds(part);
            asked.check()?;
        }
        Ok(())
    }

    pub fn run(&mut self, handle: &str, part: Part, source: Source) -> anyhow::Result<Arc<Run>> {
        let snapshot = self.snapshot(handle)?;
        self.need(part, source)?;
        Ok(snapshot.run())
    }

    pub fn warn<'w>(&mut self, warnings: impl IntoIterator<Item = &'w Warning>) {
        for warning in warnings {
            if !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
    }

    pub fn leave_out(&mut self, what: impl Into<String>) {
        self.left_out.push(what.into());
    }

    /// One page of the list that the answer calls `name`.
    pub fn page<T>(&mut self, name: &str, all: impl IntoIterator<Item = T>, page: Page) -> Vec<T> {
        let all = Vec::from_iter(all);
        let (count, offset) = (all.len(), page.offset());
        let shown = Vec::from_iter(all.into_iter().skip(offset).take(page.limit()));
        let next = offset.saturating_add(shown.len());
        if next < count {
            let rest = count - next;
            self.leave_out(format!("{rest} more of {count} {name}: pass `offset` {next}"));
        } else if shown.is_empty() && count > 0 {
            self.leave_out(format!("all {count} {name}: pass an `offset` below {count}"));
        }
        shown
    }

    /// The start of a list that has no pages. `how` says where the rest is.
    pub fn first<'t, T>(&mut self, name: &str, all: &'t [T], most: usize, how: &str) -> &'t [T] {
        if all.len() > most {
            self.leave_out(format!("{} more of {} {name}: {how}", all.len() - most, all.len()));
        }
        &all[..most.min(all.len())]
    }

    /// Adds what every answer has. A run that began meanwhile voids what was read from the files.
    pub fn finish(mut self, answer: Answer) -> Answer {
        self.asked.iter().try_for_each(Asked::check)?;
        let mut answer = answer?;
        let fields = answer.as_object_mut().context("the answer is no object")?;
        let mut add = |key: &str, value: Value| fields.insert(key.to_owned(), value);
        match &self.asked[..] {
            [one] => {
                add("handle", one.handle.clone().into());
                add("run", one.describe());
            }
            both => {
                add("runs", both.iter().map(|run| (run.handle.clone(), run.describe())).collect());
            }
        }
        let snapshots = Vec::from_iter(self.asked.iter().map(|run| run.snapshot.clone()));
        self.warn(snapshots.iter().flat_map(|snapshot| &snapshot.warnings));
        let mut warnings = std::mem::take(&mut self.warnings);
        if warnings.len() > MOST_WARNINGS {
            // One of each kind comes before any second.
            let mut seen = std::collections::HashSet::new();
            warnings.sort_by_cached_key(|warning| !seen.insert(warning.kind));
        }
        let shown = self.first("warnings", &warnings, MOST_WARNINGS, "`ttl-trace` prints them all");
        add("warnings", json!(shown));
        if !self.left_out.is_empty() {
            add("left_out", json!(self.left_out));
        }
        Ok(answer)
    }
}
