//! Gives each kernel as RV32 code: from memory, from the cache, or from a child that builds it.

mod builder;
mod cache;
mod child;
mod debug_info;
mod headers;
mod image;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use self::builder::Goal;
pub use self::builder::{BUILDER_FLAG, build_kernel, clang_version};
use self::cache::Cache;
pub use self::cache::{cache_folder, note_use, remove_unused};
pub(crate) use self::image::{Image, c_string};
use crate::costs::Costs;
use crate::grid::Grid;
use crate::{Error, Result};

/// What tt-metal's wrappers include before a kernel.
const PRELUDE: &str = r#"#include "tools/profiler/kernel_profiler.hpp"
#ifdef NOC_INDEX
#include "api/dataflow/dataflow_api.h"
#endif
"#;

/// One kernel, to be built for one RISC.
pub(crate) struct Unit<'a> {
    pub file_name: &'a str,
    pub text: &'a str,
    /// Each `NAME=value`.
    pub defines: Vec<String>,
    /// Where the kernel's own headers are, as absolute paths.
    pub include_dirs: &'a [PathBuf],
}

pub(crate) struct Toolchain {
    builder: PathBuf,
    cache: Cache,
    costs: &'static Costs,
    /// Holds the headers, the linker script and the built library; its name stands for them.
    device: PathBuf,
    loaded: HashMap<u128, Arc<Image>>,
}

impl Toolchain {
    pub fn new(grid: &Grid, builder: &Path) -> Result<Self> {
        let (cache, files) = (Cache::open()?, headers::device_files(grid));
        let versions = (env!("CARGO_PKG_VERSION"), clang_version());
        let recipe = format!("{versions:?} {:?} {} {PRELUDE}", builder::FLAGS, builder::PASSES);
        let hash = xxh3_128(files.values().fold(recipe, |all, text| all + text).as_bytes());
        let device = cache.folder_of(&format!("device-{hash:032x}"), &files, |folder| {
            child::build(builder, (Goal::Library, "the device library"), [folder; 2], &[])
        })?;
        let (builder, costs) = (builder.to_owned(), Costs::of(grid.chip.arch));
        Ok(Self { builder, cache, costs, device, loaded: HashMap::new() })
    }

    /// Builds those of the units that no cache has, several at once.
    pub fn images(&mut self, units: &[Unit<'_>]) -> Result<Vec<Arc<Image>>> {
        let keys: Vec<_> = units.iter().map(|unit| self.key(unit)).collect();
        if let Some(images) = keys.iter().map(|key| self.loaded.get(key).cloned()).collect() {
            return Ok(images);
        }
        let image = |(unit, key): (&Unit, u128)| {
            let cached = self.cache.read(key, "elf").and_then(|elf| self.load(unit, elf));
            cached.map_or_else(|| self.build(unit), |image| Ok((key, image)))
        };
        let results: Vec<_> = units.par_iter().zip(keys).map(image).collect();
        let keep = |result: Result<(u128, Image)>| {
            let (key, image) = result?;
            Ok(self.loaded.entry(key).or_insert(Arc::new(image)).clone())
        };
        results.into_iter().map(keep).collect()
    }

    /// Covers all that the kernel is made of. Which headers of its own it reads is known from the
    /// last time that it was built.
    fn key(&self, unit: &Unit<'_>) -> u128 {
        let list = self.cache.read(self.key_of_header_list(unit), "headers").unwrap_or_default();
        self.key_with(unit, &String::from_utf8_lossy(&list))
    }

    fn key_with(&self, unit: &Unit<'_>, headers: &str) -> u128 {
        let mut hash = self.recipe(unit);
        for header in headers.lines() {
            hash.update(header.as_bytes());
            hash.update(&fs::read(header).unwrap_or_default());
        }
        hash.digest128()
    }

    fn recipe(&self, Unit { file_name, text, defines, .. }: &Unit<'_>) -> Xxh3 {
        let mut hash = Xxh3::new();
        hash.update(format!("{:?} {file_name:?} {defines:?}", self.device.file_name()).as_bytes());
        hash.update(text.as_bytes());
        hash
    }

    fn key_of_header_list(&self, unit: &Unit<'_>) -> u128 {
        let mut hash = self.recipe(unit);
        hash.update(format!("{:?}", unit.include_dirs).as_bytes());
        hash.digest128()
    }

    fn load(&self, unit: &Unit<'_>, elf: Vec<u8>) -> Option<Image> {
        Image::load(elf, unit.file_name, self.costs)
    }

    fn build(&self, unit: &Unit<'_>) -> Result<(u128, Image)> {
        let scratch = self.cache.scratch()?;
        let [source, rule, elf] =
            ["cpp", "d", "elf"].map(|kind| scratch.path().join(format!("kernel.{kind}")));
        let text = format!("{PRELUDE}#line 1 {:?}\n{}", unit.file_name, unit.text);
        fs::write(&source, text).map_err(Error::io(&source))?;
        let mut flags = Vec::from_iter(unit.defines.iter().map(|it| format!("-D{it}").into()));
        for folder in unit.include_dirs {
            flags.extend([OsString::from("-idirafter"), folder.into()]);
        }
        let folders = [&*self.device, scratch.path()];
        child::build(&self.builder, (Goal::Kernel, unit.file_name), folders, &flags)?;

        let image = self.load(unit, fs::read(&elf).map_err(Error::io(&elf))?);
        let image = image.ok_or_else(|| Error::Compile {
            kernel: unit.file_name.into(),
            diagnostics: "lld's output cannot be read".into(),
        })?;
        let headers = self.note_own_headers(unit, &rule).map_err(Error::io(&rule))?;
        let key = self.key_with(unit, &headers);
        self.cache.keep(key, "elf", &elf).map_err(Error::io(&elf))?;
        Ok((key, image))
    }

    /// Keeps and returns the list of the files in clang's make rule that are not ours.
    fn note_own_headers(&self, unit: &Unit<'_>, rule: &Path) -> std::io::Result<String> {
        // The rule escapes the spaces in a path.
        let text =
            fs::read_to_string(rule)?.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
        let files = text.split_whitespace().skip(1).filter(|&word| word != "\\");
        let own = files.map(|it| it.replace('\0', " ")).filter(|it| !self.cache.holds(it.as_ref()));
        let list: String = own.map(|file| file + "\n").collect();
        if !list.is_empty() {
            fs::write(rule, &list)?;
            self.cache.keep(self.key_of_header_list(unit), "headers", rule)?;
        }
        Ok(list)
    }
}
