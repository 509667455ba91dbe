//! Lists the Python packages' files, for `ttlc` to embed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn python_files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            python_files(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "py") {
            found.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../runtime/python");
    println!("cargo::rerun-if-changed={}", root.display());
    let mut files = Vec::new();
    python_files(&root, &mut files)?;
    files.sort();
    let mut list = String::new();
    for file in &files {
        writeln!(list, "({:?}, include_str!({file:?})),", file.strip_prefix(&root)?)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("python_files.rs"), format!("&[{list}]"))?)
}
