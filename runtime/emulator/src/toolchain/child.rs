//! Starts the [builder](super::builder), and turns its complaints into an error.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::builder::{BUILDER_FLAG, Goal};
use crate::{Error, Result};

/// `name` is what the user knows the file as.
pub(super) fn build(
    builder: &Path,
    (goal, name): (Goal, &str),
    [device, folder]: [&Path; 2],
    flags: &[OsString],
) -> Result<()> {
    let goal = serde_json::to_string(&goal).expect("a goal is a word");
    let mut child = Command::new(builder);
    child.arg0("ttlc").args([BUILDER_FLAG, &goal]).args([device, folder]).args(flags);
    let output = child.output().map_err(Error::io(builder))?;
    if output.status.success() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&output.stderr);
    let mut diagnostics = text.trim_end().to_owned();
    let quoted = |before: &str| Some(text.split_once(before)?.1.split_once('\'')?.0);
    let unknown = quoted("undeclared identifier '")
        .or_else(|| quoted("no member named '"))
        .or_else(|| text.contains("' file not found").then(|| quoted("fatal error: '"))?);
    if let Some(name) = unknown {
        diagnostics += &format!(
            "\nIf `{name}` is part of tt-metal, then either its header is not included or the \
             emulator does not have it; docs/emulator.md lists what it has."
        );
    } else if diagnostics.is_empty() {
        diagnostics = format!("clang ended with {}", output.status);
    }
    Err(Error::Compile { kernel: name.to_owned(), diagnostics })
}
