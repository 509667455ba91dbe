//! A run's timelines and NoC traces, one entry an operation.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ttl_chip::Product;

use super::{Timeline, manifest};
use crate::find::TimelineFiles;
use crate::input::{Progress, plain_name};
use crate::kernels::logs::Logs;
use crate::noc::estimate::launches;
use crate::noc::trace::TraceName;
use crate::track::Call;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

const ENDING: &str = ".npeviz";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    /// One file, or the parts of a timeline whose whole is not there.
    Timeline(Vec<PathBuf>),
    /// One for each chip.
    Traces(Vec<PathBuf>),
    /// A clause about the file.
    Unusable(&'static str),
}

pub struct Entry {
    /// Its first file's, which tells it from the others.
    pub name: String,
    pub op_name: Option<String>,
    /// An operation has one for each chip.
    pub calls: Vec<Call>,
    pub source: Source,
    /// This is its size on disk.
    pub bytes: Option<u64>,
}

pub struct Sources {
    logs: Option<Arc<Logs>>,
    /// They are in dispatch order, with an operation's timeline before its trace.
    pub entries: Vec<Entry>,
    pub warnings: Vec<Warning>,
}

/// What a timeline's files have in common, and which part `path` is.
fn stem_and_part(path: &Path) -> (String, Option<u64>) {
    let name = plain_name(path);
    let stem = name.strip_suffix(ENDING).or(name.strip_suffix(".json")).unwrap_or(&name);
    let part =
        stem.rsplit_once("_split_").and_then(|(whole, part)| Some((whole, part.parse().ok()?)));
    let named = |stem: &str| format!("{stem}{}", if name.ends_with(ENDING) { "" } else { ".json" });
    part.map_or((named(stem), None), |(whole, part)| (named(whole), Some(part)))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Entry {
    fn new(name: String, named: &[TraceName], source: Source) -> Self {
        let bytes = match &source {
            Source::Timeline(files) | Source::Traces(files) => {
                files.iter().map(|file| Some(file.metadata().ok()?.len())).sum()
            }
            Source::Unusable(_) => None,
        };
        let op_name = named.iter().find_map(|name| name.op_name.clone());
        let calls = named.iter().filter_map(TraceName::call).collect();
        Self { name, op_name, calls, source, bytes }
    }

    fn timeline(name: String, files: Result<Vec<PathBuf>, &'static str>) -> Self {
        // `<op>_ID<n>[_traceID<t>]` is also how a trace's name ends.
        let stem = stem_and_part(name.as_ref()).0;
        let mut named = TraceName::of(format!("noc_trace_dev0_{stem}").as_ref());
        named.chip = None;
        named.op_name.take_if(|_| named.run_host_id.is_none());
        Self::new(name, &[named], files.map_or_else(Source::Unusable, Source::Timeline))
    }
}

impl Sources {
    pub(crate) fn new(timelines: Option<&TimelineFiles>, logs: Option<Arc<Logs>>) -> Self {
        let mut sources = Self { logs: logs.clone(), entries: Vec::new(), warnings: Vec::new() };
        timelines.into_iter().for_each(|timelines| sources.add_timelines(timelines));
        for traces in logs.iter().flat_map(|logs| launches(logs.traces())) {
            let named = Vec::from_iter(traces.iter().map(|trace| TraceName::of(trace)));
            sources.entries.push(Entry::new(file_name(&traces[0]), &named, Source::Traces(traces)));
        }
        sources.warnings.extend(logs.iter().flat_map(|logs| logs.warnings()));
        let first = |entry: &Entry| entry.calls.iter().map(|call| call.id).min();
        sources.entries.sort_by_key(|entry| first(entry).unwrap_or(u64::MAX));
        sources
    }

    fn add_timelines(&mut self, TimelineFiles { folder, files, manifest }: &TimelineFiles) {
        // By stem and part. The whole sorts before the parts, and a plain file before its packed copy.
        let mut found = BTreeMap::<String, BTreeMap<Option<u64>, String>>::new();
        for name in files.iter().map(|file| file_name(file)) {
            let (stem, part) = stem_and_part(name.as_ref());
            found.entry(stem).or_default().entry(part).or_insert(name);
        }
        let entry = |names: Vec<&String>| {
            let files = names.iter().map(|name| manifest::within(folder, name.as_ref()));
            Entry::timeline(names[0].clone(), files.collect())
        };
        let mut entries = BTreeMap::from_iter(found.iter().map(|(stem, parts)| {
            let names =
                parts.get(&None).map_or_else(|| parts.values().collect(), |whole| vec![whole]);
            (stem.clone(), entry(names))
        }));

        let within = |file: &PathBuf| manifest::within(folder, file_name(file).as_ref()).ok();
        let listed = manifest
            .as_ref()
            .and_then(within)
            .as_deref()
            .map(manifest::read)
            .transpose()
            .unwrap_or_else(|error| {
                self.warnings.push(Warning::new(
                    WarningKind::BadManifest,
                    format!("{error}; going on without it"),
                ));
                None
            });
        let mut calls = BTreeMap::<String, Vec<u64>>::new();
        for manifest::Listed { global_call_count, mut file } in listed.unwrap_or_default() {
            file.truncate(file.floor_char_boundary(1024));
            let is_bare = !file.trim_start_matches("./").contains('/');
            let key = if is_bare { stem_and_part(file.as_ref()).0 } else { file.clone() };
            entries.entry(key.clone()).or_insert_with(|| entry(vec![&file]));
            calls.entry(key).or_default().push(global_call_count);
        }
        for (key, mut entry) in entries {
            let replay = entry.calls.first().and_then(|call| call.replay);
            let call = |id| Call { id, replay, repeat: 0, chip: None };
            let listed = calls.remove(&key).map(|ids| ids.into_iter().map(call).collect());
            entry.calls = listed.unwrap_or(entry.calls);
            self.entries.push(entry);
        }
    }

    /// `arch` overrides the chip that traces are timed as.
    pub fn open(
        &self,
        entry: &Entry,
        arch: Option<Product>,
        progress: &Progress,
    ) -> Result<Timeline> {
        match &entry.source {
            Source::Timeline(files) => Timeline::read(files, progress),
            Source::Traces(traces) => {
                let logs = self.logs.as_ref().expect("traces come from logs");
                Timeline::estimate(&logs.only_traces(traces), arch)
            }
            Source::Unusable(why) => {
                Err(Error::reading(entry.name.as_ref())(io::Error::other(format!("it {why}"))))
            }
        }
    }
}
