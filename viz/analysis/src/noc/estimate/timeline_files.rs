//! Which traces share a timeline, and the files that it goes into.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use ttl_formats::output;

use super::estimator::Estimator;
use super::playback::Playback;
use super::report::Options;
use crate::input::plain_name;
use crate::kernels::logs::Logs;
use crate::noc::timeline;
use crate::noc::timeline::format::{CommonInfo, SplitInfo, Step};
use crate::noc::timeline::manifest::{self, Listed};
use crate::noc::trace::TraceName;
use crate::{Error, Result};

const MANIFEST: &str = "manifest.json";
/// These endings make the output a file. The longest come first.
const ENDINGS: [&str; 5] = [".npeviz.zst", ".json.zst", ".npeviz", ".json", ".zst"];
/// tt-npe also writes a longer timeline in parts of this many steps.
const STEPS_A_SPLIT: u64 = 10_000;
/// A run host ID has the chip in this many low bits, and the program above them.
const CHIP_BITS: u32 = 10;

/// Groups traces, which are in dispatch order, into those of one operation on several chips.
///
/// Where IDs do not name the program, each chip's n-th launch of an operation belongs together.
pub fn launches(traces: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let names: Vec<_> = traces.iter().map(|trace| TraceName::of(trace)).collect();
    let program = |name: &TraceName| {
        let id = name.run_host_id?;
        (id % (1 << CHIP_BITS) == u64::from(name.chip?)).then_some(id >> CHIP_BITS)
    };
    let ids_name_programs = names.iter().all(|name| name.chip.is_none() || program(name).is_some());
    let (mut occurrences, mut numbers) = (BTreeMap::new(), BTreeMap::new());
    let mut launches: Vec<Vec<PathBuf>> = Vec::new();
    for (trace, name) in traces.iter().zip(&names) {
        let number = name.chip.map_or(launches.len(), |chip| {
            let operation =
                (name.replay, &name.op_name, program(name).filter(|_| ids_name_programs));
            let occurrence =
                *occurrences.entry((operation, chip)).and_modify(|count| *count += 1).or_insert(0);
            *numbers.entry((operation, occurrence)).or_insert(launches.len())
        });
        launches.resize(launches.len().max(number + 1), Vec::new());
        launches[number].push(trace.clone());
    }
    launches
}

/// Writes the timelines of `logs` to the file or folder `out`, and returns the files.
pub fn write_timelines(
    logs: &Logs,
    options: &Options,
    out: &Path,
    step: Option<NonZeroU32>,
) -> Result<Vec<PathBuf>> {
    let estimator = Estimator::new(logs, options.arch)?;
    let launches = launches(logs.traces());
    logs.progress.expect(logs.traces().iter().map(|path| &**path));
    let write = |traces: &[PathBuf], path: &Path| -> Result<_> {
        let playback = Playback::new(&estimator, traces, step)?;
        let ids = playback.chips.iter().map(|replay| replay.recording.info.launch.run_host_id);
        Ok((write_with_splits(&playback, path)?, BTreeSet::from_iter(ids)))
    };
    if !out.is_dir() && ENDINGS.iter().any(|ending| out.to_string_lossy().ends_with(ending)) {
        let [launch] = &launches[..] else {
            let cause = format!(
                "a timeline holds one operation, and there are {}; name a folder after -o, or one trace after --path",
                launches.len()
            );
            return Err(Error::writing(out)(io::Error::other(cause)));
        };
        refuse_inputs(logs, out)?;
        return Ok(write(launch, out)?.0);
    }
    let manifest_path = out.join(MANIFEST);
    let mut manifest = read_manifest(&manifest_path)?;
    let files = file_names(&launches);
    let results: Vec<_> = launches
        .par_iter()
        .zip(&files)
        .map(|(traces, file)| write(traces, &out.join(file)))
        .collect();
    manifest.retain(|entry| !files.contains(&entry.file));
    let (mut written, earlier) = (Vec::new(), manifest.len());
    for (result, file) in results.into_iter().zip(files) {
        let (paths, ids) = result?;
        written.extend(paths);
        manifest
            .extend(ids.into_iter().map(|id| Listed { global_call_count: id, file: file.clone() }));
    }
    // Readers take the first entry for an ID, which should be this run's.
    manifest.rotate_left(earlier);
    write_whole(&manifest_path, |out| Ok(serde_json::to_writer_pretty(out, &manifest)?))?;
    written.push(manifest_path);
    Ok(written)
}

/// The inputs include the topology, and the traces beside the one that was asked for.
fn refuse_inputs(logs: &Logs, out: &Path) -> Result<()> {
    let Ok(target) = out.canonicalize() else { return Ok(()) };
    let name = plain_name(&target);
    let is_read = logs.files().any(|file| file.canonicalize().is_ok_and(|file| file == target));
    if is_read
        || name == "topology.json"
        || (name.starts_with("noc_trace") && name.ends_with(".json"))
    {
        return Err(Error::WouldOverwriteInput { path: out.to_owned() });
    }
    Ok(())
}

