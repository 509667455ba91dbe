//! One host's cluster descriptor, in any generation that UMD has written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ttl_chip::Arch;

use super::yaml::{self, Number};
use super::{Chip, Harvesting};
use crate::{Error, Result};

const EXPECTED: &str = "a cluster descriptor";
const LONGEST_NAME: usize = 64;

/// The key is the chip's id on its host. Any section may be absent or null.
type ByChip<T> = Option<BTreeMap<Number, T>>;

#[derive(Debug, Deserialize)]
struct File {
    arch: ByChip<String>,
    chips: ByChip<Vec<Number>>,
    chip_unique_ids: ByChip<Number>,
    ethernet_connections: Option<Vec<Vec<End>>>,
    ethernet_connections_to_remote_devices: Option<Vec<Vec<End>>>,
    chips_with_mmio: Option<Vec<Mmio>>,
    io_device_type: Option<String>,
    harvesting: ByChip<Masks>,
    boardtype: ByChip<Option<String>>,
    chip_to_boardtype: ByChip<Option<String>>,
    chip_to_bus_id: ByChip<Option<Number>>,
    boards: Option<Vec<Vec<BoardField>>>,
    asic_locations: ByChip<Number>,
    chip_pci_bdfs: ByChip<Option<String>>,
}

/// A connection is a list of its two ends, and sometimes of a third entry with its routing.
#[derive(Debug, Deserialize)]
struct End {
    chip: Option<Number>,
    remote_chip_id: Option<Number>,
    chan: Option<Number>,
    routing_enabled: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a chip, or a chip with its device number")]
enum Mmio {
    Chip(Number),
    Numbered(BTreeMap<Number, Number>),
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Masks {
    pub noc_translation: Option<bool>,
    pub harvest_mask: Option<Number>,
    pub dram_harvesting_mask: Option<Number>,
    pub eth_harvesting_mask: Option<Number>,
    pub pcie_harvesting_mask: Option<Number>,
    pub l2cpu_harvesting_mask: Option<Number>,
}

/// A board is a list of entries with one field each.
#[derive(Debug, Deserialize)]
struct BoardField {
    board_id: Option<Number>,
    board_type: Option<String>,
    chips: Option<Vec<Number>>,
}

#[derive(Debug)]
pub(super) struct Descriptor {
    pub path: PathBuf,
    /// They go by id, with what this file alone says of each.
    pub chips: BTreeMap<u64, Chip>,
    pub boards: Vec<DescribedBoard>,
    pub connections: Vec<Connection>,
    /// The far end's chip is a unique id.
    pub remote_connections: Vec<Connection>,
    pub io_device_type: Option<String>,
}

#[derive(Debug)]
pub(super) struct DescribedBoard {
    pub id: Option<u64>,
    pub kind: Option<String>,
    pub chips: BTreeSet<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Connection {
    pub chips: [u64; 2],
    pub channels: [u64; 2],
    pub routing: Option<bool>,
}

impl Descriptor {
    pub fn read(path: &Path) -> Result<Self> {
        let fault = |found: &str| Error::malformed(path, 1, EXPECTED, found);
        let [file]: [File; 1] = (yaml::documents(path, EXPECTED)?.try_into())
            .map_err(|_| fault("the file holds several documents; give each host a file"))?;
        if file.arch.is_none() && file.chips.is_none() {
            return Err(fault("it has neither `arch` nor `chips`"));
        }
        // Every generation has it, and after the chips: without it a file has been cut off.
        if file.ethernet_connections.is_none() && file.chips_with_mmio.is_none() {
            return Err(fault("it ends before `ethernet_connections`; copy it again"));
        }
        let connections = |key: &str, listed: &Option<Vec<Vec<End>>>, is_remote| {
            let read = |(at, ends): (usize, &Vec<End>)| {
                let lack = || format!("entry {} of `{key}` lacks a chip or a channel", at + 1);
                connection(ends, is_remote).ok_or_else(|| fault(&lack()))
            };
            listed.iter().flatten().enumerate().map(read).collect::<Result<Vec<_>>>()
        };
        let remote = &file.ethernet_connections_to_remote_devices;
        Ok(Self {
            path: path.to_owned(),
            connections: connections("ethernet_connections", &file.ethernet_connections, false)?,
            remote_connections: connections(
                "ethernet_connections_to_remote_devices",
                remote,
                true,
            )?,
            boards: file.boards.iter().flatten().map(|fields| board(fields)).collect(),
            io_device_type: file.io_device_type.as_deref().map(short),
            chips: chips(&file),
        })
    }

