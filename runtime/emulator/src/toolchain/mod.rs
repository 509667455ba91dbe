//! Builds kernels: clang makes bitcode, LLVM optimises it and emits RV32, and lld links that with
//! the device library.

mod cache;
mod codegen;
mod debug_info;
mod headers;
mod image;
mod tools;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use self::cache::Cache;
pub use self::cache::cache_folder;
pub(crate) use self::image::{Image, c_string};
pub use self::tools::Tools;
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
    tools: Tools,
    cache: Cache,
    costs: &'static Costs,
    /// Holds the headers, the linker script and the built library; its name stands for them.
    device: PathBuf,
    loaded: HashMap<u128, Arc<Image>>,
}

impl Toolchain {
    pub fn new(grid: &Grid) -> Result<Self> {
        let (tools, cache) = (Tools::find()?, Cache::open()?);
        let files = headers::device_files(grid);
        let versions = (env!("CARGO_PKG_VERSION"), inkwell::support::get_llvm_version());
        let recipe =
            format!("{versions:?} {tools:?} {:?} {} {PRELUDE}", tools::FLAGS, codegen::PASSES);
        let hash = xxh3_128(files.values().fold(recipe, |all, text| all + text).as_bytes());
        let device = cache.folder_of(&format!("device-{hash:032x}"), &files, |folder| {
            let mut clang = tools.compiler(folder);
            clang.arg(folder.join("library.cpp")).arg("-o").arg(folder.join("library.o"));
            tools::run(&mut clang, "the device library")
        })?;
        Ok(Self { tools, cache, costs: Costs::of(grid.chip.arch), device, loaded: HashMap::new() })
    }

    /// Builds those of the units that no cache has, several at once.
    pub fn images(&mut self, units: &[Unit<'_>]) -> Result<Vec<Arc<Image>>> {
        let keys: Vec<_> = units.iter().map(|unit| self.key(unit)).collect();
        if let Some(images) = keys.iter().map(|key| self.loaded.get(key).cloned()).collect() {
            return Ok(images);
        }
        let image = |(unit, key): (&Unit, u128)| match self.load(unit, &self.entry(key)) {
            Some(image) => Ok((key, image)),
            None => self.build(unit),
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
        let mut hash = self.recipe(unit);
        for header in fs::read_to_string(self.header_list(unit)).unwrap_or_default().lines() {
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

    fn header_list(&self, unit: &Unit<'_>) -> PathBuf {
        let mut hash = self.recipe(unit);
        hash.update(format!("{:?}", unit.include_dirs).as_bytes());
        self.cache.path(&format!("{:032x}.headers", hash.digest128()))
    }

    fn entry(&self, key: u128) -> PathBuf {
        self.cache.path(&format!("{key:032x}.elf"))
    }

    fn load(&self, unit: &Unit<'_>, elf: &Path) -> Option<Image> {
        Image::load(fs::read(elf).ok()?, unit.file_name, self.costs)
    }

    fn build(&self, unit: &Unit<'_>) -> Result<(u128, Image)> {
        let scratch = self.cache.scratch()?;
        let [source, rule, bitcode, object, elf] = ["cpp", "d", "bc", "o", "elf"]
            .map(|kind| scratch.path().join(format!("kernel.{kind}")));
        let failed = |diagnostics| Error::Compile { kernel: unit.file_name.into(), diagnostics };

        let text = format!("{PRELUDE}#line 1 {:?}\n{}", unit.file_name, unit.text);
        fs::write(&source, text).map_err(Error::io(&source))?;
        let mut clang = self.tools.compiler(&self.device);
        clang.args(unit.defines.iter().map(|define| format!("-D{define}")));
        for folder in unit.include_dirs {
            clang.arg("-idirafter").arg(folder);
        }
        clang.args(["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-MD", "-MF"]).arg(&rule);
        tools::run(clang.arg(&source).arg("-o").arg(&bitcode), unit.file_name)?;

        codegen::emit(&bitcode, &object).map_err(failed)?;

        let mut lld = Command::new(&self.tools.lld);
        lld.args(["--gc-sections", "--nmagic", "--threads=1", "-T"])
            .arg(self.device.join("link.ld"));
        lld.arg(&object).arg(self.device.join("library.o")).arg("-o").arg(&elf);
        tools::run(&mut lld, unit.file_name)?;

        let image = self.load(unit, &elf);
        let image = image.ok_or_else(|| failed("lld's output cannot be read".into()))?;
        self.note_own_headers(unit, &rule).map_err(Error::io(&rule))?;
        let key = self.key(unit);
        fs::rename(&elf, self.entry(key)).map_err(Error::io(&elf))?;
        Ok((key, image))
    }

    /// Keeps the files in clang's make rule that are neither ours nor clang's.
    fn note_own_headers(&self, unit: &Unit<'_>, rule: &Path) -> std::io::Result<()> {
        let ours = self.cache.path("");
        // The rule escapes the spaces in a path.
        let text =
            fs::read_to_string(rule)?.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
        let files = text
            .split_whitespace()
            .filter(|&word| word != "\\")
            .map(|file| file.replace('\0', " "));
        let own = files
            .filter(|file| !Path::new(file).starts_with(&ours) && !file.contains("/lib/clang/"));
        let list: String = own.map(|file| file + "\n").collect();
        if list.is_empty() {
            return Ok(());
        }
        fs::write(rule, list)?;
        fs::rename(rule, self.header_list(unit))
    }
}
