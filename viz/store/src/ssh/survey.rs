//! Which reports lie at a remote path, and which files they have.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Read};
use std::path::Path;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::find::id_of;
use ttl_analysis::input::plain_name;
use ttl_analysis::text::printable;
use ttl_analysis::warning::{Warning, WarningKind};

use super::Remote;
use super::session::Session;
use crate::{Entry, Error, Limits, Result, Store, is_litter};

const MOST_OUTPUT: u64 = 256 << 20;
const MOST_LISTED: usize = 1000;

/// Prints the folder and the file's name, if the path is a file's. Then it describes that file,
/// or else those in the folder itself and in each folder below that has the mark of a report.
/// Tensor dumps and Tracy's captures are large, and no page reads them.
fn script() -> String {
    let marks =
        Vec::from_iter(Part::name_patterns().map(|name| format!("-name \"{name}\""))).join(" -o ");
    let never = r#"-type d "(" -name .git -o -name node_modules -o -name site-packages -o -name __pycache__ -o -name tensors ")" -prune"#;
    let describe =
        r#""(" -type f -o -type l ")" -not -name "*.tracy" -printf "%y %s %T@ %C@ %p\0""#;
    format!(
        r#"printf "%s\0" "$PWD" "$file"; test -z "$file" || exec find "./$file" {describe}; find . -maxdepth 1 {describe} || exit; find . -maxdepth 7 {never} -o -type f "(" {marks} ")" -printf "%h\0" | sort -zu | xargs -0 -I @@ find @@ -mindepth 1 -maxdepth 4 {never} -o {describe}"#
    )
}

pub(super) struct RemoteFile {
    pub size: u64,
    pub modified: u64,
    /// Its size, and the times of its last write and of its last change of any kind.
    pub stamp: String,
}

pub(super) struct Survey {
    /// As it was asked for, but checked, and with the path absolute and free of links.
    pub remote: Remote,
    folder: String,
    /// What a sync would copy, by path from the folder.
    pub files: BTreeMap<String, RemoteFile>,
    /// Links, and names that are not UTF-8.
    pub left_out: Vec<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
pub struct RemoteListing {
    /// The path is absolute.
    pub path: String,
    /// The newest first, and at most 1,000.
    pub reports: Vec<RemoteReport>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
pub struct RemoteReport {
    /// The path is absolute.
    pub path: String,
    parts: Vec<Part>,
    pub files: u64,
    pub bytes: u64,
    /// This is in seconds since 1970.
    pub modified: u64,
    pub copy: CopyState,
}

/// How the store's copy compares with the remote files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CopyState {
    Absent,
    Outdated,
    Current,
}

impl RemoteReport {
    /// What it holds, in words.
    pub fn contents(&self) -> String {
        Vec::from_iter(self.parts.iter().map(|kind| kind.title())).join(", ")
    }
}

fn joined(folder: &str, name: &str) -> String {
    if name.is_empty() {
        folder.to_owned()
    } else {
        format!("{}/{name}", folder.trim_end_matches('/'))
    }
}

/// The folder of the report that a file marks, and the kind of part that it is.
fn marked(name: &str) -> Option<(&str, Part)> {
    let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
    let (above, last) = folder.rsplit_once('/').unwrap_or(("", folder));
    Some((
        if last == ttl_analysis::find::TIMELINES_FOLDER { above } else { folder },
        Part::of_name(file.as_ref())?,
    ))
}

fn parse(record: &str) -> Option<(&str, &str, RemoteFile)> {
    let [kind, size, modified, changed, name] = Vec::from_iter(record.splitn(5, ' '))[..] else {
        return None;
    };
    let file = RemoteFile {
        size: size.parse().ok()?,
        modified: modified.parse::<f64>().ok()? as u64,
        stamp: format!("{size} {modified} {changed}"),
    };
    Some((kind, name.strip_prefix("./")?, file))
}

impl Survey {
    pub fn of(remote: &Remote, store: &Store) -> Result<Self> {
        let remote = remote.checked(store)?;
        let mut session = Session::start(&remote, &script(), &[])?;
        let mut records = (&mut session.output).take(MOST_OUTPUT).split(0).map_while(Result::ok);
        let mut line = || String::from_utf8_lossy(&records.next().unwrap_or_default()).into_owned();
        let (folder, only) = (line(), line());
        let (mut files, mut left_out) = (BTreeMap::new(), BTreeSet::new());
        let mut is_garbled = false;
        for record in records {
            match parse(&String::from_utf8_lossy(&record)) {
                Some((_, name, _)) if is_litter(name) => {}
                Some(("f", name, file)) if str::from_utf8(&record).is_ok() => {
                    files.insert(name.to_owned(), file);
                }
                Some((_, name, _)) => drop(left_out.insert(name.to_owned())),
                None => is_garbled = true,
            }
            Limits::USUAL.check((files.len() + left_out.len()) as u64, 0)?;
        }
        let complaints = session.succeed()?;
        if is_garbled {
            return Err(Error::Unusable(format!(
                "cannot make out the list of files from {}; see that nothing else prints there",
                remote.host
            )));
        }

        // Loose files beside the folders of reports are no part of them. With no report by name
        // anywhere, they may be reports under other names.
        let homes = Vec::from_iter(files.keys().filter_map(|name| Some(marked(name)?.0)));
        if only.is_empty() && !homes.contains(&"") {
            let endings: &[_] = if homes.is_empty() { &[".csv", ".json", ".yaml"] } else { &[] };
            let is_wanted = |name: &String| {
                name.contains('/') || endings.iter().any(|e| plain_name(name.as_ref()).ends_with(e))
            };
            files.retain(|name, _| is_wanted(name));
            left_out.retain(is_wanted);
        }
        let unsearched = complaints.lines().find(|line| line.starts_with("find: "));
        let unsearched =
            unsearched.map(|line| format!("not all was searched: {}", printable(line)));
        Ok(Self {
            remote: Remote { path: joined(&folder, &only), ..remote },
            folder,
            files,
            left_out: left_out.into_iter().collect(),
            warnings: Vec::from_iter(
                unsearched.map(|text| Warning::new(WarningKind::Unsearched, text)),
            ),
        })
    }

