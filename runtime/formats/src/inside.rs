//! Keeps a name that a report gives from leading out of the report's folder.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::{Error, Result};

/// `folder/name`, if that is a plain file in or below `folder` once links are followed.
pub fn inside(folder: &Path, name: &Path) -> Result<PathBuf> {
    let path = folder.join(name);
    // Before the disk is asked, so that the error does not tell what exists elsewhere.
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(Error::Outside { path, folder: folder.to_owned() });
    }
    let real = path.canonicalize().map_err(Error::reading(&path))?;
    if !real.starts_with(folder.join(".").canonicalize().map_err(Error::reading(folder))?) {
        return Err(Error::Outside { path, folder: folder.to_owned() });
    }
    // Opening a pipe would wait for ever.
    if !real.is_file() {
        return Err(Error::reading(&path)(io::Error::other("it is not a plain file")));
    }
    Ok(path)
}
