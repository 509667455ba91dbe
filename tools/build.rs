//! Lists the Python packages' files and the examples, for `ttlc` to embed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn source_files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // A run leaves its kernels there.
        if path.is_dir() && !path.ends_with("generated") {
            source_files(&path, found)?;
        } else if path.extension().is_some_and(|it| it == "py" || it == "cpp" || it == "h") {
            found.push(path);
        }
    }
    Ok(())
}

/// Writes an expression with the path and text of each file under `folder`.
fn embed(folder: &str, name: &str) -> Outcome {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(folder);
    println!("cargo::rerun-if-changed={}", root.display());
    let mut files = Vec::new();
    source_files(&root, &mut files)?;
    files.sort();
    let mut list = String::new();
    for file in &files {
        writeln!(list, "({:?}, include_str!({file:?})),", file.strip_prefix(&root)?)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), format!("&[{list}]"))?)
}

fn main() -> Outcome {
    embed("../runtime/python", "python_files.rs")?;
    embed("../examples", "example_files.rs")
}
