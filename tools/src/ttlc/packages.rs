//! The Python packages that `ttlc` carries, unpacked once into the user's cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Context;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/python_files.rs"));

/// The folder in which package `p` is `p/p`, so that each can go on `sys.path` by itself.
pub fn unpack() -> anyhow::Result<PathBuf> {
    match ttl_emulator::cache_folder().map(|cache| unpack_into_cache(&cache)) {
        Some(Ok(folder)) => Ok(folder),
        _ => own_temporary_folder()
            .and_then(|folder| unpack_into_cache(&folder))
            .context("cannot unpack ttlc's Python files; set XDG_CACHE_HOME to a writable folder"),
    }
}

/// One for each user, so that runs without a cache do not each leave a copy behind.
fn own_temporary_folder() -> io::Result<PathBuf> {
    // SAFETY: The call has no arguments, and cannot fail.
    let user = unsafe { libc::geteuid() };
    let folder = env::temp_dir().join(format!("ttl-tools-{user}"));
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    // Anybody could have made it, and what it holds is run.
    let found = folder.symlink_metadata()?;
    if found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0 {
        return Ok(folder);
    }
    Err(io::Error::other(format!("others can write to {}", folder.display())))
}

/// The wheel's import hook asks for this.
pub fn print_folder() -> anyhow::Result<()> {
    Ok(io::stdout().write_all(unpack()?.as_os_str().as_encoded_bytes())?)
}

fn unpack_into_cache(cache: &Path) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    FILES.hash(&mut hasher);
    let folder = cache.join(format!("python-{:016x}", hasher.finish()));
    let is_whole = || FILES.iter().all(|(name, _)| place(&folder, name).exists());
    ttl_emulator::note_use(&folder);
    if !is_whole() {
        fs::create_dir_all(cache)?;
        ttl_emulator::remove_unused(cache, |name| name.starts_with("python-"));
        // The rename shows other runs all of it or nothing. It fails if one of them was faster.
        let fresh = write_all(cache)?;
        if fs::rename(&fresh, &folder).is_err() && !is_whole() {
            fs::remove_dir_all(&folder)?;
            fs::rename(&fresh, &folder)?;
        }
    }
    Ok(folder)
}

fn place(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.split('/').next().unwrap_or(name)).join(name)
}

fn write_all(parent: &Path) -> io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("ttlc-").tempdir_in(parent)?;
    for (name, text) in FILES {
        let path = place(folder.path(), name);
        fs::create_dir_all(path.parent().unwrap_or(parent))?;
        fs::write(path, text)?;
    }
    Ok(folder)
}
