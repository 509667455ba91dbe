//! What `ttlc tune` found: each setting that it tried, the fastest first.

mod file;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_formats::{inside, launch};

use self::file::{File, Tried};
use crate::listing::sorted;
use crate::text::clip;
use crate::{Error, Result};

/// The limit is for settings, and for each other short list.
const MOST_ITEMS: usize = 50;
const LONGEST_VALUE: usize = 80;
const LONGEST_SENTENCE: usize = 1000;

#[derive(Debug, Serialize, TS)]
pub struct Tuning {
    /// The program or function.
    name: Option<String>,
    /// `modelled` or `measured`.
    origin: Option<String>,
    /// The operations that count, unless all do.
    pub only: Vec<String>,
    /// The names of the settings, in the order of each candidate's values.
    settings: Vec<String>,
    /// How many combinations of values there are.
    space: Option<f64>,
    tried: usize,
    rejected: usize,
    /// The tuner is still at work, or was stopped.
    unfinished: bool,
    pub baseline: Candidate,
    pub best: Candidate,
    /// So many others are within the model's error of the best.
    close_to_best: usize,
    effects: Vec<Effect>,
    /// What turns the baseline into the best.
    changes: Vec<Edit>,
    notes: Vec<String>,
    /// They are in the order of their ids.
    #[serde(skip)]
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Candidate {
    pub id: usize,
    /// They are Python text.
    pub values: Vec<String>,
    pub cycles: Option<u64>,
    /// The baseline's cycles over its own. `None` if it is rejected.
    pub speedup: Option<f64>,
    gain_within_error: bool,
    l1_bytes: Option<u64>,
    verdict: Option<String>,
    pub rejected: Option<String>,
    warnings: Vec<String>,
    pub has_logs: bool,
    #[serde(skip)]
    pub(crate) folder: Option<PathBuf>,
}

/// The slowest over the fastest of candidates that differ in one setting alone.
#[derive(Debug, Serialize, Deserialize, TS)]
struct Effect {
    name: String,
    at_most: Option<f64>,
    /// Here the other settings are as in the best.
    at_best: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
struct Edit {
    line: u64,
    /// `None` for a new line, which goes after that one.
    before: Option<String>,
    after: String,
}

fn sentence(text: &str) -> String {
    clip(text, LONGEST_SENTENCE)
}

fn sentences(texts: &[String]) -> Vec<String> {
    texts.iter().take(MOST_ITEMS).map(|text| sentence(text)).collect()
}

impl Tuning {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = File::read(path)?;
        let damaged = |problem: &str| Error::Inconsistent {
            path: path.to_owned(),
            problem: problem.to_owned(),
        };
        let first = file.candidates.first().ok_or_else(|| damaged("it has no candidate"))?;
        let best = file.candidates.iter().position(|tried| *tried == file.best);
        let best = best.ok_or_else(|| damaged("its `best` is not among its `candidates`"))?;
        if let Some(id) =
            file.candidates.iter().position(|it| it.rejected.is_none() && it.cycles.is_none())
        {
            return Err(damaged(&format!("candidate #{id} has no cycles, and is not rejected")));
        }
        let settings = Vec::from_iter(first.values.keys().take(MOST_ITEMS).cloned());
        let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(".".as_ref());
        let described = |(id, tried)| Candidate::new(id, tried, first, &settings, folder);
        let candidates = Vec::from_iter(file.candidates.iter().enumerate().map(described));
        file.effects.truncate(MOST_ITEMS);
        file.changes.truncate(MOST_ITEMS);
        Ok(Self {
            name: file.name.as_deref().map(sentence),
            origin: file.origin,
            only: sentences(&file.only),
            settings,
            space: file.space.values().map(|values| values.len() as f64).reduce(|a, b| a * b),
            tried: candidates.len(),
            rejected: candidates.iter().filter(|candidate| candidate.rejected.is_some()).count(),
            unfinished: file.interrupted,
            baseline: candidates[0].clone(),
            best: candidates[best].clone(),
            close_to_best: file.close_to_best,
            effects: file.effects,
            changes: file.changes,
            notes: sentences(&file.notes),
            candidates,
        })
    }

    pub fn candidate(&self, id: usize) -> Result<&Candidate> {
        self.candidates.get(id).ok_or_else(|| {
            Error::Absent(format!("there is no candidate #{id}, only #0 to #{}", self.tried - 1))
        })
    }

    /// Such as `#5 BLOCK=4 SIDE=8`.
    pub fn title_of(&self, candidate: &Candidate) -> String {
        let pairs = self.settings.iter().zip(&candidate.values);
        let values = String::from_iter(pairs.map(|(name, value)| format!(" {name}={value}")));
        clip(&format!("#{}{values}", candidate.id), 2 * LONGEST_VALUE)
    }

    /// The fastest first, and the rejected last. Among equals, the one that changes least leads, as
    /// in the tuner's own table.
    pub fn ranking(&self) -> Vec<&Candidate> {
        sorted(&self.candidates, false, |&its| {
            let changed = its.values.iter().zip(&self.baseline.values).filter(|(a, b)| a != b);
            let reason = its.rejected.as_deref().and_then(|why| why.split(": ").next());
            Some((reason, its.cycles, changed.count(), its.l1_bytes, &its.values))
        })
    }

    /// `by` is `id`, `l1`, or a setting's position. Anything else is the ranking.
    pub fn sorted(&self, by: Option<&str>, descending: bool) -> Vec<&Candidate> {
        let mut ranking = self.ranking();
        match (by, by.and_then(|by| by.parse::<usize>().ok())) {
            (Some("id"), _) => sorted(ranking, descending, |its| Some(its.id)),
            (Some("l1"), _) => sorted(ranking, descending, |its| its.l1_bytes),
            (_, Some(at)) => {
                sorted(ranking, descending, |&its| Some(by_numbers(its.values.get(at)?)))
            }
            _ => {
                let passed = self.tried - self.rejected;
                ranking[..if descending { passed } else { 0 }].reverse();
                ranking
            }
        }
    }
}

/// Puts 4 before 16, and (2, 4) before (2, 16).
fn by_numbers(value: &str) -> (Vec<f64>, &str) {
    let words = value.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
    (words.filter_map(|word| word.parse().ok()).filter(|it: &f64| it.is_finite()).collect(), value)
}

impl Candidate {
    fn new(id: usize, tried: &Tried, baseline: &Tried, settings: &[String], top: &Path) -> Self {
        let value = |name: &String| {
            let as_json = || Some(tried.values.get(name)?.to_string());
            let text = tried.literals.get(name).cloned().or_else(as_json);
            clip(&text.unwrap_or_default(), LONGEST_VALUE)
        };
        let cycles = tried.cycles.filter(|&cycles| cycles > 0 && tried.rejected.is_none());
        let is_there =
            |logs: &&String| inside(top, &Path::new(logs).join(launch::FILE_NAME)).is_ok();
        let folder = tried.logs.as_ref().filter(is_there).map(|logs| top.join(logs));
        Self {
            id,
            values: settings.iter().map(value).collect(),
            cycles: tried.cycles,
            speedup: baseline.cycles.zip(cycles).map(|(usual, own)| usual as f64 / own as f64),
            gain_within_error: tried.gain_within_error,
            l1_bytes: tried.l1_bytes,
            verdict: tried.verdict.as_deref().map(sentence),
            rejected: tried.rejected.as_deref().map(sentence),
            warnings: sentences(&tried.warnings),
            has_logs: folder.is_some(),
            folder,
        }
    }
}
