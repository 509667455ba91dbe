//! Writes the types of the server's JSON routes into a folder, for the web app's type check.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: typescript FOLDER")?);
    fs::create_dir_all(&folder)?;
    for (name, text) in ttl_server::typescript().map_err(anyhow::Error::msg)? {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}
