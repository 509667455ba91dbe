//! `ttlc skills install`: puts the skills for coding agents into a project.
//!
//! Each file ends with a checksum of the rest. That tells a file of an earlier release, which is
//! replaced, from one that somebody edited or wrote, which is left alone.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ttl_formats::output::write_whole;

use crate::trace::console;

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../skills/", $name)))),*] };
}

const FILES: [(&str, &str); 3] = embedded![
    "ttl-profile/SKILL.md",
    "ttl-optimize/SKILL.md",
    "ttl-optimize/references/patterns.md"
];

const STAMP: &str =
    "<!-- From `ttlc skills install`, which leaves this file alone once it is edited:";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write /ttl-profile and /ttl-optimize into a project, but over no file that was edited
    Install {
        /// The project, whose .claude/skills gets them; or a folder named `skills`, for other agents
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let Command::Install { mut folder } = self;
        ensure!(!folder.is_file(), "{} is a file; name a project's folder", folder.display());
        if !folder.ends_with("skills") {
            folder.push(".claude/skills");
        }
        for (name, text) in FILES {
            let path = folder.join(name);
            let outcome = install(&path, &stamped(text));
            let outcome = outcome.with_context(|| format!("cannot install {}", path.display()))?;
            console::write_text(&format!("{}: {outcome}\n", path.display()))?;
        }
        Ok(())
    }
}

fn stamped(text: &str) -> String {
    format!("{text}\n{STAMP} {:08x} -->\n", crc32fast::hash(text.as_bytes()))
}

fn install(path: &Path, wanted: &str) -> anyhow::Result<&'static str> {
    let outcome = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => "installed",
        found => {
            // Git may have changed the line ends.
            let found = String::from_utf8_lossy(&found?).replace("\r\n", "\n");
            match found.rsplit_once(&format!("\n{STAMP}")) {
                _ if found == wanted => return Ok("up to date"),
                Some((text, _)) if stamped(text) == found => "updated",
                _ => return Ok("kept, since it was edited or is not ours; delete it to get ours"),
            }
        }
    };
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    write_whole(path, |file| file.write_all(wanted.as_bytes()))?;
    Ok(outcome)
}
