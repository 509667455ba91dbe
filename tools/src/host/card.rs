//! Finds what the real tt-metal wrote during a launch, and brings it into the logs folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::logs_folder::{DEVICE_LOG, files_in, is_noc_trace, is_same_folder};

/// tt-metal's folders as they were before a launch.
pub struct Before {
    folder: PathBuf,
    traces_folder: PathBuf,
    log_size: u64,
    traces: BTreeSet<(String, Option<std::time::SystemTime>)>,
}

pub fn device_log_size(folder: &Path) -> u64 {
    fs::metadata(folder.join(DEVICE_LOG)).map_or(0, |metadata| metadata.len())
}

impl Before {
    pub fn now(folder: &Path, traces_folder: &Path) -> Self {
        // A trace of an earlier run is overwritten under the same name.
        let written = |name: &str| fs::metadata(traces_folder.join(name)).ok()?.modified().ok();
        let traces = files_in(traces_folder).filter(|(name, _)| is_noc_trace(name));
        Self {
            folder: folder.to_owned(),
            traces_folder: traces_folder.to_owned(),
            log_size: device_log_size(folder),
            traces: traces.map(|(name, _)| (name.clone(), written(&name))).collect(),
        }
    }

    /// Copies the new rows and traces to `logs`, and returns the run host IDs in those rows.
    pub fn collect(&self, logs: &Path) -> io::Result<Vec<u64>> {
        let now = Self::now(&self.folder, &self.traces_folder);
        if !is_same_folder(&self.traces_folder, logs) {
            for (name, _) in now.traces.difference(&self.traces) {
                fs::copy(self.traces_folder.join(name), logs.join(name))?;
            }
        }
        if now.log_size == 0 || now.log_size == self.log_size {
            return Ok(Vec::new());
        }
        let mut log = BufReader::new(File::open(self.folder.join(DEVICE_LOG))?);
        let (mut chip_line, mut columns) = (String::new(), String::new());
        log.read_line(&mut chip_line)?;
        log.read_line(&mut columns)?;
        // A shorter file was started afresh.
        if (log.stream_position()?..now.log_size).contains(&self.log_size) {
            log.seek(SeekFrom::Start(self.log_size))?;
        }
        let mut ours: Box<dyn Write> = Box::new(io::sink());
        if !is_same_folder(&self.folder, logs) {
            let file = File::options().create(true).append(true).open(logs.join(DEVICE_LOG))?;
            ours = Box::new(io::BufWriter::new(file));
            if device_log_size(logs) == 0 {
                write!(ours, "{chip_line}{columns}")?;
            }
        }
        let id_column = columns.split(',').position(|name| name.trim() == "run host ID");
        let mut ids = BTreeSet::new();
        for row in log.lines() {
            let row = row?;
            writeln!(ours, "{row}")?;
            let cell = id_column.and_then(|column| row.split(',').nth(column));
            ids.extend(cell.and_then(|cell| cell.trim().parse::<u64>().ok()));
        }
        ours.flush()?;
        Ok(ids.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str =
        "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\nPCIe slot, run host ID,  zone name\n";

    #[test]
    fn only_what_a_launch_added_is_copied() {
        let [theirs, ours] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let write = |name, text: &str| fs::write(theirs.path().join(name), text).unwrap();
        write(DEVICE_LOG, &format!("{HEADER}0,1024,matmul\n"));
        write("noc_trace_dev0_ID1024.json", "[]");
        let before = Before::now(theirs.path(), theirs.path());
        assert_eq!(before.collect(ours.path()).unwrap(), [0; 0]);

        write(DEVICE_LOG, &format!("{HEADER}0,1024,matmul\n0,2048,a\n1,2049,a\n0,2048,b\n"));
        write("noc_trace_dev0_ID2048.json", "[]");
        assert_eq!(before.collect(ours.path()).unwrap(), [2048, 2049]);
        let copied = fs::read_to_string(ours.path().join(DEVICE_LOG)).unwrap();
        assert_eq!(copied, format!("{HEADER}0,2048,a\n1,2049,a\n0,2048,b\n"));
        let names: BTreeSet<_> = files_in(ours.path()).map(|(name, _)| name).collect();
        assert_eq!(Vec::from_iter(names), ["noc_trace_dev0_ID2048.json", DEVICE_LOG]);
    }

    #[test]
    fn tt_metals_own_folder_is_only_read() {
        let folder = tempfile::tempdir().unwrap();
        let before = Before::now(folder.path(), folder.path());
        let text = format!("{HEADER}0,1024,a\n");
        fs::write(folder.path().join(DEVICE_LOG), &text).unwrap();
        assert_eq!(before.collect(folder.path()).unwrap(), [1024]);
        assert_eq!(fs::read_to_string(folder.path().join(DEVICE_LOG)).unwrap(), text);
    }
}
