//! The sub-device of each launch, which only the device log's `meta data` names.

use std::path::Path;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::launches::{Figure, LaunchFigures};
use super::records::Records;
use crate::Result;
use crate::input::Progress;

const KEY: &str = "sub_device_id";

pub(super) fn add(launches: &mut [LaunchFigures], log: &Path, progress: &Progress) -> Result<()> {
    // A log without these columns is older than sub-devices, or its own reader has said why not.
    let columns = ["PCIe slot", "run host ID", "trace id", "trace id counter", "meta data"];
    let Ok((mut records, [chip, call_count, trace, replay, meta])) =
        Records::open(log, progress, columns)
    else {
        return Ok(());
    };
    let (key, mut found) = (Finder::new(KEY), HashMap::default());
    while records.advance(|line| key.find(line).is_some())? {
        let id = number_after_key(&records.text(meta));
        let ids = records.whole(Some(chip))?.zip(records.whole(Some(call_count))?);
        let (trace, replay) = (records.whole(Some(trace))?, records.whole(Some(replay))?);
        found.extend(ids.map(|(chip, call_count)| (chip, call_count, trace, replay)).zip(id));
    }
    for launch in launches {
        launch[Figure::SubDevice] = found.get(&launch.key()).copied().or(launch[Figure::SubDevice]);
    }
    Ok(())
}

fn number_after_key(meta: &str) -> Option<i64> {
    let after = meta.split_once(KEY)?.1.trim_start_matches(['"', '\'', ':', ' ']);
    after.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
