//! One run of `ssh`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use super::Remote;
use super::explain::explain;
use crate::{Error, Result};

/// None of these touches the checking of host keys. In batch mode an unknown key is refused.
const OPTIONS: [&str; 10] = [
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "Compression=yes",
    "ConnectTimeout=20",
    "ForwardAgent=no",
    "ForwardX11=no",
    "LogLevel=ERROR",
    "RemoteCommand=none",
    "RequestTTY=no",
    "ServerAliveInterval=15",
];

/// A login script may print something first.
const MARK: &str = "ttl-trace-begins";
const MOST_GREETING: u64 = 1 << 20;
const MOST_COMPLAINTS: u64 = 1 << 16;

pub(super) const NO_SUCH_PATH: i32 = 91;
pub(super) const NO_ACCESS: i32 = 92;
pub(super) const NO_TOOLS: i32 = 93;

/// Reads the path from stdin, and enters it or, for a file, its folder. It is one line with no
/// single quote or `!`, so that every login shell hands it to `sh` as it is.
fn prelude() -> String {
    format!(
        "export LC_ALL=C; unset TAR_OPTIONS; IFS= read -r path; cd; file=; \
         find . -maxdepth 0 -printf \"\" && tar --version >/dev/null || exit {NO_TOOLS}; \
         test -e \"$path\" || exit {NO_SUCH_PATH}; path=$(readlink -f \"$path\"); \
         test -d \"$path\" || {{ file=${{path##*/}}; path=${{path%/*}}/; }}; \
         cd \"$path\" && test -r . || exit {NO_ACCESS}; echo; echo {MARK}; "
    )
}

/// Dropping it ends `ssh`.
pub(super) struct Session<'a> {
    remote: &'a Remote,
    child: Child,
    /// A socket, since unlike a pipe it can be read with a time limit.
    pub output: BufReader<UnixStream>,
    complaints: File,
}

/// How the remote command ended.
pub(super) struct Ending {
    pub status: Option<i32>,
    pub complaints: String,
}

impl<'a> Session<'a> {
    /// Runs `script` in the folder of a checked `remote`, with `input` on its stdin.
    pub fn start(remote: &'a Remote, script: &str, input: &[u8]) -> Result<Self> {
        // Files, since with pipes each side could wait for the other.
        let files = || -> io::Result<_> {
            let (mut stdin, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
            stdin.write_all(&[remote.script_path().as_bytes(), b"\n", input].concat())?;
            stdin.rewind()?;
            Ok((stdin, stderr.try_clone()?, stderr))
        };
        let (stdin, stderr, complaints) = files().map_err(|cause| {
            Error::System(format!("cannot write a temporary file ({cause}); check TMPDIR"))
        })?;
        let (output, stdout) = UnixStream::pair().map_err(Error::system)?;
        let only_that_key = remote.identity.as_ref().map(|_| "IdentitiesOnly=yes");
        let child = Command::new("ssh")
            .args(OPTIONS.into_iter().chain(only_that_key).flat_map(|option| ["-o", option]))
            .args(remote.arguments())
            .arg(format!("sh -c '{}{script}'", prelude()))
            .stdin(stdin)
            .stdout(OwnedFd::from(stdout))
            .stderr(stderr)
            .spawn()
            .map_err(|cause| {
                Error::Absent(format!("cannot run `ssh`: {cause}. Install OpenSSH's client"))
            })?;
        let output = BufReader::with_capacity(1 << 16, output);
        let mut session = Self { remote, child, output, complaints };
        let mut lines = (&mut session.output).take(MOST_GREETING).split(b'\n');
        if lines.any(|line| line.is_ok_and(|line| line == MARK.as_bytes())) {
            return Ok(session);
        }
        let ending = session.end();
        Err(explain(remote, &ending))
    }

    /// Waits for `ssh`, unless it has more to say, which nobody will read.
    pub fn end(&mut self) -> Ending {
        self.output.get_ref().set_read_timeout(None).ok();
        if !self.output.fill_buf().is_ok_and(|rest| rest.is_empty()) {
            self.child.kill().ok();
        }
        let status = self.child.wait().ok().and_then(|status| status.code());
        let mut text = Vec::new();
        self.complaints.rewind().ok();
        (&self.complaints).take(MOST_COMPLAINTS).read_to_end(&mut text).ok();
        Ending { status, complaints: String::from_utf8_lossy(&text).into_owned() }
    }

    /// Ends, and gives what the command said on stderr if it succeeded.
    pub fn succeed(mut self) -> Result<String> {
        match self.end() {
            Ending { status: Some(0), complaints } => Ok(complaints),
            ending => Err(explain(self.remote, &ending)),
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