    /// The id of its entry in the store.
    pub fn id(&self) -> String {
        id_of(format!("{} {:?}", self.remote, self.remote.port).as_ref())
    }

    /// The stamps that each of the store's copies from this machine has, by absolute path.
    fn copies(&self, store: &Store) -> Vec<BTreeMap<String, String>> {
        let here = &self.remote;
        let copy = |entry: Entry| {
            let Remote { host, user, port, path, .. } = entry.remote.as_ref()?;
            let stamps = (host == &here.host && user == &here.user && port == &here.port)
                .then(|| store.stamps_of(&entry))?;
            Some(stamps.into_iter().map(|(name, stamp)| (joined(path, &name), stamp)).collect())
        };
        store.entries().unwrap_or_default().into_iter().flatten().filter_map(copy).collect()
    }

    fn reports(&self, store: &Store) -> Vec<RemoteReport> {
        let mut homes = BTreeMap::<&str, BTreeSet<Part>>::new();
        for (home, kind) in self.files.keys().filter_map(|name| marked(name)) {
            homes.entry(home).or_default().insert(kind);
        }
        let copies = self.copies(store);
        let report = |(home, kinds): (&str, BTreeSet<Part>)| {
            let prefix = if home.is_empty() { String::new() } else { format!("{home}/") };
            let from_here = self.files.range(prefix.clone()..);
            let files = Vec::from_iter(from_here.take_while(|(name, _)| name.starts_with(&prefix)));
            let path =
                if home.is_empty() { &self.remote.path } else { &joined(&self.folder, home) };
            let state = |copy: &BTreeMap<String, String>| {
                let held = copy.keys().filter(|name| Path::new(name).starts_with(path)).count();
                let is_same = |(name, file): &(&String, &RemoteFile)| {
                    copy.get(&joined(&self.remote.path, name)) == Some(&file.stamp)
                };
                match held {
                    0 => CopyState::Absent,
                    _ if held == files.len() && files.iter().all(is_same) => CopyState::Current,
                    _ => CopyState::Outdated,
                }
            };
            RemoteReport {
                path: path.clone(),
                parts: kinds.into_iter().collect(),
                files: files.len() as u64,
                bytes: files.iter().fold(0, |sum, (_, file)| file.size.saturating_add(sum)),
                modified: files.iter().map(|(_, file)| file.modified).max().unwrap_or(0),
                copy: copies.iter().map(state).max().unwrap_or(CopyState::Absent),
            }
        };
        homes.into_iter().map(report).collect()
    }
}

impl Remote {
    /// Logs in, and checks the path and the tools that a sync needs.
    pub fn test(&self, store: &Store) -> Result<()> {
        Session::start(&self.checked(store)?, "true", &[])?.succeed().map(drop)
    }

    /// The reports in or below the path.
    pub fn list(&self, store: &Store) -> Result<RemoteListing> {
        let survey = Survey::of(self, store)?;
        let (mut reports, mut warnings) = (survey.reports(store), survey.warnings);
        reports.sort_by_key(|report| Reverse(report.modified));
        if reports.len() > MOST_LISTED {
            let message = format!("these are the newest {MOST_LISTED} of {}", reports.len());
            warnings.push(Warning::new(WarningKind::Truncated, message));
            reports.truncate(MOST_LISTED);
        }
        Ok(RemoteListing { path: survey.remote.path, reports, warnings })
    }
}
