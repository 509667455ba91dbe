//! Writes the IR of each stage of a compilation, for `--dump-ir`.
//!
//! Each compilation makes a folder of its own, so nothing is ever overwritten or removed.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use ttl_compiler::{CompiledOperation, Diagnostic, Observer, Stage};
use ttl_formats::site_map::Role;

use super::logs_folder::folder_names;

/// Runs `compile`, and writes its stages under `root` as they come, so that a failure keeps them.
pub fn dumping_ir(
    root: Option<&Path>,
    compile: impl FnOnce(Observer<'_>) -> Result<CompiledOperation, Diagnostic>,
) -> anyhow::Result<CompiledOperation> {
    let Some(root) = root else { return Ok(compile(&mut |_| {})?) };
    let mut dump = IrDump { root, folder: None, written: Vec::new() };
    let mut outcome = Ok(());
    let compiled = compile(&mut |stage| {
        if outcome.is_ok() {
            outcome = dump.write(&stage);
        }
    });
    outcome.with_context(|| format!("cannot write the IR to {}", root.display()))?;
    Ok(compiled?)
}

struct IrDump<'a> {
    root: &'a Path,
    folder: Option<PathBuf>,
    /// The thread of each file so far.
    written: Vec<Role>,
}

impl IrDump<'_> {
    fn write(&mut self, stage: &Stage<'_>) -> io::Result<()> {
        let folder = match &mut self.folder {
            Some(folder) => folder,
            none => none.insert(new_folder(self.root, stage.operation)?),
        };
        let thread = folder.join(match stage.role {
            Role::Reader => "reader",
            Role::Compute => "compute",
            Role::Writer => "writer",
        });
        let number = self.written.iter().filter(|&&role| role == stage.role).count();
        self.written.push(stage.role);
        fs::create_dir_all(&thread)?;
        fs::write(thread.join(format!("{number:02}-{}.mlir", stage.name)), stage.ir())
    }
}

fn new_folder(root: &Path, operation: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(root)?;
    for folder in folder_names(operation).map(|name| root.join(name)) {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            made => made?,
        }
        // With nobody reading, there is nobody to tell.
        let _ = writeln!(io::stderr(), "note: the IR of `{operation}` is in {}", folder.display());
        return Ok(folder);
    }
    unreachable!("there are fewer folders than numbers")
}