/// The entries of an earlier run, whose timelines stay where they are.
fn read_manifest(path: &Path) -> Result<Vec<Listed>> {
    let mut read = if path.exists() { manifest::read(path) } else { Ok(Vec::new()) };
    if let Err(Error::Malformed { found, .. }) = &mut read {
        *found += "; move it away, or name another folder after -o";
    }
    read
}

/// tt-npe's `<op>_ID<n>[_traceID<t>].npeviz.zst`; a trace with another kind of name keeps it.
fn file_names(launches: &[Vec<PathBuf>]) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let name_of = |traces: &Vec<PathBuf>| {
        let name = TraceName::of(&traces[0]);
        let stem = match name.run_host_id {
            Some(id) => {
                let replay = name.replay.map(|replay| {
                    u64::from(replay.trace_id) << 32 | u64::from(replay.trace_id_counter)
                });
                let replay = replay.map_or(String::new(), |replay| format!("_traceID{replay}"));
                format!("{}_ID{id}{replay}", name.op_name.as_deref().unwrap_or("UnknownOP"))
            }
            None => plain_name(&traces[0]).trim_end_matches(".json").to_owned(),
        };
        let mut candidates =
            (1..).map(|copy| if copy == 1 { stem.clone() } else { format!("{stem}-{copy}") });
        format!(
            "{}{}",
            candidates.find(|name| taken.insert(name.clone())).unwrap_or_default(),
            ENDINGS[0]
        )
    };
    launches.iter().map(name_of).collect()
}

fn write_with_splits(playback: &Playback<'_>, path: &Path) -> Result<Vec<PathBuf>> {
    let info = playback.common_info(|_| Ok(()))?;
    write_steps(playback, path, &info, 0..playback.step_count, &mut playback.steps())?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ending = ENDINGS.into_iter().find(|ending| name.ends_with(ending)).unwrap_or_default();
    let split_path = |split| {
        path.with_file_name(format!("{}_split_{split}{ending}", &name[..name.len() - ending.len()]))
    };
    let splits = Some(playback.step_count.div_ceil(STEPS_A_SPLIT)).filter(|&n| n > 1).unwrap_or(0);
    let (mut steps, mut written) = (playback.steps(), vec![path.to_owned()]);
    for split in 0..splits {
        let range = split * STEPS_A_SPLIT..((split + 1) * STEPS_A_SPLIT).min(playback.step_count);
        let cycles = playback.cycles(range.clone());
        let split_info = Some(SplitInfo {
            split_index: split,
            total_splits: splits,
            start_timestep_idx: range.start,
            end_timestep_idx: range.end,
            start_cycle: cycles.start.0,
            end_cycle: cycles.end.0,
        });
        let info = CommonInfo { split_info, ..info.clone() };
        write_steps(playback, &split_path(split), &info, range, &mut steps)?;
        written.push(split_path(split));
    }
    // Further parts of an earlier, longer timeline of ours would pass for parts of this one.
    let further = (splits..).map(split_path).take_while(|path| path.is_file());
    for stale in further.filter(|path| timeline::is_ours(path)) {
        fs::remove_file(&stale).map_err(Error::writing(&stale))?;
    }
    Ok(written)
}

/// Serialises an iterator as an array without collecting it.
struct Streamed<I>(RefCell<I>);

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

/// Writes the steps in `range`. `steps` stands at the first of them, and is left after the last.
fn write_steps(
    playback: &Playback<'_>,
    path: &Path,
    info: &CommonInfo,
    range: Range<u64>,
    steps: &mut impl Iterator<Item = Step>,
) -> Result<()> {
    let (count, cycles) = ((range.end - range.start) as usize, playback.cycles(range));
    write_whole(path, |out| {
        let mut json = serde_json::Serializer::new(out);
        let mut document = json.serialize_map(None)?;
        document.serialize_entry("common_info", info)?;
        document.serialize_entry("chips", &playback.chip_places())?;
        document.serialize_entry("noc_transfers", &Streamed(playback.transfers(&cycles).into()))?;
        document.serialize_entry("zones", &Streamed(playback.threads(&cycles).into()))?;
        document.serialize_entry("timestep_data", &Streamed(steps.take(count).into()))?;
        Ok(document.end()?)
    })
}

/// Writes `path`, compressed if it ends in `.zst`. A failure leaves an earlier file as it was.
fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let folder = Path::new(".").join(path.with_file_name(""));
        fs::create_dir_all(&folder)?;
        if path.extension().is_none_or(|extension| extension != "zst") {
            return output::write_whole(path, write);
        }
        // TT-NN Visualizer reads only frames that state their size, which is known only at the end.
        let plain = tempfile::tempfile_in(folder)?;
        let mut out = BufWriter::with_capacity(1 << 16, &plain);
        write(&mut out)?;
        let mut plain = out.into_inner()?;
        plain.rewind()?;
        output::write_whole(path, |out| {
            let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.set_pledged_src_size(Some(plain.metadata()?.len()))?;
            io::copy(&mut plain, &mut encoder)?;
            encoder.finish().map(drop)
        })
    };
    attempt().map_err(Error::writing(path))
}
