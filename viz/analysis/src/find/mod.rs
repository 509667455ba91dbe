//! Finds a run's files, and decides which belong together.
//!
//! `kinds` is the one table of kinds of file, and `folder` the one walk. [`newest`] answers a
//! command, which wants one run, and [`Search`] the viewer, which lists them all.

mod folder;
mod kinds;
mod names;
mod newest;
mod raw_logs;
mod search;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ttl_formats::claim::Claim;

use self::folder::{Folder, Names, folder_of};
use self::kinds::Kind;
pub use self::kinds::Part;
pub use self::names::{distinct_names, id_of, name_of, run_names};
pub(crate) use self::newest::{how_to_record, newest, newest_raw_logs};
pub use self::newest::{latest_logs_folder, part_to_compare};
pub(crate) use self::raw_logs::{RawLogs, is_host_zones};
pub use self::search::{Search, completes, newest_sitting};
use crate::input::plain_name;
use crate::warning::Warning;

/// Where a performance report keeps its timelines.
pub const TIMELINES_FOLDER: &str = "npe_viz";
/// Files that were written or copied together differ in age by less.
const ONE_WRITING: Duration = Duration::from_secs(2);
/// A run whose files changed less long ago may have more to write.
const SETTLING: Duration = Duration::from_secs(1);
/// A run of `ttlc` that has not ended, and has written nothing for so long, may have been killed.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// The files of one run. None has been read yet, but to learn its kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    /// Its folder, or the file that tells it from the other runs there.
    pub path: PathBuf,
    /// The paths of the runs that it was put together from, the chief one first.
    pub sources: Vec<PathBuf>,
    /// A `db.sqlite`, or a graph capture.
    pub(crate) database: Option<PathBuf>,
    /// One for each host. A file of its [`RawLogs`] may stand in.
    pub(crate) ops_csvs: Vec<PathBuf>,
    pub(crate) logs: Option<LogFiles>,
    pub(crate) timelines: Option<TimelineFiles>,
    pub(crate) descriptors: Vec<PathBuf>,
    pub(crate) tuning: Option<PathBuf>,
    /// What the reader of a part should know of how it was chosen.
    pub(crate) notes: Vec<(Part, Warning)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LogFiles {
    pub folder: PathBuf,
    pub device_log: Option<PathBuf>,
    pub launches: Option<PathBuf>,
    /// They are in dispatch order.
    pub traces: Vec<PathBuf>,
    /// It is all that a run of `ttlc` leaves if it launches nothing.
    pub claim: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TimelineFiles {
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub manifest: Option<PathBuf>,
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

fn is_within(time: Option<SystemTime>, age: Duration) -> bool {
    time.and_then(|time| time.elapsed().ok()).is_some_and(|elapsed| elapsed < age)
}

pub(crate) fn is_clearly_older(file: &Path, than: &Path) -> bool {
    modified(file).zip(modified(than)).is_some_and(|(file, than)| file + ONE_WRITING < than)
}

fn beside(file: &Path, kind: Kind) -> Vec<PathBuf> {
    Folder::list(folder_of(file), Names::Usual).unwrap_or_default().all(kind)
}

pub(crate) fn captures_beside(ops_csv: &Path) -> Vec<PathBuf> {
    beside(ops_csv, Kind::Capture)
}

pub(crate) fn mesh_mappings_beside(descriptor: &Path) -> Vec<PathBuf> {
    beside(descriptor, Kind::MeshMapping)
}

impl LogFiles {
    /// The files with tt-metal's and `ttlc`'s names in `folder`.
    pub fn in_folder(folder: &Path) -> crate::Result<Self> {
        let none = || Self { folder: folder.to_owned(), ..Self::default() };
        Ok(Folder::list(folder, Names::Usual)?.logs().unwrap_or_else(none))
    }

    pub fn is_empty(&self) -> bool {
        self.device_log.is_none() && self.launches.is_none() && self.traces.is_empty()
    }

    /// The few that any new run in the folder would write or remove.
    pub fn telling(&self) -> impl Iterator<Item = &PathBuf> {
        let traces = self.traces.first().into_iter().chain(self.traces.last());
        self.device_log.iter().chain(&self.launches).chain(traces)
    }

    /// Whether the last run of `ttlc` that was sent here has launched nothing.
    pub fn is_superseded(&self) -> bool {
        let Some(note) = &self.claim else { return false };
        let claim = Claim::read(note);
        // On a card, tt-metal may have written a log since.
        let is_newer = |log: &PathBuf| {
            let size = claim.logs.as_ref().and_then(|logs| logs.get(Path::new(log.file_name()?)));
            is_clearly_older(note, log)
                || size.is_some_and(|&size| log.metadata().is_ok_and(|now| now.len() != size))
        };
        self.is_empty() || (claim.superseded && !self.device_log.iter().any(is_newer))
    }

    /// Whether the program that `ttlc` ran here ended with an error.
    pub fn has_failed(&self) -> bool {
        self.claim.as_ref().is_some_and(|note| Claim::read(note).failed)
    }

    fn modified(&self) -> Option<SystemTime> {
        let claim = self.claim.iter().filter(|_| self.is_empty());
        self.telling().chain(claim).filter_map(|file| modified(file)).max()
    }
}

impl Files {
    /// A file that the user named, as a `kind`. It comes with its neighbours only if its kind or
    /// its name ties it to them.
    fn of_file(file: &Path, kind: Kind) -> Self {
        let (folder, one) = (folder_of(file), file.to_owned());
        let is_usual = match kind {
            Kind::DeviceLog => plain_name(file) == crate::kernels::device_log::FILE_NAME,
            _ => Kind::by_name(file) == Some(kind),
        };
        let here = |names| Folder::list(folder, names).unwrap_or_default();
        let alone = LogFiles { folder: folder.to_owned(), ..LogFiles::default() };
        let logs = || is_usual.then(|| here(Names::Usual).logs()).flatten().unwrap_or(alone);
        let timelines =
            |files, manifest| Some(TimelineFiles { folder: folder.to_owned(), files, manifest });
        let mut files = Self::default();
        match kind {
            Kind::Database | Kind::GraphCapture => {
                files = Self { database: Some(one), ..here(Names::Any).files() }
            }
            Kind::OpsCsv | Kind::Messages | Kind::HostZones | Kind::DeviceReport => {
                let here = here(Names::Usual);
                files.logs = here.logs().filter(|logs| !logs.is_empty());
                (files.ops_csvs, files.timelines) = (vec![one], here.timelines());
            }
            Kind::DeviceLog => files.logs = Some(LogFiles { device_log: Some(one), ..logs() }),
            Kind::Trace => files.logs = Some(LogFiles { traces: vec![one], ..logs() }),
            Kind::Launches | Kind::Claim => files.logs = Some(logs()),
            Kind::Timeline => files.timelines = timelines(vec![one], None),
            Kind::Manifest => {
                files.timelines = timelines(here(Names::Any).all(Kind::Timeline), Some(one));
            }
            Kind::Descriptor => files.descriptors = vec![one],
            Kind::Tuning => files.tuning = Some(one),
            Kind::MeshMapping | Kind::Capture => {}
        }
        Self { path: file.to_owned(), ..files }
    }

    /// The file or folder that holds a part, if the run has it.
    pub fn place_of(&self, part: Part) -> Option<&Path> {
        let logs = self.logs.as_ref().filter(|logs| !logs.is_empty());
        let traced = logs.filter(|logs| !logs.traces.is_empty()).map(|logs| &logs.folder);
        let place = match part {
            Part::Memory => self.database.as_ref(),
            Part::Ops => self.ops_csvs.first(),
            Part::Logs => logs.map(|logs| &logs.folder),
            Part::Noc => traced.or(self.timelines.as_ref().map(|timelines| &timelines.folder)),
            Part::Tuning => self.tuning.as_ref(),
            Part::Cluster => match &self.descriptors[..] {
                [first, _, ..] => return Some(folder_of(first)),
                only => only.first(),
            },
        };
        place.map(PathBuf::as_path)
    }

    pub fn has(&self, part: Part) -> bool {
        self.place_of(part).is_some()
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> {
        Part::ALL.into_iter().filter(|&part| self.has(part))
    }

    /// When any of its files was last written.
    pub fn modified(&self) -> Option<SystemTime> {
        let timelines = self.timelines.iter().flat_map(|t| t.files.iter().chain(&t.manifest));
        let files = self.database.iter().chain(&self.ops_csvs).chain(&self.descriptors);
        let files = files.chain(&self.tuning);
        let logs = self.logs.as_ref().and_then(LogFiles::modified);
        files.chain(timelines).map(|file| modified(file)).max().flatten().max(logs)
    }

    /// Whether its logs lie in a folder that the next run of `ttlc` may write to.
    pub fn is_reused(&self) -> bool {
        self.logs.as_ref().is_some_and(|logs| logs.claim.is_some())
    }

    /// Whether a run of `ttlc` has taken its logs folder, and has not ended.
    pub fn is_taken(&self) -> bool {
        let note = self.logs.as_ref().and_then(|logs| logs.claim.as_ref());
        note.filter(|note| Claim::read(note).logs.is_none())
            .is_some_and(|note| is_within(modified(note).max(self.modified()), LONGEST_SILENCE))
    }

    /// Whether more of it may yet be written.
    pub fn is_unsettled(&self) -> bool {
        is_within(self.modified(), SETTLING) || self.is_taken()
    }

    /// The date by which tt-metal has named it, as text that sorts. Unlike the age of a file, it
    /// survives a copy.
    pub fn date_in_name(&self) -> Option<&str> {
        let names = self.ops_csvs.iter().chain([&self.path]).filter_map(|path| path.file_name());
        names.filter_map(|name| name.to_str()).find_map(names::date_in)
    }

    /// Bytes that another run in the same place would not begin with, while this one only adds.
    pub(crate) fn beginning(&self) -> Vec<u8> {
        let ours = self.logs.as_ref().filter(|logs| logs.launches.is_some());
        let name = ours.and_then(|logs| Claim::read(logs.claim.as_ref()?).run);
        let first = self.logs.iter().flat_map(LogFiles::telling).chain(&self.ops_csvs).next();
        name.map(String::into_bytes).or_else(|| Some(kinds::sample(first?))).unwrap_or_default()
    }

    /// Those of which another run in the same place would write or remove at least one.
    pub(crate) fn telling(&self) -> Vec<PathBuf> {
        let raw = Vec::from_iter(self.ops_csvs.iter().filter_map(|file| RawLogs::around(file)));
        let logs = self.logs.iter().flat_map(|logs| logs.telling().chain(&logs.claim));
        let tables = self.database.iter().chain(&self.ops_csvs);
        tables.chain(raw.iter().flat_map(RawLogs::all)).chain(logs).cloned().collect()
    }

    pub(crate) fn notes_on(&self, part: Part) -> Vec<Warning> {
        self.notes.iter().filter(|note| note.0 == part).map(|note| note.1.clone()).collect()
    }

    /// The first of `runs` that has a part provides it.
    pub(crate) fn combined<'a>(runs: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut runs = runs.into_iter().cloned();
        let mut all = runs.next().unwrap_or_default();
        runs.for_each(|run| all.absorb(run));
        all
    }

    /// Takes from `other` each part that this one lacks.
    pub(crate) fn absorb(&mut self, other: Self) {
        let notes = Vec::from_iter(other.notes.into_iter().filter(|note| !self.has(note.0)));
        self.notes.extend(notes);
        self.sources.extend(other.sources);
        self.database = self.database.take().or(other.database);
        self.logs = self.logs.take().filter(|logs| !logs.is_empty()).or(other.logs);
        self.timelines = self.timelines.take().or(other.timelines);
        self.tuning = self.tuning.take().or(other.tuning);
        if self.ops_csvs.is_empty() {
            self.ops_csvs = other.ops_csvs;
        }
        if self.descriptors.is_empty() {
            self.descriptors = other.descriptors;
        }
    }

    /// The place that its memory report names for the ops CSV.
    fn named_performance_report(&self) -> Option<PathBuf> {
        crate::memory::performance_report(self.database.as_ref()?)
    }

    /// Takes the ops CSV in or below the first of `places` that has one, with what lies beside it.
    fn take_performance_report(&mut self, mut places: impl Iterator<Item = PathBuf>) {
        if let Some(found) = places.find_map(|place| newest(Part::Ops, &place).ok()) {
            self.ops_csvs.clear();
            self.absorb(found);
        }
    }
}