    pub fn unique_ids(&self) -> impl Iterator<Item = String> {
        self.chips.values().filter_map(|chip| chip.unique_id.clone())
    }
}

fn short(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect()
}

fn connection(ends: &[End], is_remote: bool) -> Option<Connection> {
    let [near, far, ..] = ends else { return None };
    let far_chip = if is_remote { far.remote_chip_id } else { far.chip };
    Some(Connection {
        chips: [near.chip?.0, far_chip?.0],
        channels: [near.chan?.0, far.chan?.0],
        routing: ends.iter().find_map(|end| end.routing_enabled),
    })
}

fn board(fields: &[BoardField]) -> DescribedBoard {
    let chips = fields.iter().flat_map(|field| field.chips.iter().flatten());
    DescribedBoard {
        id: fields.iter().find_map(|field| field.board_id).map(|id| id.0),
        kind: fields.iter().find_map(|field| field.board_type.as_deref()).map(short),
        chips: chips.map(|chip| chip.0).collect(),
    }
}

/// Blackhole has no coordinates and the oldest files no `arch`, so a chip may be in either list.
fn chips(file: &File) -> BTreeMap<u64, Chip> {
    fn get<T>(section: &ByChip<T>, id: Number) -> Option<&T> {
        section.as_ref()?.get(&id)
    }
    let name = |section: &ByChip<Option<String>>, id| get(section, id)?.as_deref().map(short);
    let with_arch = file.arch.iter().flat_map(BTreeMap::keys);
    let ids = with_arch.chain(file.chips.iter().flat_map(BTreeMap::keys));
    let describe = |&id: &Number| {
        let location = get(&file.chips, id).filter(|numbers| numbers.len() >= 2);
        let arch_name = get(&file.arch, id).map(|arch| short(arch));
        let arch = arch_name.as_deref().and_then(Arch::from_name);
        let chip = Chip {
            id: id.0,
            arch: arch.map(|arch| arch.to_string()).or(arch_name),
            unique_id: get(&file.chip_unique_ids, id).map(|id| id.0.to_string()),
            location: location.map(|n| std::array::from_fn(|at| n.get(at).map_or(0, |n| n.0))),
            harvesting: get(&file.harvesting, id).map(|&masks| Harvesting::new(masks, arch)),
            board_type: name(&file.chip_to_boardtype, id).or_else(|| name(&file.boardtype, id)),
            bus_id: get(&file.chip_to_bus_id, id).copied().flatten().map(|bus| bus.0),
            asic_location: get(&file.asic_locations, id).map(|location| location.0),
            pci_address: name(&file.chip_pci_bdfs, id),
            ..Chip::default()
        };
        (id.0, chip)
    };
    let mut chips: BTreeMap<u64, Chip> = ids.map(describe).collect();
    for entry in file.chips_with_mmio.iter().flatten() {
        let numbered = match entry {
            Mmio::Chip(chip) => vec![(chip.0, None)],
            Mmio::Numbered(map) => map.iter().map(|(chip, n)| (chip.0, Some(n.0))).collect(),
        };
        for (id, device) in numbered {
            chips.entry(id).and_modify(|chip| (chip.has_mmio, chip.device) = (true, device));
        }
    }
    chips
}
