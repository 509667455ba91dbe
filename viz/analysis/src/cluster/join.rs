//! Joins the descriptors of a cluster's hosts into one topology.

use std::collections::{BTreeMap, BTreeSet};

use super::descriptor::{self, Descriptor};
use super::embed::Graph;
use super::{
    Board, Chip, Connection, EthernetLink, Host, OutsideLink, Topology, hosts, layout, mesh,
};
use crate::text::plural;
use crate::warning::{Examples, Warning, WarningKind};
use crate::{Error, Result};

/// Sixty-four Galaxies, with every channel in use.
const MOST_CHIPS: usize = 2048;
const MOST_LINKS: usize = MOST_CHIPS * 16;

pub(super) fn join(hosts: &[Descriptor], is_alone: bool) -> Result<Topology> {
    let sum = |count: fn(&Descriptor) -> usize| hosts.iter().map(count).sum::<usize>();
    if sum(|host| host.chips.len()) > MOST_CHIPS
        || sum(|host| host.connections.len() + host.remote_connections.len()) > MOST_LINKS
    {
        return Err(Error::BadCluster(format!(
            "{} describes more than {MOST_CHIPS} chips or {MOST_LINKS} links, which is more than \
             can be drawn; open fewer hosts",
            hosts[0].path.display()
        )));
    }
    let mut joiner = Joiner::default();
    for position in 0..hosts.len() {
        joiner.add_chips(position, hosts, is_alone);
    }
    for (position, host) in hosts.iter().enumerate() {
        joiner.add_links(position, host);
    }
    let describe = |(position, host): (usize, &Descriptor)| Host {
        rank: hosts::ranked(&host.path).map_or(position as u64, |(_, rank)| rank),
        file: host.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        interface: host.io_device_type.clone(),
    };
    Ok(joiner.finish(hosts.iter().enumerate().map(describe).collect()))
}

#[derive(Default)]
struct Joiner {
    chips: Vec<Chip>,
    boards: Vec<Board>,
    /// Positions in `chips`, by host and id, and by unique id.
    positions: BTreeMap<(usize, u64), usize>,
    by_unique_id: BTreeMap<String, usize>,
    /// Both hosts list a link between them, and some files list each link from both ends.
    links: BTreeMap<[usize; 2], BTreeMap<[u64; 2], Option<bool>>>,
    undescribed: Examples,
    warnings: Vec<Warning>,
}

impl Joiner {
    fn add_chips(&mut self, host: usize, hosts: &[Descriptor], is_alone: bool) {
        let descriptor = &hosts[host];
        if !descriptor.chips.values().any(|chip| chip.has_mmio) {
            let message = format!(
                "{} attaches no chip to its host, so it may have been cut off, and links be \
                 missing; copy it again",
                descriptor.path.display()
            );
            self.warnings.push(Warning::new(WarningKind::NoMmio, message));
        }
        let file = mesh::file_for(&descriptor.path, is_alone);
        let mapping = file.map(|file| mesh::read(&file, hosts, host)).transpose();
        let mapping = mapping.unwrap_or_else(|error| {
            self.warnings.push(Warning::new(
                WarningKind::BadMapping,
                format!("no mesh coordinates: {error}"),
            ));
            None
        });
        for (&id, described) in &descriptor.chips {
            self.positions.insert((host, id), self.chips.len());
            self.by_unique_id.extend(described.unique_id.clone().map(|id| (id, self.chips.len())));
            let mesh = mapping.as_ref().and_then(|mapping| mapping.get(&id)).copied();
            self.chips.push(Chip { host, mesh, ..described.clone() });
        }
        for board in &descriptor.boards {
            let chips = board.chips.iter().filter_map(|&id| self.positions.get(&(host, id)));
            let chips = Vec::from_iter(chips.copied().filter(|&at| self.chips[at].board.is_none()));
            for &at in &chips {
                let chip = &mut self.chips[at];
                chip.board = Some(self.boards.len());
                chip.board_type = chip.board_type.take().or(board.kind.clone());
            }
            if let Some(&first) = chips.first() {
                let id = board.id.map(|id| format!("{id:#x}"));
                self.boards.push(Board {
                    host,
                    id,
                    kind: self.chips[first].board_type.clone(),
                    chips,
                });
            }
        }
    }

    fn add_links(&mut self, host: usize, descriptor: &Descriptor) {
        let own = descriptor.connections.iter().map(|link| (link, false));
        for (link, is_remote) in own.chain(descriptor.remote_connections.iter().map(|l| (l, true)))
        {
            let descriptor::Connection { chips: [near, far], channels, routing } = *link;
            let local = |id: u64| self.positions.get(&(host, id)).copied();
            let unique_id = far.to_string();
            let other =
                if is_remote { self.by_unique_id.get(&unique_id).copied() } else { local(far) };
            match (local(near), other) {
                (Some(a), Some(b)) => {
                    let mut ends = [(a, channels[0]), (b, channels[1])];
                    ends.sort();
                    let pair = self.links.entry(ends.map(|end| end.0)).or_default();
                    pair.entry(ends.map(|end| end.1)).or_insert(routing);
                }
                (Some(a), None) if is_remote => {
                    self.chips[a].outside_links.push(OutsideLink { channels, unique_id });
                }
                _ => self.undescribed.add(|| format!("{near} to {far}")),
            }
        }
    }

    fn finish(self, hosts: Vec<Host>) -> Topology {
        let Self { mut chips, boards, links, undescribed, mut warnings, .. } = self;
        chips.iter_mut().for_each(|chip| chip.outside_links.sort_by_key(|link| link.channels));
        let connection = |(chips, links): ([usize; 2], BTreeMap<_, _>)| Connection {
            chips,
            links: (links.into_iter())
                .map(|(channels, routing)| EthernetLink { channels, routing })
                .collect(),
        };
        let connections = Vec::from_iter(links.into_iter().map(connection));
        let outside_links = chips.iter().map(|chip| chip.outside_links.len()).sum();
        warnings.extend(undescribed.warning(WarningKind::UnknownChip, |_, list| {
            format!("links name chips that the descriptor does not list, and are left out: {list}")
        }));
        warnings.extend(reused_channels(&chips, &connections));
        if outside_links > 0 {
            let message = format!(
                "no descriptor here has the chips at the far end of {}; open a folder with every \
                 host's descriptor to see them",
                plural(outside_links as u64, "link")
            );
            warnings.push(Warning::new(WarningKind::MissingHosts, message));
        }
        warnings.dedup();
        let graph = Graph::new(chips.len(), connections.iter().map(|connection| connection.chips));
        Topology {
            links: connections.iter().map(|connection| connection.links.len()).sum(),
            outside_links,
            islands: graph.islands(&Vec::from_iter(0..chips.len())).len(),
            mesh: layout::mesh(&chips, &graph),
            condensed: layout::condensed(&chips),
            hosts,
            boards,
            chips,
            connections,
            warnings,
        }
    }
}

fn reused_channels(chips: &[Chip], connections: &[Connection]) -> Option<Warning> {
    let (mut used, mut reused) = (BTreeSet::new(), Examples::default());
    for Connection { chips: ends, links } in connections {
        for (at, channel) in links.iter().flat_map(|link| ends.iter().zip(link.channels)) {
            if !used.insert((at, channel)) {
                reused.add(|| format!("channel {channel} of chip {}", chips[*at].id));
            }
        }
    }
    reused.warning(WarningKind::ReusedChannel, |_, list| {
        format!("a channel can have one link, but the descriptor gives these several: {list}")
    })
}
