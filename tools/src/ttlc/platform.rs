//! The flags that say what compiles and runs a program, for a run and for the tuner alike.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::Context;
use serde::Serialize;
use ttl_chip::Product;

use super::{packages, program};
use crate::trace::modelled_cards;

#[derive(Debug, clap::Args, Serialize)]
pub struct Platform {
    /// What runs the kernels; `auto` takes a card if /dev/tenstorrent is there
    #[arg(long, default_value = "auto", value_parser = ["auto", "emulator", "card"])]
    pub device: String,
    #[arg(long, value_name = "CARD", value_parser = Product::modelled, help = arch_help())]
    #[serde(skip)]
    arch: Option<Product>,
    /// How many chips the emulator says that there are [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32))]
    #[serde(skip)]
    chips: Option<u8>,
    /// Whose compiler to use; `auto` takes tt-lang's if it is installed
    #[arg(long, default_value = "auto", value_parser = ["auto", "builtin", "tt-lang"])]
    pub compiler: String,
    /// The Python that runs the program [default: the active environment's]
    #[arg(long, value_name = "EXE")]
    #[serde(skip)]
    python: Option<OsString>,
}

fn arch_help() -> String {
    format!("What the emulator models: {} [default: wormhole]", modelled_cards())
}

impl Platform {
    pub fn is_card(&self) -> bool {
        self.device == "card"
    }

    /// The Python that was named, or else the active one, about to run `ttl_tools`.
    pub fn launcher(&self) -> anyhow::Result<Command> {
        let mut command = Command::new(self.python.clone().unwrap_or_else(program::active_python));
        command.arg(packages::unpack()?.join("ttl_tools/ttl_tools/__main__.py"));
        command.env("TTLC_STARTED_IN", env::current_dir().context("the current folder is gone")?);
        command.env("TTLC_EXECUTABLE", env::current_exe()?);
        command.envs(self.arch.map(|product| ("TTLC_ARCH", product.name())));
        command.envs(self.chips.map(|chips| ("TTLC_CHIPS", chips.to_string())));
        Ok(command)
    }
}
