//! From the counters' scratch, as the launcher read it back, to a counters file for each chip.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use ttl_chip::NocCoord;
use ttl_formats::launch::Card;
use ttl_formats::{Stored, counters, scratch};

use super::kernel_folder::KernelFolder;
use super::request::EndLaunch;

/// The files' names, relative to `logs`. `bytes` holds each chip in turn, and its nodes row by row.
pub fn save(
    launch_number: usize,
    kernels: &KernelFolder,
    end: &EndLaunch,
    card: Option<&Card>,
    bytes: &[u8],
    logs: &Path,
) -> anyhow::Result<Vec<String>> {
    let Some(node_words) = kernels.plan.scratch_words.map(|words| words as usize) else {
        return Ok(Vec::new());
    };
    let [columns, rows] = kernels.plan.grid.map(|extent| extent as usize);
    let nodes_of = |chip: u32| {
        let whole = end.arch.chip();
        let (xs, ys) = match card.and_then(|card| card.workers.iter().find(|w| w.chip == chip)) {
            Some(workers) => (&workers.columns[..], &workers.rows[..]),
            None => (whole.tensix_columns, whole.tensix_rows),
        };
        let (xs, ys) = xs.get(..columns).zip(ys.get(..rows))?;
        Some(ys.iter().flat_map(move |&y| xs.iter().map(move |&x| NocCoord { x, y })))
    };
    let words: Vec<u32> =
        bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
    let chip_words = columns * rows * node_words;
    ensure!(words.len() == end.chips.len() * chip_words, "the counters came back incomplete");
    let folder = logs.join(counters::FOLDER);
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let save_chip = |(&chip, words): (&u32, &[u32])| {
        let name = format!("{}/dev{chip}_launch{launch_number}.json", counters::FOLDER);
        let nodes = nodes_of(chip).context("the grid is larger than the chip")?;
        let shards = nodes.zip(words.chunks(node_words));
        scratch::decode(chip, &kernels.site_map, shards).save(&logs.join(&name))?;
        Ok(name)
    };
    end.chips.iter().zip(words.chunks(chip_words)).map(save_chip).collect()
}
