//! The note by which a run of `ttlc` takes a logs folder.
//!
//! It lists what the run wrote, so that the next run removes that and nothing else.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::limit::Limit;

pub const FILE_NAME: &str = ".ttlc-run";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// All the processes of one run share this name.
    pub run: Option<String>,
    /// A later run was sent to this folder, and has launched nothing.
    pub superseded: bool,
    /// The program ended with an exception or a status other than 0.
    pub failed: bool,
    /// The files that a launch adds or appends to, with their sizes: a file of another size has
    /// since been written by someone else. `None` until the run ends, when all of them are its.
    pub logs: Option<BTreeMap<PathBuf, u64>>,
    pub kernel_files: Vec<PathBuf>,
    pub emulator: Option<Position>,
}

/// How far the emulator has got, so that the run's next process can go on from there.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Position {
    #[serde(rename = "arch")]
    pub product: ttl_chip::Product,
    pub launches: u64,
    pub clock: u64,
}

impl Claim {
    /// A note that cannot be read claims no file.
    pub fn read(path: &Path) -> Self {
        let text = path.is_file().then(|| Limit::SMALL_FILE.read_file(path).ok()).flatten();
        let claim = text.and_then(|text| serde_json::from_slice(&text).ok());
        claim.unwrap_or_else(|| Self { logs: Some(BTreeMap::new()), ..Self::default() })
    }
}

/// `folder`, and then `folder-2`, `folder-3` and so on, which a run takes if it is not free.
pub fn siblings(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let first = PathBuf::from_iter(folder.components());
    (1..).map(move |number| {
        let mut path = first.clone();
        path.as_mut_os_string().push(if number > 1 { format!("-{number}") } else { String::new() });
        path
    })
}

/// The folder of which `folder` is one of the [`siblings`].
pub fn first_sibling(folder: &Path) -> PathBuf {
    let name = folder.file_name().and_then(|name| name.to_str()?.rsplit_once('-'));
    match name.filter(|(_, number)| number.parse::<u32>().is_ok()) {
        Some((first, _)) => folder.with_file_name(first),
        None => folder.to_owned(),
    }
}
