//! Output files that get their name only once they are whole.
//!
//! A draft has no name at all while it is written, so that no way of ending the process, Ctrl-C
//! and `kill -9` included, leaves a part of it behind or harms an earlier file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::os::fd::AsRawFd;
use std::path::{self, Path, PathBuf};

use rustix::fs::{AtFlags, CWD};

/// Names for files that the process already has open.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

#[derive(Debug)]
pub struct Draft {
    file: File,
    /// `None` if `file` is the target itself.
    target: Option<PathBuf>,
}

impl Draft {
    /// A pipe, a device, and a file in a folder that takes no new ones are written in place.
    pub fn new(path: &Path) -> io::Result<Self> {
        let in_place = || Ok(Self { file: File::create(path)?, target: None });
        let earlier = path.metadata().ok();
        if OPEN_FILES.iter().any(|name| path.starts_with(name))
            || earlier.as_ref().is_some_and(|earlier| !earlier.is_file())
        {
            return in_place();
        }
        let target = path.canonicalize().or_else(|_| path::absolute(path))?;
        let Ok(file) = tempfile::tempfile_in(folder_of(&target)) else { return in_place() };
        if earlier.is_some() {
            // A rename would replace even a file that may not be written.
            File::options().write(true).open(path)?;
        }
        Ok(Self { file, target: Some(target) })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts the draft in the place of any earlier file.
    pub fn publish(self) -> io::Result<()> {
        let Self { mut file, target: Some(target) } = self else { return Ok(()) };
        let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
        let link_or_copy = |name: &Path| {
            if rustix::fs::linkat(CWD, &open_file, CWD, name, AtFlags::SYMLINK_FOLLOW).is_ok() {
                return Ok(());
            }
            // Some file systems, such as NFS, cannot give a name to a file that has none.
            let mut copy = File::create_new(name)?;
            let copied = file.rewind().and_then(|()| io::copy(&mut file, &mut copy));
            copied.map(drop).inspect_err(|_| drop(fs::remove_file(name)))
        };
        let named = tempfile::Builder::new()
            .prefix(".partial-")
            .make_in(folder_of(&target), link_or_copy)?;
        if let Ok(earlier) = target.metadata() {
            // Not every file system has permissions.
            fs::set_permissions(named.path(), earlier.permissions()).ok();
        }
        Ok(named.persist(&target)?)
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Writes a file through a [`Draft`].
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let draft = Draft::new(path)?;
    let mut out = BufWriter::with_capacity(1 << 16, draft.file());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    draft.publish()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn nothing_shows_until_the_file_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let state = || (folder.path().read_dir().unwrap().count(), fs::read(&path).unwrap());
        write_whole(&path, |out| out.write_all(b"first")).unwrap();
        let failed = write_whole(&path, |out| {
            out.write_all(&[0; 1 << 20])?;
            assert_eq!(state(), (1, b"first".to_vec()));
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failed.is_err());
        assert_eq!(state(), (1, b"first".to_vec()));
    }

    #[test]
    fn a_link_and_the_permissions_outlast_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        fs::write(&real, "first").unwrap();
        fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        write_whole(&link, |out| out.write_all(b"second")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"second");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("out");
        let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        file.write_all(b"whole").unwrap();
        Draft { file, target: Some(target.clone()) }.publish().unwrap();
        assert_eq!(fs::read(target).unwrap(), b"whole");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
