//! What a report covers, and what it assumes.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::Product;

use crate::words::whole_number;

/// The fields are named after the command's flags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub start_signpost: Option<String>,
    pub end_signpost: Option<String>,
    pub ignore_signposts: bool,
    pub print_signposts: bool,
    pub id_range: Option<IdRange>,
    /// The default is the typical pass, unless signposts or IDs name the rows.
    pub pass: Option<PassChoice>,
    /// A region's name, or its path.
    pub region: Option<String>,
    pub arch: Option<Product>,
    /// The experts of each batch of a sparse matmul whose row does not count them.
    pub active_experts: Option<u32>,
    /// Keeps the file's order instead of sorting by the host's time stamps.
    pub tracing_mode: bool,
    pub no_merge_devices: bool,
    pub no_host_ops: bool,
    pub no_advice: bool,
    pub no_summary: bool,
    pub group_by: GroupBy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GroupBy {
    Op,
    /// The op and the memory of its first input.
    #[default]
    Memory,
    Category,
    /// The timed ops with the same name, tensors, cores and fidelity.
    Alike,
}

impl FromStr for GroupBy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "op" => Ok(Self::Op),
            "memory" => Ok(Self::Memory),
            "category" => Ok(Self::Category),
            "alike" => Ok(Self::Alike),
            _ => Err("expected op, memory, category or alike"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum PassChoice {
    /// The median of the replays, or else of the warm passes.
    Typical,
    /// The first is 1.
    Index(usize),
    /// The typical one of that pass's kind. A comparison asks for it, to match the other run.
    Like(usize),
    All,
}

impl FromStr for PassChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("warm", _) => Ok(Self::Typical),
            ("all", _) => Ok(Self::All),
            (_, Ok(index @ 1..)) => Ok(Self::Index(index)),
            _ => Err("expected a pass's number from 1 on, `warm` or `all`"),
        }
    }
}

impl TryFrom<String> for PassChoice {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Both ends count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IdRange {
    pub first: u64,
    pub last: u64,
}

impl FromStr for IdRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let end = |text: &str, open: u64| match text.trim() {
            "" => Some(open),
            number => whole_number(number),
        };
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match end(first, 0).zip(end(last, u64::MAX)) {
            Some((first, last)) if first <= last => Ok(Self { first, last }),
            Some(_) => Err("the first ID is larger than the last"),
            None => Err("expected IDs such as 5-10, 31-, -12 or 7"),
        }
    }
}
