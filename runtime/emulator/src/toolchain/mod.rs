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
use xxhash_rust::xxh3::xxh3_128;

use self::cache::Cache;
pub(crate) use self::image::{Image, c_string};
pub use self::tools::Tools;
use crate::costs::Costs;
use crate::grid::Grid;
use crate::{Error, Result};

/// One kernel, to be built for one RISC.
pub(crate) struct Unit<'a> {
    pub file_name: &'a str,
    pub text: &'a str,
    /// Each `NAME=value`.
    pub defines: Vec<String>,
    /// Where the kernel's own headers are.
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
        let recipe = format!("{versions:?} {tools:?} {:?} {}", tools::FLAGS, codegen::PASSES);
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
        let built: Vec<_> =
            units.par_iter().zip(&keys).map(|(unit, &key)| self.image(unit, key)).collect();
        let mut images = Vec::new();
        for (result, key) in built.into_iter().zip(keys) {
            let (image, self_contained) = result?;
            let image = Arc::new(image);
            if self_contained {
                self.loaded.insert(key, image.clone());
            }
            images.push(image);
        }
        Ok(images)
    }

    fn key(&self, unit: &Unit<'_>) -> u128 {
        let device = self.device.file_name();
        xxh3_128(
            format!("{device:?} {:?} {:?} {}", unit.file_name, unit.defines, unit.text).as_bytes(),
        )
    }

    /// Also says whether the key covers all that the kernel read. One with headers of its own is
    /// built afresh each time.
    fn image(&self, unit: &Unit<'_>, key: u128) -> Result<(Image, bool)> {
        let load = |path: &Path| Image::load(fs::read(path).ok()?, unit.file_name, self.costs);
        let entry = self.cache.path(&format!("{key:032x}.elf"));
        if let Some(image) = load(&entry) {
            return Ok((image, true));
        }
        let scratch = self.cache.scratch()?;
        let [source, headers, bitcode, object, elf] = ["cpp", "d", "bc", "o", "elf"]
            .map(|kind| scratch.path().join(format!("kernel.{kind}")));
        let failed = |diagnostics| Error::Compile { kernel: unit.file_name.into(), diagnostics };

        // tt-metal's wrappers include this much before the kernel.
        let text = format!(
            "#include \"tools/profiler/kernel_profiler.hpp\"\n\
             #ifdef NOC_INDEX\n#include \"api/dataflow/dataflow_api.h\"\n#endif\n\
             #line 1 {:?}\n{}",
            unit.file_name, unit.text
        );
        fs::write(&source, text).map_err(Error::io(&source))?;
        let mut clang = self.tools.compiler(&self.device);
        clang.args(unit.defines.iter().map(|define| format!("-D{define}")));
        for folder in unit.include_dirs {
            clang.arg("-idirafter").arg(folder);
        }
        clang.args(["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-MD", "-MF"]).arg(&headers);
        tools::run(clang.arg(&source).arg("-o").arg(&bitcode), unit.file_name)?;

        codegen::emit(&bitcode, &object).map_err(failed)?;

        let mut lld = Command::new(&self.tools.lld);
        lld.args(["--gc-sections", "--nmagic", "--threads=1", "-T"])
            .arg(self.device.join("link.ld"));
        lld.arg(&object).arg(self.device.join("library.o")).arg("-o").arg(&elf);
        tools::run(&mut lld, unit.file_name)?;

        let image = load(&elf).ok_or_else(|| failed("lld's output cannot be read".into()))?;
        let self_contained = self.reads_only_our_headers(&headers);
        if self_contained {
            // A cache that cannot be written only costs time.
            let _ = fs::rename(&elf, &entry);
        }
        Ok((image, self_contained))
    }

    fn reads_only_our_headers(&self, dependency_file: &Path) -> bool {
        let Ok(rule) = fs::read_to_string(dependency_file) else { return false };
        let ours = self.cache.path("");
        // Make's syntax escapes the spaces in a path.
        let rule = rule.replace("\\ ", "\0");
        let files = rule.split_whitespace().filter(|&word| word != "\\");
        files
            .map(|file| file.replace('\0', " "))
            .all(|file| Path::new(&file).starts_with(&ours) || file.contains("/lib/clang/"))
    }
}
