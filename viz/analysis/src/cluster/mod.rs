//! Cluster descriptors: the hosts, boards and chips of a system, and the Ethernet links between
//! the chips.

mod descriptor;
mod embed;
mod harvesting;
mod hosts;
mod join;
mod layout;
mod mesh;
mod yaml;

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use self::descriptor::Descriptor;
pub use self::harvesting::Harvesting;
pub use self::layout::{Basis, Block, Layout};
use crate::warning::Warning;
use crate::{Error, Result};

/// The unrelated clusters that a folder holds.
#[derive(Debug)]
pub struct Clusters {
    /// They are sorted by name. Never empty.
    pub all: Vec<Cluster>,
}

#[derive(Debug)]
pub struct Cluster {
    /// Its file, without the ending and the rank.
    pub name: String,
    /// Or why its one file cannot be read.
    hosts: Result<Vec<Descriptor>, String>,
    /// Its folder has no other cluster.
    is_alone: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct Topology {
    pub hosts: Vec<Host>,
    pub boards: Vec<Board>,
    pub chips: Vec<Chip>,
    /// One for each pair of chips that are joined.
    pub connections: Vec<Connection>,
    /// These count the links between these chips, and those to chips that no descriptor here has.
    pub links: usize,
    pub outside_links: usize,
    /// How many groups of chips have no link between them.
    pub islands: usize,
    /// As the chips are wired, and packed by host and board.
    pub mesh: Layout,
    pub condensed: Layout,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
pub struct Host {
    /// It comes from the file's name, or else from its position.
    pub rank: u64,
    pub file: String,
    /// `PCIe` or `JTAG`.
    pub interface: Option<String>,
}

/// Ids are text, since they do not fit a number of JavaScript. Other numbers are positions.
#[derive(Debug, Serialize, TS)]
pub struct Board {
    pub host: usize,
    pub id: Option<String>,
    pub kind: Option<String>,
    pub chips: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Chip {
    /// This is its id on its host.
    pub id: u64,
    pub host: usize,
    pub board: Option<usize>,
    pub board_type: Option<String>,
    pub arch: Option<String>,
    pub unique_id: Option<String>,
    /// The host reaches it directly, and not through another chip; as which device, if known.
    pub has_mmio: bool,
    pub device: Option<u64>,
    pub bus_id: Option<u64>,
    pub pci_address: Option<String>,
    pub asic_location: Option<u64>,
    /// The descriptor's x, y, rack and shelf.
    pub location: Option<[u64; 4]>,
    /// The row and column in tt-metal's mesh.
    pub mesh: Option<[u64; 2]>,
    pub harvesting: Option<Harvesting>,
    pub outside_links: Vec<OutsideLink>,
}

#[derive(Debug, Serialize, TS)]
pub struct Connection {
    /// The lower position first.
    pub chips: [usize; 2],
    pub links: Vec<EthernetLink>,
}

#[derive(Debug, Serialize, TS)]
pub struct EthernetLink {
    /// They are in the order of [`Connection::chips`].
    pub channels: [u64; 2],
    pub routing: Option<bool>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct OutsideLink {
    /// The first is on this chip, and the second on the other.
    pub channels: [u64; 2],
    pub unique_id: String,
}

impl Clusters {
    /// `files` lie in one folder.
    pub(crate) fn read(files: &[PathBuf]) -> Self {
        let (mut all, mut descriptors) = (Vec::new(), Vec::new());
        for file in files {
            match Descriptor::read(file) {
                Ok(descriptor) => descriptors.push(descriptor),
                Err(error) => all.push(Cluster {
                    name: hosts::stem(file),
                    hosts: Err(error.to_string()),
                    is_alone: false,
                }),
            }
        }
        for hosts in hosts::group(descriptors) {
            let first = &hosts[0].path;
            let shared = hosts::ranked(first).filter(|_| hosts.len() > 1).map(|(shared, _)| shared);
            all.push(Cluster {
                name: shared.unwrap_or_else(|| hosts::stem(first)),
                is_alone: files.len() == hosts.len(),
                hosts: Ok(hosts),
            });
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        for at in 1..all.len() {
            if all[..at].iter().any(|earlier| earlier.name == all[at].name) {
                all[at].name += &format!(" ({at})");
            }
        }
        Self { all }
    }
}

/// How many DRAM banks are fused off on each chip, if the descriptors tell and all chips agree.
pub(crate) fn lost_dram_banks(files: &[PathBuf]) -> Option<u64> {
    let of_host = |host: Descriptor| {
        let is_p100 = |board: &str| board.parse() == Ok(ttl_chip::Product::P100);
        let has_p100 = host.boards.iter().any(|board| board.kind.as_deref().is_some_and(is_p100));
        host.chips.into_values().map(move |chip| {
            let by_name = has_p100 || chip.board_type.as_deref().is_some_and(is_p100);
            let masked = chip.harvesting.and_then(|lost| lost.dram).map(|lost| lost.len() as u64);
            masked.or(by_name.then_some(1))
        })
    };
    let hosts = files.iter().filter_map(|file| Descriptor::read(file).ok());
    itertools::Itertools::all_equal_value(&mut hosts.flat_map(of_host)).ok()?
}

impl Cluster {
    /// How many hosts and chips it has, if it can be read.
    pub fn size(&self) -> Option<(usize, usize)> {
        let hosts = self.hosts.as_ref().ok()?;
        Some((hosts.len(), hosts.iter().map(|host| host.chips.len()).sum()))
    }

    pub fn topology(&self) -> Result<Topology> {
        let hosts = self.hosts.as_ref().map_err(|problem| Error::BadCluster(problem.clone()))?;
        join::join(hosts, self.is_alone)
    }
}
